"""Drives PAL's algorithms. In an epoch each player plays an episode, and a step is a decision."""

import os
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning import Callback

from lightdal.active.results import Results
from lightdal.errors import InputError, require_count
from lightdal.experiment.strategies import UNCOUNTED_REWARDS, pal_runner
from lightdal.modules import checkpoints
from lightdal.modules.copying import renew_averages
from lightdal.modules.data import TransferDataModule
from lightdal.modules.simulating import SimulationProgress, seed_of
from lightdal.modules.transfer import TransferModule
from lightdal.pal.dqn import DQN
from lightdal.pal.episode import Episode
from lightdal.pal.policy import Policy, load_policy
from lightdal.pal.settings import RewardKind, Selection, Settings, StateKind
from lightdal.ranker import shipped_ranker
from lightdal.ranker.trial import transfers
from lightdal.threads import side_by_side


class DQNModule(TransferModule):
    """PAL's policy. Train it with a `TransferDataModule`.

    Args:
        state: What the network sees: the `paper`'s words and marginals, the `ranker`'s measures,
            or `both`. By default the ranker's, or without `summary` the paper's.
        imitate: Add the shipped ranker's score of a sentence to its value, as a fixed bonus.
            A saved policy or a checkpoint keeps the bonus that it has, or its lack of one.
        players: Episodes played side by side, on as many cores as there are.
        transfer: Also play episodes that start from the tagger of another source.
        selection: `best` labels the best sentence of each window of the stream; `greedy`, the
            paper's rule, labels whenever Q(label), with any bonus, exceeds Q(skip).
        window: Sentences read per label in training. Under `greedy`, at most so many per step.
        target_window: The same on a target. By default the pool is shared among the labels.
        shortlist: The best skipped sentences, scored again with each window on a target.
        summary: Add length, entropy, expected entities and budget spent to the paper's state.
        content_dimensions: Principal components of each word that the content CNN sees.
        reward: The held-out score whose change is the reward. `f1` equals `seqeval`, faster.
        reward_sentences: Use only so many of the held-out sentences.
        scale_rewards: Scale up late rewards, which are tiny beside the first few. On a budget
            in tokens, also make them rewards per token.
        gamma: The discount per sentence read.
        target_rate: How fast the target network follows; 1 for none.
        epsilon: The chance of a random choice once training has settled. It starts at 1.
        learning_rate: Adam's.
        content_decay: Weight decay on the content's way into the hidden layer.
        batch_size: Transitions per gradient step.
        replay_size: Transitions remembered.
        updates_per_label: Gradient steps per label bought.
        fine_tune: Keep learning on each target (Algorithm 2). Otherwise the policy is frozen and
            needs no held-out target labels.
        policy: A saved policy to start from, or to test with the settings that it was saved with.
        seed: By default that of `seed_everything`, or else 0.
    """

    def __init__(
        self,
        *,
        selection: Selection = Settings.selection,
        window: int = Settings.window,
        target_window: int | None = Settings.target_window,
        shortlist: int = Settings.shortlist,
        summary: bool = Settings.summary,
        content_dimensions: int = Settings.content_dimensions,
        reward: RewardKind = Settings.reward,
        reward_sentences: int | None = Settings.reward_sentences,
        scale_rewards: bool = Settings.scale_rewards,
        gamma: float = Settings.gamma,
        target_rate: float = Settings.target_rate,
        epsilon: float = Settings.epsilon,
        learning_rate: float = Settings.learning_rate,
        content_decay: float = Settings.content_decay,
        batch_size: int = Settings.batch_size,
        replay_size: int = Settings.replay_size,
        updates_per_label: float = Settings.updates_per_label,
        fine_tune: bool = True,
        policy: str | None = None,
        seed: int | None = None,
        state: StateKind | None = None,
        imitate: bool = True,
        players: int = 1,
        transfer: bool = False,
    ) -> None:
        super().__init__()
        policy = policy and os.fspath(policy)  # A `weights_only` checkpoint refuses a Path.
        self.save_hyperparameters(logger=False)
        self.hparams["policy"] = policy
        self.automatic_optimization = False
        given = dict[str, Any](self.hparams, state=state or ("ranker" if summary else "paper"))
        self.settings = Settings(**{f.name: given[f.name] for f in fields(Settings)})
        require_count("players", players)
        self.fine_tune, self.imitate, self.players = fine_tune, imitate, players
        self.transfer = transfer
        self.seed = seed_of(seed)
        self._policy: Policy | None = None
        if policy:
            self._adopt(load_policy(policy))

    @property
    def policy(self) -> Policy:
        if self._policy is None:
            raise InputError("there is no policy yet: train one, or name one with --model.policy")
        return self._policy

    def _adopt(self, policy: Policy) -> None:
        self.dqn = DQN(policy.network, policy.settings)
        self._policy = replace(policy, network=self.dqn.target)

    def setup(self, stage: str) -> None:
        for target in self._data.targets if self.fine_tune else ():
            if target.held_out is None:
                raise InputError(
                    f"{target.name} has no held-out split for rewards: add one, or freeze the "
                    "policy with --model.fine_tune false"
                )
        if self._policy is None and (saved := self._left_by_fit(stage)):
            self._adopt(load_policy(saved))
        if self._policy:
            self._policy.require_encoder(self._data.encoder)
        if stage == "fit":
            sources, imitated = self._data.source_tasks, shipped_ranker() if self.imitate else None
            start = self._policy or Policy.untrained(sources, self.settings, self.seed, imitated)
            names = list(dict.fromkeys(start.sources + [task.name for task in sources]))
            self._continue(replace(start, sources=names))
            renew_averages(self)

    def _continue(self, policy: Policy) -> None:
        """The policy keeps the settings that shape its network, and takes our others."""
        if not self.imitate and policy.settings.ranked and policy.network.bonus.any():
            raise InputError(
                "the saved policy has the ranker's bonus, and keeps it: leave imitate on, or train "
                "a new policy"
            )
        shape = {n: getattr(policy.settings, n) for n in ("state", "summary", "content_dimensions")}
        self._adopt(replace(policy, settings=replace(self.settings, **shape)))

    def on_train_start(self) -> None:
        tasks, policy = self._data.source_tasks, self.policy
        if self.transfer:
            if not (started := list(transfers(tasks, self._data.sources))):
                raise InputError("transfer needs two sources with a label in common")
            tasks = [*tasks, *started]
        self._games = [(task, policy.words(task.pool.encoded, task.tagset)) for task in tasks]

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.dqn.optimizer()

    def configure_callbacks(self) -> Callback:
        return SimulationProgress("Episodes")

    def on_train_epoch_start(self) -> None:
        # Sources take turns, across players and ranks too. Nothing random outlives an epoch.
        epoch, seats = self.current_epoch, self.trainer.world_size * self.players
        self._episodes = []
        for seat in range(self.global_rank * self.players, (self.global_rank + 1) * self.players):
            game = self._games[(epoch * seats + seat) % len(self._games)]
            rng = np.random.default_rng([self.seed, seat, epoch])
            self._episodes.append(
                Episode(self.policy, *game, self._data.plan.budget, epoch * seats, rng)
            )
        self._rng = np.random.default_rng([self.seed, self.global_rank, epoch, 1])
        self._losses: list[float] = []

    def on_train_batch_start(self, batch: int, batch_idx: int) -> int | None:
        # A rank whose episodes are over goes on learning from its replay until all are.
        done = all(episode.done for episode in self._episodes)
        return -1 if self.trainer.strategy.reduce_boolean_decision(done, all=True) else None

    def training_step(self, batch: int, batch_idx: int) -> None:
        for transitions in side_by_side([episode.step for episode in self._episodes]):
            self.dqn.replay.add(transitions)
        optimizer: Any = self.optimizers()
        new, labels = self.players, self.players * (batch_idx + 1)
        self._losses += self.dqn.learn(optimizer, new, labels, self._rng, self.manual_backward)

    def on_train_epoch_end(self) -> None:
        loss = float(np.mean(self._losses or 0))
        shared = {"episode": self.current_epoch, "loss": loss}
        rows = [shared | episode.summary() for episode in self._episodes]
        self.history += chain.from_iterable(checkpoints.of_each_rank(rows))
        for name in ("score", "acceptance", "tokens", "loss", "epsilon"):
            mean = float(np.mean([row[name] for row in rows]))
            self.log(f"episode/{name}", mean, sync_dist=True, batch_size=1)

    def __getstate__(self) -> dict[str, Any]:
        """Episodes in play are generators, which cannot be copied. Each epoch starts its own."""
        return {k: x for k, x in super().__getstate__().items() if k not in ("_games", "_episodes")}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        settings, arrays = self.policy.state()
        checkpoints.store(
            checkpoint,
            policy=settings,
            arrays={name: torch.tensor(array) for name, array in arrays.items()},
            history=self.history,
            replays=checkpoints.of_each_rank(self.dqn.replay.state_dict()),
        )

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saved = checkpoints.stored(checkpoint, "policy")
        arrays = {name: tensor.cpu().numpy() for name, tensor in saved["arrays"].items()}
        policy = Policy.restored(saved["policy"], arrays)
        if self._trainer is None or self.trainer.state.fn != "fit":
            self._adopt(policy)
        elif policy.continues_as(self.policy) and self.hparams["state"] in (
            None,
            policy.settings.state,
        ):
            self._continue(policy)
        else:
            raise InputError(
                f"the checkpoint was trained on {', '.join(policy.sources)} with the encoder "
                f"{policy.encoder}: resume with the same data and options. To go on with others, "
                "start from its policy with --model.policy."
            )
        self.history = saved["history"]
        self.dqn.replay.load_state_dict(saved["replays"][self.global_rank % len(saved["replays"])])

    def _compare(self, data: TransferDataModule, out: Path) -> Results:
        policy = Policy.restored(*self.policy.state())  # A copy on the CPU.
        return data.compare(
            pal_runner(policy, data.plan, fine_tune=self.fine_tune),
            out,
            rewards=self.fine_tune,
            notes=[UNCOUNTED_REWARDS] if self.fine_tune else [],
            training=self.history,
        )
