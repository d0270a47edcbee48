import numpy as np
import pytest
from scipy import stats

from lightdal.active.results import Point, Run
from lightdal.errors import InputError
from lightdal.report.statistics import (
    band,
    cost_to_match,
    cost_to_reach,
    curve_area,
    estimate,
    paired_difference,
    score_at,
)


def run(scores, seed=0, length=10, target="nl"):
    curve = [Point(n, n * length, n * length, score) for n, score in enumerate(scores, 1)]
    return Run("any", [], target, seed, {}, curve)


@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_intervals_equal_scipys(seeds):
    ours, theirs = np.random.default_rng(seeds).random((2, seeds))
    mean = estimate(ours)
    assert (mean.low, mean.high) == pytest.approx(stats.ttest_1samp(ours, 0).confidence_interval())

    runs, baseline = ([run([x], i) for i, x in enumerate(side)] for side in (ours, theirs))
    paired = paired_difference([*runs, run([1], seed=99)], baseline[::-1])
    expected = stats.ttest_rel(ours, theirs).confidence_interval()
    assert (paired.low, paired.high, paired.seeds) == pytest.approx((*expected, seeds))


def test_one_seed_has_no_interval_and_none_has_no_mean():
    assert np.isnan(estimate([0.5]).margin)
    assert paired_difference([run([1], seed=0)], [run([1], seed=1)]) is None
    with pytest.raises(InputError, match="no values"):
        estimate([])


def test_targets_do_not_count_as_more_seeds():
    ours = [run([0.6], target="nl"), run([0.9], target="de")]
    theirs = [run([0.5], target="nl"), run([0.6], target="de")]
    paired = paired_difference(ours, theirs)
    assert (paired.mean, paired.seeds) == (pytest.approx(0.2), 1)
    with pytest.raises(InputError, match="two runs"):
        paired_difference(ours, theirs * 2)


def test_a_score_is_never_credited_before_it_is_paid_for():
    scores = [score_at(run([0.2, 0.6]), cost, "tokens", start=0.1) for cost in (9, 10, 19, 20, 99)]
    assert scores == [0.1, 0.2, 0.2, 0.6, 0.6]


def test_area_is_the_mean_at_each_tenth():
    assert curve_area(run(np.arange(1, 31) / 100), 30) == pytest.approx(0.165)
    assert curve_area(run([0.2, 0.6]), 20, "tokens") == pytest.approx((5 * 0.2 + 0.6) / 10)


def test_cost_is_read_from_the_mean_curve():
    runs = [run([0.7, 0.7, 0.7, 0.8], 0), run([0.1, 0.5], 1)]
    baseline = [run([0, 0, 0, 0.6])]
    assert cost_to_match(runs, baseline, 4) == 0.5
    assert cost_to_match(baseline, runs, 4) is None
    assert cost_to_match(baseline, baseline, 4) == 1
    assert cost_to_reach(runs, 0.6, "tokens") == 20
    assert cost_to_reach(runs, 0.6, start=0.65) == 0


def test_a_band_covers_what_all_runs_cover_and_ends_at_their_mean():
    curve = band([run([0.1, 0.3, 0.5]), run([0.2, 0.6], length=20)], "tokens")
    assert list(curve.x) == [20, 35]
    assert list(curve.mean) == pytest.approx([0.25, 0.55])
    assert curve.margin[-1] == pytest.approx(estimate([0.5, 0.6]).margin)
    assert band([run([0.1])], "seen") is None
