"""The oracle computes every emission afresh."""

import numpy as np
import pytest

from lightdal import crf
from lightdal.crf._native import Retagger
from lightdal.crf.linear import Linear, emit
from lightdal.errors import InputError


def text(rng, dimension, dtype=np.float32):
    offsets = np.cumsum([0, *rng.integers(0, 14, 150)])
    return (rng.normal(size=(offsets[-1], dimension)) / dimension**0.5).astype(dtype), offsets


def walk(rng, dimension, k, steps):
    """Models that mostly drift, and now and then jump or stand still."""
    shapes = [(dimension, k), k, (k, k), k, k]
    parts = [size * rng.normal(size=s) for size, s in zip([8, 1, 1, 1, 1], shapes, strict=True)]
    parts[2][1:, 1:][rng.random((k - 1, k - 1)) < 0.3] = -np.inf
    for _ in range(steps):
        size = rng.choice([0, 0.03, 0.3, 3], p=[0.1, 0.75, 0.1, 0.05])
        parts = [part + size * rng.normal(size=part.shape) for part in parts]
        yield Linear(*(part.astype(np.float32) for part in parts))


def afresh(features, offsets, model):
    emissions = emit(features, model.weights, model.bias)
    return crf.viterbi(emissions, offsets, model.transitions, start=model.start, end=model.end)[0]


@pytest.mark.parametrize(
    ("dimension", "k", "dtype"), [(1, 2, "f4"), (2, 1, "f4"), (7, 9, "f2"), (40, 19, "f4")]
)
def test_it_gives_the_best_tags_however_the_model_moves(isa, dimension, k, dtype):
    rng = np.random.default_rng(k)
    features, offsets = text(rng, dimension, dtype)
    retagger = Retagger(features, offsets, k)
    for step, model in enumerate(walk(rng, dimension, k, 80)):
        found = retagger.tags(model, 1 + step % 2)
        np.testing.assert_array_equal(found, afresh(features, offsets, model))
    assert retagger.renewed < 0.8 * 80 * len(features)


def test_a_model_that_it_has_seen_costs_only_the_close_calls():
    rng = np.random.default_rng(0)
    features, offsets = text(rng, 32)
    retagger, (model,) = Retagger(features, offsets, 3), walk(rng, 32, 3, 1)
    retagger.tags(model, None), retagger.tags(model, None)
    assert len(features) <= retagger.renewed < 1.2 * len(features)


def test_what_does_not_fit_is_refused():
    rng = np.random.default_rng(0)
    (features, offsets), (model,) = text(rng, 4), walk(rng, 4, 3, 1)
    with pytest.raises(InputError, match="offsets"):
        Retagger(features[1:], offsets, 3)
    with pytest.raises(InputError, match="weights must have shape"):
        Retagger(features, offsets, 4).tags(model, None)
    features[5] = np.nan
    with pytest.raises(InputError, match="finite"):
        Retagger(features, offsets, 3).tags(model, None)
