"""A trained PAL policy as a project's strategy. Importing this loads torch."""

import numpy as np

from lightdal.active import Learner
from lightdal.corpus import Ints, Packed, offsets_of
from lightdal.pal.policy import load_policy
from lightdal.pal.stream import Stream
from lightdal.project.model import Model
from lightdal.storage import PathLike

STREAM = 5000
"""Sentences. The policy reads a new random part of a larger pool for each batch."""


class PolicyStrategy:
    def __init__(self, folder: PathLike, model: Model) -> None:
        self.policy, self.tagset = load_policy(folder), model.store.tagset
        self.policy.require_encoder(model.encoder)
        self.encoded = model.encoded().first
        self.stream: Stream | None = None

    def propose(self, learner: Learner, size: int) -> Ints:
        self.stream = self.stream or self._stream(learner.candidates()[: max(STREAM, 2 * size)])
        return self.stream.propose(learner, size)

    def _stream(self, ids: Ints) -> Stream:
        """The other sentences keep their numbers, but have no words and count as read."""
        inside = np.isin(np.arange(len(self.encoded)), ids)
        words = self.policy.content(self.encoded.take(np.flatnonzero(inside))).values
        content = Packed(words, offsets_of(self.encoded.lengths * inside))
        stream = self.policy.strategy(content, self.tagset)
        stream.pass_over(np.flatnonzero(~inside))
        return stream
