"""What the tagger doubts, under a Laplace approximation that all the tags share.

A token has features x and doubt w = 1 - sum(p^2), the trace of its softmax's Hessian.
  precision  A = l2 I + sum over known tokens of w x x'
  demand     M = sum over the pool's tokens of w x x'
The pool's predictive variance is tr(M A^-1). A label lowers it by
  w x' A^-1 M A^-1 x / (1 + w x' A^-1 x),
whatever the label turns out to be.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from lightdal import crf
from lightdal.active import Learner
from lightdal.corpus import Floats, Ints, offsets_of

POOL_TOKENS = 30_000
SAMPLE = 1500
DEFAULT_L2 = 0.7
TINY = 1e-9


def doubt_of(marginals: Floats) -> Floats:
    return np.maximum(1 - np.einsum("tk,tk->t", marginals, marginals), 1e-6)


def gram(rows: Floats, weights: Floats) -> Floats:
    scaled = rows * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


@dataclass(frozen=True, eq=False)
class Tokens:
    """A sample of tokens, each of which stands for `counts` tokens like it."""

    features: Floats  # (T, D)
    marginals: Floats  # (T, K)
    counts: Floats  # (T,)

    @classmethod
    def of(cls, learner: Learner, ids: Ints) -> Self:
        """At most `SAMPLE` tokens of these sentences, at even steps through their summed doubt."""
        sentences = learner.pool.take(ids)
        marginals = np.empty((0, len(learner.tagger.tagset)), np.float32)
        if len(ids):
            marginals = learner.tagger.predict(sentences).apply(crf.marginals).astype(np.float32)
        rows, counts = np.arange(len(marginals)), np.ones(len(marginals))
        if len(rows) > SAMPLE:
            doubt = doubt_of(marginals)
            total = np.cumsum(doubt, dtype=float)
            step = total[-1] / SAMPLE
            hits = np.searchsorted(total, step * (np.arange(SAMPLE) + 0.5))
            rows, times = np.unique(hits, return_counts=True)
            counts = times * step / doubt[rows]
        features = sentences.values[rows].astype(np.float32)
        return cls(features, marginals[rows], counts.astype(np.float32))

    def information(self) -> Floats:
        return gram(self.features, self.counts * doubt_of(self.marginals))


def pool_sample(learner: Learner) -> Tokens:
    """The seed fixes which sentences stand for a large pool."""
    order = learner.order[:POOL_TOKENS]
    ids = order[offsets_of(learner.pool.lengths[order])[:-1] < POOL_TOKENS]
    return Tokens.of(learner, ids)


class Survey:
    """The shortlist `ids`, given the pool's sample and the sentences `known`, labelled or chosen.

    The arrays with a row per token leave out the tokens that the tagger is sure of.
    """

    def __init__(self, learner: Learner, ids: Ints, known: Ints, pool: Tokens) -> None:
        self.ids, self.pool, self.known = ids, pool, Tokens.of(learner, known)
        self.tagset, self.costs = learner.tagger.tagset, learner.costs[ids]
        self.l2 = float(getattr(learner.tagger, "l2", 0) or DEFAULT_L2)
        sentences = learner.pool.take(ids)
        self.lengths = sentences.lengths
        self.analysis = learner.tagger.predict(sentences).apply(crf.analyse)

        marginals = self.analysis.marginals.astype(np.float32)
        doubt = doubt_of(marginals)
        rows = np.flatnonzero(doubt > doubt.mean() / 2)
        self.owners = np.repeat(np.arange(len(ids)), self.lengths)[rows]
        self.features = sentences.values[rows].astype(np.float32)
        self.marginals, self.doubt = marginals[rows], doubt[rows]

        # In this basis A is the identity and M is diag(demand), in rising order.
        self.precision = self.l2 * np.eye(self.features.shape[1]) + self.known.information()
        demand, basis = linalg.eigh(pool.information(), self.precision, check_finite=False)
        self.demand, self.basis = demand.clip(0).astype(np.float32), basis.astype(np.float32)
        self.whitened = self.features @ self.basis
        squares = self.whitened**2
        self.leverage = np.vecdot(self.whitened, self.whitened)  # x' A^-1 x
        self.reach = squares @ self.demand  # x' A^-1 M A^-1 x
        self.token_gains = self.doubt * self.reach / (1 + self.doubt * self.leverage)
        self.gains = self.summed(self.token_gains)

    def summed(self, values: Floats) -> Floats:
        """From tokens to sentences; never zero, so that it has a logarithm."""
        return np.bincount(self.owners, values, len(self.ids)) + TINY


class Remaining:
    """The gains of some of a survey's sentences, as a batch takes them one by one."""

    def __init__(self, survey: Survey, places: Ints) -> None:
        position = np.full(len(survey.ids), -1)
        position[places] = np.arange(len(places))
        rows = np.flatnonzero(position[survey.owners] >= 0)
        doubt = survey.doubt[rows]
        self._size, self._owners = len(places), position[survey.owners[rows]]
        self._rows = survey.whitened[rows] * np.sqrt(doubt)[:, None]
        self._leverage, self._reach = doubt * survey.leverage[rows], doubt * survey.reach[rows]
        self._demand = survey.demand
        self._covariance = np.eye(len(survey.demand), dtype=np.float32)

    def gains(self) -> Floats:
        gains = np.maximum(self._reach, 0) / (1 + np.maximum(self._leverage, 0))
        return np.bincount(self._owners, gains, self._size) + TINY

    def take(self, place: int) -> None:
        """Woodbury: C loses U'U, where U = chol(I + Z C Z')^-1 Z C for the sentence's rows Z."""
        rows = self._rows[self._owners == place]
        spread = rows @ self._covariance
        inner = np.eye(len(rows)) + spread @ rows.T
        lost = np.linalg.inv(np.linalg.cholesky(inner)).astype(np.float32) @ spread
        demanded, overlap = lost * self._demand, self._rows @ lost.T
        pull = 2 * demanded @ self._covariance - demanded @ lost.T @ lost
        self._leverage -= np.vecdot(overlap, overlap)
        self._reach -= np.vecdot(overlap, self._rows @ pull.T)
        self._covariance -= lost.T @ lost
