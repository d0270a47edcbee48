"""Our own token-level learner: a partial-label CRF that asks only where it is in doubt."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lightdal import crf
from lightdal.corpus import UNKNOWN, Bools, Floats, Ints, Packed
from lightdal.taggers import Tagger


class Question(NamedTuple):
    position: int
    suggestion: int
    """The code of the likeliest tag."""


class Frugal:
    def __init__(
        self, pool: Packed, tagger: Tagger, suggested: Packed | None = None, threshold: float = 0.5
    ) -> None:
        self.pool, self.tagger, self.threshold = pool, tagger, threshold
        self.tags = Packed(np.full(len(pool.values), UNKNOWN, np.int32), pool.offsets)
        self.asked = Packed(np.zeros(len(pool.values), bool), pool.offsets)
        self._fitted = 0

    def restore(self, tags: Ints, asked: Bools) -> None:
        self.tags.values[:], self.asked.values[:] = tags, asked
        self._refit()

    def question(self, sentence: int) -> Question | None:
        marginals = self._marginals(sentence)
        if not len(marginals):
            return None
        top = np.sort(marginals, axis=1)
        margins = np.where(self.tags[sentence] == UNKNOWN, top[:, -1] - top[:, -2], np.inf)
        position = int(margins.argmin())
        if margins[position] >= self.threshold:
            return None
        return Question(position, int(marginals[position].argmax()))

    def choices(self, sentence: int, position: int) -> Bools:
        return self._marginals(sentence)[position] > 0

    def answer(self, sentence: int, position: int, tag: int) -> None:
        self.tags[sentence][position] = tag
        self.asked[sentence][position] = tag != UNKNOWN

    def finish(self, sentence: int) -> None:
        if self.asked.values.sum() > 1.03 * self._fitted:
            self._refit()

    def _marginals(self, sentence: int) -> Floats:
        lattice = self.tagger.predict(self.pool.take(np.array([sentence])))
        tags = self.tags[sentence][:, None]
        ruled_out = (tags != UNKNOWN) & (tags != np.arange(lattice.emissions.shape[1]))
        emissions = np.where(ruled_out, -np.inf, lattice.emissions)
        return replace(lattice, emissions=emissions).apply(crf.marginals)

    def _refit(self) -> None:
        rows = np.flatnonzero(self.tags.values != UNKNOWN)
        ids = np.unique(np.searchsorted(self.pool.offsets, rows, "right") - 1)
        if len(ids):
            self.tagger.update(self.pool.take(ids), self.tags.take(ids).values)
        self._fitted = int(self.asked.values.sum())
