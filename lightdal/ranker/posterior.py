"""How unsure the tagger's weights are, under a Laplace approximation that all the tags share.

A token has features x and doubt w = 1 - sum(p^2), the trace of its softmax's Hessian.
  precision  A = l2 I + sum over known tokens of w x x'
  demand     M = sum over the pool's tokens of w x x'
The pool's predictive variance is tr(M A^-1).
"""

from functools import cached_property

import numpy as np
from scipy import linalg

from lightdal import crf
from lightdal.active import Learner
from lightdal.corpus import Floats, Ints
from lightdal.ranker.beliefs import TokenSample, beliefs, gram, residuals, tag_doubts

DEFAULT_L2 = 0.7
"""For a tagger that names no L2 weight of its own."""
DIRECTIONS = 48


class Posterior:
    """Given the sentences `known`, labelled or chosen, and a sample that stands for the pool."""

    def __init__(
        self, learner: Learner, known: Ints, pool: TokenSample, sharpness: float = 1.0
    ) -> None:
        self.pool, self.sharpness = pool, sharpness
        self.l2 = float(getattr(learner.tagger, "l2", 0) or DEFAULT_L2)
        sentences = learner.pool.take(known)
        marginals = beliefs(learner, sentences, sharpness).apply(crf.marginals)
        self.known = TokenSample.of(sentences.values, marginals).thinned()
        self.precision = self.l2 * np.eye(pool.features.shape[1]) + self.known.information()
        # In this basis A is the identity and M is diag(demand), in rising order.
        demand, basis = linalg.eigh(pool.information(), self.precision, check_finite=False)
        self.demand, self.basis = demand.clip(0).astype(np.float32), basis.astype(np.float32)

    @cached_property
    def rarity(self) -> Floats:
        """(K,): one over the root of each tag's share of the pool."""
        return (self.pool.counts @ self.pool.marginals / self.pool.counts.sum() + 1e-3) ** -0.5

    @cached_property
    def self_training(self) -> Floats:
        """(components, K), in the basis: the pull of the pool's own likeliest tags."""
        pool = self.pool
        return self.basis.T @ (pool.features.T @ (residuals(pool.marginals) * pool.counts[:, None]))

    @cached_property
    def by_tag(self) -> tuple[Floats, Floats, Floats]:
        """Axes, and along them each tag's own A^-1 and M.

        That is K times the work, so it is done only in the directions where most is to be gained.
        """
        axes = np.linalg.qr(self.precision @ self.basis[:, -DIRECTIONS:])[0].astype(np.float32)

        def grams(tokens: TokenSample) -> Floats:
            rows, weights = tokens.features @ axes, tag_doubts(tokens.marginals) * tokens.counts
            telling = weights > 0.3 * weights.sum(1, keepdims=True) / max(len(rows), 1)
            return np.array([gram(rows[at], w[at]) for w, at in zip(weights, telling, strict=True)])

        prior = self.l2 * np.eye(axes.shape[1], dtype=np.float32)
        return axes, np.linalg.inv(prior + grams(self.known)), grams(self.pool)
