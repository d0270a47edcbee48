"""The headline tables in a terminal or a pipe."""

import sys
import textwrap

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lightdal.active.results import Results
from lightdal.report import tables
from lightdal.report.comparison import compare, printable

STYLES = {"": "", "better": "bold blue", "worse": "bold red"}
LEAST_LABEL_WIDTH = 14
KEY = {
    "Curve area": "Curve area: the mean score at each tenth of the budget.",
    "Cost to match": "Cost to match: the share of the budget that reaches random's final score.",
    "Queries to 99%": "Queries to 99%: those that reach 99% of dagger's final score.",
}


def print_table(results: Results) -> None:
    """Print each target's scores and the notes. Names wrap; numbers are never cut."""
    key: dict[str, None] = {}
    for comparison in compare(results):
        headline = tables.headline(comparison)
        _say("")
        _say(f"{comparison.title}: {', '.join(tables.facts(comparison))}", "bold")
        _draw(headline)
        if equal := tables.equal_reading(comparison):
            _say(f"\n{equal[0]}")
            _draw(equal[1])
        for note in comparison.notes():
            _say(f"Note on {note}", "yellow")
        cells = [cell for _, row in headline.rows for cell in row]
        if any(cell.margin for cell in cells):
            key["± is a 95% interval over seeds; differences are paired by seed."] = None
        if any(cell.tone for cell in cells):
            key["* The interval leaves out zero."] = None
        key |= dict.fromkeys(KEY[header] for header in headline.headers if header in KEY)
    _say("")
    for line in key:
        _say(line, "dim")
    for note in results.notes:
        _say(f"Note: {printable(note)}", "yellow")


def _draw(headline: tables.Table) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    table.add_column("Strategy", overflow="fold")
    columns = [_column([row[i] for _, row in headline.rows]) for i in range(len(headline.headers))]
    needed = LEAST_LABEL_WIDTH
    for header, column in zip(headline.headers, columns, strict=True):
        width = max(*map(len, column), *map(len, header.split()))
        while len(textwrap.wrap(header, width)) > 2:
            width += 1
        table.add_column(_text(header), justify="right", width=width)
        needed += width + 2
    for (arm, _), *cells in zip(headline.rows, *columns, strict=True):
        table.add_row(_text(arm.label), *cells)
    Console(width=max(Console().width, needed)).print(table)


def _column(cells: list[tables.Cell]) -> list[Text]:
    """The mark goes in front, so that the digits stay aligned."""
    width = max(len(cell.margin) for cell in cells)
    return [
        _text(f"{'* ' * bool(c.tone)}{c.value} {c.margin:>{width}}".rstrip(), STYLES[c.tone])
        for c in cells
    ]


def _say(line: str, style: str = "") -> None:
    Console().print(_text(line, style))


def _text(text: str, style: str = "") -> Text:
    """Text that is never markup, in characters that standard output can carry."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not "±".encode(encoding, "ignore"):
        text = text.replace("±", "+-")
    return Text(text.encode(encoding, "backslashreplace").decode(encoding), style)
