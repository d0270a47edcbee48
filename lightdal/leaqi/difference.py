"""The difference classifier: would the expert disagree with the guide here?"""

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from scipy.special import expit

from lightdal.corpus import Bools, Floats, Ints
from lightdal.leaqi.descent import Descent

if TYPE_CHECKING:
    from torch import Tensor

Array = TypeVar("Array", Floats, "Tensor")


class Difference:
    """Logistic regression with a block of weights, bias last, for each of the guide's tags.

    A score of 0 means "disagree", so a block says that until it has been trained.
    """

    def __init__(self, dimensions: int, tags: int) -> None:
        self.descent = Descent(tags, dimensions + 1)

    def scores(self, states: Floats, suggested: Ints) -> Floats:
        """The log-odds of disagreement."""
        return log_odds(self.descent.weights, states, suggested)

    def learn(self, states: Floats, suggested: Ints, disagreed: Bools, examples: int) -> None:
        blocks = self.descent.point
        errors = np.zeros((len(blocks), len(states)), np.float32)
        errors[suggested, np.arange(len(states))] = (
            expit(log_odds(blocks, states, suggested)) - disagreed
        )
        gradient = np.column_stack([errors @ states, errors.sum(1)])
        self.descent.step(gradient / len(states), examples)


def log_odds(blocks: Array, states: Array, suggested: Any) -> Array:
    """The classifier itself, for NumPy's arrays and torch's tensors alike."""
    own = blocks[suggested]
    return (states * own[..., :-1]).sum(-1) + own[..., -1]
