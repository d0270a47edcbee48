"""The policy as a strategy: it reads the pool as a stream, and labels or skips each sentence."""

import numpy as np

from lightdal.active import Learner
from lightdal.active.heuristics import best_first
from lightdal.corpus import Floats, Ints, Packed
from lightdal.pal.network import QNetwork
from lightdal.pal.settings import Settings
from lightdal.pal.state import States, observe

BLOCK = 16
SENTENCES_PER_PASS = 256


class Stream:
    """One pass over the pool. A skip changes nothing, so sentences are scored ahead in batches.

    Under `best`, the stream is shared evenly among the labels still to come, and the sentences
    with the largest advantage Q(label) - Q(skip) are labelled, of each share and a shortlist of
    the best skipped so far. Under `greedy`, any with a positive advantage is. Budget left at the
    end goes to the best of those skipped.
    """

    def __init__(
        self, network: QNetwork, content: Packed, to_policy_tags: Floats, settings: Settings
    ) -> None:
        self.network = network
        self.content = content
        self.to_policy_tags = to_policy_tags
        self.settings = settings
        self.shortlist: Ints = np.empty(0, np.int64)
        self.unread = np.ones(len(content), bool)
        self.advantage = np.full(len(content), -np.inf)  # As last scored.
        self.read = 0
        self.second_thoughts = 0

    @property
    def report_notes(self) -> list[str]:
        if not self.second_thoughts:
            return []
        return [f"The stream ended early: {self.second_thoughts} labels went to skipped sentences."]

    def propose(self, learner: Learner, size: int) -> Ints:
        select = self._best if self.settings.selection == "best" else self._greedy
        while len(ahead := self.ahead(learner)):
            if len(chosen := select(learner, ahead, size)):
                return chosen
        ids = learner.candidates()
        self.second_thoughts += min(size, len(ids), learner.left)
        return best_first(ids, self.advantage[ids])

    def _best(self, learner: Learner, ahead: Ints, size: int) -> Ints:
        window = ahead[: self.window(learner, ahead, size)]
        self.pass_over(window)
        kept = self.shortlist
        ids = np.concatenate(
            [window, kept[learner.available[kept] & (learner.costs[kept] <= learner.left)]]
        )
        ranked = best_first(ids, self.score(learner, ids))
        self.shortlist = ranked[size : size + self.settings.shortlist]
        return ranked

    def _greedy(self, learner: Learner, ahead: Ints, size: int) -> Ints:
        chosen: list[int] = []
        for start in range(0, len(ahead), BLOCK):
            block = ahead[start : start + BLOCK]
            wanted = np.flatnonzero(self.score(learner, block) > 0)[: size - len(chosen)]
            chosen += block[wanted].tolist()
            self.pass_over(block[: wanted[-1] + 1] if len(chosen) == size else block)
            if len(chosen) == size:
                break
        return np.array(chosen, np.int64)

    def ahead(self, learner: Learner) -> Ints:
        ids = learner.candidates()
        return ids[self.unread[ids]]

    def window(self, learner: Learner, ahead: Ints, size: int) -> int:
        if self.settings.target_window:
            return self.settings.target_window * size
        labels_left = learner.left / learner.costs[ahead].mean()
        return max(int(len(ahead) * size / labels_left), size)

    def pass_over(self, ids: Ints) -> None:
        self.unread[ids] = False
        self.read += len(ids)

    def states(self, learner: Learner, ids: Ints) -> States:
        return observe(learner, ids, self.content, self.to_policy_tags)

    def score(self, learner: Learner, ids: Ints) -> Floats:
        for start in range(0, len(ids), SENTENCES_PER_PASS):
            part = ids[start : start + SENTENCES_PER_PASS]
            self.advantage[part] = self.network.advantages(self.states(learner, part))
        return self.advantage[ids]
