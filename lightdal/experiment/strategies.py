"""Sentence-level strategies, by name or as the user's own objects, made into runners."""

import copy
from functools import partial
from typing import TYPE_CHECKING

from lightdal.active import HEURISTICS, Strategy
from lightdal.active.task import Task
from lightdal.errors import InputError, require_choice
from lightdal.experiment.runner import Plan, StrategyRunner
from lightdal.ranker import Ranker, Variance, load_ranker, shipped_ranker
from lightdal.storage import PathLike

if TYPE_CHECKING:
    from lightdal.pal.policy import Policy

HAND_MADE: dict[str, Strategy] = {**HEURISTICS, "variance": Variance()}
NAMES = (*HAND_MADE, "ranker")
"""The sentence-level strategies that need no training by the user: all but `pal`."""
UNCOUNTED_REWARDS = (
    "pal is fine-tuned on each target by rewards from its held-out sentences, whose labels the "
    "budget does not count. A frozen policy needs none."
)


def runner(strategy: str | Strategy, plan: Plan, policy: PathLike | None = None) -> StrategyRunner:
    """`policy` is a saved ranker, which takes the place of the shipped one."""
    if isinstance(strategy, str):
        require_choice("strategy", strategy, NAMES)
        if strategy == "ranker":
            return ranker_runner(load_ranker(policy) if policy else shipped_ranker(), plan)
        return plan.runner(strategy, partial(_fresh, HAND_MADE[strategy]), identity=strategy)
    if isinstance(strategy, type) or not hasattr(strategy, "propose"):
        raise InputError(f"{strategy!r} is neither a name nor an object with a `propose` method")
    name = getattr(strategy, "name", type(strategy).__name__)
    return plan.runner(name, partial(_fresh, strategy))


def ranker_runner(ranker: Ranker, plan: Plan) -> StrategyRunner:
    strategy = partial(_fresh, ranker)
    return plan.runner("ranker", strategy, ranker.identity(), list(ranker.sources))


def pal_runner(policy: "Policy", plan: Plan, *, fine_tune: bool) -> StrategyRunner:
    strategy = partial(_pal, policy, fine_tune)
    return plan.runner("pal", strategy, [policy.identity(), fine_tune], policy.sources)


def _fresh(strategy: Strategy, task: Task) -> Strategy:
    return copy.deepcopy(strategy)


def _pal(policy: "Policy", fine_tune: bool, task: Task) -> Strategy:
    content = policy.content(task.pool.encoded)
    return policy.strategy(content, task.tagset, task.held_out if fine_tune else None)
