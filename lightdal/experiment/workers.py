"""Calls spread over processes, by joblib."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import get_active_backend

from lightdal.errors import InputError, require_count

T = TypeVar("T")


def require_jobs(jobs: int) -> None:
    if jobs != -1:
        require_count("jobs (or -1, for every core)", jobs)


def in_parallel(function: Callable[..., T], calls: Iterable[Any], jobs: int) -> Iterator[T]:
    """`function(*arguments)` for each of `calls`, in their order.

    Under `joblib.parallel_config`, they go to that backend. Ray's answers only when all are done.
    """
    one_by_one = get_active_backend()[0].supports_return_generator
    try:
        with Parallel(jobs, return_as="generator" if one_by_one else "list") as parallel:
            with holding_ctrl_c() if one_by_one and jobs != 1 else nullcontext():
                results = parallel(delayed(function)(*arguments) for arguments in calls)
            yield from results
    except TerminatedWorkerError:
        raise InputError(
            "a worker process was killed, probably for lack of memory: try fewer jobs"
        ) from None


@contextmanager
def holding_ctrl_c() -> Iterator[None]:
    """Workers started here inherit the block. We stop them, and they print no traceback."""
    resource_tracker.ensure_running()  # Starting it, as the first worker would, lifts the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
