"""The small text files that guides are made from."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lightdal.corpus.decoding import detect, is_unicode
from lightdal.corpus.formats.grid import SUFFIXES, Grid, read_grid
from lightdal.corpus.names import on_disk
from lightdal.corpus.notes import Notes
from lightdal.corpus.options import Options
from lightdal.corpus.source import Source
from lightdal.errors import InputError
from lightdal.storage import PathLike

log = logging.getLogger(__name__)
Rows = list[tuple[int, tuple[str, str] | None]]
"""Each row's line, and its two cells if it has them."""


def located(path: PathLike, what: str) -> Path:
    """As given, or else under LIGHTDAL_DATA, where corpora are looked up too."""
    if found := on_disk(os.fspath(path)):
        return found
    raise InputError(f"the {what} {os.fspath(path)!r} was not found, here or under LIGHTDAL_DATA")


@contextmanager
def opened(path: Path, encoding: str | None) -> Iterator[Source]:
    """`encoding` is that of the text to tag, which a list in Unicode need not share."""
    source = Source(path, Options(), Notes(), path)
    if encoding and not is_unicode(encoding) and path.is_file():
        source = (
            source
            if is_unicode(detect(source.data))
            else replace(source, options=Options(encoding))
        )
    yield source
    for note in source.notes:
        log.info("%s: %s", path, note)


def numbered_lines(source: Source) -> list[tuple[int, str]]:
    """Those that are neither blank, nor a spreadsheet's empty row, nor a comment."""
    lines = enumerate(map(str.strip, source.lines), 1)
    return [(n, line) for n, line in lines if line.strip(";,") and not line.startswith("# ")]


def names_in(source: Source) -> list[str]:
    """Of a list, each line; of a spreadsheet, each row's first cell."""
    if not source.delimiter and source.suffix not in SUFFIXES:
        return [line for _, line in numbered_lines(source)]
    return [cells[0].strip() for _, cells in _rows(source, prose=True) if cells[0].strip()]


def two_columns(source: Source) -> Rows:
    """Each row's first two cells. If the rows have one, it is parted at its last space."""
    pairs, rows = [], _rows(source, prose=False)
    spaced = 2 * sum(len(cells) > 1 for _, cells in rows) < len(rows)
    for number, cells in rows:
        if spaced and (match := re.fullmatch(r"(.+?)\s+(\S+)", cells[0].strip())):
            cells = [match[1], match[2]]
        first, second, *_ = [*map(str.strip, cells), ""]
        pairs.append((number, (first, second) if first and second else None))
    return pairs


def _rows(source: Source, *, prose: bool) -> Grid:
    return [row for row in read_grid(source, prose=prose) if not row[1][0].startswith("# ")]
