"""Means, intervals and summaries of learning curves. Scores are fractions throughout."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from lightdal.active.results import Point, Run
from lightdal.corpus.packed import Floats
from lightdal.errors import InputError

BAND_POINTS = 200
ROUNDING = 1e-12


class Estimate(NamedTuple):
    """The 95% interval of a mean is `mean ± margin`. With one seed the margin is NaN."""

    mean: float
    margin: float
    seeds: int

    @property
    def low(self) -> float:
        return self.mean - self.margin

    @property
    def high(self) -> float:
        return self.mean + self.margin


class Band(NamedTuple):
    x: Floats
    mean: Floats
    margin: Floats


def estimate(values: Iterable[float]) -> Estimate:
    """The mean of one value per seed, with Student's t interval."""
    sample = np.fromiter(values, float)
    if not len(sample):
        raise InputError("there are no values to average")
    return Estimate(float(sample.mean()), float(_margin(sample)), len(sample))


def final_score(run: Run) -> float:
    return run.curve[-1].score


def paired_difference(
    runs: Sequence[Run], baseline: Sequence[Run], measure: Callable[[Run], float] = final_score
) -> Estimate | None:
    """`runs` minus `baseline`, over the targets and seeds that both have; None if there are none.

    With several targets, each seed's differences are averaged first: the seed is the sample.
    """
    theirs = {(run.target, run.seed): run for run in baseline}
    if len(theirs) < len(baseline):
        raise InputError("the baseline has two runs for one target and seed: pass one strategy's")
    by_seed: dict[int, list[float]] = {}
    for run in runs:
        if other := theirs.get((run.target, run.seed)):
            by_seed.setdefault(run.seed, []).append(measure(run) - measure(other))
    return estimate(sum(d) / len(d) for d in by_seed.values()) if by_seed else None


def score_at(run: Run, cost: float, unit: str = "sentences", *, start: float = 0.0) -> float:
    """The last score that `cost` pays for, or `start` before the first. Nothing is interpolated."""
    return float(_steps(run, cost, unit, start))


def curve_area(run: Run, budget: float, unit: str = "sentences", *, start: float = 0.0) -> float:
    """The mean of the scores at each tenth of the budget."""
    return float(_steps(run, budget * np.arange(1, 11) / 10, unit, start).mean())


def cost_to_reach(
    runs: Sequence[Run], score: float, unit: str = "sentences", *, start: float = 0.0
) -> int | None:
    """The least cost at which the mean curve of `runs` is at `score`; None if it never is."""
    costs = np.unique([0, *(getattr(point, unit) for run in runs for point in run.curve)])
    mean = np.mean([_steps(run, costs, unit, start) for run in runs], axis=0)
    reached = costs[mean >= score - ROUNDING]
    return int(reached[0]) if len(reached) else None


def cost_to_match(
    runs: Sequence[Run],
    baseline: Sequence[Run],
    budget: float,
    unit: str = "sentences",
    *,
    start: float = 0.0,
) -> float | None:
    """The share of the budget needed to reach the baseline's final score: PAL's cost reduction."""
    cost = cost_to_reach(runs, estimate(map(final_score, baseline)).mean, unit, start=start)
    return None if cost is None else cost / budget


def read(point: Point, name: str) -> float:
    """A field of the point or one of its extras; NaN if it has neither."""
    value = getattr(point, name, point.extra.get(name))
    return np.nan if value is None else value


def band(runs: Sequence[Run], x: str, y: str = "score") -> Band | None:
    """A mean curve for drawing: over the stretch that every run covers, then to their mean end."""
    curves = [np.array([(read(p, x), read(p, y)) for p in run.curve], float) for run in runs]
    curves = [kept for curve in curves if len(kept := curve[np.isfinite(curve).all(1)])]
    if not curves:
        return None
    grid = np.unique(np.concatenate(curves)[:, 0])
    grid = grid[(grid >= max(c[0, 0] for c in curves)) & (grid < min(c[-1, 0] for c in curves))]
    grid = grid[:: 1 + len(grid) // (BAND_POINTS + 1)]
    rows = np.array([[*np.interp(grid, *curve.T), curve[-1, 1]] for curve in curves])
    return Band(np.append(grid, np.mean([c[-1, 0] for c in curves])), rows.mean(0), _margin(rows))


def _margin(rows: Floats) -> Floats:
    """t(0.975, n - 1) * s / sqrt(n), down the first axis."""
    if len(rows) < 2:
        return np.full(rows.shape[1:], np.nan)
    return stdtrit(len(rows) - 1, 0.975) * rows.std(0, ddof=1) / np.sqrt(len(rows))


def _steps(run: Run, costs: ArrayLike, unit: str, start: float) -> Floats:
    spent = [getattr(point, unit) for point in run.curve]
    scores = np.array([start, *(point.score for point in run.curve)])
    return scores[np.searchsorted(spent, costs, side="right")]
