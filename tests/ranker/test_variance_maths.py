"""The oracle is the definition: tr(M A^-1), with a fresh inverse in float64 every time."""

import numpy as np
import pytest

from lightdal import crf
from lightdal.active import Budget, query
from lightdal.ranker import Variance, shortlist
from lightdal.ranker.beliefs import COMPONENTS, SAMPLE, TokenSample
from lightdal.ranker.gains import Gains, Remaining
from lightdal.ranker.posterior import Posterior


class Oracle:
    def __init__(self, learner):
        self.learner, self.x = learner, learner.pool.values[:, :COMPONENTS].astype(float)
        marginals = learner.tagger.predict(learner.pool).apply(crf.marginals).astype(float)
        self.w = np.array([np.trace(np.diag(p) - np.outer(p, p)) for p in marginals])
        self.demand = self.information(range(len(self.x)))
        self.precision = learner.tagger.l2 * np.eye(self.x.shape[1])
        self.precision += self.information(learner.pool.rows(learner.labelled))
        self.floor = self.w[learner.pool.rows(learner.candidates())].mean() / 2

    def information(self, rows):
        return sum(self.w[t] * np.outer(self.x[t], self.x[t]) for t in rows)

    def variance(self, more=0):
        return np.trace(self.demand @ np.linalg.inv(self.precision + more))

    def doubtful(self, sentence):
        rows = self.learner.pool.rows(np.array([sentence]))
        return rows[self.w[rows] >= min(self.floor, self.w[rows].max())]

    def gain(self, sentence):
        afterwards = [self.variance(self.information([t])) for t in self.doubtful(sentence)]
        return sum(self.variance() - after for after in afterwards)

    def take(self, sentence):
        self.precision = self.precision + self.information(self.doubtful(sentence))


def gains_of(learner):
    ids, pool = shortlist.screened(learner, 1.0)
    return Gains(learner, ids, Posterior(learner, learner.labelled, pool))


@pytest.mark.parametrize("dimensions", [8, COMPONENTS + 6])
def test_gains_are_the_fall_in_the_pools_variance_as_a_batch_grows(
    learner_of, sentences, dimensions
):
    pool = sentences(24, dimensions)
    pool.append(np.concatenate(sentences(15, dimensions, seed=1)))  # More tokens than dimensions.
    learner = learner_of(pool, labelled=10)
    gains, oracle = gains_of(learner), Oracle(learner)
    np.testing.assert_allclose(gains.total, list(map(oracle.gain, gains.ids)), rtol=1e-3)

    remaining, ids = Remaining(gains), gains.ids
    assert ids[0] == 24
    for place in (0, 5, 2):
        remaining.take(place)
        oracle.take(ids[place])
        np.testing.assert_allclose(remaining.gains(), list(map(oracle.gain, ids)), rtol=2e-3)


def test_a_joint_gain_counts_what_a_long_sentence_repeats_about_once(learner_of, sentences):
    pool = sentences(24, 8)
    pool.append(np.concatenate(sentences(100, 8, seed=1)))
    learner = learner_of(pool, labelled=10)
    gains, oracle = gains_of(learner), Oracle(learner)
    after = [oracle.variance(oracle.information(oracle.doubtful(n))) for n in gains.ids]
    exact = oracle.variance() - np.array(after)
    assert gains.ids[0] == 24
    assert gains.total[0] > 3 * exact[0]
    np.testing.assert_allclose(gains.joint(), exact, rtol=0.2)
    assert (gains.joint() > 0.999 * exact).all()


@pytest.mark.parametrize("budget", [Budget(5), Budget(500, "tokens")], ids=lambda b: b.unit)
def test_a_batch_is_greedy_in_gain_per_cost(learner_of, sentences, budget):
    learner = learner_of(sentences(30), budget, labelled=10)
    oracle, left, expected = Oracle(learner), set(learner.candidates()), []
    for _ in range(5):
        expected.append(max(left, key=lambda n: oracle.gain(n) / learner.costs[n]))
        oracle.take(expected[-1])
        left.remove(expected[-1])
    assert query(learner, Variance(), 5).tolist() == expected


def test_a_pools_sample_stands_for_all_of_it_across_passes(learner_of, sentences, monkeypatch):
    pool = sentences(900, 4)
    pool[600:] = [3 * x for x in pool[600:]]
    learner = learner_of(pool, labelled=20)
    whole = TokenSample.of(
        learner.pool.values, learner.tagger.predict(learner.pool).apply(crf.marginals)
    )
    queue, _ = shortlist.screened(learner, 1.0)

    monkeypatch.setattr(shortlist, "SENTENCES_PER_PASS", 400)
    in_passes, sample = shortlist.screened(learner, 1.0)
    assert in_passes.tolist() == queue.tolist()
    assert len(sample.counts) <= SAMPLE < len(whole.counts) / 4
    error = np.linalg.norm(sample.information() - whole.information())
    assert error < 0.15 * np.linalg.norm(whole.information())
