"""Sentence-level strategies, by name or as the user's own objects, and how each is run."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from lightdal.active import HEURISTICS, GoldExpert, Learner, Strategy, Unit, active_learning
from lightdal.active.task import Task
from lightdal.corpus import Ints
from lightdal.encoders import Encoder
from lightdal.errors import InputError, require_choice
from lightdal.experiment.runner import Plan, StrategyRunner, following
from lightdal.ranker import Ranker, Variance, load_ranker, shipped_ranker
from lightdal.storage import PathLike

if TYPE_CHECKING:  # PAL loads torch.
    from lightdal.pal.policy import Policy

HAND_MADE: dict[str, Strategy] = {**HEURISTICS, "variance": Variance()}
NAMES = (*HAND_MADE, "ranker", "pal")
FINE_TUNING = 0.1
"""On a target, the learning rate is this share of the source's: its rewards are few and noisy."""
UNCOUNTED_REWARDS = (
    "pal is fine-tuned on each target by rewards from its held-out sentences, whose labels the "
    "budget does not count. A frozen policy needs none."
)


def strategy_named(name: str, ranker: PathLike | None = None) -> Strategy:
    """Any but `pal`, which needs its pool. A saved `ranker` takes the place of the shipped one."""
    require_choice("strategy", name, (*HAND_MADE, "ranker"))
    if name == "ranker":
        return load_ranker(ranker) if ranker else shipped_ranker()
    return HAND_MADE[name]


def pal_policy(folder: PathLike | None, encoder: Encoder, unit: Unit) -> "Policy":
    """A saved one, or else the one that is shipped for this unit of cost."""
    from lightdal.pal.policy import SHIPPED, load_policy

    policy = load_policy(folder or SHIPPED / unit)
    policy.require_encoder(encoder)
    return policy


def runner(strategy: str | Strategy, plan: Plan, ranker: PathLike | None = None) -> StrategyRunner:
    if isinstance(strategy, str):
        named = strategy_named(strategy, ranker)
        if isinstance(named, Ranker):
            return ranker_runner(named, plan)
        return plan.runner(strategy, following(named), identity=strategy)
    if isinstance(strategy, type) or not hasattr(strategy, "propose"):
        raise InputError(f"{strategy!r} is neither a name nor an object with a `propose` method")
    return plan.runner(getattr(strategy, "name", type(strategy).__name__), following(strategy))


def ranker_runner(ranker: Ranker, plan: Plan) -> StrategyRunner:
    return plan.runner("ranker", following(ranker), ranker.identity(), list(ranker.sources))


def pal_runner(policy: "Policy", plan: Plan, *, fine_tune: bool) -> StrategyRunner:
    labelling = partial(_pal, policy, fine_tune)
    return plan.runner("pal", labelling, [policy.identity(), fine_tune], policy.sources)


def _pal(
    policy: "Policy",
    fine_tune: bool,
    task: Task,
    learner: Learner,
    expert: GoldExpert,
    size: int,
    notes: list[str],
) -> Iterator[Ints]:
    from lightdal.pal.algorithms import Frozen, transfer_policy
    from lightdal.pal.dqn import DQN
    from lightdal.pal.reward import Reward

    words, sentences = policy.words(task.pool.encoded, task.tagset), len(learner.pool)
    if fine_tune:
        gently = replace(policy.settings, learning_rate=FINE_TUNING * policy.settings.learning_rate)
        dqn = DQN(copy.deepcopy(policy.network), gently)
        stream = replace(policy, network=dqn.target).stream(words, sentences)
        yield from transfer_policy(
            learner, expert, stream, Reward(task.held_out, gently), dqn, size
        )
    else:
        stream = policy.stream(words, sentences)
        yield from active_learning(learner, Frozen(stream), expert, size)
    notes += stream.report_notes
