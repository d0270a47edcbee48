"""The public functions: each asks the one kernel for the fields that it returns."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lightdal.crf import _native
from lightdal.crf.arguments import integers, reals, thread_count

Floats = NDArray[np.floating[Any]]


class Analysis(NamedTuple):
    """Everything about a batch of N sentences. Each field is what its function returns."""

    log_partition: Floats  # (N,)
    marginals: Floats  # (tokens, K)
    tags: NDArray[np.int64]  # (tokens,), the best paths
    scores: Floats  # (N,), their scores
    total_token_entropy: Floats  # (N,)
    confidence: Floats  # (N,)


_BITS = {field: 1 << place for place, field in enumerate(Analysis._fields)}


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
    wanted = _BITS["log_partition"]
    return _infer(emissions, offsets, transitions, start, end, wanted, threads).log_partition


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
    wanted = _BITS["marginals"]
    return _infer(emissions, offsets, transitions, start, end, wanted, threads).marginals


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
    found = _infer(emissions, offsets, transitions, start, end, _BITS["tags"], threads)
    return found.tags, found.scores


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
    wanted = _BITS["total_token_entropy"]
    return _infer(emissions, offsets, transitions, start, end, wanted, threads).total_token_entropy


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
    wanted = _BITS["confidence"]
    return _infer(emissions, offsets, transitions, start, end, wanted, threads).confidence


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
    return _infer(emissions, offsets, transitions, start, end, sum(_BITS.values()), threads)


def _infer(
    emissions: ArrayLike,
    offsets: ArrayLike,
    transitions: ArrayLike,
    start: ArrayLike | None,
    end: ArrayLike | None,
    wanted: int,
    threads: int | None,
) -> Analysis:
    """Fields that are not wanted may be None."""
    return Analysis._make(
        _native.infer(
            reals("emissions", emissions),
            integers("offsets", offsets),
            reals("transitions", transitions),
            None if start is None else reals("start", start),
            None if end is None else reals("end", end),
            wanted,
            thread_count(threads),
        )
    )
