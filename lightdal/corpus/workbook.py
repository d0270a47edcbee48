"""An Excel workbook, as the CSV text of its largest sheet."""

import csv
import io
import warnings
import zipfile
from datetime import datetime, time
from pathlib import Path

from lightdal.corpus.limits import brief, check_unpacked
from lightdal.corpus.notes import Notes
from lightdal.errors import InputError

ZIP = b"PK\x03\x04"


def recognise(data: bytes) -> bool:
    return data.startswith(ZIP) and b"xl/workbook.xml" in data


def as_csv(data: bytes, path: Path, notes: Notes) -> str:
    try:
        check_unpacked(path, sum(x.file_size for x in zipfile.ZipFile(io.BytesIO(data)).filelist))
        sheets = _sheets(data)
    except InputError:
        raise
    except Exception as error:  # The archive, the XML and the cells each have their own kinds.
        raise InputError(f"{path} is a damaged workbook ({brief(error)}): save it again") from None
    title = max(sheets, key=lambda title: sum(map(len, sheets[title])), default="")
    if len(sheets) > 1:
        notes.say(f"of the sheets {brief(list(sheets))} of {path}, only {brief(title)} was read")
    rows, text = sheets.get(title, []), io.StringIO()
    width = max(map(len, rows), default=0)
    csv.writer(text).writerows(row and row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _sheets(data: bytes) -> dict[str, list[list[str]]]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # Of styles and the like, which are not read.
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = {}
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # Some programs state a wrong size.
            sheets[sheet.title] = list(map(_cells, sheet.iter_rows(values_only=True)))
    return {title: rows for title, rows in sheets.items() if any(rows)}


def _cells(values: tuple[object, ...]) -> list[str]:
    from openpyxl.utils.escape import unescape

    days = (x.date() if isinstance(x, datetime) and x.time() == time() else x for x in values)
    cells = ["" if value is None else unescape(str(value)) for value in days]
    while cells and not cells[-1]:
        cells.pop()
    return cells
