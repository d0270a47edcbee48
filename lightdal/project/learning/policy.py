"""A trained PAL policy as a project's strategy. Importing this loads torch."""

import numpy as np

from lightdal.active import Learner
from lightdal.corpus import Bools, Ints, Packed, offsets_of
from lightdal.pal.algorithms import Frozen
from lightdal.pal.policy import Policy
from lightdal.pal.state import Words
from lightdal.project.learning.model import Model

STREAM = 5000
"""Sentences. The policy reads a new random part of a larger pool for each batch."""


class PolicyStrategy:
    def __init__(self, policy: Policy, model: Model, numbers: Ints) -> None:
        """`numbers` are the project's, of the sentences in the learner's pool."""
        self.policy, self.model, self.numbers = policy, model, numbers
        self.frozen: Frozen | None = None

    def propose(self, learner: Learner, size: int) -> Ints:
        if self.frozen is None:
            inside = np.zeros(len(learner.pool), bool)
            inside[learner.candidates()[: max(STREAM, 2 * size)]] = True
            words = self._words(inside) if self.policy.settings.convolves else None
            self.frozen = Frozen(self.policy.stream(words, len(inside)))
            self.frozen.stream.unread &= inside
        return self.frozen.propose(learner, size)

    def _words(self, inside: Bools) -> Words | None:
        """The other sentences keep their numbers, but have no words."""
        encoded = self.model.features.raw(self.numbers[inside]).first
        words = self.policy.words(encoded, self.model.ledger.tagset)
        offsets = offsets_of(self.model.ledger.text.lengths[self.numbers] * inside)
        return words and words._replace(content=Packed(words.content.values, offsets))
