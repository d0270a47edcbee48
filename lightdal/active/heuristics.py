"""The hand-made strategies that rank sentences one by one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lightdal import crf
from lightdal.active.learner import Learner
from lightdal.active.loop import Strategy
from lightdal.corpus.packed import Floats, Ints
from lightdal.taggers import Lattice


def best_first(ids: Ints, scores: Floats | Ints) -> Ints:
    """Ties keep the order of `ids`."""
    return ids[np.argsort(-scores, kind="stable")]


class Random:
    def propose(self, learner: Learner, size: int) -> Ints:
        return learner.candidates()


class Longest:
    def propose(self, learner: Learner, size: int) -> Ints:
        ids = learner.candidates()
        return best_first(ids, learner.pool.lengths[ids])


@dataclass(frozen=True)
class Uncertainty:
    """Most uncertain first. A tagger that knows nothing has no opinion: that batch is random."""

    measure: Callable[[Lattice], Floats]

    def propose(self, learner: Learner, size: int) -> Ints:
        ids = learner.candidates()
        if not learner.informed:
            return ids
        scores = self.measure(learner.tagger.predict(learner.pool))[ids]
        return ids[[scores.argmax()]] if size == 1 else best_first(ids, scores)


def total_entropy(lattice: Lattice) -> Floats:
    return lattice.apply(crf.total_token_entropy)


def mean_entropy(lattice: Lattice) -> Floats:
    return total_entropy(lattice) / np.maximum(np.diff(lattice.offsets), 1)


def mnlp(lattice: Lattice) -> Floats:
    """Rises as the best path's log-probability per token falls."""
    return 1 - lattice.apply(crf.confidence)


def margins(probabilities: Floats) -> Floats:
    """The gap between each row's two largest probabilities."""
    ranked = np.sort(probabilities, axis=1)
    return ranked[:, -1] - (ranked[:, -2] if ranked.shape[1] > 1 else 0)


def margin(lattice: Lattice) -> Floats:
    """One minus the smallest gap, over the sentence, between a token's two likeliest tags."""
    # A certain token at the end lets the last sentence be empty.
    gaps = np.pad(margins(lattice.apply(crf.marginals)), (0, 1), constant_values=1)
    return 1 - np.minimum.reduceat(gaps, lattice.offsets[:-1])


HEURISTICS: dict[str, Strategy] = {
    "random": Random(),
    "longest": Longest(),
    "entropy": Uncertainty(total_entropy),
    "mean-entropy": Uncertainty(mean_entropy),
    "mnlp": Uncertainty(mnlp),
    "margin": Uncertainty(margin),
}
