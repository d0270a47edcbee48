"""A column of raw text in a CSV or TSV file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from lightdal.corpus.formats.fields import TEXT_KEYS
from lightdal.corpus.formats.layout import TITLE_LINES
from lightdal.corpus.limits import LINE_CHARACTERS, brief
from lightdal.corpus.row import Row
from lightdal.corpus.sentence import Sentence
from lightdal.corpus.source import Source
from lightdal.errors import InputError

DELIMITERS = "\t,;|"
LIST = re.compile(r"""\[['"].*['"]\]""", re.DOTALL)
Cells = list[tuple[int, list[str]]]


def recognise(source: Source) -> bool:
    if source.path.suffix.lower() in (".csv", ".tsv", ".tab"):
        return True
    first = next((line for line in source.lines if line.strip()), "")
    cells = [_plain(cell) for cell in re.split(f"[{DELIMITERS}]", first)]
    names = {*TEXT_KEYS, _plain(source.options.text_field or "text")}
    header = bool(names & {*cells}) and all(len(cell.split()) < 4 for cell in cells)
    return first.startswith("sep=") or (len(cells) > 1 and header and not first.endswith("."))


def read(source: Source) -> Iterator[Row]:
    """A row for each text, not yet tokenized."""
    rows, field = _best_rows(source), source.options.text_field
    if not rows:
        return
    width = _width(rows)
    names = [_plain(field)] if field else TEXT_KEYS
    top = rows[:TITLE_LINES]
    wide = [i for i, (_, cells) in enumerate(top) if sum(map(bool, cells)) >= min(width, 2)]
    named = [i for i in wide if {*map(_plain, top[i][1])} & {*names}]
    first = (named or wide or [0])[0]
    source.notes.add("rows above the table left out", source.at(rows[0][0]), first)
    header, rows = rows[first][1], rows[first:]
    width = len(header) if named else width
    if field:
        column = source.column("--text-field", field, header, max(width, len(header)))
    elif named:
        column = min(
            (names.index(_plain(c)), i) for i, c in enumerate(header) if _plain(c) in names
        )[1]
    else:
        column = _prose_column(rows, width, source)
    if named or _is_header(rows, column):
        source.notes.add("rows taken for a header", source.at(rows[0][0]), not named)
        rows = rows[1:]
    if {"annotation_id", "annotator"} <= {*header}:
        source.notes.say("only the text of Label Studio's CSV is read: for labels, export JSON")
    if rows and LIST.fullmatch(_cell(rows[0][1], column)):
        raise InputError(
            f"{source.at(rows[0][0])}: this cell holds a list of tokens, not text. "
            "Save the table as JSON Lines."
        )
    ids = next((i for i, name in enumerate(header) if _plain(name) == "id"), None)
    for line, cells in rows:
        if any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{source.at(line)}: {len(cells)} columns where the table has {width}. "
                "A text that holds the separator needs quotes around it."
            )
        if cells != header or not named:
            name = _cell(cells, ids).strip() or None
            text = Sentence((), text=_cell(cells, column), id=name, where=source.at(line))
            yield Row(text, "unlabelled", raw=True)


def _plain(cell: str) -> str:
    return cell.strip().strip('"').lower()


def _cell(cells: list[str], column: int | None) -> str:
    return cells[column] if column is not None and column < len(cells) else ""


def _width(rows: Cells) -> int:
    return Counter(len(cells) for _, cells in rows).most_common(1)[0][0]


def _best_rows(source: Source) -> Cells:
    """Parse with the separator that gives the evenest table, or as a single column."""
    head = [line for line in source.lines[:TITLE_LINES] if line.strip()]
    if declared := re.match(rf'"?sep=([{DELIMITERS}])', source.text):
        return _rows(source, declared[1])[1:]
    names = (*TEXT_KEYS, _plain(source.options.text_field or "text"))
    best, evenness, failure = None, 0.5, None
    for delimiter in DELIMITERS if head and _plain(head[0]) not in names else "":
        if not any(delimiter in line for line in head):
            continue
        try:
            rows = _rows(source, delimiter)
        except InputError as error:
            failure = failure or error
            continue
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        share = max(widths.values(), default=0) / max(len(rows), 1)
        # A separator in prose has a space after it, and no header is parted by it.
        prose = all(cell[:1] == " " for _, cells in rows for cell in cells[1:])
        if any(
            len(cells) > 1 and _plain(c) in names for _, cells in rows[:TITLE_LINES] for c in cells
        ):
            share, prose = share + 1, False
        if share > evenness and not (prose and delimiter != "\t"):
            best, evenness = rows, share
    if best is None and failure:
        raise failure
    return best or _rows(source, "\0")


def _rows(source: Source, delimiter: str, quotes: bool = True) -> Cells:
    stream = io.StringIO(source.text.removesuffix("\x1a"), newline="")
    reader = csv.reader(
        stream,
        delimiter=delimiter,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )
    rows, line, limit = [], 1, csv.field_size_limit(LINE_CHARACTERS)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        # Programs write TSV without quoting, so there a quote may be just a character.
        if quotes and delimiter in "\t\0":
            return _rows(source, delimiter, quotes=False)
        raise InputError(
            f"{source.at(line)}: a quote in this row is not closed ({error})"
        ) from None
    finally:
        csv.field_size_limit(limit)
    return rows


def _words(cell: str) -> float:
    # Scripts without spaces have about two characters to a word.
    return len(cell.split()) + sum(ord(character) > 0x2E80 for character in cell[:200]) / 2


def _prose_column(rows: Cells, width: int, source: Source) -> int:
    words = [sum(_words(_cell(cells, i)) for _, cells in rows[:200]) for i in range(width)]
    if width > 1 and max(words) < 2 * sorted(words)[-2]:
        raise InputError(
            f"{source.at(rows[0][0])}: which of the columns {brief(rows[0][1])} holds the text? "
            "Give its name or number with --text-field."
        )
    return words.index(max(words))


def _is_header(rows: Cells, column: int) -> bool:
    first, *rest = (_cell(cells, column) for _, cells in rows[:200])
    name = re.fullmatch(r"[\w #()/-]{1,40}", first.strip()) and _words(first) < 4
    return bool(name and rest) and 2 * _words(first) <= sum(map(_words, rest)) / len(rest)
