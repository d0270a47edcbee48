"""What the loop needs of a tagger."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from lightdal import crf
from lightdal.corpus.packed import Floats, Ints, Packed
from lightdal.corpus.tagset import TagSet
from lightdal.crf.constraints import allowed

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Lattice:
    """A tagger's scores for some sentences: the arguments of `lightdal.crf`'s functions."""

    emissions: Floats  # (tokens, K)
    offsets: Ints  # (sentences + 1,)
    transitions: Floats  # (K, K)
    start: Floats | None = None
    end: Floats | None = None

    def apply(self, kernel: Callable[..., T]) -> T:
        return kernel(
            self.emissions, self.offsets, self.transitions, start=self.start, end=self.end
        )

    def best_tags(self) -> Ints:
        return self.apply(crf.viterbi)[0]


class Tagger(Protocol):
    tagset: TagSet

    @property
    def pretrained(self) -> bool:
        """Whether it knows anything before its first label."""

    def reset(self, rng: np.random.Generator) -> None:
        """Forget every label."""

    def update(self, features: Packed, tags: Ints) -> None:
        """Learn from all the sentences labelled since `reset`, newest last. -1 is no label."""

    def predict(self, features: Packed) -> Lattice: ...


def constraints(tagset: TagSet) -> tuple[Floats, Floats, Floats]:
    """Transition, start and end scores: 0 where the scheme allows, else -inf."""
    k = len(tagset)
    if tagset.scheme == "iob2":
        masks = allowed(tagset.names, "iob2")
    else:
        masks = np.ones((k, k), bool), np.ones(k, bool), np.ones(k, bool)
    transitions, start, end = (np.where(mask, 0, -np.inf).astype(np.float32) for mask in masks)
    return transitions, start, end
