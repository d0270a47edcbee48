"""How much labelling each of some sentences would lower the pool's predictive variance.

In the terms of posterior.py, a token's label lowers tr(M A^-1) by
  w x' A^-1 M A^-1 x / (1 + w x' A^-1 x),
whatever the label turns out to be. A sentence's gain is the sum of its tokens'.
"""

import numpy as np

from lightdal import crf
from lightdal.active import Learner
from lightdal.corpus import Floats, Ints
from lightdal.ranker.beliefs import COMPONENTS, beliefs, doubt_of
from lightdal.ranker.posterior import Posterior

TINY = 1e-9


class Gains:
    """The arrays with a row per token leave out those whose doubt is under `least_doubt`, by
    default half of the mean. They keep at least one token of every sentence.
    """

    def __init__(
        self, learner: Learner, ids: Ints, posterior: Posterior, least_doubt: float | None = None
    ) -> None:
        self.ids, self.posterior = ids, posterior
        self.tagset, self.costs = learner.tagger.tagset, learner.costs[ids]
        sentences = learner.pool.take(ids)
        self.analysis = beliefs(learner, sentences, posterior.sharpness).apply(crf.analyse)
        self.lengths = sentences.lengths

        marginals = self.analysis.marginals.astype(np.float32, copy=False)
        doubt, owners = doubt_of(marginals), np.repeat(np.arange(len(ids)), self.lengths)
        self.least_doubt = doubt.mean() / 2 if least_doubt is None else least_doubt
        highest = np.maximum.reduceat(doubt, sentences.offsets[:-1])
        rows = np.flatnonzero(doubt >= np.minimum(self.least_doubt, highest)[owners])
        self.owners, self.marginals, self.doubt = owners[rows], marginals[rows], doubt[rows]
        features = sentences.values[rows].astype(np.float32, copy=False)
        self.features, self.details = features[:, :COMPONENTS], features[:, COMPONENTS:]

        self.whitened = self.features @ posterior.basis
        self.leverage = np.vecdot(self.whitened, self.whitened)  # x' A^-1 x
        self.reach = self.whitened**2 @ posterior.demand  # x' A^-1 M A^-1 x
        self.by_token = self.doubt * self.reach / (1 + self.doubt * self.leverage)
        self.total = self.summed(self.by_token)

    def joint(self) -> Floats:
        """`total`, but a direction that many of a sentence's tokens share is learned only once.

        For its rows Z = sqrt(w) x, it gains at most sum of demand s / (1 + s), where s = diag(Z'Z).
        """
        firsts = np.searchsorted(self.owners, np.arange(len(self.ids)))
        s = np.add.reduceat(self.whitened**2 * self.doubt[:, None], firsts)
        return np.minimum(self.total, s / (1 + s) @ self.posterior.demand + TINY)

    def summed(self, values: Floats) -> Floats:
        """From tokens to sentences; never zero, so that it has a logarithm."""
        return np.bincount(self.owners, values, len(self.ids)) + TINY


class Remaining:
    """The sentences' gains, as a batch takes them one by one."""

    def __init__(self, gains: Gains) -> None:
        self._start, doubt = gains, gains.doubt
        self._rows = gains.whitened * np.sqrt(doubt)[:, None]
        self._leverage, self._reach = doubt * gains.leverage, doubt * gains.reach
        self._covariance = np.eye(len(gains.posterior.demand), dtype=np.float32)

    def gains(self) -> Floats:
        return self._start.summed(np.maximum(self._reach, 0) / (1 + np.maximum(self._leverage, 0)))

    def take(self, place: int) -> None:
        """Woodbury: C loses U'U, where U = chol(I + Z C Z')^-1 Z C for the sentence's rows Z."""
        rows = self._rows[self._start.owners == place]
        if len(rows) > rows.shape[1]:  # Only Z'Z matters, so a long sentence needs no more rows.
            rows = np.linalg.qr(rows, "r")
        spread = rows @ self._covariance
        inner = np.eye(len(rows)) + spread @ rows.T
        lost = np.linalg.inv(np.linalg.cholesky(inner)).astype(np.float32) @ spread
        demanded, overlap = lost * self._start.posterior.demand, self._rows @ lost.T
        pull = 2 * demanded @ self._covariance - demanded @ lost.T @ lost
        self._leverage -= np.vecdot(overlap, overlap)
        self._reach -= np.vecdot(overlap, self._rows @ pull.T)
        self._covariance -= lost.T @ lost
