"""Trains PAL by a packaged config and runs it, keeping every checkpoint and finished run."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import yaml
from lightning import Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from ranker_table import SHARES

from lightdal import DQNModule, TransferDataModule
from lightdal.active import Budget, GoldExpert, Learner, active_learning
from lightdal.active.results import Run
from lightdal.active.task import Setup, Task
from lightdal.cli.configs import find_config
from lightdal.corpus import Ints
from lightdal.experiment.compare import finished_run
from lightdal.experiment.runner import Plan, StrategyRunner, following
from lightdal.experiment.strategies import pal_runner, runner, strategy_named
from lightdal.modules.fine_tuning import effort_named
from lightdal.pal.algorithms import Frozen
from lightdal.pal.policy import SHIPPED, Policy, load_policy
from lightdal.ranker.trial import CostRounds
from lightdal.storage import fingerprint

SEEDS_PER_POLICY = 2
QUIET: dict[str, Any] = dict.fromkeys(
    ["logger", "enable_progress_bar", "enable_model_summary"], False
)
warnings.filterwarnings("ignore", module="lightning")


@dataclass(frozen=True)
class Experiment:
    """A config, with some of its `model` and `data` options and its episodes replaced."""

    config: str
    model: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    episodes: int | None = None
    policies: int = 3
    runs: int = SEEDS_PER_POLICY  # Of each policy on each target.
    in_rounds: bool = False  # Of equal cost, in place of batches of `query_size`.
    trained_as: "Experiment | None" = None  # If the policies are another's.

    def but(self, episodes: int | None = None, **options: Any) -> "Experiment":
        """`data` has options for the data, and all others are the model's."""
        data, episodes = options.pop("data", {}), self.episodes if episodes is None else episodes
        return replace(self, model=self.model | options, data=self.data | data, episodes=episodes)

    def options(self) -> tuple[dict[str, Any], dict[str, Any], int]:
        config = yaml.safe_load(Path(find_config(self.config)).read_text("utf-8"))
        model = config["model"].get("init_args", {}) | self.model
        epochs = config["trainer"]["max_epochs"]
        if self.episodes is not None:
            epochs = self.episodes // model.get("players", 1)
        return model, config["data"]["init_args"] | self.data, epochs


class Laboratory:
    def __init__(self, out: Path) -> None:
        self.out = out

    def policy(self, experiment: Experiment, seed: int) -> Policy:
        model, data, epochs = experiment.options()
        model.pop("fine_tune", None)
        for name in ("targets", "baselines", "seeds", "jobs", "query_size", "effort"):
            data.pop(name, None)
        folder = self.out / "policies" / fingerprint([model, data, seed])
        if not (saved := folder / str(epochs)).exists():
            module, last = DQNModule(**model, seed=seed), folder / "last.ckpt"
            saver = ModelCheckpoint(folder, "last", every_n_epochs=10, enable_version_counter=False)
            trainer = Trainer(accelerator="cpu", max_epochs=epochs, callbacks=[saver], **QUIET)
            corpora = _data_module(yaml.safe_dump(data))
            longer = any(int(done.name) > epochs for done in folder.glob("[0-9]*"))
            trainer.fit(module, corpora, ckpt_path=last if last.exists() and not longer else None)
            module.save_policy(saved)
        return load_policy(saved)

    def runs(self, experiment: Experiment, strategy: str) -> list[Run]:
        """On every target. Each policy has run seeds of its own, and a baseline has them all."""
        found = []
        for number in range(experiment.policies):
            how = self._runner(experiment, strategy, number)
            for target in experiment.options()[1]["targets"]:
                task, first = self.task(experiment, target), SEEDS_PER_POLICY * number
                seeds = range(first, first + experiment.runs)
                found += [finished_run(task, how, seed, self.out) for seed in seeds]
        return found

    def _runner(self, experiment: Experiment, strategy: str, number: int) -> StrategyRunner:
        model, data, _ = experiment.options()
        budget = Budget(data["budget"], data.get("unit", "sentences"))
        size = budget.total if experiment.in_rounds else data.get("query_size", 1)
        plan = Plan(budget, size, effort_named(data.get("effort", "quick")))
        if strategy not in ("pal", "shipped"):
            if not experiment.in_rounds:
                return runner(strategy, plan)
            rounds = following(CostRounds(strategy_named(strategy), SHARES))
            return plan.runner(strategy, rounds, ["rounds", runner(strategy, plan).identity])
        if strategy == "shipped":
            policy = load_policy(SHIPPED / budget.unit)
        else:
            policy = self.policy(experiment.trained_as or experiment, number)
        if experiment.in_rounds:
            return plan.runner("pal", partial(_in_rounds, policy), ["rounds", policy.identity()])
        return pal_runner(policy, plan, fine_tune=model.get("fine_tune", True))

    def task(self, experiment: Experiment, target: str) -> Task:
        data = experiment.options()[1]
        shared = ("dimensions", "head", "pretrain", "scheme", "reward_split", "report_split")
        return _target(yaml.safe_dump({n: data[n] for n in shared if n in data}), target)


@cache
def _pretrained(**terms: Any) -> Setup:
    return TransferDataModule([], effort="good", **terms).task_setup


def _corpora(**options: Any) -> TransferDataModule:
    """The tagger is pretrained once for all experiments."""
    data = TransferDataModule(**options)
    if "pretrain" in options:
        data.task_setup = _pretrained(**{n: options[n] for n in ("pretrain", "head", "scheme")})
    return data


@lru_cache(1)
def _data_module(options: str) -> TransferDataModule:
    return _corpora(**yaml.safe_load(options))


@cache
def _target(options: str, name: str) -> Task:
    data = _corpora(sources=[], targets=[name], **yaml.safe_load(options))
    return data.task_setup.prepare(*data.targets)[0]


def _in_rounds(
    policy: Policy, task: Task, learner: Learner, expert: GoldExpert, size: int, notes: list[str]
) -> Iterator[Ints]:
    stream = policy.stream(policy.words(task.pool.encoded, task.tagset), len(learner.pool))
    return active_learning(learner, CostRounds(Frozen(stream), SHARES), expert, size)
