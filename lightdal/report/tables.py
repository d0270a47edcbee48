"""The report's tables as text, for the page and the terminal alike."""

from collections.abc import Callable
from functools import partial
from math import isnan
from statistics import fmean
from typing import Any, NamedTuple

from lightdal.active.results import Run
from lightdal.metrics import TypeScore
from lightdal.report import statistics as stats
from lightdal.report.comparison import Arm, Comparison, printable

NEAR = 0.99
"""Token-level learners are timed to this share of DAgger's final score."""


class Cell(NamedTuple):
    """`tone` is `better` or `worse` for a difference whose interval leaves out zero."""

    value: str = ""
    margin: str = ""
    tone: str = ""


Column = Callable[[Arm], Cell]


class Table(NamedTuple):
    headers: list[str]
    rows: list[tuple[Arm, list[Cell]]]


def headline(comparison: Comparison) -> Table:
    columns: dict[str, Column] = {comparison.metric: partial(_score, stats.final_score)}
    for name in comparison.baselines:
        columns[f"vs {name}"] = partial(_difference, comparison, name, stats.final_score)
    if len({len(arm.runs) for arm in comparison.arms}) > 1:
        columns["Seeds"] = lambda arm: Cell(str(len(arm.runs)))
    if comparison.token_level:
        columns["Expert queries"] = partial(_count, "queries")
        columns["Words asked"] = _asked
        columns["Tokens read"] = partial(_count, "tokens")
        columns[f"Queries to {NEAR:.0%}"] = partial(_queries_to_near, comparison)
    else:
        other = "sentences" if comparison.unit == "tokens" else "tokens"
        columns[f"{other.title()} read"] = partial(_count, other)
        columns["Curve area"] = _of_curves(
            lambda a: _score(area(comparison), a)._replace(margin="")
        )
        columns["Cost to match"] = _of_curves(partial(_cost_to_match, comparison))
    return _table(comparison, columns)


def equal_reading(comparison: Comparison) -> tuple[str, Table] | None:
    """On a budget in sentences, a title and the scores at the tokens that every run read."""
    runs = [run for arm in comparison.arms for run in arm.runs]
    if comparison.unit != "sentences" or not all(arm.has_curve for arm in comparison.arms):
        return None
    tokens = min(run.curve[-1].tokens for run in runs)
    if any(run.curve[0].tokens > tokens for run in runs):  # Its first batch was already larger.
        return None
    terms: dict[str, Any] = {"unit": "tokens", "start": comparison.start}
    score = partial(stats.score_at, cost=tokens, **terms)
    columns: dict[str, Column] = {comparison.metric: partial(_score, score)}
    for name in comparison.baselines:
        columns[f"vs {name}"] = partial(_difference, comparison, name, score)
    mean = partial(stats.curve_area, budget=tokens, **terms)
    columns["Curve area"] = lambda arm: _score(mean, arm)._replace(margin="")
    return f"The same runs at equal tokens: the first {tokens:,}", _table(comparison, columns)


def further(comparison: Comparison) -> Table:
    """What the headline has no room for."""
    columns: dict[str, Column] = {}
    if comparison.token_level:
        columns["Words seen"] = partial(_count, "seen")
        columns["Sentences read"] = partial(_count, "sentences")
        columns["Guide labels taken"] = partial(_count, "guide_labels")
        columns["Type II error, %"] = partial(_score, partial(_last, "type_ii_error"))
        columns["Wrong guide labels, %"] = partial(_score, partial(_last, "wrong_guide_labels"))
    else:
        columns["Curve area"] = _of_curves(partial(_score, area(comparison)))
        for name in comparison.baselines:
            difference = partial(_difference, comparison, name, area(comparison))
            columns[f"Area vs {name}"] = _of_curves(difference)
        columns["Sentences read"] = partial(_count, "sentences")
        columns["Tokens read"] = partial(_count, "tokens")
        columns["Tokens per sentence"] = _length
    if comparison.metric != "Accuracy":
        columns["Token F1"] = partial(_score, lambda run: run.final.get("token_f1", float("nan")))
    return _table(comparison, columns)


def by_type(comparison: Comparison) -> Table:
    """Headers give each type's count in the test set."""
    runs = [run for arm in comparison.arms for run in arm.runs]
    support = {label: score.support for run in runs for label, score in _types(run).items()}

    def f1(label: str, run: Run) -> float:
        scores = _types(run)
        return scores[label].f1 if label in scores else 0.0 if scores else float("nan")

    columns: dict[str, Column] = {
        f"{printable(label)} ({count:,.0f})": partial(_score, partial(f1, label))
        for label, count in sorted(support.items())
        if count
    }
    return _table(comparison, columns)


def facts(comparison: Comparison) -> list[str]:
    seeds = sorted({len(arm.runs) for arm in comparison.arms})
    count = f"{seeds[0]} to {seeds[-1]}" if len(seeds) > 1 else str(seeds[0])
    said = [] if comparison.token_level else [f"budget {comparison.budget:,} {comparison.unit}"]
    said.append("1 seed, so no intervals" if seeds == [1] else f"{count} seeds")
    for name, score in (
        ("no labels", comparison.zero_label),
        (comparison.ceiling_name, comparison.ceiling),
    ):
        said += [] if score is None else [f"{name} {100 * score:.1f}"]
    return said


def area(comparison: Comparison) -> Callable[[Run], float]:
    scale = comparison.budget, comparison.unit
    return lambda run: stats.curve_area(run, *scale, start=comparison.start)


def difference(
    comparison: Comparison, baseline: str, measure: Callable[[Run], float], arm: Arm
) -> stats.Estimate | None:
    other = comparison.baseline(baseline, arm)
    if other is None or other is arm:
        return None
    return stats.paired_difference(arm.runs, other.runs, measure)


def _table(comparison: Comparison, columns: dict[str, Column]) -> Table:
    """Columns with nothing in them are dropped."""
    cells = {name: [column(arm) for arm in comparison.arms] for name, column in columns.items()}
    kept = {name: column for name, column in cells.items() if any(c.value for c in column)}
    rows = [(arm, [column[i] for column in kept.values()]) for i, arm in enumerate(comparison.arms)]
    return Table(list(kept), rows)


def _of_curves(column: Column) -> Column:
    """One point says nothing about the way to it."""
    return lambda arm: column(arm) if arm.has_curve else Cell()


def _points(estimate: stats.Estimate, sign: str = "") -> Cell:
    margin = "" if isnan(estimate.margin) else f"±{100 * estimate.margin:.1f}"
    return Cell(f"{100 * estimate.mean:{sign}z.1f}", margin)


def _score(measure: Callable[[Run], float], arm: Arm) -> Cell:
    values = [value for value in map(measure, arm.runs) if not isnan(value)]
    return _points(stats.estimate(values)) if values else Cell()


def _difference(
    comparison: Comparison, baseline: str, measure: Callable[[Run], float], arm: Arm
) -> Cell:
    if not (estimate := difference(comparison, baseline, measure, arm)):
        return Cell()
    tone = "better" if estimate.low > 0 else "worse" if estimate.high < 0 else ""
    return _points(estimate, "+")._replace(tone=tone)


def _last(name: str, run: Run) -> float:
    return stats.read(run.curve[-1], name)


def _spent(name: str, arm: Arm) -> float:
    return fmean(_last(name, run) for run in arm.runs)


def _count(name: str, arm: Arm) -> Cell:
    return Cell() if isnan(mean := _spent(name, arm)) else Cell(f"{mean:,.0f}")


def _asked(arm: Arm) -> Cell:
    seen = _spent("seen", arm)
    return Cell(f"{_spent('queries', arm) / seen:.1%}") if seen > 0 else Cell()


def _length(arm: Arm) -> Cell:
    return Cell(f"{_spent('tokens', arm) / max(_spent('sentences', arm), 1):.1f}")


def _cost_to_match(comparison: Comparison, arm: Arm) -> Cell:
    if not (random := comparison.baseline("random", arm)):
        return Cell()
    scale = comparison.budget, comparison.unit
    share = stats.cost_to_match(arm.runs, random.runs, *scale, start=comparison.start)
    return Cell("never" if share is None else f"{share:.0%}")


def _queries_to_near(comparison: Comparison, arm: Arm) -> Cell:
    if not (dagger := comparison.baseline("dagger", arm)):
        return Cell()
    goal = NEAR * fmean(map(stats.final_score, dagger.runs))
    queries = stats.cost_to_reach(arm.runs, goal, "queries", start=comparison.start)
    return Cell("never" if queries is None else f"{queries:,}")


def _types(run: Run) -> dict[str, TypeScore]:
    return {
        label: TypeScore(**score) if isinstance(score, dict) else TypeScore(*score)
        for label, score in run.final.get("by_type", {}).items()
    }
