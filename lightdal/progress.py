"""Progress on standard error: a bar in a terminal, a log line now and then elsewhere."""

import logging
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")
SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress(
    description: str, total: int | None, unit: str = ""
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances by so many of `total` steps, if that is known."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(escape(description), total=total)
            yield lambda steps: bar.advance(task, steps)
        return

    done, shown = 0, time.monotonic()
    paced: tuple[float, int] | None = None  # The first step may include loading, or earlier work.

    def advance(steps: int) -> None:
        nonlocal done, shown, paced
        done, now = done + steps, time.monotonic()
        paced = paced or (now, done)
        if now - shown > SECONDS_BETWEEN_LINES:
            shown, said = now, f"{done:,} of {total:,}" if total else f"{done:,}"
            said += f" {unit}" * bool(unit)
            if total and total > done > paced[1]:
                said += f", {_about((now - paced[0]) * (total - done) / (done - paced[1]))} left"
            log.info("%s: %s", description, said)

    yield advance


def _about(seconds: float) -> str:
    return f"about {seconds / 60:.0f} minutes" if seconds > 100 else f"about {seconds:.0f} seconds"


def track(items: Collection[T], description: str) -> Iterator[T]:
    with progress(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
