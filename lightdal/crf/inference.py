"""The public functions: each asks the one kernel for the fields that it returns."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lightdal.crf import _native

Floats = NDArray[np.floating[Any]]


class Analysis(NamedTuple):
    """Everything about a batch of N sentences. Each field is what its function returns."""

    log_partition: Floats  # (N,)
    marginals: Floats  # (tokens, K)
    tags: NDArray[np.int64]  # (tokens,), the best paths
    scores: Floats  # (N,), their scores
    total_token_entropy: Floats  # (N,)
    confidence: Floats  # (N,)


_PLACES = {field: place for place, field in enumerate(Analysis._fields)}
_BEST_PATH, _EVERYTHING = 1 << _PLACES["tags"], (1 << len(_PLACES)) - 1


def log_partition(
    emissions: ArrayLike,
    offsets: ArrayLike,
    transitions: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    threads: int | None = None,
) -> Floats:
    """`(N,)`: the log of the sum of exp(score) over each sentence's paths; 0 if it is empty."""
    return one_field("log_partition", emissions, offsets, transitions, start, end, threads)


def marginals(
    emissions: ArrayLike,
    offsets: ArrayLike,
    transitions: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    threads: int | None = None,
) -> Floats:
    """`(tokens, K)`: the probability of each tag at each token."""
    return one_field("marginals", emissions, offsets, transitions, start, end, threads)


def viterbi(
    emissions: ArrayLike,
    offsets: ArrayLike,
    transitions: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    threads: int | None = None,
) -> tuple[NDArray[np.int64], Floats]:
    """The best paths' tags `(tokens,)` and scores `(N,)`. Ties go to the lowest tag."""
    found = _native.infer(_BEST_PATH, emissions, offsets, transitions, start, end, threads, None)
    return found[2:4]


def best_spans(
    emissions: ArrayLike,
    offsets: ArrayLike,
    transitions: ArrayLike,
    *,
    joins: ArrayLike,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    threads: int | None = None,
) -> tuple[NDArray[np.int64], Floats]:
    """The best paths' tags, and for each token the probability of its whole span. Both `(tokens,)`.

    `joins[i, j]` says whether tag `j` after tag `i` continues a span. A span's probability is that
    of all paths that have its tags there, and in which it goes no further on either side.
    """
    mask = np.asarray(joins, bool).view(np.uint8)
    found = _native.infer(_BEST_PATH, emissions, offsets, transitions, start, end, threads, mask)
    return found[2], found[-1]


def total_token_entropy(
    emissions: ArrayLike,
    offsets: ArrayLike,
    transitions: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    threads: int | None = None,
) -> Floats:
    """`(N,)`: the sum of the entropies of each sentence's marginals, in nats."""
    return one_field("total_token_entropy", emissions, offsets, transitions, start, end, threads)


def confidence(
    emissions: ArrayLike,
    offsets: ArrayLike,
    transitions: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    threads: int | None = None,
) -> Floats:
    """`(N,)`: the n-th root of the best path's probability, for n tokens; 1 if there are none."""
    return one_field("confidence", emissions, offsets, transitions, start, end, threads)


def analyse(
    emissions: ArrayLike,
    offsets: ArrayLike,
    transitions: ArrayLike,
    *,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    threads: int | None = None,
) -> Analysis:
    """What all the other functions return, from one pass over the batch."""
    found = _native.infer(_EVERYTHING, emissions, offsets, transitions, start, end, threads, None)
    return Analysis(*found[:-1])


def one_field(field: str, *arguments: Any) -> Any:
    """A field of `Analysis`, from the arguments of `_native.infer` between its first and last."""
    place = _PLACES[field]
    arguments += (None,)  # No joins.
    return _native.infer(1 << place, *arguments)[place]
