import copy
import itertools
import pickle

import pytest
import torch
import torchcrf
from torch.testing import assert_close

from lightdal.crf import module
from lightdal.crf.module import CRF
from lightdal.errors import InputError

BIOES = ["O", "B-X", "I-X", "E-X", "S-X"]
QUERIES = ("marginals", "total_token_entropy", "confidence")


@pytest.fixture(autouse=True, params=["kernels", "torch"])
def path(request, monkeypatch):
    """Everything here also runs on the path that GPUs take."""
    monkeypatch.setattr(module, "_on_kernels", lambda _: request.param == "kernels")


def make(lengths=(5, 1, 3, 4), dtype=torch.float32, **options):
    rng = torch.Generator().manual_seed(0)
    crf = CRF(5, **{"batch_first": True} | options).to(dtype)
    for scores in crf.parameters():
        scores.data.normal_(generator=rng)
    shape = (len(lengths), max(lengths))
    emissions = torch.randn(*shape, 5, dtype=dtype, generator=rng).requires_grad_()
    mask = torch.arange(shape[1]) < torch.tensor(lengths)[:, None]
    return crf, emissions, torch.randint(5, shape, generator=rng), mask


def with_gradients(value, emissions, crf):
    weights = torch.arange(1, value.numel() + 1).reshape(value.shape).to(value.dtype).cos()
    return value, *torch.autograd.grad(value, [emissions, *crf.parameters()], weights)


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean", "token_mean"])
@pytest.mark.parametrize("masked", [False, True])
def test_equals_pytorch_crf(batch_first, reduction, masked):
    ours, *batch = make([*range(1, 21)], batch_first=batch_first)
    theirs = torchcrf.CRF(5, batch_first)
    theirs.load_state_dict(ours.state_dict())
    emissions, tags, mask = (x if batch_first else x.transpose(0, 1) for x in batch)
    mask = mask if masked else torch.ones_like(mask)
    found = ours(emissions, tags, mask if masked else None, reduction)
    expected = theirs(emissions, tags, mask, reduction)
    assert_close(
        with_gradients(found, emissions, ours),
        with_gradients(expected, emissions, theirs),
        atol=1e-4,
        rtol=1e-4,
    )
    assert ours.decode(emissions, mask if masked else None) == theirs.decode(emissions, mask)


def test_one_seed_gives_pytorch_crfs_parameters():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        theirs = torchcrf.CRF(5)
        torch.manual_seed(0)
        ours = CRF(5, tags=BIOES, scheme="bioes")
    assert list(ours.state_dict()) == list(theirs.state_dict())
    assert_close(ours.state_dict(), theirs.state_dict())
    assert repr(CRF(5)) == repr(theirs)


@pytest.mark.parametrize("batch_first", [False, True])
def test_queries_equal_enumeration(oracles, batch_first):
    crf, emissions, _, mask = make([4, 0, 2, 1], batch_first=batch_first)
    chain = (x.detach().numpy() for x in (crf.transitions, *list(crf.parameters())[:2]))
    expected = oracles.enumerate(emissions[mask].detach().numpy(), [0, 4, 4, 6, 7], *chain)
    swap = (lambda x: x) if batch_first else (lambda x: x.transpose(0, 1))
    found = {name: getattr(crf, name)(swap(emissions), swap(mask)) for name in QUERIES}
    assert not swap(found["marginals"])[~mask].any()
    found["marginals"] = swap(found["marginals"])[mask]
    for name in QUERIES:
        assert_close(found[name], torch.tensor(getattr(expected, name)).float())


@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.int64, torch.float32])
def test_masked_positions_are_skipped_and_never_read(dtype):
    crf, emissions, tags, mask = make([3, 2, 0], torch.float64)
    holes = torch.tensor([[0, 1, 0, 1, 1, 0], [1, 0, 0, 0, 0, 1], [0] * 6]).bool()
    spread = torch.full((3, 6, 5), torch.nan).double().index_put((holes,), emissions[mask])
    spread_tags = torch.full((3, 6), -100).index_put((holes,), tags[mask])
    given = holes.to(dtype)
    assert_close(
        with_gradients(crf(spread, spread_tags, given, "none"), emissions, crf),
        with_gradients(crf(emissions, tags, mask, "none"), emissions, crf),
    )
    assert crf(spread, spread_tags, given, "none")[2] == 0
    assert crf.decode(spread, given) == crf.decode(emissions, mask)
    assert_close(crf.marginals(spread, given)[holes], crf.marginals(emissions, mask)[mask])
    assert_close(crf.confidence(spread, given), crf.confidence(emissions, mask))


@pytest.mark.parametrize("shape", [(0, 3), (3, 0)])
def test_a_batch_without_tokens(shape):
    crf, emissions = make()[0], torch.zeros(*shape, 5)
    assert crf(emissions, torch.zeros(shape, dtype=torch.long)) == 0
    assert crf.decode(emissions) == [[]] * shape[0]
    assert crf.marginals(emissions).shape == emissions.shape


def test_partial_labels_sum_over_the_paths_that_agree():
    crf, emissions, *_ = make([3], torch.float64)
    sets = [[1, 4], [2], [0, 1, 2, 3, 4]]
    partial = torch.tensor([[[tag in chosen for tag in range(5)] for chosen in sets]])
    paths = torch.tensor(list(itertools.product(*sets)))
    each = crf(emissions.expand(len(paths), 3, 5), paths, reduction="none")
    assert_close(
        with_gradients(crf(emissions, partial), emissions, crf),
        with_gradients(each.logsumexp(0), emissions, crf),
    )


def test_constraints_hold_in_loss_marginals_and_decoding():
    crf, emissions, *_ = make([2], tags=BIOES, scheme="bioes")
    emissions = emissions + torch.tensor([0, 0, 50, 0, 0])
    paths = [[0, 0], [0, 4], [4, 0], [4, 4], [1, 3]]
    each = crf(emissions.expand(5, 2, 5), torch.tensor(paths), reduction="none").exp()
    assert_close(each.sum(), torch.tensor(1.0))
    assert crf.decode(emissions) == [paths[each.argmax()]]
    assert_close(crf.marginals(emissions)[0], torch.tensordot(each, torch.eye(5)[paths, :], 1))
    for forbidden in ([2, 3], [0, 1], [1, 0]):
        with pytest.raises(InputError, match="tags of sentence 0 take a forbidden path"):
            crf(emissions, torch.tensor([forbidden]))


@pytest.mark.parametrize("method", ["forward", "partial", *QUERIES])
def test_gradcheck(method):
    crf, emissions, _, mask = make([3, 1], torch.float64, tags=BIOES, scheme="bioes")
    tags = torch.tensor([[1, 3, 0], [4, -100, -100]])
    partial = (tags[:, :, None] == torch.arange(5)) | torch.tensor([0, 0, 0, 0, 1]).bool()

    def function(emissions, *_):  # gradcheck nudges the parameters in place.
        if method in QUERIES:
            return getattr(crf, method)(emissions, mask)
        return crf(emissions, partial if method == "partial" else tags, mask, "none")

    inputs = (emissions, *crf.parameters())
    assert torch.autograd.gradcheck(function, inputs)
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True)


@pytest.mark.parametrize("scale", [30, 300])
def test_gradients_with_large_scores(scale):
    crf, emissions, tags, mask = make([300, *range(1, 20)])
    crf.transitions.data *= scale
    theirs = torchcrf.CRF(5, batch_first=True).double()
    theirs.load_state_dict(crf.state_dict())
    exact = (scale * emissions).double()
    assert_close(
        with_gradients(crf(scale * emissions, tags, mask, "none"), emissions, crf),
        with_gradients(theirs(exact, tags, mask, "none"), emissions, theirs),
        atol=scale * 1e-4,
        rtol=1e-4,
        check_dtype=False,
    )


def test_scores_of_1e30_stay_finite():
    crf, emissions, tags, mask = make()
    found = with_gradients(crf(1e30 * emissions, tags, mask), emissions, crf)
    assert all(x.isfinite().all() for x in found)
    assert_close(crf.marginals(1e30 * emissions, mask).sum(2), mask.float())


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_changes_nothing(dtype):
    crf, emissions, tags, mask = make()
    low = emissions.to(dtype)
    expected = with_gradients(crf(low.float(), tags, mask), low, crf)
    with torch.autocast("cpu", dtype):
        assert_close(with_gradients(crf(low, tags, mask), low, crf), expected, atol=0, rtol=0)
    assert expected[0].dtype == torch.float32


def test_non_contiguous_tensors():
    crf, emissions, tags, mask = make()
    strided = [torch.stack([x, x], -1)[..., 0] for x in (emissions, tags.int(), mask)]
    expected = with_gradients(crf(emissions, tags, mask), emissions, crf)
    crf.transitions.data = crf.transitions.data.T.contiguous().T
    assert_close(with_gradients(crf(*strided), emissions, crf), expected)


def test_copies_keep_their_constraints():
    crf, emissions, *_ = make(tags=BIOES, scheme="bioes")
    with torch.device("meta"):
        loaded = CRF(5, batch_first=True, tags=BIOES, scheme="bioes")
    loaded.load_state_dict(crf.state_dict(), assign=True)
    with torch.inference_mode():
        for other in (copy.deepcopy(crf), pickle.loads(pickle.dumps(crf)), loaded):
            assert_close(other.marginals(emissions), crf.marginals(emissions))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tags": torch.tensor([[0, 0], [0, 5]])}, "between 0 and 4.* sentence 1"),
        (
            {"tags": torch.tensor([[0, -100], [0, 0]])},
            "between 0 and 4.* sentence 0.*mask=tags != -100",
        ),
        ({"tags": torch.zeros(2, 2)}, "tags must be integers"),
        ({"tags": torch.zeros(2, 3).long()}, r"tags must be integers of shape \(2, 2\)"),
        ({"tags": torch.zeros(2, 2, 5).bool()}, "sentence 0 has no allowed path"),
        ({"emissions": torch.zeros(2, 2, 4)}, r"shape \(batch, positions, 5\)"),
        ({"emissions": torch.full((2, 2, 5), torch.nan)}, "emissions must not contain NaN"),
        ({"emissions": torch.full((2, 2, 5), -torch.inf)}, "sentence 0 has no allowed path"),
        ({"mask": torch.ones(2)}, r"mask must have shape \(2, 2\)"),
        ({"reduction": "max"}, "unknown reduction 'max'"),
    ],
)
def test_bad_arguments_are_named(change, message):
    arguments = {"emissions": torch.zeros(2, 2, 5), "tags": torch.zeros(2, 2).long()}
    with pytest.raises(InputError, match=message):
        make()[0](**arguments | change)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"num_tags": 0}, "num_tags must be"),
        ({"num_tags": 5, "scheme": "bioes"}, "need both"),
        ({"num_tags": 4, "tags": BIOES, "scheme": "bioes"}, "num_tags is 4, but tags names 5"),
        ({"num_tags": 5, "tags": BIOES, "scheme": "iob2"}, "'E-X' is not iob2"),
    ],
)
def test_bad_constructor_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        CRF(**arguments)


@pytest.mark.parametrize("offset", [-1e9, 1e9, -1e30])
@pytest.mark.parametrize("sentences", [1, 40])
def test_a_huge_score_that_all_tags_share_changes_nothing(offset, sentences):
    crf, emissions, *_ = make((5,) * sentences)
    plain, shifted = (emissions.detach().index_fill(1, torch.tensor(2), x) for x in (0, offset))
    assert crf.decode(shifted) == crf.decode(plain)
    assert_close(crf.marginals(shifted), crf.marginals(plain))


def test_partial_labels_are_precise_on_long_sentences_with_large_scores():
    crf, tags = CRF(torch.tensor(3)), torch.arange(500)[:, None] % 3
    known = torch.nn.functional.one_hot(tags).bool()
    emissions = 1000 + 8.0 * known
    found = crf(emissions, known)
    assert found.item() == pytest.approx(crf.double()(emissions, tags).item(), abs=1e-3)
