"""The paper's policy: a linear classifier of each word, given its own previous action."""

import numpy as np
from scipy.special import softmax

from lightdal.corpus import Floats, Ints, Packed
from lightdal.leaqi.descent import Descent

ROWS_PER_CHUNK = 2048


class Policy:
    """A state is the word's features, the previous action and the guide's tag, the last two
    one-hot. In both, -1 means none: a sentence's first word, and no tag or no use made of it.
    """

    def __init__(self, dimensions: int, tags: int) -> None:
        self._one_hot = np.eye(tags + 1, dtype=np.float32)
        self.descent = Descent(dimensions + 2 * (tags + 1), tags)

    def states(self, features: Floats, previous: Ints, hints: Ints) -> Floats:
        return np.concatenate([features, self._one_hot[previous], self._one_hot[hints]], axis=1)

    def roll_out(self, features: Packed, hints: Ints) -> tuple[Ints, Floats]:
        """Greedily, left to right: each word's previous action, and its (K,) scores given that."""
        size = len(self._one_hot)
        weights = self.descent.weights
        after = weights[-2 * size : -size]
        scores = features.values @ weights[: -2 * size] + weights[-size:][hints]
        starts = set(features.offsets.tolist())
        previous: list[int] = []
        action = -1
        for first in range(0, len(scores), ROWS_PER_CHUNK):
            # (rows, K + 1): the best action after every possible one, so that the walk is look-ups.
            best = (scores[first : first + ROWS_PER_CHUNK, None] + after).argmax(2)
            for row, choices in enumerate(best.tolist(), first):
                previous.append(-1 if row in starts else action)
                action = choices[previous[-1]]
        return np.array(previous, np.int32), scores + after[previous]

    def learn(self, states: Floats, tags: Ints, examples: int) -> None:
        errors = softmax(states @ self.descent.point, axis=1)
        errors[np.arange(len(tags)), tags] -= 1
        self.descent.step(states.T @ errors / len(tags), examples)


def margins(probabilities: Floats) -> Floats:
    """The gap between each row's two largest probabilities."""
    ranked = np.sort(probabilities, axis=1)
    return ranked[:, -1] - (ranked[:, -2] if ranked.shape[1] > 1 else 0)
