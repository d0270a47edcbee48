"""The paper's policy: a linear classifier of each word, given its own previous action."""

import numpy as np
from scipy.special import softmax

from lightdal.corpus import Floats, Ints, Packed
from lightdal.leaqi.descent import Descent


class GreedyTagger:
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
        previous = np.full(len(scores), -1, np.int32)
        continues = np.ones(len(scores) + 1, bool)
        continues[features.offsets] = False
        # All words act at once, and again if the action before them changed: few ever do twice.
        rows = np.arange(len(scores))
        while len(rows := rows[continues[rows + 1]]):
            actions = (scores[rows] + after[previous[rows]]).argmax(1)
            changed = actions != previous[rows + 1]
            rows = rows[changed] + 1
            previous[rows] = actions[changed]
        return previous, scores + after[previous]

    def learn(self, states: Floats, tags: Ints, examples: int) -> None:
        errors = softmax(states @ self.descent.point, axis=1)
        errors[np.arange(len(tags)), tags] -= 1
        self.descent.step(states.T @ errors / len(tags), examples)
