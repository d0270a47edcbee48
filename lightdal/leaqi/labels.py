"""What a token-level learner has been told, and what every such learner offers."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from lightdal.corpus import UNKNOWN, Ints, Packed, TagSet
from lightdal.taggers.base import constraints

Ask = Callable[[int], int]
"""The expert's tag for a position in the sentence; -1 once the budget is spent."""


class TokenLabels:
    """One entry per token of the pool. A tag that is known but not `asked` is the guide's."""

    def __init__(self, tokens: int) -> None:
        self.tags = np.full(tokens, UNKNOWN, np.int32)
        self.asked = np.zeros(tokens, bool)
        self.judged = np.zeros(tokens, bool)  # The difference classifier was consulted,
        self.agreed = np.zeros(tokens, bool)  # and it said "agree".

    def well_formed(self, offsets: Ints, tagset: TagSet) -> Ints:
        """The tags, less those of the guide's that break the scheme, as `O` before `I-PER` does."""
        transitions, start, _ = constraints(tagset)
        tags, known = self.tags, self.tags != UNKNOWN
        opens = np.isin(np.arange(len(tags)), offsets)
        after = known & np.roll(known, 1) & ~opens & np.isinf(transitions[np.roll(tags, 1), tags])
        broken = after | np.roll(after, -1) | (known & opens & np.isinf(start[tags]))
        return np.where(broken & ~self.asked, UNKNOWN, tags)


class TokenLearner(Protocol):
    labels: TokenLabels

    def read(self, sentence: int, ask: Ask, rng: np.random.Generator) -> None:
        """Go through a sentence of the pool, asking about some of its words, and learn."""

    def predict(self, features: Packed, suggested: Ints) -> Ints:
        """A tag for every token of other text, for which the guide has `suggested` these."""
