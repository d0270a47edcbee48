"""Expected reduction of predictive variance over the pool, per unit of cost."""

import numpy as np

from lightdal import crf
from lightdal.active import Learner
from lightdal.corpus import Floats, Ints, Packed

CANDIDATES = 4000


def _weighted(learner: Learner, ids: Ints) -> Packed:
    part = learner.pool.take(ids)
    p = learner.tagger.predict(part).apply(crf.marginals)
    doubt = np.sqrt(np.maximum(1 - (p * p).sum(1, keepdims=True), 0))
    return Packed(part.values.astype(np.float32) * doubt, part.offsets)


class Variance:
    def propose(self, learner: Learner, size: int) -> Ints:
        ids = learner.candidates()[:CANDIDATES]
        known, rows = _weighted(learner, learner.labelled).values, _weighted(learner, ids)
        x, costs, left = rows.values, learner.costs[ids], learner.left
        precision: Floats = np.eye(x.shape[1], dtype=np.float32) + known.T @ known
        target, free, chosen = x.T @ x, np.ones(len(ids), bool), []
        while len(chosen) < size and free.any():
            y = x @ np.linalg.inv(precision)
            gains = ((y @ target) * y).sum(1) / (1 + (x * y).sum(1))
            best = np.where(free, np.add.reduceat(gains, rows.offsets[:-1]) / costs, -1).argmax()
            chosen.append(best)
            precision += rows[best].T @ rows[best]
            left -= costs[best]
            free[best] = False
            free &= costs <= left
        return ids[chosen]
