"""A program that encodes the rest of a project, until that is done or its standard input closes."""

import os
import sys
import threading
from pathlib import Path

from lightdal.errors import InputError
from lightdal.project.learning.encoding import FIRST_WORDS, Encoding
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.store import Store
from lightdal.screen import harmless


def main(folder: Path) -> int:
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(19)
    store = Store(folder)
    encoding, ledger = Encoding(store, shown=False), Ledger()
    try:
        while encoding.share(ledger := ledger.updated(store)) < 1:
            encoding.step(ledger, FIRST_WORDS)
    except (InputError, OSError) as error:
        print(harmless(f"Encoding stopped: {error}"), file=sys.stderr, flush=True)
        return 2
    return 0


def _end_with_the_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
