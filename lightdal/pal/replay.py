"""Experience replay."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lightdal.corpus import Packed
from lightdal.pal.state import State, States


class Transition(NamedTuple):
    state: State
    action: int
    reward: float
    following: State
    final: bool  # If so, `following` is a placeholder.


class Replay:
    """A ring of the latest transitions."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.transitions: list[Transition] = []
        self.added = 0

    def add(self, transitions: Iterable[Transition]) -> None:
        for transition in transitions:
            if len(self.transitions) < self.capacity:
                self.transitions.append(transition)
            else:
                self.transitions[self.added % self.capacity] = transition
            self.added += 1

    def sample(self, size: int, rng: np.random.Generator) -> list[Transition]:
        return [self.transitions[i] for i in rng.integers(len(self.transitions), size=size)]

    def state_dict(self) -> dict[str, Tensor]:
        """Tensors only, which a `weights_only` checkpoint can hold."""
        if not self.transitions:
            return {}
        states = States.of([s for t in self.transitions for s in (t.state, t.following)])
        arrays = {
            "tokens": states.tokens.values.astype(np.float16),
            "offsets": states.tokens.offsets,
            "scalars": states.scalars,
            "outcomes": np.array([(t.action, t.reward, t.final) for t in self.transitions], float),
            "added": np.array(self.added),
        }
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    def load_state_dict(self, tensors: dict[str, Tensor]) -> None:
        if not tensors:
            return
        saved = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        states = States(Packed(saved["tokens"], saved["offsets"]), saved["scalars"])
        self.transitions = [
            Transition(states.one(2 * i), int(action), reward, states.one(2 * i + 1), bool(final))
            for i, (action, reward, final) in enumerate(saved["outcomes"].tolist())
        ]
        self.added = int(saved["added"])
