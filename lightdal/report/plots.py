"""Learning curves, paired differences and the diagnostics of token-level learners."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lightdal.report import drawing, tables
from lightdal.report.comparison import Arm, Comparison, grouped
from lightdal.report.drawing import FAINT, INK, Plot, panels, rendered
from lightdal.report.statistics import Estimate, band, estimate, final_score

MARKERS = "osD^vPX<>"
AXES = {
    "sentences": "Sentences labelled",
    "tokens": "Tokens read",
    "queries": "Expert queries",
    "seen": "Words seen",
    "type_ii_error": "Type II error, %",
    "wrong_guide_labels": "Wrong guide labels taken, %",
}
SHARES = ("score", "type_ii_error", "wrong_guide_labels")
BANDS = "Lines are means over seeds, and bands are 95% intervals."


def plots(comparison: Comparison) -> Iterator[Plot]:
    if comparison.token_level:
        yield _queries(comparison)
        yield from _pair(
            comparison,
            "reading",
            "Asking and reading",
            [("seen", "queries"), ("tokens", "score")],
            "How fast each learner asks, and its score against the tokens that the expert had to "
            "read in order to answer.",
        )
        yield from _pair(
            comparison,
            "guide",
            "Trusting the guide",
            [("seen", "type_ii_error"), ("seen", "wrong_guide_labels")],
            "A type II error is the difference classifier saying that the expert would agree with "
            "the guide when they would not. These diagnostics read gold labels; no learner does.",
        )
    else:
        yield _curves(comparison)
    yield from _differences(comparison)


def _curves(comparison: Comparison) -> Plot:
    curves = any(arm.has_curve for arm in comparison.arms)
    title = f"{'Learning curves' if curves else 'Scores'} on {comparison.title}"
    figure, (left, right) = panels(title, 2, 4.2)
    _draw(right, comparison, "tokens", "score")
    if curves:
        _draw(left, comparison, "sentences", "score")
        caption = f"{BANDS} Long sentences teach more and cost more: the right panel counts that."
    else:
        _dots(left, comparison.arms, [estimate(map(final_score, a.runs)) for a in comparison.arms])
        for score, style in (comparison.ceiling, "--"), (comparison.zero_label, ":"):
            if score is not None:
                left.axvline(100 * score, color=INK, linewidth=0.9, linestyle=style)
        left.set_xlabel(comparison.metric)
        caption = "Each strategy chose one batch. Marks are means over seeds, with 95% intervals."
    _legend(figure, comparison.arms)
    return rendered(figure, "curves", caption)


def _queries(comparison: Comparison) -> Plot:
    figure, (left, right) = panels(f"What the queries buy on {comparison.title}", 2, 4.2)
    _draw(left, comparison, "queries", "score")
    markers = _markers(comparison.arms)
    for arms in grouped(comparison.arms, lambda arm: arm.strategy).values():
        ends = []
        for arm in arms:
            queries = fmean(run.curve[-1].queries for run in arm.runs)
            score = estimate(100 * final_score(run) for run in arm.runs)
            right.errorbar(queries, score.mean, score.margin, fmt=markers[arm], color=arm.colour)
            right.annotate(
                drawing.shortened(arm.variant),
                (queries, score.mean),
                (4, -11),
                textcoords="offset points",
                fontsize=7.5,
                color=FAINT,
            )
            ends.append((queries, score.mean))
        right.plot(*zip(*sorted(ends), strict=True), color=arms[0].colour, linewidth=0.8, zorder=1)
    _levels(right, comparison)
    right.margins(0.1)
    right.set(xlabel="Expert queries in all", ylabel=f"{comparison.metric} at the end")
    if any(run.curve[-1].queries for arm in comparison.arms for run in arm.runs):
        drawing.logarithmic(left)
        drawing.logarithmic(right)
    _legend(figure, comparison.arms)
    return rendered(figure, "queries", f"{BANDS} On the right, where each ends: top left is best.")


def _pair(
    comparison: Comparison, name: str, title: str, wanted: list[tuple[str, str]], caption: str
) -> Iterator[Plot]:
    """Those of the `wanted` panels, as (x, y), that some run has the data for."""
    having = {xy: [arm for arm in comparison.arms if band(arm.runs, *xy)] for xy in wanted}
    if not (kept := [xy for xy in wanted if having[xy]]):
        return
    figure, row = panels(f"{title} on {comparison.title}", len(kept), 3.6)
    for axes, (x, y) in zip(row, kept, strict=True):
        _draw(axes, comparison, x, y)
        if y == "queries" and axes.get_ylim()[1] > 10:
            drawing.logarithmic(axes, "y")
    drawn = [arm for arm in comparison.arms if any(arm in arms for arms in having.values())]
    _legend(figure, comparison.arms, drawn)
    yield rendered(figure, name, caption)


def _differences(comparison: Comparison) -> Iterator[Plot]:
    arms = comparison.arms
    columns = {
        name: column
        for name in comparison.baselines
        if any(column := [tables.difference(comparison, name, final_score, arm) for arm in arms])
    }
    if not columns:
        return
    title = f"Paired differences on {comparison.title}"
    figure, row = panels(title, len(columns), 0.95 + 0.26 * len(arms))
    for axes, (name, column) in zip(row, columns.items(), strict=True):
        _dots(axes, arms, column)
        axes.axvline(0, color=INK, linewidth=0.9)
        axes.set_xlabel(f"{comparison.metric} at the end, minus {name}'s")
    caption = "Differences paired by seed, with 95% intervals. One that spans zero may be chance."
    yield rendered(figure, "differences", caption)


def _draw(axes: Axes, comparison: Comparison, x: str, y: str) -> None:
    scale = 100 if y in SHARES else 1
    opacity = 0.07 if comparison.token_level else 0.14  # Theirs are many, and overlap.
    lowest, highest = [], []
    for arm, marker in _markers(comparison.arms).items():
        if not (curve := band(arm.runs, x, y)):
            continue
        mean, margin = scale * curve.mean, scale * curve.margin
        limits = np.clip([mean - margin, mean + margin], 0, 100 if y in SHARES else None)
        axes.fill_between(curve.x, *limits, color=arm.colour, alpha=opacity, linewidth=0)
        axes.plot(curve.x, mean, color=arm.colour, linewidth=1.6)
        axes.errorbar(curve.x[-1], mean[-1], margin[-1], fmt=marker, color=arm.colour, ms=5.5, lw=1)
        # The first few labels score near zero, and would squash the part that matters.
        lowest += [mean[curve.x >= 0.08 * curve.x[-1]].min(), mean[-1] - margin[-1]]
        highest += [mean.max(), mean[-1] + margin[-1]]
    if y == "score":
        levels = _levels(axes, comparison)
        low, high = np.nanmin(lowest + levels), np.nanmax(highest + levels)
        room = 0.07 * max(high - low, 2)
        if x == "queries":  # A logarithmic axis has room for more of the climb.
            low = min(low, max(axes.get_ylim()[0], high / 2))
        axes.set_ylim(max(low - room, -room / 2), min(high, 100) + room)
    elif y in SHARES:
        axes.set_ylim(0, min(1.1 * np.nanmax([*highest, 0.1]), 102))
    if x != "queries":
        axes.set_xlim(left=0)
        axes.locator_params("x", nbins=6, integer=True)
    axes.set(xlabel=AXES[x], ylabel=AXES.get(y, comparison.metric))


def _levels(axes: Axes, comparison: Comparison) -> list[float]:
    """Draw the ceiling and the score without labels, and return their heights."""
    heights = []
    for name, score, style, x, side in [
        (comparison.ceiling_name, comparison.ceiling, "--", 0.01, "left"),
        ("no labels", comparison.zero_label, ":", 0.99, "right"),
    ]:
        if score is not None:
            heights.append(y := 100 * score)
            axes.axhline(y, color=INK, linewidth=0.9, linestyle=style)
            where = axes.get_yaxis_transform()
            axes.text(x, y, f"{name} {y:.1f}", transform=where, ha=side, va="bottom", fontsize=8.5)
    return heights


def _dots(axes: Axes, arms: Sequence[Arm], estimates: Sequence[Estimate | None]) -> None:
    for row, ((arm, marker), value) in enumerate(
        zip(_markers(arms).items(), estimates, strict=True)
    ):
        if value:
            mean, margin = 100 * value.mean, 100 * value.margin
            axes.errorbar(mean, row, xerr=margin, fmt=marker, color=arm.colour, linewidth=1.8)
    labels = [drawing.shortened(arm.label) for arm in arms]
    axes.set_yticks(range(len(arms)), labels, color=INK)
    axes.set_ylim(len(arms) - 0.4, -0.6)


def _markers(arms: Sequence[Arm]) -> dict[Arm, str]:
    """A shape per strategy, so that colour is not the only clue."""
    shapes = dict(zip(dict.fromkeys(arm.strategy for arm in arms), cycle(MARKERS)))
    return {arm: shapes[arm.strategy] for arm in arms}


def _legend(figure: Figure, arms: Sequence[Arm], drawn: Sequence[Arm] | None = None) -> None:
    markers = _markers(arms)
    lines = [(Line2D([], [], color=a.colour, marker=markers[a]), a.label) for a in drawn or arms]
    drawing.add_legend(figure, lines)
