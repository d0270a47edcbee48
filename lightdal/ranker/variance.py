"""Batches that lower the pool's predictive variance most for their cost."""

from collections.abc import Iterator

import numpy as np

from lightdal.active import Learner
from lightdal.corpus import Floats, Ints
from lightdal.ranker.gains import Gains, Remaining
from lightdal.ranker.posterior import Posterior
from lightdal.ranker.shortlist import TOKENS, screened, shortlist
from lightdal.threads import one_thread

SHORTLISTED_PER_PICK = 3
PICKS_OF_ANY_SHORTLIST = 20


class Variance:
    """Each pick lowers the gain of sentences like it. Near-identical sentences come last of all."""

    def sharpness(self, learner: Learner) -> float:
        """What the tagger's scores are multiplied by."""
        return 1.0

    def merits(self, learner: Learner, gains: Gains) -> tuple[Floats, float]:
        """Each sentence's score, and the weight of log(share of its gain that the batch leaves)."""
        return np.log(gains.total / gains.costs), 1.0

    def propose(self, learner: Learner, size: int) -> Ints:
        sharpness, left = self.sharpness(learner), learner.left
        queue, pool = screened(learner, sharpness)
        repeats = chosen = np.empty(0, int)
        with one_thread():
            while len(queue) or len(repeats):
                known = np.concatenate([learner.labelled, chosen])
                ids, passed = shortlist(learner.pool, queue, known)
                queue, repeats = queue[~np.isin(queue, passed)], np.concatenate([repeats, passed])
                if not len(ids):
                    enough = np.searchsorted(np.cumsum(learner.pool.lengths[repeats]), TOKENS)
                    ids = repeats[: enough + 1]
                gains = Gains(learner, ids, Posterior(learner, known, pool, sharpness))
                picks = np.fromiter(self._picks(learner, gains, size - len(chosen), left), int)
                chosen, left = np.concatenate([chosen, picks]), left - learner.costs[picks].sum()
                if len(chosen) == size or left < np.median(gains.costs):
                    break
                queue, repeats = (
                    each[(learner.costs[each] <= left) & ~np.isin(each, picks)]
                    for each in (queue, repeats)
                )
        return chosen

    def _picks(self, learner: Learner, gains: Gains, size: int, left: int) -> Iterator[int]:
        """A large batch takes only the cream of each shortlist, and then asks for a new one."""
        merits, variety = self.merits(learner, gains)
        size = min(size, max(len(gains.ids) // SHORTLISTED_PER_PICK, PICKS_OF_ANY_SHORTLIST))
        remaining, free = Remaining(gains), np.ones(len(gains.ids), bool)
        for count in range(1, size + 1):
            scores = merits + variety * np.log(remaining.gains() / gains.total)
            best = int(np.where(free, scores, -np.inf).argmax())
            yield gains.ids[best]
            left -= gains.costs[best]
            free[best] = False
            free &= gains.costs <= left
            if count == size or not free.any():
                return
            remaining.take(best)
