"""Streams that learn: Algorithm 1 on a source, and Algorithm 2 on a target."""

from dataclasses import replace

import numpy as np

from lightdal.active import Learner
from lightdal.corpus import Floats, Ints, Packed
from lightdal.pal.dqn import DQN
from lightdal.pal.network import LABEL, SKIP
from lightdal.pal.replay import Transition
from lightdal.pal.reward import Reward
from lightdal.pal.state import State
from lightdal.pal.stream import Stream


class Recorder(Stream):
    """A stream that puts each label, with its reward, in the replay.

    Skips are many and all earn exactly 0, so one is stored per label. A batch shares its reward.
    """

    def __init__(self, dqn: DQN, content: Packed, to_policy_tags: Floats, reward: Reward) -> None:
        super().__init__(dqn.target, content, to_policy_tags, dqn.settings)
        self.dqn = dqn
        self.reward = reward
        self.labels = 0
        self._proposed: dict[int, State] = {}
        self._passed: list[int] = []

    def pass_over(self, ids: Ints) -> None:
        super().pass_over(ids)
        self._passed += ids.tolist()

    def propose(self, learner: Learner, size: int) -> Ints:
        if not self.labels:
            self.reward.start(learner)
        self._passed = []
        ids = super().propose(learner, size)[:size]
        skipped = np.setdiff1d(self._passed, ids).astype(int)
        skip = learner.rng.choice(skipped, 2) if len(skipped) else skipped
        states = self.states(learner, np.concatenate([ids, skip]))
        self._proposed = {sentence: states.one(i) for i, sentence in enumerate(ids.tolist())}
        if len(skip):  # The stream's order is random, so any other sentence could have followed.
            self.dqn.replay.add(
                Transition(states.one(len(ids)), SKIP, 0, states.one(len(ids) + 1), False)
            )
        return ids

    def review(self, learner: Learner) -> None:
        new = learner.labelled[self.labels :]
        self.labels = len(learner.labelled)
        reward = self.reward(learner) / len(new)
        ahead = self.ahead(learner)
        following = self.states(learner, ahead[:1] if len(ahead) else new[:1]).one(0)
        for sentence in new.tolist():
            state = self._proposed[sentence]
            self.dqn.replay.add(Transition(state, LABEL, reward, following, not len(ahead)))


class Explorer(Recorder):
    """Algorithm 1. A choice is random with probability `epsilon`, and the stream starts again."""

    def __init__(self, dqn: DQN, content: Packed, to_policy_tags: Floats, reward: Reward) -> None:
        super().__init__(dqn, content, to_policy_tags, reward)
        self.settings = replace(dqn.settings, shortlist=0)  # Scoring it would double an episode.
        self.epsilon = 0.0

    def ahead(self, learner: Learner) -> Ints:
        if not len(ahead := super().ahead(learner)):
            self.unread[:] = True
            return learner.candidates()
        return ahead

    def window(self, learner: Learner, ahead: Ints, size: int) -> int:
        return self.settings.window * size

    def score(self, learner: Learner, ids: Ints) -> Floats:
        if learner.rng.random() < self.epsilon:
            return learner.rng.standard_normal(len(ids))
        if len(self._passed) > len(learner.pool) and self.settings.selection == "greedy":
            return np.ones(len(ids))  # A whole pass of skips: the episode would never end.
        return super().score(learner, ids)


class Adapter(Recorder):
    """Algorithm 2: one pass, while rewards from the target fine-tune a copy of the policy."""

    def __init__(self, dqn: DQN, content: Packed, to_policy_tags: Floats, reward: Reward) -> None:
        super().__init__(dqn, content, to_policy_tags, reward)
        self.optimizer = dqn.optimizer()

    def review(self, learner: Learner) -> None:
        before = self.labels
        super().review(learner)
        for label in range(before + 1, self.labels + 1):
            for _ in range(self.settings.updates_after(label)):
                self.optimizer.zero_grad()
                self.dqn.loss(learner.rng).backward()
                self.optimizer.step()
                self.dqn.track()
