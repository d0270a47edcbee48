"""The pool as a stream, of which the policy labels or skips each sentence."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lightdal.active import Learner
from lightdal.active.heuristics import best_first
from lightdal.corpus import Floats, Ints
from lightdal.pal.network import LABEL, SKIP, QNetwork
from lightdal.pal.replay import Transition
from lightdal.pal.settings import Settings
from lightdal.pal.state import Observer, State, States
from lightdal.ranker.shortlist import shortlist as without_copies

FIRST_BLOCK = 4
SENTENCES_PER_PASS = 256
PACE = 6
"""A label reads so many times its even share of what is left, since early choices count most. The
paper's state keeps to even shares: it costs far more to score."""
OUTSIZED, LAST = 3, -1e6
"""A sentence so many times as long as nine in ten of its pool gets this advantage. Training meets
too few such tables and lists to learn their worth, and a wrong guess can cost most of a budget."""


class Decision(NamedTuple):
    ids: Ints  # The sentences to label.
    labelled: list[State]  # Their states.
    skipped: list[tuple[State, State | None]]  # A skipped one's, and that of the next one read.
    first: State | None  # Of the first sentence that was read. None: the run is over.

    def transitions(self, reward: float, following: "Decision") -> list[Transition]:
        """A skip earns nothing, and a batch shares its reward."""
        steps = [(state, SKIP, 0.0, then or following.first) for state, then in self.skipped]
        steps += [(s, LABEL, reward / len(self.ids), following.first) for s in self.labelled]
        return [Transition(s, a, r, then or s, then is None) for s, a, r, then in steps]


class Stream:
    """One pass over the pool. A skip changes nothing, so sentences are scored ahead in batches.

    Under `best`, each label gets a share of the stream, and goes to the largest advantage
    Q(label) - Q(skip) in that share and a shortlist of the best skipped so far. Under `greedy`, any
    sentence with a positive advantage is labelled, and what budget is left goes to the shortlist.
    """

    def __init__(self, network: QNetwork, observe: Observer, settings: Settings, size: int) -> None:
        self.network, self.observe, self.settings = network, observe, settings
        self.unread = np.ones(size, bool)
        self.advantage = np.full(size, -np.inf)  # As last scored.
        self.read = 0
        self.second_thoughts = 0
        self._longest: float | None = None
        self._passed: list[int] = []  # These two are since the last decision.
        self._seen: dict[int, tuple[States, int]] = {}

    @property
    def report_notes(self) -> list[str]:
        if not self.second_thoughts:
            return []
        return [f"The stream ended early: {self.second_thoughts} labels went to skipped sentences."]

    def decision(self, ids: Ints) -> Decision:
        """What there is to learn from choosing these."""
        read, chosen = self._passed or ids.tolist(), set(ids.tolist())
        pairs = [(x, then) for x, then in pairwise([*read, None]) if x not in chosen]
        if self.settings.selection == "best":  # Its skips are many, and all alike.
            pairs = pairs[:1]
        state = cache(self._state)
        skipped = [(state(x), None if then is None else state(then)) for x, then in pairs]
        made = Decision(ids, list(map(state, ids)), skipped, state(read[0]) if read else None)
        self.forget()
        return made

    def forget(self) -> None:
        self._passed, self._seen = [], {}

    def propose(self, learner: Learner, size: int) -> Ints:
        ahead, kept = self.ahead(learner), self.settings.shortlist
        if self.settings.selection == "greedy":
            if len(chosen := self._greedy(learner, ahead, size)):
                return chosen
            ahead = ahead[:0]
            self.second_thoughts += min(size, len(learner.candidates()), learner.left)
        window = ahead[: self.window(learner, ahead, size)] if len(ahead) else ahead
        shortlist = self.shortlist(learner, kept + max(size - len(window), 0))
        self.pass_over(window)
        if not len(ids := np.concatenate([window, shortlist])):
            return learner.candidates()  # Those that were kept out of the stream.
        ranked = best_first(ids, self.score(learner, ids))
        if not len(learner.awaited):
            return ranked
        # Nothing tells the tagger that a copy of a sentence in the batch has no more to teach.
        distinct, copies = without_copies(learner.pool, ranked, learner.awaited)
        self.advantage[copies] = self.advantage[ranked[-1]]
        return np.concatenate([distinct, copies])

    def shortlist(self, learner: Learner, size: int) -> Ints:
        ids = learner.candidates()
        ids = ids[np.isfinite(self.advantage[ids])]
        return ids[np.argpartition(-self.advantage[ids], size)[:size]] if size < len(ids) else ids

    def _greedy(self, learner: Learner, ahead: Ints, size: int) -> Ints:
        """The blocks double, so that little is scored in vain however few are wanted."""
        chosen, start = list[int](), 0
        while start < len(ahead) and len(chosen) < size:
            block = ahead[start : 2 * start + FIRST_BLOCK]
            wanted = np.flatnonzero(self.score(learner, block) > 0)[: size - len(chosen)]
            chosen += block[wanted].tolist()
            self.pass_over(block[: wanted[-1] + 1] if len(chosen) == size else block)
            start += len(block)
        return np.array(chosen, np.int64)

    def ahead(self, learner: Learner) -> Ints:
        ids = learner.candidates()
        return ids[self.unread[ids]]

    def window(self, learner: Learner, ahead: Ints, size: int) -> int:
        if self.settings.target_window:
            return self.settings.target_window * size
        labels_left = (learner.left + learner.reserved) / learner.costs[ahead].mean()
        pace = PACE if self.settings.ranked else 1
        return max(int(pace * len(ahead) * size / labels_left), size)

    def pass_over(self, ids: Ints) -> None:
        self.unread[ids] = False
        self.read += len(ids)
        self._passed += ids.tolist()

    def score(self, learner: Learner, ids: Ints) -> Floats:
        for start in range(0, len(ids), SENTENCES_PER_PASS):
            part = ids[start : start + SENTENCES_PER_PASS]
            states = self.observe(learner, part)
            self.advantage[part] = self.advantages(learner, states)
            self._seen |= {x: (states, row) for row, x in enumerate(part.tolist())}
        if self.settings.ranked:
            self.advantage[self._outsized(learner.pool.lengths, ids)] = LAST
        return self.advantage[ids]

    def _outsized(self, lengths: Ints, ids: Ints) -> Ints:
        if self._longest is None:
            self._longest = OUTSIZED * float(np.quantile(lengths[lengths > 0], 0.9))
        return ids[lengths[ids] > self._longest]

    def advantages(self, learner: Learner, states: States) -> Floats:
        return self.network.advantages(states)

    def _state(self, sentence: int) -> State:
        states, row = self._seen[sentence]
        return states.one(row)


class TrainingStream(Stream):
    """A choice is random with probability `epsilon`, and there is no shortlist.

    Under `best` the stream starts again when it runs out. Under `greedy` the episode ends there,
    as in the paper.
    """

    epsilon = 0.0

    def decide(self, learner: Learner) -> Decision:
        """Read on to the next sentence to label, but no further than a window."""
        ahead = self.ahead(learner)
        if self.settings.selection == "greedy":
            return self.decision(self._greedy(learner, ahead[: self.settings.window], 1))
        if not len(ahead):
            self.unread[:] = True
            ahead = self.ahead(learner)
        self.pass_over(window := ahead[: self.settings.window])
        return self.decision(best_first(window, self.score(learner, window))[:1])

    def advantages(self, learner: Learner, states: States) -> Floats:
        if learner.rng.random() < self.epsilon:
            return learner.rng.standard_normal(len(states.scalars))
        return super().advantages(learner, states)
