"""What the policy sees of a sentence.

The paper's state is the sentence's words, the tagger's marginals and its confidence. The ranker's
is what that measures of a sentence, and depends on neither the encoder nor the labels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from lightdal import crf
from lightdal.active import Learner
from lightdal.corpus import Floats, Ints, Packed, TagSet, offsets_of
from lightdal.pal.outlook import Outlook

SUMMARY = 6
"""The scalars are the paper's confidence, five that sum the sentence up, and then `Outlook`'s."""


class State(NamedTuple):
    tokens: Floats  # (length, content dimensions + K): each word's content, then its marginals
    scalars: Floats  # (scalars,)


class States(NamedTuple):
    tokens: Packed
    scalars: Floats  # (sentences, scalars)

    @classmethod
    def of(cls, states: Sequence[State]) -> "States":
        tokens = np.concatenate([state.tokens for state in states])
        tokens = torch.from_numpy(tokens).float().numpy()  # NumPy is slow with half precision.
        offsets = offsets_of([len(state.tokens) for state in states])
        return cls(Packed(tokens, offsets), np.array([state.scalars for state in states]))

    def one(self, i: int) -> State:
        """A half-precision copy, which keeps the replay and its checkpoints small."""
        return State(self.tokens[i].astype(np.float16), self.scalars[i].copy())


def translation(tagset: TagSet, policy_tagset: TagSet) -> Floats:
    """(K, the policy's K). Tags match by name; one that the policy has never met is spread
    evenly over its entity tags.
    """
    match = tagset.matching(policy_tagset)
    entity = policy_tagset.kinds >= 0
    match[match.sum(1) == 0] = entity / entity.sum()
    return match


class Words(NamedTuple):
    """A pool as the paper's convolutions take it."""

    content: Packed
    to_policy_tags: Floats


class Observer:
    """Constructs the states of one run. Without `words`, their tokens have no columns."""

    def __init__(self, words: Words | None, *, ranked: bool) -> None:
        self.words, self.ranked = words, ranked
        self._outlook: Outlook | None = None

    def __call__(self, learner: Learner, ids: Ints) -> States:
        lengths = learner.pool.lengths[ids]
        offsets = offsets_of(lengths)
        if self.ranked:
            if self._outlook is None or self._outlook.is_stale(learner):
                self._outlook = Outlook(learner)
            analysis, measures = self._outlook.measure(learner, ids)
        else:
            analysis = learner.tagger.predict(learner.pool.take(ids)).apply(crf.analyse)
            measures = np.empty((len(ids), 0))
        in_entity = analysis.marginals @ (learner.tagger.tagset.kinds >= 0).astype(np.float32)
        # The summary's terms are shifted to lie around zero.
        summary = [
            analysis.confidence,
            np.log(lengths) - 2.5,
            np.log(analysis.total_token_entropy + 0.5) - 1,
            analysis.total_token_entropy / lengths,
            np.log(np.add.reduceat(in_entity, offsets[:-1]) + 0.5) - 1,
            np.full(len(ids), 2 * learner.spent_share - 1),
        ]
        tokens = np.empty((offsets[-1], 0), np.float32)
        if self.words:
            marginals = analysis.marginals @ self.words.to_policy_tags
            tokens = np.hstack([self.words.content.take(ids).values, marginals], dtype=np.float32)
        scalars = np.hstack([np.array(summary).T, measures], dtype=np.float32)
        return States(Packed(tokens, offsets), scalars)
