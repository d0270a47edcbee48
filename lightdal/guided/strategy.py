"""Which sentences to ask about: those where the corrected guides leave most to learn."""

import copy
from collections.abc import Sequence

import numpy as np

from lightdal.active import Learner, Strategy
from lightdal.corpus import Ints, Packed
from lightdal.guided.corrector import Corrector, Examples
from lightdal.leaqi.guides.advice import Advice, covered
from lightdal.taggers import CRFTagger

MOST_WORDS = 200_000
"""Of a larger pool, each round looks at another part of this size."""
ACQUAINTANCE = 50
"""Until so many sentences have both a guide's tags and an answer, those with tags come first."""
SAMPLE = 500
FAINT = 0.125
"""The scale of the hints as the ranker sees them. It measures the other features' lengths."""


class Guided:
    """The ranker, with the corrector's doubts in place of the plain tagger's, and apple tasting.

    Where the corrector wrongly trusts a guide it has no doubt, so it would never ask and never
    learn. So for each place in a batch a sentence is drawn at random, and if it is trusted it is
    asked about with probability sqrt((m + 1) / t). The pool has t trusted sentences, and m answers
    have shown such trust to be wrong.
    """

    def __init__(self, advice: Sequence[Advice], corrector: Corrector, ranker: Strategy) -> None:
        self.advice, self.corrector, self.ranker = advice, corrector, ranker
        self.tasted = 0
        self._covered = covered(advice)
        self._part: tuple[Ints, Packed] | None = None

    def review(self, learner: Learner) -> None:
        answered = Examples(learner.pool, self.advice).take(learner.labelled)
        answers = Examples(answered.features, answered.advice, learner.tags)
        self.corrector = self.corrector.taught(answers)

    def propose(self, learner: Learner, size: int) -> Ints:
        rng = np.random.default_rng([learner.order[0], len(learner.labelled)])
        candidates = learner.candidates()
        advised = candidates[self._covered[candidates]]
        places = min(size, int(np.ceil(learner.left / learner.costs[candidates].mean())))
        tasted = self._tastes(learner, advised, places, rng)
        self.tasted += len(tasted)
        if len(tasted):
            learner = learner.expecting(tasted)
            candidates = learner.candidates()
            advised = candidates[self._covered[candidates]]
        if len(tasted) == size or not len(candidates):
            return tasted
        if (
            self._covered[learner.labelled].sum() < ACQUAINTANCE
            and len(advised) + len(tasted) >= places
        ):
            candidates = advised if len(advised) else candidates
        ids, view = self._view(learner, candidates, rng)
        ranked = ids[np.ravel(self.ranker.propose(view, size - len(tasted)))]
        return np.insert(ranked, rng.integers(len(ranked) + 1, size=len(tasted)), tasted)

    def _tastes(self, learner: Learner, advised: Ints, size: int, rng: np.random.Generator) -> Ints:
        if not (self.corrector.answers and len(advised)):
            return advised[:0]
        sample = rng.permutation(advised)[:SAMPLE]
        trusted = sample[self.corrector.trusts(Examples(learner.pool, self.advice).take(sample))]
        share, mistakes = len(trusted) / len(sample), self.corrector.audit.betrayals
        chance = share * min((mistakes + 1) / max(share * len(advised), 1), 1) ** 0.5
        tasted = trusted[: rng.binomial(size, chance)]
        return tasted[np.cumsum(learner.costs[tasted]) <= learner.left]

    def _view(
        self, learner: Learner, candidates: Ints, rng: np.random.Generator
    ) -> tuple[Ints, Learner]:
        """Some of the pool's ids, and a learner of just those whose tagger is the corrector."""
        ids = np.arange(len(learner.pool))
        if len(learner.pool.values) > MOST_WORDS:
            drawn = rng.permutation(candidates)
            enough = np.searchsorted(np.cumsum(learner.pool.lengths[drawn]), MOST_WORDS) + 1
            ids = np.union1d(drawn[:enough], learner.labelled)
        if self._part is None or not np.array_equal(ids, self._part[0]):
            self._part = ids, Examples(learner.pool, self.advice).take(ids).wide(FAINT)
        view, corrector = copy.copy(learner), self.corrector
        view.pool, view.costs, view.available = (
            self._part[1],
            learner.costs[ids],
            np.isin(ids, candidates),
        )
        view.order = np.searchsorted(ids, learner.order[np.isin(learner.order, ids)])
        view.labelled = np.searchsorted(ids, learner.labelled)
        view.tagger = tagger = CRFTagger(corrector.start.tagset, 0, corrector.l2)
        weights = corrector.model.weights.copy()
        weights[-len(corrector.leaning) :] /= FAINT
        tagger.prior, tagger.model = (
            corrector.start.prior,
            corrector.model._replace(weights=weights),
        )
        return ids, view
