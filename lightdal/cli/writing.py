"""Where the commands that write sentences put them."""

import argparse
import io
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

FORMATS = ("conll", "jsonl", "label-studio", "doccano")
"""Named again here, so that help need not import the writers."""
SPLITS = ("train", "dev", "test")
log = logging.getLogger(__name__)


def add_out_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE", help="where to write (default: standard output)")


def deliver(
    write: Callable[[str, Path | TextIO], int], format: str, out: str | None, *inputs: str
) -> None:
    """Call `write`, which counts sentences."""
    count = write(format, target := destination(out, *inputs))
    if isinstance(target, Path):
        log.info("Wrote %s sentences to %s, as %s", f"{count:,}", target, format)


def destination(out: str | None, *inputs: str) -> Path | TextIO:
    """Standard output, or a path that is known to be writable and no input."""
    from lightdal.corpus.names import paths_read
    from lightdal.storage import STANDARD_OUTPUT, output_file

    if out is None or out in STANDARD_OUTPUT:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        return sys.stdout
    return output_file(Path(out), *(read for name in inputs for read in paths_read(name)))
