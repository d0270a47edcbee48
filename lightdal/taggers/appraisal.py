"""What a tagger learned from, and how it did on labels that were held out of its training."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from lightdal.corpus import Floats

NEARLY = 1e-6
"""float32 tells no probability closer than this to 1 from 1."""


def log_odds(probabilities: Floats) -> Floats:
    return np.asarray(logit(probabilities.astype(float).clip(NEARLY, 1 - NEARLY)))


@dataclass(frozen=True)
class Appraisal:
    """Saved in `tagger.json`. The scores are of entities, from 0 to 1, and None if the labels were
    too few to hold any out. `method` says, in words, how they were measured.
    """

    sentences: int
    words: int
    entities: int
    method: str | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    slope: float = 1.0
    intercept: float = 0.0

    def calibrated(self, probabilities: Floats) -> Floats:
        """A line in log-odds, which keeps the entities' order."""
        return np.asarray(expit(self.slope * log_odds(probabilities) + self.intercept))

    @classmethod
    def restored(cls, saved: Mapping[str, Any] | None) -> Self | None:
        if saved is None:
            return None
        appraisal = cls(**saved)
        if not (0 < appraisal.slope < math.inf and math.isfinite(appraisal.intercept)):
            raise ValueError("its calibration is no rising line")
        return appraisal
