"""The three algorithms of Fang, Li and Cohn (2017). Numbers in comments are the paper's lines.

Each asks a `Stream` which sentence to label next. That reads on through the shuffled pool D: it
constructs the state s of each sentence x, and decides by Q(s, a) whether to label it (a = 1) or to
skip it. A skip changes nothing, so one decision covers a run of them.

The `learner` holds the pool D, the labelled sentences D_l, the tagger phi and the budget B.
"""

from collections.abc import Iterator

import numpy as np

from lightdal.active import Learner, query
from lightdal.active.expert import Expert
from lightdal.corpus import Ints
from lightdal.pal.dqn import DQN
from lightdal.pal.replay import Transition
from lightdal.pal.reward import Reward
from lightdal.pal.stream import Stream, TrainingStream

GROWTH_PER_DECISION = 0.04
"""A batch grows by one sentence at a time, and once it is large by this share."""


def learn_policy(
    learner: Learner, expert: Expert, stream: TrainingStream, reward: Reward
) -> Iterator[list[Transition]]:
    """Algorithm 1: one episode on a source, for a new learner (lines 1 to 3).

    It pauses after each decision. The caller stores the transitions and calls `DQN.learn` (lines
    18 to 20), so that episodes which play side by side teach one network.
    """
    reward.start(learner)
    decision = stream.decide(learner)  # 5, 6
    while decision.first:  # 4
        r = 0.0
        if len(decision.ids):  # 7
            tags = [expert.label(x) for x in decision.ids]  # 8
            learner.teach(decision.ids, tags)  # 9, 10
            r = reward(learner)  # 12
        following = stream.decide(learner)  # 13, 17. Once B is spent, nothing follows: Terminate.
        yield decision.transitions(r, following)  # 14, 18
        decision = following


def transfer_policy(
    learner: Learner, expert: Expert, stream: Stream, reward: Reward, dqn: DQN, size: int
) -> Iterator[Ints]:
    """Algorithm 2: one pass over a target, whose held-out rewards fine-tune the policy.

    Sentences are labelled `size` at a time, as in the paper's third footnote, so each batch is
    chosen as in Algorithm 3. It is yielded once the tagger has learned it.
    """
    optimizer = dqn.optimizer()
    reward.start(learner)
    decision = stream.decision(cold_start(learner, stream, size))  # 4, 5, 11
    while len(decision.ids):  # 3, 6
        tags = [expert.label(x) for x in decision.ids]  # 7
        learner.teach(decision.ids, tags)  # 8, 9
        r = reward(learner)  # 12
        following = stream.decision(cold_start(learner, stream, size))
        dqn.replay.add(decision.transitions(r, following))
        dqn.learn(optimizer, len(decision.ids), len(learner.labelled), learner.rng)  # 13
        yield decision.ids  # 15
        decision = following


def cold_start(learner: Learner, stream: Stream, size: int) -> Ints:
    """Algorithm 3: a frozen policy chooses a batch, with no feedback. The caller gets its tags.

    A state that knows what the batch already holds makes the batch varied. One that does not
    would score every sentence the same again, so it decides once.
    """
    batch = np.empty(0, np.int64)  # 1
    while len(batch) < size:  # 2
        wanted = size - len(batch)
        if stream.settings.ranked:
            wanted = min(wanted, 1 + int(GROWTH_PER_DECISION * len(batch)))
        ids = query(learner.expecting(batch), stream, wanted)  # 3, 4, 8
        if not len(ids):
            break
        batch = np.concatenate([batch, ids])  # 5, 6
    return batch  # 11


class Frozen:
    """The policy as a strategy like any other. Each of its batches is a cold start."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    def propose(self, learner: Learner, size: int) -> Ints:
        self.stream.forget()
        return cold_start(learner, self.stream, size)
