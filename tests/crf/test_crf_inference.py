import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lightdal import crf
from lightdal.crf.constraints import allowed

DTYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def assert_close(found, expected, tolerance):
    assert_array_equal(found.tags, expected.tags)
    assert_allclose(found.marginals, expected.marginals, atol=tolerance, rtol=0)
    for name in ("log_partition", "scores", "total_token_entropy", "confidence"):
        actual, desired = getattr(found, name), getattr(expected, name)
        assert_allclose(actual, desired, atol=10 * tolerance, rtol=tolerance, err_msg=name)


def assert_identical(found, expected):
    for name, actual, desired in zip(found._fields, found, expected, strict=True):
        assert_array_equal(actual, desired, err_msg=name)


@DTYPES
@pytest.mark.parametrize("forbid", [0, 0.3])
@pytest.mark.parametrize(("k", "longest"), [(1, 6), (2, 7), (3, 5), (5, 4), (9, 3), (17, 2)])
def test_equals_enumeration_of_all_paths(isa, draw, oracles, dtype, forbid, k, longest):
    lengths = np.random.default_rng(k).integers(0, longest + 1, 37)
    batch = draw(k, lengths, k, dtype=dtype, scale=2, forbid=forbid)
    found = crf.analyse(**batch)
    assert crf.isa() == isa
    assert_close(found, oracles.enumerate(**batch), 20 * np.finfo(dtype).eps)
    assert {field.dtype for field in found} == {np.dtype(dtype), np.dtype(np.int64)}


@DTYPES
@pytest.mark.parametrize("k", [4, 8, 13, 16, 25, 33, 64, 200, 513])
def test_any_number_of_tags(isa, draw, oracles, dtype, k):
    batch = draw(k, [6, 1, *[2] * 17] if k < 100 else [3, 1], k, dtype=dtype, forbid=0.2)
    assert_close(crf.analyse(**batch), oracles.log_space(**batch), 40 * np.finfo(dtype).eps)


@DTYPES
@pytest.mark.parametrize("scale", [5, 12, 30, 100, 500])
@pytest.mark.parametrize("forbid", [0, 0.4])
def test_large_scores_and_forbidden_transitions(isa, draw, oracles, dtype, scale, forbid):
    batch = draw(scale, range(25), 9, dtype=dtype, scale=scale, forbid=forbid)
    assert_close(crf.analyse(**batch), oracles.log_space(**batch), 2e-5)


@pytest.mark.parametrize(("dtype", "step"), [(np.float32, 1), (np.float64, 8)])
def test_a_path_that_underflows_from_both_ends_can_still_win(isa, dtype, step):
    lead = np.repeat([-step, step, -step], [120, 300, 120])
    emissions = np.stack([np.zeros(540), lead], 1).astype(dtype)
    found = crf.analyse(emissions, [0, 540], [[0, -np.inf], [-np.inf, 0]])
    assert_allclose(found.log_partition, 60 * step)
    assert_allclose(found.marginals[:, 1], 1)


@DTYPES
@pytest.mark.parametrize("scale", [1e6, 1e15, 1e30])
def test_huge_scores_put_all_mass_on_the_best_path(isa, draw, dtype, scale):
    found = crf.analyse(**draw(0, range(30), 5, dtype=dtype, scale=scale, forbid=0.3))
    assert all(np.isfinite(field).all() for field in found)
    assert_allclose(found.marginals, np.eye(5)[found.tags], atol=1e-6)
    assert_allclose(found.confidence, 1, atol=1e-5)
    assert_allclose(found.log_partition, found.scores, rtol=1e-6)


def test_one_huge_score_does_not_swallow_the_rest(isa, draw):
    batch = draw(0, [9], 4)
    batch["emissions"][4] = [-np.inf, 0, -np.inf, -np.inf]
    expected = crf.analyse(**batch)
    batch["emissions"][4] = [0, 1e30, 0, 0]
    found = crf.analyse(**batch)
    assert_allclose(found.marginals, expected.marginals, atol=1e-6)
    assert_array_equal(found.tags, expected.tags)
    assert_allclose(found.confidence, expected.confidence, rtol=1e-5)


@DTYPES
def test_a_sentence_of_100000_tokens(isa, draw, oracles, dtype):
    """Forcing tag 0 every 50 tokens cuts the chain into equal pieces that an oracle can solve."""
    piece = draw(0, [50], 5, dtype=dtype, scale=3)
    piece["emissions"][-1, 1:] = -np.inf
    piece |= {"start": piece["transitions"][0], "end": np.zeros(5)}
    whole = piece | {"emissions": np.tile(piece["emissions"], (2000, 1)), "offsets": [0, 100_000]}
    one = oracles.log_space(**piece)
    expected = crf.Analysis(
        *(2000 * one.log_partition, np.tile(one.marginals, (2000, 1)), np.tile(one.tags, 2000)),
        *(2000 * one.scores, 2000 * one.total_token_entropy, one.confidence),
    )
    assert_close(crf.analyse(**whole), expected, 2e-6)


def test_ties_go_to_the_lowest_tag(isa, draw, oracles):
    batch = {name: np.round(value) for name, value in draw(0, [4] * 35, 3, scale=0.6).items()}
    assert_array_equal(crf.viterbi(**batch)[0], oracles.enumerate(**batch).tags)
    assert not crf.viterbi(np.zeros((7, 20)), [0, 7], np.zeros((20, 20)))[0].any()


@DTYPES
@pytest.mark.parametrize("k", [3, 9, 40])
def test_a_sentence_has_the_same_bits_alone_and_in_a_batch(isa, draw, dtype, k):
    batch = draw(k, [*range(40), 300], k, dtype=dtype, scale=3, forbid=0.1)
    alone = [
        crf.analyse(**batch | {"emissions": x, "offsets": [0, len(x)]})
        for x in np.split(batch["emissions"], batch["offsets"][1:-1])
    ]
    assert_identical(crf.analyse(**batch), map(np.concatenate, zip(*alone, strict=True)))


@pytest.mark.parametrize("threads", [2, 3, 7, None])
def test_threads_change_no_bit(isa, draw, threads):
    batch = draw(0, np.random.default_rng(0).integers(0, 60, 3000), 17, scale=3)
    assert_identical(crf.analyse(**batch, threads=threads), crf.analyse(**batch, threads=1))


def test_each_function_returns_its_field_of_analyse(draw):
    batch = draw(0, range(20), 5)
    whole = crf.analyse(**batch)
    for name in ("log_partition", "marginals", "total_token_entropy", "confidence"):
        assert_array_equal(getattr(crf, name)(**batch), getattr(whole, name))
    tags, scores = crf.viterbi(**batch)
    assert_array_equal(tags, whole.tags)
    assert_array_equal(scores, whole.scores)


def test_empty_sentences_and_batches(isa):
    found = crf.analyse(np.zeros((0, 3)), [0, 0], np.ones((3, 3)), start=np.ones(3))
    assert [field.tolist() for field in found] == [[0], [], [], [0], [0], [1]]
    assert all(len(field) == 0 for field in crf.analyse(np.zeros((0, 3)), [0], np.ones((3, 3))))


def test_start_and_end_constraints_hold(isa):
    tags = ["O", "B-X", "I-X", "E-X", "S-X"]
    transitions, start, end = (np.where(ok, 0, -np.inf) for ok in allowed(tags, "bioes"))
    emissions = np.tile(np.float32([0, 0, 9, 0, 0]), (4, 1))
    found = crf.analyse(emissions, [0, 4], transitions, start=start, end=end)
    assert [tags[tag] for tag in found.tags] == ["B-X", "I-X", "I-X", "E-X"]
    assert not found.marginals[0, 2:4].any()
    assert not found.marginals[-1, 1:3].any()


def test_subnormals_survive_a_call(draw):
    crf.analyse(**draw(0, [5], 3))
    assert np.float32(1e-38) / np.float32(4) > 0


def test_importing_does_not_import_torch():
    code = "import sys, lightdal.crf.linear, lightdal.crf.constraints; exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
