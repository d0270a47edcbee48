"""The small text files that guides are made from."""

import csv
import os
from pathlib import Path

from lightdal.corpus.decoding import read_text
from lightdal.corpus.notes import Notes
from lightdal.errors import InputError
from lightdal.storage import PathLike


def located(path: PathLike, what: str) -> Path:
    """As given, or else under LIGHTDAL_DATA, where corpora are looked up too."""
    for root in ("", os.environ.get("LIGHTDAL_DATA", "")) if os.fspath(path) else ():
        if (found := Path(root, Path(path).expanduser())).exists():
            return found
    raise InputError(f"the {what} {os.fspath(path)!r} was not found, here or under LIGHTDAL_DATA")


def numbered_lines(path: Path, encoding: str | None) -> list[tuple[int, str]]:
    """Those that are neither blank nor a comment."""
    text = read_text(path, encoding, Notes()).replace("\r\n", "\n").replace("\r", "\n")
    lines = enumerate((line.strip() for line in text.split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("# ")]


def two_cells(line: str) -> tuple[str, str] | None:
    """Parted by a tab, or as in a spreadsheet's export, or else by the last space."""
    if "\t" in line:
        cells = [cell for cell in line.split("\t") if cell.strip()][:2]
    else:
        readings = (next(csv.reader([line[:10_000]], delimiter=mark)) for mark in ",;")
        pairs = (cells for cells in readings if len(cells) == 2 and all(map(str.strip, cells)))
        cells = next(pairs, line.rsplit(None, 1))
    return (cells[0].strip(), cells[1].strip()) if len(cells) == 2 else None
