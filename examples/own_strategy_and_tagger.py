"""Your own strategy and your own tagger in `simulate`. Neither inherits from anything."""

import numpy as np

from lightdal import Lattice, crf, simulate
from lightdal.active import Learner
from lightdal.corpus import Packed, TagSet


class MostEntities:
    """Label the sentences in which the tagger expects the most entity words."""

    name = "most-entities"

    def propose(self, learner: Learner, size: int) -> np.ndarray:
        ids = learner.candidates()  # In the seed's random order.
        if not learner.informed:
            return ids
        lattice = learner.tagger.predict(learner.pool.take(ids))
        inside = 1 - lattice.apply(crf.marginals)[:, 0]  # Tag 0 is O.
        return ids[np.argsort(-np.add.reduceat(inside, lattice.offsets[:-1]), kind="stable")]


class Ridge:
    """Least squares from each word's features to its tag, with no transitions."""

    pretrained = False

    def __init__(self, tagset: TagSet, dimensions: int) -> None:
        self.tagset = tagset
        self.weights = np.zeros((dimensions + 1, len(tagset)))

    def reset(self, rng: np.random.Generator) -> None:
        self.weights = np.zeros_like(self.weights)

    def update(self, features: Packed, tags: np.ndarray) -> None:
        """Gets everything labelled so far. The tag -1 is unknown."""
        x = np.insert(features.values[tags >= 0], 0, 1, axis=1)
        y = np.eye(len(self.tagset))[tags[tags >= 0]]
        self.weights = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ y)

    def predict(self, features: Packed) -> Lattice:
        emissions = 5 * (self.weights[0] + features.values @ self.weights[1:])
        return Lattice(emissions, features.offsets, np.zeros((len(self.tagset),) * 2))


results = simulate(
    "sample/en",
    "sample/en",
    strategies=["random", MostEntities()],
    tagger=Ridge,
    encoder="hashed",
    budget=60,
    query_size=10,
    seeds=2,
)  # With out="runs/mine", it also writes results.json and report.html.
for run in results.runs:
    print(run.strategy, run.seed, run.curve[-1])
