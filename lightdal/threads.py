"""BLAS and torch sum in an order that depends on their thread count, and one last bit can change
a choice of sentence, and so a whole curve. Our own kernels have no such dependence.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")


@contextmanager
def one_thread() -> Iterator[None]:
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        yield


@lru_cache(1)
def _libraries(imported: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import brings a new one."""
    return ThreadpoolController()


def side_by_side(calls: Sequence[Callable[[], T]]) -> list[T]:
    """For calls that spend their time in our kernels, which let other threads run."""
    others = [_helpers(os.getpid()).submit(call) for call in calls[1:]]
    return [calls[0](), *(other.result() for other in others)]


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads."""
    return ThreadPoolExecutor(max((os.cpu_count() or 1) - 1, 1))
