"""The public functions: each asks the one kernel for the fields that it returns."""

from collections.abc import Iterable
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
    found = infer(["log_partition"], emissions, offsets, transitions, start, end, threads)
    return found.log_partition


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
    found = infer(["marginals"], emissions, offsets, transitions, start, end, threads)
    return found.marginals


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
    found = infer(["tags"], emissions, offsets, transitions, start, end, threads)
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
    found = infer(["total_token_entropy"], emissions, offsets, transitions, start, end, threads)
    return found.total_token_entropy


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
    found = infer(["confidence"], emissions, offsets, transitions, start, end, threads)
    return found.confidence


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
    return infer(Analysis._fields, emissions, offsets, transitions, start, end, threads)


def infer(
    fields: Iterable[str],
    emissions: ArrayLike,
    offsets: ArrayLike,
    transitions: ArrayLike,
    start: ArrayLike | None,
    end: ArrayLike | None,
    threads: int | None,
) -> Analysis:
    """Fields that were not asked for may be None."""
    return Analysis._make(
        _native.infer(
            reals("emissions", emissions),
            integers("offsets", offsets),
            reals("transitions", transitions),
            None if start is None else reals("start", start),
            None if end is None else reals("end", end),
            sum(map(_BITS.__getitem__, fields)),
            thread_count(threads),
        )
    )
