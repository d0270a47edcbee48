import json
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval import scheme as schemes
from seqeval.metrics import classification_report, f1_score
from torchmetrics import ClasswiseWrapper, MetricCollection

from lightdal.errors import InputError
from lightdal.metrics.span_f1 import SpanF1, SpanPrecision, SpanRecall

IOB2 = ["B-PER", "I-LOC", "O", "I-PER", "B-LOC"]
BIOES = ["O", "B-X", "I-X", "E-X", "S-X"]


def batch(seed, size=6):
    """Predictions, targets with some -100, and a mask with holes."""
    torch.manual_seed(seed)
    target, noise = torch.randint(5, (2, size, 9))
    preds = torch.where(torch.rand(size, 9) < 0.7, target, noise)
    target[torch.rand(size, 9) < 0.1] = -100
    return preds, target, torch.rand(size, 9) < 0.8


def oracle(tags, batches, **options):
    rows = [
        [(tags[t], tags[p]) for p, t, kept in zip(*row, strict=True) if kept and t != -100]
        for tensors in batches
        for row in zip(*tensors, strict=True)
    ]
    return f1_score(*([[pair[side] for pair in row] for row in rows] for side in (0, 1)), **options)


@pytest.mark.parametrize("tags", [IOB2, BIOES])
def test_batches_accumulate_to_seqevals_score(tags):
    metric, batches = SpanF1(tags), [batch(seed) for seed in range(8)]
    for preds, target, mask in batches:
        value = metric(preds, target, mask.long())
        assert value.item() == pytest.approx(oracle(tags, [(preds, target, mask)]))
    assert metric.compute().item() == pytest.approx(oracle(tags, batches))


def test_decoded_lists_are_accepted():
    preds, target, mask = batch(0)
    paths = [row[kept].tolist() for row, kept in zip(preds, mask, strict=True)]
    assert SpanF1(IOB2)(paths, target, mask).item() == pytest.approx(oracle(IOB2, [batch(0)]))


def test_parts_of_speech_give_accuracy():
    metric = SpanF1(["NOUN", "VERB"])
    assert metric(torch.tensor([[0, 0, 0, 1, 7]]), torch.tensor([[0, 0, 1, 1, -100]])) == 0.75


def test_no_entities_score_zero():
    assert SpanF1(IOB2)(torch.full((2, 3), 2), torch.full((2, 3), 2)) == 0


@pytest.mark.parametrize(
    ("preds", "message"),
    [
        (torch.tensor([[0, 5]]), "from 0 to 4"),
        (torch.tensor([[0, -1]]), "from 0 to 4"),
        (torch.zeros(1, 2, 5), r"\(1, 2, 5\)"),
        ([[0]], "each unmasked position.*pass the mask"),
        (torch.tensor([[0.0, 1.0]]), "whole numbers"),
        ([["O", "B-ORG"]], "or their names, not 'B-ORG'"),
        ([0, 1], "a list for each sentence"),
        ([[0], [1]], "transpose what is sequence-first"),
        (torch.tensor([[0], [1]]), r"preds \(2, 1\), target \(1, 2\)"),
    ],
)
def test_bad_predictions_are_refused(preds, message):
    with pytest.raises(InputError, match=message):
        SpanF1(IOB2).update(preds, torch.tensor([[0, 1]]))


SHARDS = [[(1, 6), (2, 6), (3, 2)], [(4, 3)]]
WAYS = {"micro": {}, "macro": {"average": "macro"}, "strict": {"strict": True, "average": None}}


def score_shard(rank, store):
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", store.as_uri(), rank=rank, world_size=2)
    metric = MetricCollection({name: SpanF1(IOB2, **each) for name, each in WAYS.items()})
    for seed, size in SHARDS[rank]:
        metric.update(*batch(seed, size))
    store.with_name(f"{rank}.txt").write_text(
        json.dumps({k: x.tolist() for k, x in metric.compute().items()})
    )
    torch.distributed.destroy_process_group()


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and names the loopback interface")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_two_ranks_with_unequal_shards_agree_with_seqeval(tmp_path):
    torch.multiprocessing.start_processes(score_shard, (tmp_path / "s",), 2, start_method="fork")
    batches = [batch(*spec) for shard in SHARDS for spec in shard]
    strict = oracle(IOB2, batches, mode="strict", scheme=schemes.IOB2, average=None)
    for rank in range(2):
        assert json.loads((tmp_path / f"{rank}.txt").read_text()) == {
            "micro": pytest.approx(oracle(IOB2, batches)),
            "macro": pytest.approx(oracle(IOB2, batches, average="macro")),
            "strict": pytest.approx(strict.tolist()),
        }


@pytest.mark.parametrize("tags", ["O B-PER I-PER", "O B I", "o b_per i_per"])
def test_a_padding_name_does_not_turn_it_into_accuracy(tags):
    metric = SpanF1(["<pad>", *tags.split()])
    metric.update(torch.tensor([[2, 0, 1, 1, 1]]), torch.tensor([[2, 1, 1, 2, 3]]))
    assert metric.compute() == pytest.approx(2 / 3)


KINDS = {"f1-score": SpanF1, "precision": SpanPrecision, "recall": SpanRecall}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("marks", "scheme"),
    [
        ("I", None),
        ("BI", None),
        ("BIES", None),
        ("BILU", None),
        ("BI", schemes.IOB2),
        ("BIES", schemes.IOBES),
        ("BILU", schemes.BILOU),
        ("IE", schemes.IOE2),
    ],
)
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), ignored=st.sampled_from([-100, -1, 99]))
def test_every_average_of_every_score_is_seqevals(marks, scheme, seed, ignored):
    rng = np.random.default_rng(seed)
    tags = rng.permutation(["O", *(f"{m}-{x}" for m in marks for x in ("A", "B-B", "UNSEEN"))])
    used = np.flatnonzero(["UNSEEN" not in tag for tag in tags])
    target, noise = rng.choice(used, (2, 8, 12))
    preds = np.where(rng.random(target.shape) < 0.8, target, noise)
    kept = rng.random(target.shape) < 0.9
    # Outside its strict mode seqeval knows L and U only by their other names.
    names = tags if scheme else [{"L": "E", "U": "S"}.get(t[0], t[0]) + t[1:] for t in tags]
    sides = [
        [[str(names[code]) for code in row[live]] for row, live in zip(side, kept, strict=True)]
        for side in (target, preds)
    ]
    strictly = {"mode": "strict", "scheme": scheme} if scheme else {}
    report = classification_report(*sides, output_dict=True, zero_division=0, **strictly)
    target = np.where(kept, target, ignored)
    for column, kind in KINDS.items():
        for average in ("micro", "macro", "weighted", "none"):
            metric = kind(tags, average=average, strict=bool(scheme), ignore_index=ignored)
            metric.update(preds[:3], target[:3])
            metric.update(preds[3:], target[3:])
            rows = ["A", "B-B", "UNSEEN"] if average == "none" else [f"{average} avg"]
            expected = [report[row][column] if row in report else 0 for row in rows]
            assert metric.compute().flatten().tolist() == pytest.approx(expected)


def test_every_form_of_batch_gives_the_same_score():
    preds, target, mask = batch(0)
    lengths = [9, 7, 4, 1, 0, 5]
    ragged = [[row[:n] for row, n in zip(x, lengths, strict=True)] for x in (preds, target)]

    def forms(padded, *masks):
        yield from (padded, padded.numpy(), padded.tolist())
        for live in masks:
            rows = [row[kept] for row, kept in zip(padded, live, strict=True)]
            yield from (rows, [list(row) for row in rows], [row.tolist() for row in rows])

    expected = pytest.approx(oracle(IOB2, [(preds, target, mask)]))
    for ours in forms(preds, mask, mask & (target != -100)):
        for theirs in forms(target, mask):
            assert SpanF1(IOB2)(ours, theirs, mask).item() == expected
    expected = pytest.approx(oracle(IOB2, [(*ragged, [[True] * n for n in lengths])]))
    named = [[IOB2[code] for code in row] for row in ragged[0]]
    for ours in (preds, ragged[0], named):
        assert SpanF1(IOB2)(ours, [row.tolist() for row in ragged[1]]).item() == expected


def test_decoded_words_are_scored_against_word_pieces():
    metric = SpanF1(["O", "B-PER", "I-PER"])
    assert metric([[1, 2]], torch.tensor([[1, 2, -100]])) == 1
    assert metric(torch.tensor([[1, 2, 1]]), [[1, 2, 0]]) == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="pass the mask that `decode` was given"):
        metric([[0, 1, 2]], torch.tensor([[-100, 1, 2, -100]]))
    with pytest.raises(InputError, match="1 targets, but its mask leaves 2 of 3"):
        metric([[1, 2]], [[1]], torch.tensor([[1, 1, 0]]))


def test_metrics_that_agree_on_the_first_batch_stay_apart_in_a_collection():
    tags = ["O", "B-PER", "I-PER"]
    ways = {
        "plain": SpanF1(tags),
        "other tags": SpanF1(["O", "B-PER", "B-LOC"]),
        "strict": SpanF1(tags, strict=True),
        "ignoring": SpanF1(tags, ignore_index=2),
        "precision": SpanPrecision(tags),
    }
    together = MetricCollection({name: metric.clone() for name, metric in ways.items()})
    for rows in (
        ([[1, 0]], [[1, 0]]),
        ([[1, 2, 0, 2, 0, 1, 1, 0, 1, 2]], [[1, 2, 0, 1, 0, 1, 2, 0, 1, 2]]),
    ):
        for metric in (together, *ways.values()):
            metric.update(*rows)
    alone = {name: metric.compute().item() for name, metric in ways.items()}
    assert together.compute() == alone
    assert len(set(alone.values())) == len(ways)
    assert ["plain", "precision"] in map(sorted, together.compute_groups.values())


def test_each_label_gets_its_name():
    metric = SpanRecall(["VERB", "NOUN"], average=None)
    scores = ClasswiseWrapper(metric, metric.labels, prefix="recall/")([[0, 0, 1]], [[0, 1, 1]])
    assert scores == {"recall/NOUN": 0.5, "recall/VERB": 1}


def test_counts_that_the_first_release_kept_still_load():
    metric = SpanF1(IOB2)
    metric.load_state_dict({name: torch.tensor(1) for name in ("correct", "found", "gold")})
    metric.update([[0]], [[2]])
    assert metric.compute() == pytest.approx(2 / 3)


def test_an_unknown_average_is_refused():
    with pytest.raises(InputError, match="unknown average 'mean'"):
        SpanF1(IOB2, average="mean")


def test_the_ignored_tag_is_one_number_and_is_skipped_by_its_name_too():
    metric = SpanF1(["<pad>", "O", "B-PER"], ignore_index=np.int64(0))
    assert metric([[2, 2]], [[2, 0]]) == metric([[2, 2]], [["B-PER", "<pad>"]]) == 1
    for wrong in ("O", [0, -100]):
        with pytest.raises(InputError, match="ignore_index must be one number"):
            SpanF1(IOB2, ignore_index=wrong)
