"""A linear-chain CRF on frozen features."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lightdal.corpus.packed import Bools, Ints, Packed
from lightdal.corpus.tagset import TagSet
from lightdal.crf.linear import Linear, emit, refit
from lightdal.storage import Arrays
from lightdal.taggers.base import Lattice, constraints

WARM_ITERATIONS = 25
COLD_ITERATIONS = 300
L2 = 0.7


class CRFTagger:
    """With whole labels the loss is convex and each refit all but converges, so that a change in
    score reflects the new label. The L2 penalty pulls towards `prior`: zero, or a source tagger.
    """

    kind = "crf"

    def __init__(self, tagset: TagSet, dimensions: int, l2: float = L2) -> None:
        self.tagset = tagset
        self.l2 = l2
        weights = np.zeros((dimensions, len(tagset)), np.float32)
        self.prior = Linear(weights, np.zeros(len(tagset), np.float32), *constraints(tagset))
        self.model = self.prior
        self._tokens = 0

    @property
    def pretrained(self) -> bool:
        return bool(self.prior.weights.any())

    def reset(self, rng: np.random.Generator) -> None:
        self.model, self._tokens = self.prior, 0

    def update(self, features: Packed, tags: Ints, allowed: Bools | None = None) -> None:
        """`allowed`, (tokens, K), narrows the tags of the tokens whose tag is unknown."""
        warm = 0.8 * len(tags) <= self._tokens <= len(tags)
        self.model = refit(
            features.values.astype(np.float32, copy=False),
            features.offsets,
            tags,
            self.model,
            self.prior,
            l2=self.l2,
            iterations=WARM_ITERATIONS if warm else COLD_ITERATIONS,
            allowed=allowed,
        )
        self._tokens = len(tags)

    def predict(self, features: Packed) -> Lattice:
        weights, bias, transitions, start, end = self.model
        emissions = emit(features.values, weights, bias)
        return Lattice(emissions, features.offsets, transitions, start, end)

    def transferred(self, tagset: TagSet) -> "CRFTagger":
        """A tagger that starts from this one. Labels match by name; new ones start at zero."""
        tagger = CRFTagger(tagset, len(self.model.weights), self.l2)
        match: NDArray[Any] = tagset.matching(self.tagset)
        weights, bias, transitions, start, end = (np.nan_to_num(x, neginf=0) for x in self.model)
        tagger.model = tagger.prior = Linear(
            weights @ match.T,
            match @ bias,
            tagger.prior.transitions + match @ transitions @ match.T,
            tagger.prior.start + match @ start,
            tagger.prior.end + match @ end,
        )
        return tagger

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {"l2": self.l2}, self.model._asdict()

    @classmethod
    def restored(
        cls, tagset: TagSet, dimensions: int, settings: dict[str, Any], arrays: Arrays
    ) -> Self:
        tagger = cls(tagset, dimensions, float(settings.get("l2", L2)))
        tagger.model = Linear(**{name: x.astype(np.float32) for name, x in arrays.items()})
        if [x.shape for x in tagger.model] != [x.shape for x in tagger.prior]:
            raise ValueError("the weights do not match the labels and the projection")
        return tagger
