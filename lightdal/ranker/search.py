"""Evolution strategies on the area under the learning curve.

The features and the starting weights come from exploratory searches on `uner/da_ddt`,
`uner/pt_bosque`, `uner/hr_set` and `wnut17`.
"""

from collections.abc import Iterable

import numpy as np

from lightdal.corpus import Floats
from lightdal.ranker.features import CONTEXTS
from lightdal.ranker.scorer import COLUMNS, SHAPE, Ranker
from lightdal.ranker.trial import Trial

START = {
    "any labels": {
        "tag variance": 0.8,
        "self-training": 0.45,
        "distinctness": 0.2,
        "length": 0.15,
        "mnlp": 0.6,
        "doubt": 0.2,
        "novelty": -0.25,
        "pool frequency": 0.25,
        "entity density": -0.1,
        "rarity": -0.1,
        "span starts": 0.45,
        "span insides": -0.2,
        "variety": 0.4,
        "sharpness": 0.35,
    },
    "token budget": {"length": -0.15, "mnlp": 0.2},
    "source tagger": {
        "length": 0.05,
        "novelty": 0.1,
        "entity density": 0.1,
        "rarity": 0.05,
        "span insides": 0.1,
        "sharpness": -0.25,
    },
    "budget spent": {
        "length": 0.05,
        "entity density": 0.05,
        "pool frequency": 0.05,
        "self-training": 0.05,
    },
    "no labels": {"length": 0.1, "detail": 1.2},
}
"""Rounded from what stood out of the noise in searches on the shipped ranker's corpora."""
SCALES = np.array([1, 0.6, 0.6, 0.4, 1.5])
"""Of the noise, by context. Weights that only adjust others move less, and gather less error."""
FIRST_BATCH_SHARE = 0.2
MOST_DIFFERENCE = 0.02
"""A larger difference in area is mostly luck."""


def starting_weights() -> Floats:
    return np.array([[START[row].get(name, 0) for name in COLUMNS] for row in CONTEXTS])


def slope(
    weights: Floats, episodes: Iterable[Trial], noise: float, rng: np.random.Generator
) -> tuple[Floats, float]:
    """A direction in which curve area rises, from a mirrored pair per episode; and the area.

    slope = mean of e (area(w + noise e) - area(w - noise e)) / (2 noise), for normal e

    A pair differs either in the weights for no labels or in all the others. So most pairs share
    their first batch, whose luck would drown the rest.
    """
    slopes, areas = [], []
    for episode in episodes:
        first = not episode.untrained.pretrained and rng.random() < FIRST_BATCH_SHARE
        varied = (np.array(CONTEXTS) == "no labels") == first
        step = rng.standard_normal(SHAPE) * (SCALES * varied)[:, None]
        up, down = (episode.area(Ranker(weights + way * step)) for way in (noise, -noise))
        slopes.append(step * np.clip(up - down, -MOST_DIFFERENCE, MOST_DIFFERENCE) / (2 * noise))
        areas += [up, down]
    return np.mean(slopes, 0), float(np.mean(areas))
