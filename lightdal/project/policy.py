"""A trained PAL policy as a project's strategy. Importing this loads torch."""

import numpy as np

from lightdal.active import Learner
from lightdal.corpus import Ints, Packed
from lightdal.pal.policy import load_policy
from lightdal.pal.stream import Stream
from lightdal.project.model import Model
from lightdal.storage import PathLike

STREAM = 10_000
"""Sentences. The policy reads a new random part of a larger pool for each batch."""


class PolicyStrategy:
    def __init__(self, folder: PathLike, model: Model) -> None:
        self.policy, self.tagset = load_policy(folder), model.store.tagset
        self.policy.require_encoder(model.encoder)
        self.encoded = model.encoded()
        self.stream: Stream | None = None

    def propose(self, learner: Learner, size: int) -> Ints:
        self.stream = self.stream or self._stream(learner.candidates()[: max(STREAM, 2 * size)])
        return self.stream.propose(learner, size)

    def _stream(self, ids: Ints) -> Stream:
        part = self.policy.content(self.encoded.take(ids))
        values = np.zeros((len(self.encoded.values), part.values.shape[1]), np.float32)
        content = Packed(values, self.encoded.offsets)
        for i, number in enumerate(ids):
            content[number][:] = part[i]
        stream = self.policy.strategy(content, self.tagset)
        stream.pass_over(np.setdiff1d(np.arange(len(content)), ids))
        return stream
