"""Deep Q-learning: the paper's equation 2, with a target network."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lightdal.pal.network import QNetwork
from lightdal.pal.replay import Replay
from lightdal.pal.settings import Settings
from lightdal.pal.state import States


class DQN(nn.Module):
    """`target` is a running mean of `network`. Being steadier, it is the policy that is kept."""

    def __init__(self, network: QNetwork, settings: Settings) -> None:
        super().__init__()
        self.network = network.requires_grad_(True)
        self.target = copy.deepcopy(network).requires_grad_(False)
        self.settings = settings
        self.replay = Replay(settings.replay_size)

    def optimizer(self) -> torch.optim.Optimizer:
        # The content's 160,000 weights could learn the rewards' noise by heart: decay damps them.
        free = dict(self.network.named_parameters())
        damped = [free.pop("content_to_hidden.weight")] if self.settings.convolves else []
        groups: list[dict[str, Any]] = [
            {"params": list(free.values())},
            {"params": damped, "weight_decay": self.settings.content_decay},
        ]
        return torch.optim.AdamW(groups, self.settings.learning_rate, weight_decay=0, fused=True)

    def learn(
        self,
        optimizer: torch.optim.Optimizer,
        new_labels: int,
        all_labels: int,
        rng: np.random.Generator,
        backward: Callable[[Tensor], object] = Tensor.backward,
    ) -> list[float]:
        """Take the gradient steps that the new labels of a run are due, and return their losses."""
        rate, losses = self.settings.updates_per_label, []
        for _ in range(int(all_labels * rate) - int((all_labels - new_labels) * rate)):
            loss = self.loss(rng)
            optimizer.zero_grad()
            backward(loss)
            optimizer.step()
            self._track()
            losses.append(loss.item())
        return losses

    def loss(self, rng: np.random.Generator) -> Tensor:
        """Of Q(s, a) against r + gamma max Q'(s', a'), on a batch from the replay."""
        states, actions, rewards, following, final = zip(
            *self.replay.sample(self.settings.batch_size, rng), strict=True
        )
        values = self.network(States.of(states))[range(len(actions)), list(actions)]
        with torch.no_grad():
            future = self.target(States.of(following)).amax(1) * (1 - values.new_tensor(final))
        return nn.functional.huber_loss(
            values, values.new_tensor(rewards) + self.settings.gamma * future, delta=3.0
        )

    @torch.no_grad()
    def _track(self) -> None:
        """Move the target network towards the learning one."""
        for mean, latest in zip(self.target.parameters(), self.network.parameters(), strict=True):
            mean.lerp_(latest, self.settings.target_rate)
