"""When a learner is in doubt about a word."""

import numpy as np

from lightdal.active.heuristics import margins
from lightdal.corpus import Floats, Ints, Packed

CURIOSITY = 5
"""After n answers, about CURIOSITY / n of the words are in doubt, however sure the learner is."""
GROWTH = 1.05
"""Work on all labels is redone when they have grown by this factor, which keeps a pass linear."""


def bar(threshold: float, probabilities: Floats, answers: int) -> float:
    """The margin under which to ask, given the learner's `probabilities` for a sample of words.

    A learner that has only heard `O` is sure of `O` everywhere. Under a fixed threshold it would
    never ask again, and so never hear anything else.
    """
    share = CURIOSITY / (answers + 4 * CURIOSITY)
    return max(threshold, float(np.quantile(margins(probabilities), share)))


def spread(pool: Packed, words: int = 5000) -> Ints:
    """Evenly spaced sentences, with about so many words in all."""
    filled = np.flatnonzero(pool.lengths)
    return filled[:: len(pool.values) // words + 1]
