"""What the policy sees of a sentence: its content, the tagger's marginals and its confidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lightdal import crf
from lightdal.active import Learner
from lightdal.corpus import Floats, Ints, Packed, TagSet, offsets_of

SCALARS = 6
"""The paper's confidence, then the summary."""


class State(NamedTuple):
    tokens: Floats  # (length, content dimensions + K): each word's content, then its marginals
    scalars: Floats  # (SCALARS,)


class States(NamedTuple):
    tokens: Packed
    scalars: Floats  # (sentences, SCALARS)

    @classmethod
    def of(cls, states: Sequence[State]) -> "States":
        tokens = np.concatenate([state.tokens for state in states], dtype=np.float32)
        offsets = offsets_of([len(state.tokens) for state in states])
        return cls(Packed(tokens, offsets), np.stack([state.scalars for state in states]))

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


def observe(learner: Learner, ids: Ints, content: Packed, to_policy_tags: Floats) -> States:
    lattice = learner.tagger.predict(learner.pool.take(ids))
    analysis = lattice.apply(crf.analyse)
    lengths = learner.pool.lengths[ids]
    in_entity = analysis.marginals @ (learner.tagger.tagset.kinds >= 0).astype(np.float32)
    # The summary's terms are shifted to lie around zero.
    scalars = [
        analysis.confidence,
        np.log(lengths) - 2.5,
        np.log(analysis.total_token_entropy + 0.5) - 1,
        analysis.total_token_entropy / lengths,
        np.log(np.add.reduceat(in_entity, lattice.offsets[:-1]) + 0.5) - 1,
        np.full(len(ids), 2 * learner.spent_share - 1),
    ]
    tokens = np.hstack([content.take(ids).values, analysis.marginals @ to_policy_tags])
    return States(
        Packed(tokens.astype(np.float32, copy=False), lattice.offsets),
        np.stack(scalars, 1, dtype=np.float32),
    )
