"""No argument may crash the interpreter. tests/platforms/kernels.sh runs these sanitized."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lightdal import crf
from lightdal.crf import _native
from lightdal.crf.linear import Linear, emit, refit
from lightdal.errors import InputError

FUNCTIONS = [
    getattr(crf, name)
    for name in ("log_partition", "marginals", "viterbi", "total_token_entropy", "confidence")
] + [crf.analyse]
DTYPES = ["f2", "f4", "f8", "g", ">f4", "i1", "u8", "i4", "?", "c8", "O", "U3"]
NOT_ARRAYS = [None, "text", [[1], [1, 2]], {}, 3]


def relaid(rng, array):
    """The same values, somewhere awkward in memory."""
    array = np.asarray(array)
    match rng.integers(5):
        case 0:
            return np.asfortranarray(array)
        case 1:
            return np.flip(np.flip(array).copy())
        case 2:
            return np.repeat(array, 3, -1)[..., ::3]
        case 3:
            return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
    return array


def damaged(rng, array):
    array = np.array(array)
    match rng.integers(6):
        case 0:
            return array.astype(rng.choice(DTYPES))
        case 1:
            return np.resize(array, rng.integers(0, 5, rng.integers(0, 4)))
        case 2:
            return array[..., 1:] if rng.random() < 0.5 else array[1:]
        case 3:
            return NOT_ARRAYS[rng.integers(len(NOT_ARRAYS))]
    if array.size and array.dtype.kind in "fi":
        values = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e308, 1e-44]
        values = values if array.dtype.kind == "f" else [-1, -100, 7, 2**31, 2**63 - 1, -(2**63)]
        array.flat[rng.integers(array.size, size=rng.integers(1, 4))] = rng.choice(values)
    return array


def survives(rng, function, *arguments):
    """Runs with one argument damaged. Returns the result, or None if it was refused."""
    arguments, victim = list(arguments), rng.integers(len(arguments))
    with np.errstate(all="ignore"):
        arguments[victim] = damaged(rng, arguments[victim])
        try:
            return function(*arguments)
        except (InputError, TypeError):
            return None


def random_batch(rng, draw):
    lengths = rng.integers(0, rng.choice([2, 6, 40]), rng.choice([0, 1, 3, 17, 40]))
    k, dtype = rng.choice([1, 2, 3, 7, 8, 9, 16, 17, 35]), rng.choice(["f4", "f8"])
    return draw(rng, lengths, k, dtype=dtype, scale=rng.choice([1, 60]), forbid=0.2)


def test_inference_survives(isa, draw):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(400):
        batch, function = random_batch(rng, draw), rng.choice(FUNCTIONS)
        moved = {name: relaid(rng, value) for name, value in batch.items()}
        np.testing.assert_equal(function(**moved), function(**batch))

        def call(*values, function=function, names=tuple(batch)):
            return function(**dict(zip(names, values, strict=True)))

        found = survives(rng, call, *batch.values())
        refused += found is None
        if found is not None:
            assert all(
                np.isfinite(x).all() for x in (found if type(found) is not np.ndarray else [found])
            )
    assert 100 < refused < 350


def test_the_padded_loss_survives(isa, draw):
    rng = np.random.default_rng(1)
    for _ in range(200):
        batch = random_batch(rng, draw)
        chain = [batch[name] for name in ("transitions", "start", "end")]
        shape, dtype = rng.integers(0, 20, 2), chain[0].dtype
        emissions = rng.standard_normal((*shape, len(chain[0]))).astype(dtype)
        arguments = [emissions, np.zeros(shape, np.int64), rng.random(shape) < 0.7, *chain]
        moved = _native.loss(*(relaid(rng, x) for x in arguments), True, 1)
        np.testing.assert_equal(moved, _native.loss(*arguments, True, 1))
        survives(rng, lambda *given: _native.loss(*given, rng.random() < 0.7, 1), *arguments)


def test_emit_and_refit_survive(isa, draw):
    def fit(features, offsets, tags, *parts):
        return refit(features, offsets, tags, Linear(*parts), Linear(*parts), l2=1, iterations=2)

    rng = np.random.default_rng(2)
    for _ in range(150):
        batch = random_batch(rng, draw)
        (tokens, k), width = batch["emissions"].shape, rng.choice([0, 1, 15, 32, 33])
        features = rng.standard_normal((tokens, width)).astype(rng.choice(["f2", "f4"]))
        linear = [rng.standard_normal((width, k)), rng.standard_normal(k)]
        assert_array_equal(
            emit(*(relaid(rng, x) for x in (features, *linear))), emit(features, *linear)
        )
        survives(rng, emit, features, *linear)
        arguments = [features, batch["offsets"], -(rng.random(tokens) < 0.05).astype(int), *linear]
        arguments += [batch[name] for name in ("transitions", "start", "end")]
        np.testing.assert_equal(fit(*(relaid(rng, x) for x in arguments)), fit(*arguments))
        survives(rng, fit, *arguments)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("sentences", [3, 40])
@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.nan, "emissions must not contain NaN or .inf, but do in sentence 2$"),
        (np.inf, "emissions must not contain NaN or .inf, but do in sentence 2$"),
        (-np.inf, "^sentence 2 has no allowed path"),
    ],
)
def test_a_bad_sentence_is_named(isa, draw, function, sentences, value, message):
    batch = draw(0, [1, 2, 9] + [9] * (sentences - 3), 5)
    batch["emissions"][11] = [-np.inf, -np.inf, -np.inf, value, -np.inf]
    with pytest.raises(ValueError, match=message):
        function(**batch)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"emissions": np.zeros(4)}, r"emissions must have shape \(tokens, K\), not \(4,\)"),
        ({"emissions": np.zeros((4, 0))}, "emissions must have a column"),
        ({"emissions": np.zeros((4, 2), complex)}, "emissions must be an array of real numbers"),
        ({"emissions": np.full((4, 2), 3e38, "f4")}, "sentence 1 add up to more than"),
        ({"offsets": [0.0, 4.0]}, "offsets must be an array of integers, not of float64"),
        ({"offsets": []}, "offsets must start at 0"),
        ({"offsets": [1, 4]}, "offsets must start at 0"),
        ({"offsets": [0, 3]}, "end at the number of tokens, 4"),
        ({"offsets": [0, 3, 2, 4]}, "offsets must not decrease, but do at sentence 1"),
        ({"transitions": np.zeros((2, 3))}, r"transitions must have shape \(K, K\) = \(2, 2\)"),
        ({"transitions": [[0, np.nan], [0, 0]]}, "transitions must not contain NaN"),
        ({"transitions": np.full((2, 2), -np.inf)}, "sentence 1 has no allowed path"),
        ({"start": [0, np.inf]}, "start must not contain"),
        ({"end": [0]}, "end must have shape"),
        ({"end": [-np.inf] * 2}, "sentence 0 has no allowed path"),
        ({"threads": 0}, "threads must be a whole number"),
        ({"threads": 1.5}, "threads must be a whole number"),
    ],
)
def test_a_bad_argument_is_named(draw, change, message):
    for function in FUNCTIONS:
        with pytest.raises(ValueError, match=message):
            function(**draw(0, [1, 3], 2) | change)


def test_lists_and_other_dtypes_are_converted():
    for dtype, result in [("i8", "f8"), ("f2", "f4"), (">f4", "f4")]:
        found = crf.log_partition(np.ones((2, 3), dtype), [0, 2], [[0] * 3] * 3, threads=10**30)
        assert found.dtype == result
        assert_allclose(found, 2 + np.log(9), rtol=1e-6)


def test_an_unknown_isa_is_refused(monkeypatch):
    monkeypatch.setenv("LIGHTDAL_ISA", "mmx")
    with pytest.raises(InputError, match=r"LIGHTDAL_ISA .* choose from baseline"):
        crf.isa()
