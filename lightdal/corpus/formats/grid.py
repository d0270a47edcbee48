"""The cells of a CSV, TSV or Excel file."""

import csv
import io
from collections import Counter
from collections.abc import Collection

from lightdal.corpus.limits import LINE_CHARACTERS
from lightdal.corpus.source import Source
from lightdal.errors import InputError

SUFFIXES = (".csv", ".tsv", ".tab")
DELIMITERS = "\t,;|"
TITLE_LINES = 10
Grid = list[tuple[int, list[str]]]
"""The rows that are not empty, each after its line's number."""


def plain(cell: str) -> str:
    return cell.strip().strip('"').lower()


def usual_width(rows: Grid) -> int:
    return Counter(len(cells) for _, cells in rows).most_common(1)[0][0]


def read_grid(source: Source, names: Collection[str] = (), *, prose: bool = True) -> Grid:
    """Parted by the separator that gives the evenest table or a header with one of `names`.

    If the lines may be `prose`, a separator with a space after it needs such a header.
    """
    if source.delimiter:
        return _rows(source, source.delimiter)[source.text.startswith(("sep=", '"sep=')) :]
    head = [line for line in source.lines[:TITLE_LINES] if line.strip()]
    best, evenness, failure = None, 0.5, None
    for delimiter in DELIMITERS if head and plain(head[0]) not in names else "":
        if not (lines := [line for line in head if delimiter in line]):
            continue
        spaced = [delimiter not in x.rstrip(delimiter).replace(f"{delimiter} ", "") for x in lines]
        try:
            rows = _rows(source, delimiter, spaced=spaced[0] and delimiter != "\t")
        except InputError as error:
            failure = failure or error
            continue
        wide = [cells for _, cells in rows if len(cells) > 1]
        # Above a table that is even from there on, a narrow row is a title.
        titles = next((i for i, (_, cells) in enumerate(rows) if len(cells) > 1), 0)
        count = len(rows) - titles * (delimiter == "\t" or len(wide) > 1)
        share = max(Counter(map(len, wide)).values(), default=0) / max(count, 1)
        if any(plain(cell) in names for cells in wide[:TITLE_LINES] for cell in cells):
            share += 1
        elif prose and all(spaced) and delimiter != "\t":
            continue
        if share > evenness:
            best, evenness = rows, share
    if best is None and failure:
        raise failure
    return best or _rows(source, "\0")


def _rows(source: Source, delimiter: str, *, quotes: bool = True, spaced: bool = False) -> Grid:
    stream = io.StringIO(source.text.removesuffix("\x1a"), newline="")
    reader = csv.reader(
        stream,
        delimiter=delimiter,
        strict=True,
        skipinitialspace=spaced,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )
    rows, line, limit = [], 1, csv.field_size_limit(LINE_CHARACTERS)
    try:
        for cells in reader:
            several = delimiter == "\t" and reader.line_num > line
            if several and any("\t" in cell and "\n" in cell for cell in cells):
                raise csv.Error("two quotes enclose several rows")
            if "".join(cells).strip():
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        # Programs write TSV without quoting, so there a quote may be just a character.
        if quotes and delimiter in "\t\0":
            return _rows(source, delimiter, quotes=False)
        raise InputError(
            f"{source.at(line)}: a quote in this row is not closed ({error}). "
            "Close it, or if this is no table, give --read-as lines."
        ) from None
    finally:
        csv.field_size_limit(limit)
    return rows
