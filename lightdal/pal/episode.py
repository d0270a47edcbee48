"""One simulated run of active learning on a source corpus, from no labels to the budget."""

from typing import Any

import numpy as np

from lightdal.active import Budget
from lightdal.active.task import Task
from lightdal.pal.algorithms import learn_policy
from lightdal.pal.policy import Policy
from lightdal.pal.replay import Transition
from lightdal.pal.reward import Reward
from lightdal.pal.state import Observer, Words
from lightdal.pal.stream import TrainingStream

EPSILON_DECAY = 0.7
"""Per episode played. It does not depend on how many are planned, so a run can be extended."""


class Episode:
    def __init__(
        self,
        policy: Policy,
        task: Task,
        words: Words | None,
        budget: Budget,
        played: int,
        rng: np.random.Generator,
    ) -> None:
        self.task, self.done = task, False
        self.learner, self.expert = task.start(budget, rng)
        settings = policy.settings
        observe = Observer(words, ranked=settings.ranked)
        self.stream = TrainingStream(policy.network, observe, settings, len(task.pool.gold))
        self.stream.epsilon = max(settings.epsilon, EPSILON_DECAY**played)
        reward = Reward(task.held_out, settings)
        self._labels = learn_policy(self.learner, self.expert, self.stream, reward)

    def step(self) -> list[Transition]:
        """Make one more decision. There is nothing once the episode is done."""
        transitions = next(self._labels, [])
        self.done = not transitions or transitions[-1].final
        return transitions

    def summary(self) -> dict[str, Any]:
        return {
            "source": self.task.name,
            "score": float(self.task.held_out.score(self.learner.tagger)),
            "acceptance": self.expert.sentences / max(self.stream.read, 1),
            "tokens": self.expert.tokens,
            "epsilon": self.stream.epsilon,
        }
