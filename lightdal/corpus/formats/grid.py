"""The cells of a CSV, TSV or Excel file."""

import csv
import io
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile

from lightdal.corpus.limits import LINE_CHARACTERS
from lightdal.corpus.source import Source
from lightdal.errors import InputError

SUFFIXES = (".csv", ".tsv", ".tab")
DELIMITERS = "\t,;|"
TITLE_LINES = 10
Grid = list[tuple[int, list[str]]]
"""The rows that are not empty, each after its line's number."""


class Unclosed(list[str]):
    """The one cell of a line whose quote is not closed."""

    error: InputError


@dataclass(frozen=True)
class Cells:
    """A `Grid` that need not lie in memory, and how many of its rows have each width."""

    rows: Iterable[tuple[int, list[str]]]
    widths: Counter[int]

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        return iter(self.rows)


def plain(cell: str) -> str:
    return cell.strip().strip('"').lower()


def read_grid(
    source: Source, names: Collection[str] = (), *, prose: bool = True, strict: bool = True
) -> Cells:
    """Parted by the separator that gives the evenest table or a header with one of `names`.

    If the lines may be `prose`, a separator with a space after it needs such a header. Unless
    `strict`, a line may be `Unclosed`.
    """
    if source.delimiter:
        return _cells(source, source.delimiter, strict, source.text.startswith(("sep=", '"sep=')))
    head = [line for line in source.lines[:TITLE_LINES] if line.strip()]
    best, evenness, failure = None, 0.5, None
    for delimiter in DELIMITERS if head and plain(head[0]) not in names else "":
        if not (lines := [line for line in head if delimiter in line]):
            continue
        spaced = [delimiter not in x.rstrip(delimiter).replace(f"{delimiter} ", "") for x in lines]
        try:
            rows = _cells(source, delimiter, strict, spaced=spaced[0] and delimiter != "\t")
        except InputError as error:
            failure = failure or error
            continue
        wide = [count for width, count in rows.widths.items() if width > 1]
        # Above a table that is even from there on, a narrow row is a title.
        titles = sum(1 for _ in takewhile(lambda row: len(row[1]) < 2, rows)) if wide else 0
        count = rows.widths.total() - titles * (delimiter == "\t" or sum(wide) > 1)
        share = max(wide, default=0) / max(count, 1)
        top = islice((cells for _, cells in rows if len(cells) > 1), min(sum(wide), TITLE_LINES))
        if any(plain(cell) in names for cells in top for cell in cells):
            share += 1
        elif prose and all(spaced) and delimiter != "\t":
            continue
        if share > evenness:
            best, evenness = rows, share
    if best is None and failure:
        raise failure
    return best or _cells(source, "\0", strict)


def _cells(
    source: Source, delimiter: str, strict: bool, titled: bool = False, *, spaced: bool = False
) -> Cells:
    def parted(quotes: bool, strict: bool) -> Cells:
        parse = partial(_parsed, source, delimiter, quotes, spaced, strict)
        rows = source.kept(lambda: islice(_with_long_cells(parse()), int(titled), None))
        return Cells(rows, Counter(len(cells) for _, cells in rows))

    if delimiter not in "\t\0":
        return parted(True, strict)
    try:
        return parted(True, True)
    except InputError:  # Programs write TSV without quoting, so there a quote may be a character.
        return parted(False, strict)


def _with_long_cells(rows: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    """The limit on cells belongs to the whole process, so it is raised only while we read."""
    while True:
        limit = csv.field_size_limit(LINE_CHARACTERS)
        try:
            some = list(islice(rows, 64))
        finally:
            csv.field_size_limit(limit)
        if not some:
            return
        yield from some


def _parsed(
    source: Source, delimiter: str, quotes: bool, spaced: bool, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    lines, number = _lines(source), 1
    taken: list[str] = []  # The lines of the row that is being read.
    waiting = deque[str]()  # Those that an unclosed quote had swallowed.

    def fed() -> Iterator[str]:
        while line := waiting.popleft() if waiting else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(
                fed(),
                delimiter=delimiter,
                strict=True,
                skipinitialspace=spaced,
                quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
            ):
                several = delimiter == "\t" and len(taken) > 1
                if several and any("\t" in cell and "\n" in cell for cell in cells):
                    raise csv.Error("two quotes enclose several rows")
                if "".join(cells).strip():
                    yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            bad = Unclosed(taken[:1])
            bad.error = InputError(
                f"{source.at(number)}: a quote in this row is not closed ({error}). "
                "Close it, or if this is no table, give --read-as lines."
            )
        if strict:
            raise bad.error
        yield number, bad
        waiting.extendleft(reversed(taken[1:]))
        number += 1
        taken.clear()


def _lines(source: Source) -> Iterator[str]:
    """With their ends untouched, since a cell may hold some."""
    rest = ""
    for block in source.blocks():
        *whole, rest = io.StringIO(rest + block, newline="").readlines() or [""]
        yield from whole
    yield from filter(None, [rest.removesuffix("\x1a")])
