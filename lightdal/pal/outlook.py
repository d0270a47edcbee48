"""The ranker's measures of a sentence, at a cost that thousands of episodes can afford."""

import numpy as np

from lightdal import crf
from lightdal.active import Learner
from lightdal.active.heuristics import best_first
from lightdal.corpus import Floats, Ints
from lightdal.ranker import Ranker
from lightdal.ranker.beliefs import TokenSample, beliefs
from lightdal.ranker.features import FEATURES, Yardstick, context, spread
from lightdal.ranker.gains import Gains
from lightdal.ranker.posterior import Posterior

MEASURES = 1 + len(FEATURES)
POOL_TOKENS = 10_000
REFERENCE_SENTENCES, REFERENCE_TOKENS = 40, 800
"""At least so many of each. By doubt per token, the first 40 may all be single words."""
GROWTH = 1.25
LARGEST = 4
REWARD_PER_MERIT = 0.06
"""About what a unit of the ranker's score is worth in scaled reward."""
REWARD_FOR_DENSITY = 0.04
"""Where names are rare, a tagger with few labels misses far more than it invents, and sentences
full of them cure that. A source with many names cannot teach it."""


def bonus_weights(ranker: Ranker) -> Floats:
    """(CONTEXTS, MEASURES), in units of reward. The density counts on a budget in sentences."""
    gain = np.array([1, 0, 0, 0, 1])  # It counts once, with labels or without.
    weights = REWARD_PER_MERIT * np.column_stack([gain, ranker.weights[:, : len(FEATURES)]])
    by_sentences = np.array([0.5, -0.5, 0, 0, 0])
    weights[:, 1 + FEATURES.index("entity density")] += REWARD_FOR_DENSITY * by_sentences
    return weights


class Outlook:
    """What is costly about the measures changes slowly, so it is kept while the labels grow a bit.

    They are standardised on the most doubtful sentences of a sample of the pool. So a state does
    not depend on what is read beside it.
    """

    def __init__(self, learner: Learner) -> None:
        self._known, self._tagged = len(learner.labelled), len(learner.tags)
        ids: Ints = learner.order[learner.pool.lengths[learner.order] > 0]
        ids = ids[: np.searchsorted(np.cumsum(learner.pool.lengths[ids]), POOL_TOKENS) + 1]
        sample = learner.pool.take(ids)
        tokens = TokenSample.of(sample.values, beliefs(learner, sample, 1).apply(crf.marginals))
        self._posterior = Posterior(learner, learner.labelled, tokens.thinned())
        if learner.informed:
            doubts = np.add.reduceat(tokens.doubt, sample.offsets[:-1])
            ids = best_first(ids, doubts / learner.costs[ids])
        enough = int(np.searchsorted(np.cumsum(learner.pool.lengths[ids]), REFERENCE_TOKENS)) + 1
        reference = Gains(learner, ids[: max(enough, REFERENCE_SENTENCES)], self._posterior)
        self._least_doubt, self._yardstick = reference.least_doubt, Yardstick(reference)
        usual = np.log(reference.joint() / reference.costs)
        self._usual_gain, self._spread = usual.mean(), spread(usual)

    def is_stale(self, learner: Learner) -> bool:
        """A sentence whose tags have yet to come shows in nothing else, so it counts at once."""
        if len(learner.awaited):
            return len(learner.labelled) != self._known
        return len(learner.tags) > GROWTH * self._tagged or len(learner.labelled) < self._known

    def measure(self, learner: Learner, ids: Ints) -> tuple[crf.Analysis, Floats]:
        """The tagger's view; and each sentence's gain per cost, `FEATURES` and `CONTEXTS`."""
        gains = Gains(learner, ids, self._posterior, self._least_doubt)
        gain = (np.log(gains.joint() / gains.costs) - self._usual_gain) / self._spread
        features = self._yardstick(gains).clip(-LARGEST, LARGEST)
        contexts = np.broadcast_to(now := context(learner), (len(ids), len(now)))
        measures = np.column_stack([gain.clip(-3 * LARGEST, LARGEST), features, contexts])
        return gains.analysis, measures
