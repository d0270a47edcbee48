"""What the tagger believes of some tokens, and how much it doubts."""

from typing import NamedTuple

import numpy as np

from lightdal.active import Learner
from lightdal.corpus import Floats, Packed
from lightdal.taggers import Lattice

COMPONENTS = 64
"""Features are principal components, largest first. The rest would cost much and change little."""
SAMPLE = 1500


def beliefs(learner: Learner, sentences: Packed, sharpness: float) -> Lattice:
    """The tagger's scores times `sharpness`. While it knows nothing, all tags are as likely."""
    if not learner.informed:
        tags = len(learner.tagger.tagset)
        emissions = np.zeros((len(sentences.values), tags), np.float32)
        return Lattice(emissions, sentences.offsets, np.zeros((tags, tags), np.float32))
    lattice = learner.tagger.predict(sentences)
    if sharpness == 1:
        return lattice
    start, end = (None if x is None else x * sharpness for x in (lattice.start, lattice.end))
    emissions, transitions = lattice.emissions * sharpness, lattice.transitions * sharpness
    return Lattice(emissions, lattice.offsets, transitions, start, end)


def doubt_of(marginals: Floats) -> Floats:
    """1 - sum(p^2): the trace of the softmax's Hessian."""
    return np.maximum(1 - np.einsum("tk,tk->t", marginals, marginals), 1e-6)


def tag_doubts(marginals: Floats) -> Floats:
    """(K, tokens). With two tags in play, each has the token's whole doubt."""
    return np.maximum(2 * marginals * (1 - marginals), 0).T


def residuals(marginals: Floats) -> Floats:
    """p^3 / sum(p^3) - p: the way from a token's probabilities to its likely label."""
    cubes = marginals * marginals * marginals
    return cubes / cubes.sum(1, keepdims=True) - marginals


def gram(rows: Floats, weights: Floats) -> Floats:
    scaled = rows * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


class TokenSample(NamedTuple):
    """Each of these tokens stands for `counts` tokens like it."""

    features: Floats  # (T, components)
    marginals: Floats  # (T, K)
    doubt: Floats  # (T,)
    counts: Floats  # (T,)

    @classmethod
    def of(cls, features: Floats, marginals: Floats) -> "TokenSample":
        marginals = marginals.astype(np.float32, copy=False)
        counts = np.ones(len(marginals), np.float32)
        return cls(features[:, :COMPONENTS], marginals, doubt_of(marginals), counts)

    def thinned(self, phase: float = 0.5) -> "TokenSample":
        """At most `SAMPLE`, at even steps through the summed doubt. 0 < `phase` < 1."""
        rows, counts = np.arange(len(self.counts)), self.counts
        if len(rows) > SAMPLE:
            total = np.cumsum(self.counts * self.doubt, dtype=float)
            step = total[-1] / SAMPLE
            hits = np.searchsorted(total, step * (np.arange(SAMPLE) + phase))
            rows, times = np.unique(hits, return_counts=True)
            counts = (times * step / self.doubt[rows]).astype(np.float32)
        features = self.features[rows].astype(np.float32, copy=False)
        return TokenSample(features, self.marginals[rows], self.doubt[rows], counts)

    def information(self) -> Floats:
        return gram(self.features, self.counts * self.doubt)
