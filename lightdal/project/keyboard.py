"""Single key presses, without Enter and without echo."""

import os
import re
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager

# An arrow or function key is one escape sequence, whose letters are not answers.
KEY = re.compile(r"\x1b(?:\[\[?[0-?]*[ -/]*[@-~]|O?.)?|\r\n|.", re.DOTALL)


@contextmanager
def keys() -> Iterator[Iterator[str]]:
    """They end when the terminal goes away."""
    terminal = sys.stdin.fileno()
    before = termios.tcgetattr(terminal)
    tty.setcbreak(terminal)
    # After Ctrl-Z a shell hands back whole lines, whose Enter would take the next suggestion.
    resumed = signal.signal(signal.SIGCONT, lambda *_: tty.setcbreak(terminal))
    try:
        yield _read(terminal)
    finally:
        signal.signal(signal.SIGCONT, resumed)
        if os.isatty(terminal):
            termios.tcsetattr(terminal, termios.TCSAFLUSH, before)


def _read(terminal: int) -> Iterator[str]:
    while os.isatty(terminal) and (typed := os.read(terminal, 4096)):
        yield from KEY.findall(typed.decode(errors="replace"))
