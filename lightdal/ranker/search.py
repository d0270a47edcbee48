"""Evolution strategies on the area under the learning curve."""

from collections.abc import Iterable

import numpy as np

from lightdal.corpus import Floats
from lightdal.ranker.episode import Episode
from lightdal.ranker.features import CONTEXTS
from lightdal.ranker.scorer import COLUMNS, Ranker

SHORTLIST_TOKENS = 6000
"""Half the usual, since an episode's pool is small."""
START = {
    ("always", "tag variance"): 0.5,
    ("always", "length"): 0.25,
    ("token budget", "length"): -0.15,
    ("budget spent", "length"): 0.35,
    ("always", "mnlp"): 0.5,
    ("token budget", "mnlp"): 0.1,
    ("always", "doubt"): 0.1,
    ("source tagger", "doubt"): -0.2,
    ("always", "pool frequency"): 0.05,
    ("source tagger", "pool frequency"): 0.3,
    ("always", "variety"): 0.2,
}
"""Rounded from what stood out of the noise in a search on Danish and Portuguese Universal NER."""


def starting_weights() -> Floats:
    return np.array([[START.get((row, name), 0) for name in COLUMNS] for row in CONTEXTS])


def slope(
    weights: Floats, episodes: Iterable[Episode], noise: float, rng: np.random.Generator
) -> tuple[Floats, float]:
    """The gradient of the smoothed curve area, from a mirrored pair per episode; and the area.

    gradient = mean of e (area(w + noise e) - area(w - noise e)) / (2 noise), for normal e
    """
    gradients, areas = [], []
    for episode in episodes:
        step = rng.standard_normal(weights.shape)
        up, down = (
            episode.area(Ranker(weights + way * step, shortlist_tokens=SHORTLIST_TOKENS))
            for way in (noise, -noise)
        )
        gradients.append(step * (up - down) / (2 * noise))
        areas += [up, down]
    return np.mean(gradients, 0), float(np.mean(areas))
