"""A table with a text in each row, and perhaps its tags or spans, as the rows of JSON are."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from lightdal.corpus.formats import grid
from lightdal.corpus.formats.fields import TEXT_KEYS, Records
from lightdal.corpus.formats.grid import DELIMITERS, TITLE_LINES, Grid, Unclosed, plain
from lightdal.corpus.formats.keys import SAMPLE_ROWS, are_entity_tags, tags_in
from lightdal.corpus.formats.layout import by_csv
from lightdal.corpus.formats.records import check_nesting, whole_characters
from lightdal.corpus.limits import NESTING, brief
from lightdal.corpus.options import Options
from lightdal.corpus.source import Source
from lightdal.errors import InputError

NAMES = (*TEXT_KEYS, "tokens", "words")
TWO_TAGS = re.compile(
    r"(?:\b[O0]|\b[BI]-\S{1,40}|-[BI]),? ?(?:\b[O0]\b|\b[BI]-)|\t[A-Z]{2,} O\b|\tO [A-Z]{2,}"
)
MISSING = ("", "nan", "NaN", "None", "null")
"""In a column of lists."""
ITEM = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++)"""
ARRAY = re.compile(rf"\[\s*+{ITEM}(?:\s++{ITEM})++\s*+\]")
"""NumPy prints a list without commas, and pandas saves it so."""


def recognise(source: Source) -> bool:
    if source.delimiter or source.suffix in grid.SUFFIXES:
        return True
    first = next((line for line in source.lines if line.strip()), "")
    cells = [plain(cell) for cell in re.split(f"[{DELIMITERS}]", first)]
    names = {*NAMES, plain(source.options.text_field or "text")}
    header = names & {*cells} and ", " not in first and all(len(x.split()) < 4 for x in cells)
    asked = source.options.text_field is not None and len(cells) > 1
    return asked or bool(not source.options.raw and len(cells) > 1 and header and first[-1] != ".")


def has_tagged_rows(source: Source) -> bool:
    """Whether a row has a sentence in one cell and all its tags in another."""
    for line in filter(TWO_TAGS.search, source.lines[:SAMPLE_ROWS]):
        for cells in (by_csv(mark)(line) for mark in DELIMITERS if mark in line):
            texts = [cell for cell in cells if not _holds_tags(cell)]
            long = any(len(x.split()) > 1 or max(x, default="") > "\u0e00" for x in texts)
            if long and any(_holds_tags(cell) and len(tags_in(cell)) > 1 for cell in cells):
                return True
    return False


class Table(NamedTuple):
    """`records` turns some of the `rows` into JSON's, and `options` has the columns named."""

    rows: Iterable[tuple[int, list[str]] | InputError]
    records: Callable[[Grid], Records]
    options: Options


def read(source: Source) -> Table | None:
    """None if the user meant whole lines."""
    options = source.options
    names = [plain(options.text_field)] if options.text_field else NAMES
    lenient = options.raw and not options.text_field and not source.delimiter
    try:
        found = grid.read_grid(source, names)
    except InputError:
        if lenient:
            return None
        if source.is_whole:
            raise
        found = grid.read_grid(source, names, strict=False)
    if not (rows := list(islice(found, TITLE_LINES + SAMPLE_ROWS))):
        return Table([], lambda _: [], options)
    width = found.widths.most_common(1)[0][0]
    top = rows[:TITLE_LINES]
    wide = [i for i, (_, cells) in enumerate(top) if sum(map(bool, cells)) >= min(width, 2)]
    named = [i for i in wide if {*map(plain, top[i][1])} & {*names}]
    first = (named or wide or [0])[0]
    (line, header), rows = rows[first], rows[first:]
    width = len(header) if named else width
    if options.text_field:
        column = source.column("--text-field", options.text_field, header, max(width, len(header)))
    elif named:
        column = min((names.index(x), i) for i, x in enumerate(map(plain, header)) if x in names)[1]
    else:
        column = _prose_column(rows, width, source, sure=not lenient)
    if headed := bool(named) or _is_header(rows, column):
        source.notes.add("rows taken for a header", source.at(line), not named)
    elif lenient and width > 1:
        return None
    broken = [cells.error for _, cells in top[:first] if isinstance(cells, Unclosed)]
    source.notes.add("rows above the table left out", source.at(top[0][0]), first - len(broken))
    keys = [plain(_cell(header, i)) if headed else "" for i in range(max(width, column + 1))]
    keys = [key if key and key not in keys[:i] else str(i + 1) for i, key in enumerate(keys)]
    if "text" not in keys and keys[column] not in ("tokens", "words"):
        keys[column] = "text"

    def key_of(option: str, field: str | None) -> str | None:
        return field and keys[source.column(option, field, header * headed, len(keys))]

    options = replace(
        options,
        text_field=keys[column] if keys[column] != "text" else None,
        tag_field=key_of("--tag-field", options.tag_field),
        id_field=key_of("--id-field", options.id_field),
    )

    def body() -> Iterator[tuple[int, list[str]]]:
        return (row for row in islice(found, first + headed, None) if not named or row[1] != header)

    records = partial(_records, keys, column, _bracketed(body(), len(keys)), source)
    checked = (_fault(*row, len(keys), source) or row for row in body())
    return Table(chain(broken, checked), records, options)


def _fault(line: int, cells: list[str], width: int, source: Source) -> InputError | None:
    if len(cells) > width and "".join(cells[width:]).strip():
        return InputError(
            f"{source.at(line)}: {len(cells)} columns where the table has {width}. "
            "A text that holds the separator needs quotes around it."
        )
    return cells.error if isinstance(cells, Unclosed) else None


def _bracketed(rows: Iterable[tuple[int, list[str]]], width: int) -> set[int]:
    """The columns that hold lists or objects, and nothing else."""
    possible, seen = set(range(width)), set()
    for _, cells in rows:
        for i in [i for i in possible if _cell(cells, i).strip() not in MISSING]:
            seen.add(i)
            if cells[i][0] + cells[i][-1] not in ("[]", "{}") and not isinstance(cells, Unclosed):
                possible.remove(i)
        if not possible:
            break
    return possible & seen


def _records(
    keys: list[str], text: int, bracketed: set[int], source: Source, rows: Grid
) -> Records:
    places = [source.at(line) for line, _ in rows]
    columns: list[list[Any]] = [[_cell(cells, i) for _, cells in rows] for i in range(len(keys))]
    for i, column in enumerate(columns):
        if i in bracketed:
            values = [
                _parsed(x, at, source) if x.strip() not in MISSING else None
                for x, at in zip(column, places, strict=True)
            ]
            tokens = all(type(x) is str for v in values if type(v) is list for x in v)
            columns[i] = values if i != text or (tokens and list in map(type, values)) else column
        elif keys[i] == "start":
            columns[i] = [
                int(cell) if re.fullmatch("[0-9]{1,18}", cell) else cell for cell in column
            ]
        elif i != text:
            columns[i] = list(map(str.strip, column))
    records = (dict(zip(keys, values, strict=True)) for values in zip(*columns, strict=True))
    return list(zip(places, records, strict=True))


def _parsed(cell: str, where: str, source: Source) -> Any:
    """A list or an object as JSON or Python prints it. No code is run."""
    if ARRAY.fullmatch(cell):
        cell = f"[{','.join(re.findall(ITEM, cell))}]"
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):  # Of escapes that Python does not know.
                text = json.dumps(parse(cell))
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
        if text.count("[") + text.count("{") > NESTING:
            check_nesting(text, lambda _: where)
        return json.loads(whole_characters(text, source))
    return cell


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _holds_tags(cell: str) -> bool:
    return are_entity_tags(tags_in(re.sub(r"""[\[\]'"]""", "", cell)))


def _words(cell: str) -> float:
    # Scripts without spaces have about two characters to a word.
    return len(cell.split()) + sum(ord(character) > 0x2E80 for character in cell[:200]) / 2


def _prose_column(rows: Grid, width: int, source: Source, sure: bool) -> int:
    sample = [[_cell(cells, i) for _, cells in rows[:SAMPLE_ROWS]] for i in range(width)]
    coded = [2 * sum(map(_holds_tags, cells)) >= len(cells) for cells in sample]
    words = [
        sum(map(_words, cells)) * (not tags) for cells, tags in zip(sample, coded, strict=True)
    ]
    if sure and width > 1 and max(words) < 2 * sorted(words)[-2]:
        raise InputError(
            f"{source.at(rows[0][0])}: which of the columns {brief(rows[0][1])} holds the text? "
            "Give its name or number with --text-field, or if a row is a token, --read-as columns."
        )
    return words.index(max(words))


def _is_header(rows: Grid, column: int) -> bool:
    first, *rest = (_cell(cells, column) for _, cells in rows[:SAMPLE_ROWS])
    if not (rest and re.fullmatch(r"[\w #()/-]{1,40}", first.strip()) and _words(first) < 4):
        return False
    if any(map(_holds_tags, rows[0][1] + rows[1][1])):
        return not any(_holds_tags(cell) or cell.strip() == "O" for cell in rows[0][1])
    return 2 * _words(first) <= sum(map(_words, rest)) / len(rest)
