"""A guide's tags for a dataset, worked out and checked before anything is encoded."""

import logging
import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lightdal.active.dataset import Dataset, Text, sentences_of
from lightdal.corpus import UNKNOWN, Corpus, Packed
from lightdal.errors import InputError
from lightdal.leaqi.guides import suggestions
from lightdal.leaqi.guides.named import GuideLike, open_guide
from lightdal.metrics import Scorer
from lightdal.storage import fingerprint

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Guidance:
    """Codes for each token, -1 where the guide abstains. `notes` say how good they are."""

    pool: Packed
    test: Packed
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, guide: GuideLike | None, dataset: Dataset, pool: Text, test: Text, **reading: Any
    ) -> Self:
        """`pool` and `test` are where the dataset came from, for a guide that is their column."""

        def reread(**changes: str) -> list[Corpus]:
            if not all(isinstance(text, str | os.PathLike) for text in (pool, test)):
                raise InputError("a guide's column is read from files, and these are sentences")
            options = reading | changes
            return [sentences_of(pool, "train", **options), sentences_of(test, "test", **options)]

        words = [[s.tokens for s in part or ()] for part in (dataset.pool, dataset.test)]
        opened = None
        if guide is not None:
            opened = open_guide(guide, dataset.tagset, words[0], reread, reading.get("encoding"))
        on_pool, on_test = (suggestions(opened, part, dataset.tagset) for part in words)
        if guide is None:
            return cls(on_pool, on_test)
        log.info("%s", note := _quality(on_pool, dataset))
        return cls(on_pool, on_test, (note,))

    def at_random(self, tags: int, seed: int) -> "Guidance":
        rng = np.random.default_rng([seed, 0, 2])
        pool, test = (
            Packed(rng.integers(tags, size=len(part.values), dtype=np.int32), part.offsets)
            for part in (self.pool, self.test)
        )
        return Guidance(pool, test)

    def identity(self) -> str:
        return fingerprint([self.pool.values.tolist(), self.test.values.tolist()])


def _quality(suggested: Packed, dataset: Dataset) -> str:
    gold, answered = dataset.gold(dataset.pool), suggested.values != UNKNOWN
    if not answered.any():
        return "The guide abstains on every word of the pool."
    right = (suggested.values == gold.values)[answered].mean()
    note = f"The guide answers for {answered.mean():.1%} of the pool's words, {right:.1%} rightly"
    if dataset.tagset.scheme != "plain":
        counts = Scorer(gold, dataset.tagset).counts(np.maximum(suggested.values, 0))
        correct, found, total = (int(each.sum()) for each in counts)
        if found and total:
            note += f"; on entities, precision {correct / found:.1%}, recall {correct / total:.1%}"
    return f"{note}."
