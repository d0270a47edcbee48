import os
import subprocess
import sys

import pytest

from lightdal import InputError
from lightdal.experiment.workers import in_parallel

MASKS = """
from signal import SIG_BLOCK, SIGINT, pthread_sigmask
from lightdal.experiment.workers import in_parallel

for jobs in (2, 1):
    print([SIGINT in mask for mask in in_parallel(pthread_sigmask, [(SIG_BLOCK, [])] * 2, jobs)])
"""


def test_ctrl_c_reaches_the_caller_and_no_worker():
    printed = subprocess.check_output([sys.executable, "-c", MASKS], text=True)
    assert printed.splitlines() == ["[True, True]", "[False, False]"]


def test_a_killed_worker_gets_a_message():
    with pytest.raises(InputError, match="try fewer jobs"):
        list(in_parallel(os._exit, [(1,)] * 2, 2))
