"""What the score will be after twice the labels."""

from collections.abc import Mapping

import numpy as np

from lightdal.corpus import Floats

USUAL_SHRINK = 0.17
"""How much a doubling takes off log(1 - F1), in the absence of other evidence."""
OWN_WEIGHT = 0.25
SURPRISE = 0.10
"""The standard deviation of what a doubling really takes off, around the forecast."""


def forecast(curve: Mapping[int, Floats]) -> Floats:
    """From the bootstrap's scores at each count of tokens, the same draws for twice the last.

    The error falls by about the same factor with each doubling. A small sample measures that factor
    poorly, so the curve's own slope is only blended into the usual one.
    """
    last = max(curve)
    counts = [count for count in curve if count >= last / 8]
    errors = np.log(np.maximum(1 - np.stack([curve[count] for count in counts]), 0.01))
    own = -np.polyfit(np.log2(counts), errors, 1)[0] if len(counts) > 2 else USUAL_SHRINK
    shrink = np.maximum(OWN_WEIGHT * own + (1 - OWN_WEIGHT) * USUAL_SHRINK, 0)
    surprise = np.random.default_rng(0).normal(0, SURPRISE, len(curve[last]))
    surprise[0] = 0
    return (1 - (1 - curve[last]) * np.exp(surprise - shrink)).clip(0, 1)
