"""The ranker's search as a LightningModule: an epoch is one generation, and one step."""

import os
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning import Callback

from lightdal.active import Budget
from lightdal.active.results import Results
from lightdal.errors import InputError, require_count, require_range
from lightdal.experiment.strategies import ranker_runner
from lightdal.modules import checkpoints
from lightdal.modules.data import TransferDataModule
from lightdal.modules.simulating import SimulationProgress, seed_of
from lightdal.modules.transfer import TransferModule
from lightdal.ranker import Ranker, load_ranker
from lightdal.ranker.search import slope, starting_weights
from lightdal.ranker.trial import Trial, transfers

RICH_WORDS = 100_000
"""Of each source, where a good tagger scores: its features take 3.4 kB of memory a word."""


class RankerModule(TransferModule):
    """A ranker, searched for by simulation on the sources of a `TransferDataModule`.

    If the data module's effort is above quick, episodes are scored by a `good` tagger.

    Args:
        sentence_budget: Episodes with a budget of so many sentences.
        token_budget: Episodes with a budget of so many tokens. With neither, episodes have the
            data module's budget.
        transfer: Also run episodes that start from the tagger of another source.
        sparse: In half of the episodes, thin the pool until few of its sentences hold a name.
        pairs: Mirrored pairs of episodes per generation, for each source, start and budget.
        noise: The spread of the changes to the weights that are tried.
        learning_rate: The step along the gradient of curve area, which is a fraction.
        policy: A saved ranker to start from, or to test. Testing falls back on the one that
            `fit` left in the trainer's folder.
        seed: By default that of `seed_everything`, or else 0.
    """

    average: torch.Tensor

    def __init__(
        self,
        *,
        sentence_budget: int | None = None,
        token_budget: int | None = None,
        transfer: bool = True,
        sparse: bool = False,
        pairs: int = 1,
        noise: float = 0.22,
        learning_rate: float = 2.0,
        policy: str | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__()
        require_count("pairs", pairs)
        require_range("noise", noise, 1e-3, 10)
        require_range("learning_rate", learning_rate, 0, 100)
        policy = policy and os.fspath(policy)  # A `weights_only` checkpoint refuses a Path.
        self.save_hyperparameters(logger=False)
        self.hparams["policy"] = policy
        self.budgets = [] if sentence_budget is None else [Budget(sentence_budget)]
        self.budgets += [] if token_budget is None else [Budget(token_budget, "tokens")]
        self.transfer, self.sparse, self.pairs = transfer, sparse, pairs
        self.noise, self.learning_rate = noise, learning_rate
        self.seed = seed_of(seed)
        start = load_ranker(policy) if policy else Ranker(starting_weights())
        self.sources = list(start.sources)
        self.weights = torch.nn.Parameter(torch.tensor(start.weights, dtype=torch.float32))
        self.register_buffer("average", self.weights.detach().clone())

    @property
    def policy(self) -> Ranker:
        """The mean of the weights over the generations, the n-th counting n times."""
        return Ranker(self.average.float().numpy(force=True).copy(), tuple(self.sources))

    def setup(self, stage: str) -> None:
        if not self.sources and (saved := self._left_by_fit(stage)):
            ranker = load_ranker(saved)
            self.sources, self.average = list(ranker.sources), torch.tensor(ranker.weights)
        if stage == "fit":
            if self.trainer.accumulate_grad_batches != 1:
                raise InputError("an epoch has one step: use pairs, not accumulate_grad_batches")
            sources = [replace(source, held_out=None) for source in self._data.sources]
            if self._data.plan.effort:
                sources = [source.opening(RICH_WORDS) for source in sources]
            tasks = self._data.prepared_sources(sources)
            if self.transfer:
                tasks = [*tasks, *transfers(tasks, sources)]
            self._settings = list(product(tasks, self.budgets or [self._data.plan.budget]))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.SGD([self.weights], self.learning_rate, maximize=True)

    def configure_callbacks(self) -> Callback:
        return SimulationProgress("Generations")

    def on_train_start(self) -> None:
        self.sources = list(dict.fromkeys(self.sources + [s.name for s in self._data.sources]))

    def on_train_batch_start(self, batch: int, batch_idx: int) -> int | None:
        return -1 if batch_idx else None

    def training_step(self, batch: int, batch_idx: int) -> torch.Tensor:
        # Each rank draws its own episodes, and Lightning averages the gradients.
        rng = np.random.default_rng([self.seed, self.global_rank, self.current_epoch])
        good = self._data.plan.effort is not None
        episodes = (
            Trial.drawn(*setting, rng, good=good, sparse=self.sparse and rng.random() < 0.5)
            for setting in self._settings * self.pairs
        )
        weights = self.weights.float().numpy(force=True)
        gradient, self._area = slope(weights, episodes, self.noise, rng)
        return (self.weights * torch.from_numpy(gradient).to(self.weights)).sum()

    def on_train_batch_end(self, outputs: object, batch: int, batch_idx: int) -> None:
        generation = len(self.history) + 1
        self.average.lerp_(self.weights.detach(), 2 / (generation + 1))
        self.history.append({"generation": generation, "score": self._area})
        self.log(
            "generation/area",
            self._area,
            on_step=False,
            on_epoch=True,
            sync_dist=True,
            batch_size=1,
        )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoints.store(checkpoint, sources=self.sources, history=self.history)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saved = checkpoints.stored(checkpoint, "sources")
        self.sources, self.history = saved["sources"], saved["history"]

    def _compare(self, data: TransferDataModule, out: Path) -> Results:
        if not self.sources:
            raise InputError("there is no ranker yet: train one, or name one with --model.policy")
        return data.compare(ranker_runner(self.policy, data.plan), out, training=self.history)
