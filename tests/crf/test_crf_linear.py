from functools import partial
from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

from lightdal.crf.constraints import allowed
from lightdal.crf.linear import Linear, emit, refit
from lightdal.errors import InputError

TAGS = ["O", "B-A", "I-A", "B-B", "I-B"]


def zero_model(dimension):
    chain = (np.where(ok, 0, -np.inf).astype(np.float32) for ok in allowed(TAGS, "iob2"))
    return Linear(np.zeros((dimension, 5), np.float32), np.zeros(5, np.float32), *chain)


def labelled(seed, sentences, dimension, unknown=0.0):
    rng = np.random.default_rng(seed)
    offsets = np.cumsum([0, *rng.integers(0, 9, sentences)])
    transitions, start, _ = allowed(TAGS, "iob2")
    tags = np.zeros(offsets[-1], int)
    for t in range(len(tags)):
        tags[t] = rng.choice(np.flatnonzero(start if t in offsets else transitions[tags[t - 1]]))
    features = rng.standard_normal((len(tags), dimension)) + rng.random((5, dimension))[tags]
    tags[rng.random(len(tags)) < unknown] = -1
    return (features / np.arange(1, dimension + 1) ** 0.5).astype(np.float32), offsets, tags


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.float64])
@pytest.mark.parametrize(
    "shape", [(0, 4, 3), (3, 0, 2), (1, 1, 1), (33, 7, 5), (70, 128, 9), (65, 100, 40)]
)
def test_emit_is_a_matrix_product(isa, dtype, shape):
    tokens, dimension, k = shape
    rng = np.random.default_rng(0)
    features = rng.standard_normal((tokens, dimension)).astype(dtype)
    weights, bias = rng.standard_normal((dimension, k)), rng.standard_normal(k)
    for view in (features, np.asfortranarray(features), features[::-2]):
        assert_allclose(emit(view, weights, bias), np.float64(view) @ weights + bias, atol=2e-5)


def test_emit_reads_every_float16(isa):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)[:, None]
    assert_array_equal(emit(halves, [[1]], [0]), halves.astype(np.float32))


def test_emit_gives_a_mapped_row_the_same_bits_anywhere(isa, tmp_path):
    rng = np.random.default_rng(0)
    np.save(tmp_path / "features.npy", rng.standard_normal((20_000, 128), np.float32))
    features = np.load(tmp_path / "features.npy", mmap_mode="r")
    weights, bias = rng.standard_normal((128, 9)), rng.standard_normal(9)
    whole = emit(features, weights, bias, threads=1)
    assert_array_equal(emit(features[5:], weights, bias, threads=3), whole[5:])


@pytest.mark.parametrize("unknown", [0, 0.3])
def test_refit_reaches_a_point_where_the_true_loss_is_flat(isa, oracles, unknown):
    features, offsets, tags = labelled(0, 40, 3, unknown)
    rng = np.random.default_rng(1)
    prior = Linear(*(part + rng.normal(0, 0.3, part.shape) for part in zero_model(3)))
    hidden = np.where((tags[:, None] == np.arange(5)) | (tags[:, None] < 0), 0, -np.inf)

    def loss(model):
        x = features @ model.weights + model.bias
        everything = oracles.log_space(x, offsets, *model[2:]).log_partition
        agreeing = oracles.log_space(x + hidden, offsets, *model[2:]).log_partition
        gaps = [a[b > -np.inf] - b[b > -np.inf] for a, b in zip(model, prior, strict=True)]
        return (everything - agreeing).sum() + 0.7 / 2 * sum(gap @ gap for gap in gaps)

    def slope(model, field):
        step = 1e-4 * rng.standard_normal(model[field].shape)
        name, part = model._fields[field], model[field]
        up, down = model._replace(**{name: part + step}), model._replace(**{name: part - step})
        return abs(loss(up) - loss(down)) / 2e-4

    fitted = refit(features, offsets, tags, prior, prior, l2=0.7, iterations=300, tolerance=0)
    assert slope(prior, 0) > 3
    assert max(slope(fitted, field) for field in range(5)) < 0.03
    for found, given in zip(fitted, prior, strict=True):
        assert_array_equal(np.isinf(found), np.isinf(given))


@pytest.mark.parametrize("seed", range(3))
def test_refit_with_weights_masks_and_coupling_is_flat_under_enumeration(isa, seed):
    """The loss by the chain rule: each label, given the heavier ones, counts its weight times."""
    features, offsets, tags = labelled(seed, 30, 3)
    kept = np.diff(offsets) <= 4
    rows, offsets = np.repeat(kept, np.diff(offsets)), np.cumsum([0, *np.diff(offsets)[kept]])
    features, tags, rng = features[rows], tags[rows], np.random.default_rng(seed)
    gold, masks = np.eye(5, dtype=bool)[tags], rng.random((len(tags), 5)) < 0.4
    tags[rng.random(len(tags)) < 0.4] = -1
    masks |= gold
    weights = rng.choice([0, 0.3, 1, 1, 2.5], len(tags))
    coupling = (root := rng.normal(0, 0.4, (5, 5))) @ root.T + np.eye(5) / 2
    fits = np.where(tags[:, None] < 0, masks, gold)

    def loss(model):
        x, total = features @ model.weights + model.bias, 0
        for a, b in (pair for pair in pairwise(offsets) if pair[0] < pair[1]):
            paths = np.array(list(product(range(5), repeat=b - a)))
            scores = x[np.arange(a, b), paths].sum(1) + model.start[paths[:, 0]]
            scores += (
                model.transitions[paths[:, :-1], paths[:, 1:]].sum(1) + model.end[paths[:, -1]]
            )
            for t in a + np.argsort(-weights[a:b]):
                given = np.where(fits[t, paths[:, t - a]], scores, -np.inf)
                total += weights[t] * (logsumexp(scores) - logsumexp(given))
                scores = given
        rest = sum(np.square(part[part > -np.inf]).sum() for part in model[1:])
        return total + 0.7 / 2 * (np.trace(model.weights @ coupling @ model.weights.T) + rest)

    def slope(model, field):
        model = Linear(*map(np.float64, model))
        step, name = 1e-4 * rng.standard_normal(model[field].shape), model._fields[field]
        up, down = (model._replace(**{name: model[field] + way * step}) for way in (1, -1))
        return abs(loss(up) - loss(down)) / 2e-4

    zero, told = zero_model(3), {"allowed": masks, "weights": weights, "coupling": coupling}
    fit = partial(refit, features, offsets, tags, zero, zero, l2=0.7, iterations=300, tolerance=0)
    assert max(slope(fit(**told), field) for field in range(5)) < 0.02
    for left_out in told:
        other = fit(**told | {left_out: None})
        assert max(slope(other, 0) for _ in range(3)) > 0.1, left_out


def test_a_weight_of_two_is_the_sentence_twice_and_zero_is_unknown():
    (features, offsets, tags), zero = labelled(0, 30, 4), zero_model(4)
    fit = partial(refit, model=zero, prior=zero, l2=1, iterations=200, tolerance=0)
    twice = fit(np.tile(features, (2, 1)), [*offsets, *offsets[1:] + len(tags)], np.tile(tags, 2))
    heavy = fit(features, offsets, tags, weights=np.full(len(tags), 2))
    assert_allclose(heavy.weights, twice.weights, atol=5e-3)
    hidden = np.arange(len(tags)) % 3 == 0
    ignored = fit(features, offsets, np.where(hidden, 2, tags), weights=1.0 * ~hidden)
    assert_array_equal(ignored.weights, fit(features, offsets, np.where(hidden, -1, tags)).weights)


@pytest.mark.parametrize(
    ("told", "message"),
    [
        ({"weights": [1, -1]}, "weight must be between 0 and a million, but position 1"),
        ({"weights": [np.nan, 1]}, "weight must be between 0 and a million, but position 0"),
        ({"weights": [1]}, r"weights must have shape \(tokens,\)"),
        ({"allowed": np.ones((2, 4))}, r"allowed must have shape \(tokens, K\)"),
        ({"allowed": np.eye(5)[[0, 2]]}, "no allowed path agrees .* at position 1"),
        ({"coupling": np.eye(4)}, r"coupling must have shape \(K, K\)"),
    ],
)
def test_refit_names_bad_weights_and_masks(told, message):
    zero = zero_model(2)
    with pytest.raises(InputError, match=message):
        refit(np.ones((2, 2)), [0, 2], [-1, -1], zero, zero, l2=1, iterations=1, **told)


def test_refit_is_identical_for_any_threads(isa):
    data, model = labelled(0, 4000, 128, 0.05), zero_model(128)
    fits = [refit(*data, model, model, l2=1, iterations=3, threads=n) for n in (1, 2, 5)]
    assert fits[0].weights.any()
    for one, two, five in zip(*fits, strict=True):
        assert one.tobytes() == two.tobytes() == five.tobytes()


def test_refit_starts_from_the_model_and_leaves_it_untouched():
    data, zero = labelled(0, 50, 8), zero_model(8)
    best = refit(*data, zero, zero, l2=1, iterations=200, tolerance=0)
    assert_allclose(refit(*data, best, zero, l2=1, iterations=1).weights, best.weights, atol=1e-3)
    assert not zero.weights.any()


def test_refit_recovers_from_extreme_weights(isa):
    data, zero = labelled(0, 50, 8), zero_model(8)
    wild = zero._replace(weights=np.random.default_rng(0).normal(0, 1e4, (8, 5)))
    near, far = (refit(*data, m, zero, l2=1, iterations=500, tolerance=0) for m in (zero, wild))
    assert_allclose(far.weights, near.weights, atol=0.02)


def test_refit_without_labels_returns_to_the_prior():
    features, offsets, tags = labelled(0, 5, 4, unknown=1)
    prior = zero_model(4)._replace(bias=np.arange(5, dtype=np.float32))
    for data in [(features, offsets, tags), (features[:0], [0], tags[:0])]:
        assert_allclose(refit(*data, zero_model(4), prior, l2=2, iterations=9).bias, prior.bias)


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ([0, 2, 0, 0], "no allowed path agrees with the tags of sentence 1 at position 0"),
        ([0, 1, 4, -1], "no allowed path agrees with the tags of sentence 1 at position 1"),
        ([0, 0, 5, 0], "between -1 and 4, but position 1 of sentence 1 has 5"),
        ([0, 0, 0], r"tags must have shape \(tokens,\) = \(4,\), not \(3,\)"),
    ],
)
def test_refit_names_bad_labels(tags, message):
    with pytest.raises(InputError, match=message):
        refit(np.ones((4, 2)), [0, 1, 4], tags, zero_model(2), zero_model(2), l2=1, iterations=1)


def test_refit_refuses_nan_features():
    with pytest.raises(InputError, match="features contain NaN"):
        refit([[np.nan, 0]], [0, 1], [0], zero_model(2), zero_model(2), l2=1, iterations=1)
