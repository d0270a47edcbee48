"""One pass of a token-level learner. Gold stays here: behind the expert, and in the diagnostics."""

from functools import partial

import numpy as np

from lightdal.active import GoldExpert
from lightdal.active.results import Point
from lightdal.active.task import Task
from lightdal.corpus import UNKNOWN, Bools, Ints, Packed
from lightdal.experiment.guidance import Guidance
from lightdal.leaqi.labels import TokenLearner
from lightdal.metrics import Summary

GROWTH = 1.15
"""The curve gets a point when the queries have grown by this factor,"""
SPACING = 0.05
"""or when this share of the stream has gone by."""
FEWEST_CASES = 30
"""A share of fewer words than this is chance, and is not reported."""


class Pass:
    """The pool's sentences in the seed's order, until they run out or `budget` queries do."""

    def __init__(
        self, task: Task, guidance: Guidance, learner: TokenLearner, seed: int, budget: int | None
    ) -> None:
        self.task, self.guidance, self.learner = task, guidance, learner
        self.seed, self.budget = seed, budget
        self.expert = GoldExpert(task.pool.gold)
        self.order = np.random.default_rng(seed).permutation(len(task.pool.features))
        self.position = self.seen = 0
        self.curve: list[Point] = []

    @property
    def done(self) -> bool:
        return self.position == len(self.order) or self.expert.queries == self.budget

    def step(self) -> Point | None:
        """Read a sentence; return the point that this adds to the curve, if it does."""
        sentence = int(self.order[self.position])
        rng = np.random.default_rng([self.seed, self.position, 1])  # Nothing random outlives it.
        self.learner.read(sentence, partial(self._ask, sentence), rng)
        self.position += 1
        self.seen += len(self.task.pool.features[sentence])
        if self.curve and not self.done:
            last, words = self.curve[-1], len(self.task.pool.features.values)
            few = self.expert.queries <= GROWTH * last.queries
            if few and self.seen < last.extra["seen"] + SPACING * words:
                return None
        expert, score = self.expert, self.task.test.scorer(self._predicted())
        extra = {"seen": self.seen, **self._diagnostics()}
        self.curve.append(Point(expert.sentences, expert.tokens, expert.queries, score, extra))
        return self.curve[-1]

    def resume(self, position: int, curve: list[Point]) -> None:
        """Catch up with a learner whose labels have been put back."""
        pool = self.task.pool.features
        self.position, self.curve = position, curve
        self.seen = int(pool.lengths[self.order[:position]].sum())
        self.expert = GoldExpert(self.task.pool.gold)
        asked = Packed(self.learner.labels.asked, pool.offsets)
        for sentence in self.order[:position]:
            for word in np.flatnonzero(asked[sentence]).tolist():
                self.expert.label_token(sentence, word)

    def summary(self) -> Summary:
        return self.task.test.summary_of(self._predicted())

    def _ask(self, sentence: int, position: int) -> int:
        if self.expert.queries == self.budget:
            return UNKNOWN
        return self.expert.label_token(sentence, position)

    def _predicted(self) -> Ints:
        return self.learner.predict(self.task.test.features, self.guidance.test.values)

    def _diagnostics(self) -> dict[str, float]:
        """Of the guide's mistakes put to the difference classifier, the share that it passed; and
        the guide's labels taken, with the share of them that were wrong.
        """
        labels = self.learner.labels
        wrong = self.guidance.pool.values != self.task.pool.gold.values
        taken = (labels.tags != UNKNOWN) & ~labels.asked
        shares: dict[str, tuple[Bools, Bools]] = {
            "type_ii_error": (labels.agreed, labels.judged & wrong),
            "wrong_guide_labels": (wrong, taken),
        }
        return {"guide_labels": int(np.count_nonzero(taken))} | {
            name: float(x[of].mean())
            for name, (x, of) in shares.items()
            if np.count_nonzero(of) >= FEWEST_CASES
        }
