"""Processes that each hold a copy of one function, and answer an endless stream in its order."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.process_executor import TerminatedWorkerError

from lightdal.experiment.workers import holding_ctrl_c

T = TypeVar("T")
U = TypeVar("U")
_held: list[Callable[[Any], Any]] = []


def mapped(function: Callable[[T], U], items: Iterable[T], jobs: int) -> Generator[U, None, None]:
    """Two items for each process are under way at most, which joblib's `Parallel` cannot promise.

    The processes share the cores, and -1 is one for each core.
    """
    jobs = cpu_count() if jobs == -1 else jobs
    if jobs == 1:
        yield from map(function, items)
        return
    threads = os.environ.get("OMP_NUM_THREADS") or str(max(cpu_count() // jobs, 1))
    pool = ProcessPoolExecutor(
        jobs, initializer=_start, initargs=(function, os.getpid()), env={"OMP_NUM_THREADS": threads}
    )
    waiting = deque[Future[U]]()
    try:
        for item in items:
            with holding_ctrl_c():
                waiting.append(pool.submit(_call, item))
            if len(waiting) == 2 * jobs:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except TerminatedWorkerError:
        raise ChildProcessError(
            "a worker process was killed, probably for lack of memory: try fewer jobs"
        ) from None
    finally:
        pool.shutdown(kill_workers=bool(waiting))


def _start(function: Callable[[Any], Any], parent: int) -> None:
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _held.append(function)


def _call(item: object) -> Any:
    return _held[0](item)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
