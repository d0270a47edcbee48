"""A start for a `good` tagger from any source tagger: weights that imitate its opinions.

The new tagger keeps features of its own text, which suit the labels that the source lacks.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg
from scipy.special import log_softmax

from lightdal.corpus import Packed, TagSet
from lightdal.taggers.base import Lattice
from lightdal.taggers.good import Schooling
from lightdal.taggers.linear import CRFTagger
from lightdal.threads import one_thread

NEW_LABEL = -4.0
"""The log-probability, everywhere, of a tag that the source lacks: its `O` says nothing of it."""
RIDGE = 3.0


def imitating(
    lattice: Lattice, features: Packed, draft: CRFTagger, ours: TagSet, trust: float
) -> CRFTagger:
    """`lattice` has the source's scores for the sentences whose `features` these are.

    `draft` has the source's labels, and weights that ridge regression then corrects: where the text
    is too small to show what the source knows, they stay. All scores are multiplied by `trust`.
    """
    theirs = draft.tagset
    kept = replace(theirs, labels=tuple(label for label in theirs.labels if label in ours.labels))
    if kept != theirs and theirs.scheme != "plain":
        draft = _narrowed(lattice, features, draft, kept)
        lattice = draft.predict(features)
    match, tagger = ours.matching(draft.tagset), draft.transferred(ours)
    target = log_softmax(lattice.emissions, axis=1) @ match.T + NEW_LABEL * ~match.any(1)

    rows = features.values.astype(np.float32)
    centre = rows.mean(0)
    rows -= centre
    with one_thread():
        gram = rows.T @ rows + RIDGE * np.eye(rows.shape[1])
        missing = target - rows @ tagger.model.weights
        weights = tagger.model.weights + linalg.solve(gram, rows.T @ missing, assume_a="pos")
    transitions = match @ np.nan_to_num(lattice.transitions, neginf=0) @ match.T
    free = CRFTagger(ours, len(weights)).prior
    tagger.model = tagger.prior = free._replace(
        weights=(trust * weights).astype(np.float32),
        bias=(trust * (target.mean(0) - centre @ weights)).astype(np.float32),
        transitions=(free.transitions + trust * transitions).astype(np.float32),
    )
    return tagger


def _narrowed(lattice: Lattice, features: Packed, draft: CRFTagger, kept: TagSet) -> CRFTagger:
    """The draft after learning the source's tags, with `O` for the labels that are not kept.

    Adding those labels' scores to that of `O` would not do, since a linear tagger cannot follow.
    """
    codes = np.array([kept.codes.get(name, 0) for name in draft.tagset.names])
    schooling = Schooling(draft.transferred(kept), features.take(np.arange(0)))
    return schooling.trained(features, codes[lattice.best_tags()])
