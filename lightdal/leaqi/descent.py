"""Online learning at a fixed cost per step, so that a pass is linear in the stream."""

import numpy as np

from lightdal.corpus import Floats, Ints
from lightdal.storage import Arrays

REPLAY = 128
"""Earlier examples that join the new ones in each step."""
RATE = 0.2
DECAY = 300
"""Steps after which the rate starts to fall as 1 / sqrt(steps)."""
L2 = 1.0
AVERAGE = 10
"""The running mean covers about one in so many of the steps: the latest."""


def with_replay(new: Ints, earlier: Ints, rng: np.random.Generator) -> Ints:
    if len(earlier) > REPLAY:
        earlier = earlier[rng.integers(len(earlier), size=REPLAY)]
    return np.concatenate([new, earlier])


class Descent:
    """RMSProp on mean loss + L2 / (2 examples) |w|^2. `weights` is a running mean of the steps."""

    def __init__(self, *shape: int) -> None:
        self.weights, self.point, self._squares = np.zeros((3, *shape), np.float32)
        self._steps = np.zeros((), np.int64)

    def step(self, gradient: Floats, examples: int) -> None:
        """`gradient` is that of the mean loss at `point`."""
        self._steps += 1
        steps = int(self._steps)
        gradient = gradient + L2 / examples * self.point
        self._squares += max(0.01, 1 / steps) * (gradient**2 - self._squares)
        rate = RATE / (1 + steps / DECAY) ** 0.5
        self.point -= rate * gradient / (np.sqrt(self._squares) + 1e-8)
        self.weights += AVERAGE / (steps + AVERAGE - 1) * (self.point - self.weights)

    def arrays(self) -> Arrays:
        return {name.lstrip("_"): array for name, array in vars(self).items()}
