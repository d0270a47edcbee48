"""A strategy has the same colour in every report, from Okabe and Ito's and Paul Tol's palettes."""

from collections.abc import Iterable
from itertools import cycle

# Sentence-level and token-level strategies never share a plot, so they can share colours.
FIXED = {
    "random": "#666666",
    "longest": "#e69f00",
    "entropy": "#0072b2",
    "mean-entropy": "#56b4e9",
    "mnlp": "#cc79a7",
    "margin": "#999933",
    "variance": "#009e73",
    "pal": "#d55e00",
    "ranker": "#332288",
    "dagger": "#666666",
    "dagger-feat": "#999933",
    "active-dagger": "#0072b2",
    "active-dagger-feat": "#56b4e9",
    "leaqi": "#d55e00",
    "leaqi-no-tasting": "#e69f00",
    "leaqi-noisy": "#cc79a7",
    "margin-threshold": "#332288",
    "frugal": "#009e73",
}
SPARE = ("#882255", "#44aa99", "#aa4499", "#117733", "#000000", "#cc6677")


def colours_of(strategies: Iterable[str]) -> dict[str, str]:
    others = sorted(set(strategies) - FIXED.keys())
    return FIXED | dict(zip(others, cycle(SPARE)))


def shade(colour: str, rank: int, count: int) -> str:
    """The variants of a strategy run from darker than its colour to lighter."""
    if count == 1:
        return colour
    shift = -0.35 + 0.85 * rank / (count - 1)
    goal = 255 if shift > 0 else 0
    return "#" + bytes(round(c + abs(shift) * (goal - c)) for c in bytes.fromhex(colour[1:])).hex()
