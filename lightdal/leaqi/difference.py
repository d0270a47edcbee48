"""The difference classifier: would the expert disagree with the guide here?"""

import numpy as np
from scipy.special import expit

from lightdal.corpus import Bools, Floats, Ints
from lightdal.leaqi.descent import Descent


class Difference:
    """Logistic regression with a block of weights, bias last, for each of the guide's tags.

    A score of 0 means "disagree", so a block says that until it has been trained.
    """

    def __init__(self, dimensions: int, tags: int) -> None:
        self.descent = Descent(tags, dimensions + 1)

    def scores(self, states: Floats, suggested: Ints) -> Floats:
        """The log-odds of disagreement."""
        return _scores(self.descent.weights, states, suggested)

    def learn(self, states: Floats, suggested: Ints, disagreed: Bools, examples: int) -> None:
        blocks = self.descent.point
        errors = np.zeros((len(blocks), len(states)), np.float32)
        errors[suggested, np.arange(len(states))] = (
            expit(_scores(blocks, states, suggested)) - disagreed
        )
        gradient = np.column_stack([errors @ states, errors.sum(1)])
        self.descent.step(gradient / len(states), examples)


def _scores(blocks: Floats, states: Floats, suggested: Ints) -> Floats:
    return np.einsum("nd,nd->n", states, blocks[suggested, :-1]) + blocks[suggested, -1]
