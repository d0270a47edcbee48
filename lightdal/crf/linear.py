"""A linear CRF over fixed features: its emissions, and a fast warm-started fit."""

import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lightdal.crf import _native
from lightdal.errors import require_count, require_range

Floats = NDArray[np.float32]


class Linear(NamedTuple):
    """Emissions are `features @ weights + bias`. In the other fields `-inf` forbids."""

    weights: Floats  # (D, K)
    bias: Floats  # (K,)
    transitions: Floats  # (K, K)
    start: Floats  # (K,)
    end: Floats  # (K,)


def emit(
    features: ArrayLike, weights: ArrayLike, bias: ArrayLike, *, threads: int | None = None
) -> Floats:
    """`features @ weights + bias`, with the same bits for a row whatever the batch or threads.

    float32 and float16 features are read where they lie, so they may be memory-mapped.
    """
    return _native.emit(features, weights, bias, threads)


def refit(
    features: ArrayLike,
    offsets: ArrayLike,
    tags: ArrayLike,
    model: Linear,
    prior: Linear,
    *,
    l2: float,
    iterations: int,
    allowed: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    coupling: ArrayLike | None = None,
    tolerance: float = 1e-5,
    threads: int | None = None,
) -> Linear:
    """Minimise the summed negative log-likelihood + `l2 / 2 * |theta - prior|^2` from `model`.

    A tag of -1 is unknown: the likelihood then sums over the paths that agree with the rest. What
    `model` forbids stays forbidden. L-BFGS stops after `iterations` steps, or once a step promises
    to gain less than `tolerance` times the loss.

    Args:
        allowed: (tokens, K) booleans: the tags that a token of unknown tag may have.
        weights: (tokens,) how many times each token's label counts, given the heavier labels of
            its sentence. At 0 it is unknown. Each distinct weight in a sentence costs a pass.
        coupling: (K, K), symmetric and positive definite. The penalty on one feature's K weights
            is then `l2 / 2 * gap @ coupling @ gap`, which lets related tags learn from each other.
    """
    require_range("l2", l2, 0, 1e30)
    require_range("tolerance", tolerance, 0, 1)
    require_count("iterations", iterations, least=0)
    mask = None if allowed is None else np.asarray(allowed, bool).view(np.uint8)
    labels, steps = (tags, mask, weights), min(iterations, sys.maxsize)
    flat = _native.refit(
        features, offsets, *labels, model, prior, l2, coupling, steps, tolerance, threads
    )
    dimension, tag_count = np.shape(model.weights)
    rows = flat.reshape(-1, tag_count)
    return Linear(rows[:dimension], rows[dimension], rows[dimension + 1 : -2], rows[-2], rows[-1])
