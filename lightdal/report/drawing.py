"""Figures in one style, drawn without pyplot and so without global state."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

INK, FAINT, GRID = "#1f2933", "#616e7c", "#e4e7eb"
WIDTH, DPI = 10.5, 150
LEGEND_CHARACTERS = 125
LABEL_CHARACTERS = 48


class Plot(NamedTuple):
    name: str
    caption: str
    png: bytes


def is_ours(path: Path) -> bool:
    """Whether `rendered` made this file: its metadata follows the PNG's header."""
    with path.open("rb") as file:
        return b"tEXtSoftware\0lightdal" in file.read(100)


def panels(title: str, count: int, height: float = 3.9) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH, height), layout="constrained", facecolor="white")
    figure.suptitle(title, x=0.005, ha="left", fontsize=11, fontweight="bold", color=INK)
    row = [figure.add_subplot(1, count, i + 1, facecolor="white") for i in range(count)]
    for axes in row:
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.spines["bottom"].set_color(FAINT)
        axes.grid(color=GRID, linewidth=0.7)
        axes.set_axisbelow(True)
        axes.tick_params(which="both", length=0, labelsize=9, labelcolor=FAINT)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:z,.8g}"))
            axis.label.set(color=INK, fontsize=10)
    return figure, row


def logarithmic(axes: Axes, which: str = "x") -> None:
    """Call once the data are drawn. The default labels would be typeset as maths."""
    (axes.set_xscale if which == "x" else axes.set_yscale)("log", nonpositive="mask")
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 200 * low else (1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.8g}"))
    axis.set_minor_formatter(NullFormatter())


def add_legend(figure: Figure, entries: Sequence[tuple[Artist, str]]) -> None:
    labels = [shortened(label) for _, label in entries]
    most = LEGEND_CHARACTERS // (max(map(len, labels)) + 6)
    rows = -(-len(labels) // most)
    legend = figure.legend(
        [handle for handle, _ in entries],
        [" "] * len(labels),
        loc="outside lower center",
        ncols=-(-len(labels) // rows),
        frameon=False,
        fontsize=9.5,
    )
    # Set afterwards, since some versions drop a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, color=INK)
    figure.set_figheight(figure.get_figheight() + 0.22 * rows)


def shortened(label: str) -> str:
    half = LABEL_CHARACTERS // 2
    return label if len(label) <= LABEL_CHARACTERS else f"{label[:half]}…{label[1 - half :]}"


def rendered(figure: Figure, name: str, caption: str) -> Plot:
    # Names are the user's text: a dollar sign in one is not maths.
    for text in figure.findobj(Text):
        text.set(parse_math=False, usetex=False)
    png = io.BytesIO()
    with warnings.catch_warnings():
        # The page's own text shows a name that the plot's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(png, format="png", dpi=DPI, metadata={"Software": "lightdal"})
    return Plot(name, caption, png.getvalue())
