"""Trains PAL by a packaged config and runs it, keeping every checkpoint and finished run."""

import warnings
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml
from lightning import Trainer
from lightning.pytorch.callbacks import ModelCheckpoint

from lightdal import DQNModule, TransferDataModule
from lightdal.active import Budget
from lightdal.active.results import Run
from lightdal.active.task import Setup, Task
from lightdal.cli.configs import find_config
from lightdal.experiment.compare import finished_run
from lightdal.experiment.runner import Plan, StrategyRunner
from lightdal.experiment.strategies import pal_runner, runner
from lightdal.modules.fine_tuning import effort_named
from lightdal.pal.policy import SHIPPED, Policy, load_policy
from lightdal.storage import fingerprint
from lightdal.taggers import TextTagger, load_tagger

RUNS_PER_POLICY = 2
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

    def but(self, episodes: int | None = None, **options: Any) -> "Experiment":
        """`data` has options for the data, and all others are the model's."""
        data, episodes = options.pop("data", {}), self.episodes if episodes is None else episodes
        return Experiment(self.config, self.model | options, self.data | data, episodes)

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
            corpora = _data_module(yaml.safe_dump(self._started(data)))
            trainer.fit(module, corpora, ckpt_path=last if last.exists() else None)
            module.save_policy(saved)
        return load_policy(saved)

    def runs(self, experiment: Experiment, strategy: str, policies: int = 3) -> list[Run]:
        """On every target. Each policy has run seeds of its own, and a baseline has them all."""
        model, data, _ = experiment.options()
        budget = Budget(data["budget"], data.get("unit", "sentences"))
        plan = Plan(budget, data.get("query_size", 1), effort_named(data.get("effort", "quick")))
        found, shipped = [], SHIPPED / budget.unit
        for number in range(policies):
            how: StrategyRunner
            if strategy in ("pal", "shipped"):
                own = strategy == "pal"
                policy = self.policy(experiment, number) if own else load_policy(shipped)
                how = pal_runner(policy, plan, fine_tune=model.get("fine_tune", True))
            else:
                how = runner(strategy, plan)
            for target in data["targets"]:
                task = self.task(experiment, target)
                seeds = range(RUNS_PER_POLICY * number, RUNS_PER_POLICY * (number + 1))
                found += [finished_run(task, how, seed, self.out) for seed in seeds]
        return found

    def task(self, experiment: Experiment, target: str) -> Task:
        data = self._started(experiment.options()[1])
        shared = ("dimensions", "head", "source_tagger", "scheme", "reward_split", "report_split")
        return _target(yaml.safe_dump({n: data[n] for n in shared if n in data}), target)

    def _started(self, data: dict[str, Any]) -> dict[str, Any]:
        """The tagger is pretrained once for all experiments."""
        if "pretrain" not in data:
            return data
        if not (folder := self.out / "pretrained").exists():
            corpus = TransferDataModule([data["pretrain"]], scheme=data["scheme"]).sources[0]
            (task,) = Setup(tagger=data["head"]).prepare(replace(corpus, held_out=None))
            TextTagger.of(task.encoder, task.projection, task.trained()).save(folder)
        return {n: x for n, x in data.items() if n != "pretrain"} | {"source_tagger": str(folder)}


@lru_cache(1)
def _data_module(options: str) -> TransferDataModule:
    return TransferDataModule(**yaml.safe_load(options))


@cache
def _target(options: str, name: str) -> Task:
    given = yaml.safe_load(options)
    source = load_tagger(given["source_tagger"]) if "source_tagger" in given else None
    (dataset,) = TransferDataModule([], [name], **given).targets
    return Setup(None, given.get("dimensions"), given.get("head"), source).prepare(dataset)[0]
