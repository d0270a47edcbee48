import sys

import pytest
import torch
from seqeval.metrics import f1_score

from lightdal.errors import InputError
from lightdal.metrics.span_f1 import SpanF1

IOB2 = ["B-PER", "I-LOC", "O", "I-PER", "B-LOC"]
BIOES = ["O", "B-X", "I-X", "E-X", "S-X"]


def batch(seed, size=6):
    """Predictions, targets with some -100, and a mask with holes."""
    torch.manual_seed(seed)
    target, noise = torch.randint(5, (2, size, 9))
    preds = torch.where(torch.rand(size, 9) < 0.7, target, noise)
    target[torch.rand(size, 9) < 0.1] = -100
    return preds, target, torch.rand(size, 9) < 0.8


def oracle(tags, batches):
    rows = [
        [(tags[t], tags[p]) for p, t, kept in zip(*row, strict=True) if kept and t != -100]
        for tensors in batches
        for row in zip(*tensors, strict=True)
    ]
    return f1_score(*([[pair[side] for pair in row] for row in rows] for side in (0, 1)))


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
        ([[0]], "each unmasked position"),
    ],
)
def test_bad_predictions_are_refused(preds, message):
    with pytest.raises(InputError, match=message):
        SpanF1(IOB2).update(preds, torch.tensor([[0, 1]]))


SHARDS = [[(1, 6), (2, 6), (3, 2)], [(4, 3)]]


def score_shard(rank, store):
    torch.set_num_threads(1)
    torch.distributed.init_process_group("gloo", store.as_uri(), rank=rank, world_size=2)
    metric = SpanF1(IOB2)
    for seed, size in SHARDS[rank]:
        metric.update(*batch(seed, size))
    store.with_name(f"{rank}.txt").write_text(str(metric.compute().item()))
    torch.distributed.destroy_process_group()


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and names the loopback interface")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_two_ranks_with_unequal_shards_agree_with_seqeval(tmp_path):
    torch.multiprocessing.start_processes(score_shard, (tmp_path / "s",), 2, start_method="fork")
    expected = oracle(IOB2, [batch(*spec) for shard in SHARDS for spec in shard])
    for rank in range(2):
        assert float((tmp_path / f"{rank}.txt").read_text()) == pytest.approx(expected)


@pytest.mark.parametrize("tags", ["O B-PER I-PER", "O B I", "o b_per i_per"])
def test_a_padding_name_does_not_turn_it_into_accuracy(tags):
    metric = SpanF1(["<pad>", *tags.split()])
    metric.update(torch.tensor([[2, 0, 1, 1, 1]]), torch.tensor([[2, 1, 1, 2, 3]]))
    assert metric.compute() == pytest.approx(2 / 3)
