"""One simulated run of active learning on a source corpus, from no labels to the budget."""

from typing import Any

import numpy as np

from lightdal.active import Budget, active_learning
from lightdal.active.task import Task
from lightdal.corpus import Packed, TagSet
from lightdal.pal.agent import Explorer
from lightdal.pal.dqn import DQN
from lightdal.pal.reward import Reward
from lightdal.pal.state import translation

EPSILON_DECAY = 0.7
"""Per episode. It does not depend on how many are planned, so a run can be extended."""


class Episode:
    def __init__(
        self,
        dqn: DQN,
        policy_tagset: TagSet,
        task: Task,
        content: Packed,
        budget: Budget,
        number: int,
        rng: np.random.Generator,
    ) -> None:
        self.task, self.number, self.rng = task, number, rng
        self.learner, self.expert = task.start(budget, rng)
        reward = Reward(task.held_out, dqn.settings)
        self.agent = Explorer(dqn, content, translation(task.tagset, policy_tagset), reward)
        self.agent.epsilon = max(dqn.settings.epsilon, EPSILON_DECAY**number)
        self.losses: list[float] = []
        self._loop = active_learning(self.learner, self.agent, self.expert)

    @property
    def done(self) -> bool:
        return not len(self.learner.candidates())

    def step(self) -> None:
        """Read on to the next label, learn it, and store its reward. Does nothing once done."""
        next(self._loop, None)

    def summary(self) -> dict[str, Any]:
        return {
            "episode": self.number,
            "source": self.task.name,
            "score": float(self.task.held_out.score(self.learner.tagger)),
            "acceptance": self.expert.sentences / max(self.agent.read, 1),
            "tokens": self.expert.tokens,
            "loss": float(np.mean(self.losses or 0)),
            "epsilon": self.agent.epsilon,
        }
