"""The small text files that guides are made from."""

import csv
import logging
import os
from pathlib import Path

from lightdal.corpus.decoding import is_unicode
from lightdal.corpus.names import on_disk
from lightdal.corpus.notes import Notes
from lightdal.corpus.source import Options, Source
from lightdal.errors import InputError
from lightdal.storage import PathLike

log = logging.getLogger(__name__)


def located(path: PathLike, what: str) -> Path:
    """As given, or else under LIGHTDAL_DATA, where corpora are looked up too."""
    if found := on_disk(os.fspath(path)):
        return found
    raise InputError(f"the {what} {os.fspath(path)!r} was not found, here or under LIGHTDAL_DATA")


def numbered_lines(path: Path, encoding: str | None) -> list[tuple[int, str]]:
    """Those that are neither blank, nor a spreadsheet's empty row, nor a comment."""
    if encoding and ("utf" in encoding.lower() or is_unicode(path)):
        encoding = None  # It names the text's encoding, which a list need not share.
    source = Source(path, Options(encoding), Notes(), path)
    lines = enumerate(map(str.strip, source.lines), 1)
    for note in source.notes:
        log.info("%s: %s", path, note)
    return [(n, line) for n, line in lines if line.strip(";,") and not line.startswith("# ")]


def two_columns(lines: list[str]) -> list[tuple[str, str] | None]:
    """Parted by whichever of tab, semicolon, comma and last space suits the most lines."""
    readings = ([_two_cells(line, mark) for line in lines] for mark in "\t;, ")
    return max(readings, key=lambda rows: len(rows) - rows.count(None))


def _two_cells(line: str, mark: str) -> tuple[str, str] | None:
    if mark in ";," and mark in line:
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=mark))[:2]
    else:
        cells = line.rsplit(None, 1) if mark == " " else line.split(mark)[:2]
    cells = [cell.strip() for cell in cells if cell.strip()]
    return (cells[0], cells[1]) if len(cells) == 2 else None
