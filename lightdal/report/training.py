"""The plot of a policy's training."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from lightdal.report.comparison import grouped, printable
from lightdal.report.drawing import Plot, add_legend, panels, rendered

COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#332288")
STEPS = ("episode", "generation", "epoch", "step")
KNOWN = {
    "score": ("Held-out score, %", 100),
    "acceptance": ("Acceptance rate, %", 100),
    "tokens": ("Tokens read", 1),
    "loss": ("Loss", 1),
    "epsilon": ("Exploration rate, %", 100),
}
PER_ROW = 3


def training_plots(rows: Sequence[dict[str, Any]]) -> Iterator[Plot]:
    """A panel for every number in the rows, and a colour for every source."""
    present = dict.fromkeys(key for row in rows for key, value in row.items() if _is_number(value))
    step = next((name for name in STEPS if name in present), "step")
    rows = [{step: number} | row for number, row in enumerate(rows, 1)]
    names = [name for name in KNOWN | present if name in present and name not in (*STEPS, "source")]
    sources = grouped(rows, lambda row: printable(row.get("source", "")))
    colours = dict(zip(sources, cycle(COLOURS)))

    for first in range(0, len(names), PER_ROW):
        shown = names[first : first + PER_ROW]
        figure, row = panels("Training", len(shown), 2.4 if first else 3.1)
        for axes, name in zip(row, shown, strict=True):
            label, scale = KNOWN.get(name, (printable(name).replace("_", " ").capitalize(), 1))
            for source, own in sources.items():
                if points := [(r[step], scale * r[name]) for r in own if _is_number(r.get(name))]:
                    x, y = np.array(points, float).T
                    axes.plot(x, y, ".", color=colours[source], alpha=0.35, markersize=4)
                    window = np.ones(size := max(len(x) // 10, 1)) / size
                    smooth = (np.convolve(values, window, "valid") for values in (x, y))
                    axes.plot(*smooth, color=colours[source], linewidth=1.6)
            axes.set(xlabel=step.title(), ylabel=label)
            axes.locator_params("x", nbins=5, integer=True, min_n_ticks=1)
            if name == "acceptance":
                axes.set_ylim(-3, 103)
        if any(sources):
            add_legend(figure, [(Line2D([], [], color=c), name) for name, c in colours.items()])
        caption = f"A dot for each {step}, and a moving average."
        if "acceptance" in shown:
            caption += " A policy that accepts every sentence it is shown samples at random."
        yield rendered(figure, f"training-{first // PER_ROW + 1}" if first else "training", caption)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and isfinite(value)
