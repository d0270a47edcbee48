"""Apple tasting (STAP; Helmbold, Littlestone and Long 2000).

A classifier that says "agree" never learns that it was wrong, since the expert is not asked. So
now and then the expert is asked anyway, the more often the more mistakes that has turned up.
"""

from typing import Literal

import numpy as np

Tasting = Literal["global", "per-label", "none"]


class AppleTaster:
    """`counts` has, for each of the guide's tags, its "agree" predictions and known mistakes."""

    def __init__(self, kind: Tasting, tags: int) -> None:
        self.kind = kind
        self.counts = np.zeros((2, tags), np.int64)

    def probability(self, tag: int) -> float:
        """Count one more "agree" for the guide's `tag`; how likely is the expert to be asked?"""
        self.counts[0, tag] += 1
        if self.kind == "none":
            return 0.0
        agreed, mistakes = self.counts.tolist()
        if self.kind == "global":
            return min(1.0, ((sum(mistakes) + 1) / sum(agreed)) ** 0.5)
        share = agreed[tag] / sum(agreed)
        return min(1.0, ((mistakes[tag] + 1) / agreed[tag]) ** 0.5) ** (1 - share)

    def found_mistake(self, tag: int) -> None:
        self.counts[1, tag] += 1
