"""What a saved tagger says of its own training: the data, a score, and a calibration."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from lightdal.corpus import Floats, Ints, Sentence
from lightdal.corpus.sentence import whole_runs
from lightdal.metrics.names import name_keys, sentence_keys

NEARLY = 1e-6
"""float32 tells no probability closer than this to 1 from 1."""


def log_odds(probabilities: Floats) -> Floats:
    return np.asarray(logit(probabilities.astype(float).clip(NEARLY, 1 - NEARLY)))


class Calibration(NamedTuple):
    """From a span's probability to a confidence: a rising line in log-odds, so the order stays."""

    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, probabilities: Floats) -> Floats:
        return np.asarray(expit(self.slope * log_odds(probabilities) + self.intercept))

    @classmethod
    def restored(cls, settings: Mapping[str, Any]) -> Self:
        """Version 0.1 saved none, which leaves the probabilities as they are."""
        line = cls(**settings.get("calibration", {}))
        if not (0 < line.slope < math.inf and math.isfinite(line.intercept)):
            raise ValueError("its calibration is no rising line")
        return line

    def settings(self) -> dict[str, Any]:
        return {} if self == Calibration() else {"calibration": self._asdict()}


@dataclass(frozen=True, eq=False)
class Training:
    sentences: int
    words: int  # Those that have a tag.
    entities: dict[str, int]  # By label.
    unlabelled_words: int
    base_encoder: str  # Before any fine-tuning. Of a folder, only `./NAME`.
    from_shipped: bool  # Whether the shipped tagger is among its ancestors.
    names: Ints = field(repr=False)  # Of the entities, as `name_keys`.
    learned: Ints = field(repr=False)  # Its labelled sentences and its ancestors', as keys.
    score: float | None = None  # From 0 to 1, on labels that it did not learn from.
    scored_on: str | None = None  # Which those were, in words.

    @classmethod
    def of(
        cls,
        labelled: Sequence[Sentence],
        encoder: str,
        source: "Training | None" = None,
        unlabelled_words: int = 0,
    ) -> Self:
        """`source` is that of the tagger that it started from."""
        labelled = [each for each in labelled if any(each.tags or ())]
        encoder = f"./{Path(encoder).name}" if Path(encoder).is_absolute() else encoder
        learned = sentence_keys(each.tokens for each in labelled)
        return cls(
            len(labelled),
            sum(tag is not None for each in labelled for tag in each.tags or ()),
            dict(Counter(x for each in labelled for *_, x in whole_runs(each.tags or ()))),
            unlabelled_words,
            source.base_encoder if source else encoder,
            source.from_shipped if source else False,
            name_keys(labelled),
            np.union1d(learned, source.learned if source else learned),
        )

    @classmethod
    def restored(cls, settings: Mapping[str, Any], arrays: Mapping[str, Ints]) -> Self | None:
        saved, learned = settings.get("training"), arrays.get("training.learned", np.empty(0, int))
        return saved and cls(**saved, names=arrays["training.names"], learned=learned)

    def settings(self) -> dict[str, Any]:
        return {"training": {k: x for k, x in vars(self).items() if k not in ("names", "learned")}}

    def arrays(self) -> dict[str, Ints]:
        return {"training.names": self.names, "training.learned": self.learned}
