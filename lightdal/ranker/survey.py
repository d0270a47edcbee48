"""What the tagger doubts, under a Laplace approximation that all the tags share.

A token has features x and doubt w = 1 - sum(p^2), the trace of its softmax's Hessian.
  precision  A = l2 I + sum over known tokens of w x x'
  demand     M = sum over the pool's tokens of w x x'
The pool's predictive variance is tr(M A^-1). A label lowers it by
  w x' A^-1 M A^-1 x / (1 + w x' A^-1 x),
whatever the label turns out to be. A sentence's gain is the sum of its tokens'.
"""

import numpy as np
from scipy import linalg

from lightdal import crf
from lightdal.active import Learner
from lightdal.corpus import Floats, Ints
from lightdal.ranker.beliefs import COMPONENTS, Tokens, beliefs, doubt_of

DEFAULT_L2 = 0.7
"""For a tagger that names no L2 weight of its own."""
TINY = 1e-9


class Survey:
    """The shortlist `ids`, given the pool's sample and the sentences `known`, labelled or chosen.

    The arrays with a row per token leave out the tokens that the tagger is sure of, but keep at
    least one of every sentence.
    """

    def __init__(
        self, learner: Learner, ids: Ints, known: Ints, pool: Tokens, sharpness: float = 1.0
    ) -> None:
        self.ids, self.pool = ids, pool
        self.tagset, self.costs = learner.tagger.tagset, learner.costs[ids]
        self.l2 = float(getattr(learner.tagger, "l2", 0) or DEFAULT_L2)
        sentences = learner.pool.take(np.concatenate([ids, known]))
        analysis = beliefs(learner, sentences, sharpness).apply(crf.analyse)
        self.lengths = sentences.lengths[: len(ids)]
        self.confidence = analysis.confidence[: len(ids)]
        stop = sentences.offsets[len(ids)]
        self.known = Tokens.of(sentences.values[stop:], analysis.marginals[stop:]).thinned()

        marginals = analysis.marginals[:stop].astype(np.float32, copy=False)
        doubt, owners = doubt_of(marginals), np.repeat(np.arange(len(ids)), self.lengths)
        highest = np.maximum.reduceat(doubt, sentences.offsets[: len(ids)])
        rows = np.flatnonzero(doubt >= np.minimum(doubt.mean() / 2, highest)[owners])
        self.owners, self.marginals, self.doubt = owners[rows], marginals[rows], doubt[rows]
        features = sentences.values[rows].astype(np.float32, copy=False)
        self.features, self.details = features[:, :COMPONENTS], features[:, COMPONENTS:]

        # In this basis A is the identity and M is diag(demand), in rising order.
        self.precision = self.l2 * np.eye(self.features.shape[1]) + self.known.information()
        demand, basis = linalg.eigh(pool.information(), self.precision, check_finite=False)
        self.demand, self.basis = demand.clip(0).astype(np.float32), basis.astype(np.float32)
        self.whitened = self.features @ self.basis
        self.leverage = np.vecdot(self.whitened, self.whitened)  # x' A^-1 x
        self.reach = self.whitened**2 @ self.demand  # x' A^-1 M A^-1 x
        self.token_gains = self.doubt * self.reach / (1 + self.doubt * self.leverage)
        self.gains = self.summed(self.token_gains)

    def summed(self, values: Floats) -> Floats:
        """From tokens to sentences; never zero, so that it has a logarithm."""
        return np.bincount(self.owners, values, len(self.ids)) + TINY


class Remaining:
    """The gains of a survey's sentences, as a batch takes them one by one."""

    def __init__(self, survey: Survey) -> None:
        self._survey, doubt = survey, survey.doubt
        self._rows = survey.whitened * np.sqrt(doubt)[:, None]
        self._leverage, self._reach = doubt * survey.leverage, doubt * survey.reach
        self._covariance = np.eye(len(survey.demand), dtype=np.float32)

    def gains(self) -> Floats:
        return self._survey.summed(np.maximum(self._reach, 0) / (1 + np.maximum(self._leverage, 0)))

    def take(self, place: int) -> None:
        """Woodbury: C loses U'U, where U = chol(I + Z C Z')^-1 Z C for the sentence's rows Z."""
        rows = self._rows[self._survey.owners == place]
        if len(rows) > rows.shape[1]:  # Only Z'Z matters, so a long sentence needs no more rows.
            rows = np.linalg.qr(rows, "r")
        spread = rows @ self._covariance
        inner = np.eye(len(rows)) + spread @ rows.T
        lost = np.linalg.inv(np.linalg.cholesky(inner)).astype(np.float32) @ spread
        demanded, overlap = lost * self._survey.demand, self._rows @ lost.T
        pull = 2 * demanded @ self._covariance - demanded @ lost.T @ lost
        self._leverage -= np.vecdot(overlap, overlap)
        self._reach -= np.vecdot(overlap, self._rows @ pull.T)
        self._covariance -= lost.T @ lost
