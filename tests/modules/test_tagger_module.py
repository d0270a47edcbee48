import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from lightning import Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader

from lightdal import InputError, TaggerDataModule, load_tagger, read_corpus
from lightdal.cli import main
from lightdal.corpus import write_corpus
from lightdal.encoders.hashed import HashedEncoder
from lightdal.metrics import summarise
from lightdal.modules.tagger import TaggerModule

SAMPLE = read_corpus("sample/en")
PAIRS = [(list(s.tokens), list(s.tags)) for s in SAMPLE.train[:64]]
WORDS, TAGS = map(list, zip(*PAIRS, strict=True))
TINY = [
    (["Anna", "Berg", "left", "Oslo"], ["B-PER", "I-PER", "O", "B-LOC"]),
    (["they", "left", "early"], ["O", "O", "O"]),
]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")  # So that what seed_everything sets is undone.
    torch.manual_seed(0)


def loader(items, size=16):
    return DataLoader(items, batch_size=size, collate_fn=list)


def trainer(epochs=8, **options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    options.setdefault("enable_checkpointing", False)
    return Trainer(max_epochs=epochs, accelerator="cpu", **quiet, **options)


def fit(items, size=16, epochs=8, **options):
    model = TaggerModule(**{"encoder": "hashed"} | options)
    trainer(epochs).fit(model, loader(items, size))
    return model


def score(model, *parts):
    return trainer().test(model, [loader(part) for part in parts], verbose=False)[0]


@pytest.mark.parametrize("head", ["crf", "rnn"])
def test_it_learns_scores_as_seqeval_and_saves_the_same_tagger(head):
    model = fit(PAIRS, head=head, epochs=12)
    predicted = [tags for batch in trainer().predict(model, loader(WORDS)) for tags in batch]
    assert summarise(TAGS, predicted).score > 0.5
    dev = SAMPLE.dev[:50]
    assert score(model, PAIRS, dev) == pytest.approx(
        {
            "test/f1/0": summarise(TAGS, predicted).score,
            "test/f1/1": summarise([s.tags for s in dev], model(dev)).score,
        }
    )
    model.save_tagger("saved")
    assert [list(s.tags) for s in load_tagger("saved").tag(WORDS)] == predicted
    assert TaggerModule(tagger="saved")(WORDS) == predicted


NAMES = ["I-PER", "O", "B-LOC", "B-PER"]
BIOES = {"I-PER": "E-PER", "B-LOC": "S-LOC"}


@pytest.mark.parametrize(
    ("item", "names"),
    [
        (lambda w, t: {"tokens": w, "tags": t}, None),
        (lambda w, t: {"tokens": w, "ner_tags": [NAMES.index(x) for x in t]}, NAMES),
        (lambda w, t: (w, torch.tensor([NAMES.index(x) for x in t])), np.array(NAMES)),
        (lambda w, t: (w, [BIOES.get(x, x) for x in t]), None),
        (lambda w, t: (w, [x.replace("B-", "I-") for x in t]), None),
        (lambda w, t: (w, [x.split("-")[-1] for x in t]), ["O", "PER", "LOC"]),
    ],
    ids=["dict", "numbers", "tensor", "bioes", "io", "bare"],
)
def test_other_ways_to_write_the_data_give_the_same_weights(item, names):
    other = fit([item(*pair) for pair in TINY], 1, 1, tags=names)
    torch.testing.assert_close(other.network.state_dict(), fit(TINY, 1, 1).network.state_dict())


@pytest.mark.parametrize("head", ["crf", "rnn"])
def test_partial_labels_and_empty_batches(head):
    partial = [(TINY[0][0], [None, "I-PER", -100, None])] * 2
    model = fit([*TINY, *partial, ([], []), (["unlabelled"], None)], 1, 15, head=head)
    assert model([TINY[0][0], [], "they left early"]) == [TINY[0][1], [], TINY[1][1]]
    assert model([[]]) == [[]]


def test_word_vectors_and_parts_of_speech():
    Path("v.txt").write_text("the 1 0 0\ncat 0 1 0\ndog 0 1 0.1\nsleeps 0 0 1\n")
    model = fit([(["the", "cat", "sleeps"], ["DET", "NOUN", "VERB"])], encoder="vectors:v.txt")
    gold = [(["the", "dog", "sleeps", "sleeps"], ["DET", "NOUN", "VERB", "ADV"])]
    assert score(model, gold) == {"test/f1": 0.75}


def test_a_frozen_encoder_runs_once(monkeypatch):
    trainer(1).fit(TaggerModule("hashed"), loader(PAIRS), loader(TINY))
    monkeypatch.delattr(HashedEncoder, "encode")
    again = trainer(1)
    again.fit(TaggerModule("hashed"), loader(PAIRS), loader(TINY))
    assert "val/f1" in again.callback_metrics


def test_it_starts_from_a_saved_tagger_with_other_labels():
    source = fit(PAIRS)
    source.save_tagger("source")
    tags = ["O", "B-NEW", "B-PER", "B-LOC", "B-ORG", "B-MISC"]
    model = fit(PAIRS, epochs=1, tagger=Path("source"), tags=tags, learning_rate=0)
    assert "NEW" in model.network.tagset.labels
    assert summarise(source(WORDS), model(WORDS)).score > 0.9


def test_checkpoints_hold_plain_data_and_resume_exactly():
    options = {"head": "rnn", "learning_rate": np.float64(0.01), "dimensions": np.int64(16)}
    whole = TaggerModule("hashed", **options)
    each = ModelCheckpoint("saved", "{epoch}", save_top_k=-1)
    trainer(2, callbacks=each, enable_checkpointing=True).fit(whole, loader(PAIRS))

    resumed = TaggerModule("hashed", **options)
    trainer(2).fit(resumed, loader(PAIRS), ckpt_path="saved/epoch=0.ckpt", weights_only=True)
    loaded = TaggerModule.load_from_checkpoint("saved/epoch=1.ckpt", weights_only=True)
    copied = TaggerModule()
    copied.load_state_dict(whole.state_dict())
    for model in (resumed, loaded, copied):
        torch.testing.assert_close(
            model.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0
        )
    with pytest.raises(InputError, match="made for the labels LOC, MISC, ORG, PER"):
        trainer(2).fit(TaggerModule("hashed"), loader(TINY), ckpt_path="saved/epoch=0.ckpt")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DataLoader(TINY), {}, "collate_fn=list"),
        (loader([(["a"], [1])]), {}, r"TaggerModule\(tags="),
        (loader([(["a", "b"], ["O"])]), {}, "2 tokens but 1 tags"),
        (loader([["a", "b"]]), {}, "has no tags"),
        (loader(TINY), {"tags": ["O", "B-PER"]}, "Anna.*unknown tag 'B-LOC'"),
    ],
)
def test_bad_data_is_refused_before_the_encoder_loads(data, options, message):
    with pytest.raises(InputError, match=message):
        trainer().fit(TaggerModule("./no-such-encoder", **options), data)


def logged(name):
    files = sorted(Path("runs/tagger/lightning_logs").glob("*/metrics.csv"))
    rows = [row for file in files for row in csv.DictReader(file.read_text().splitlines())]
    return [float(row[name]) for row in rows if row.get(name)]


def run(command, options=""):
    return main([command, "--config", "tagger.yaml", *options.split()])


def test_the_four_commands(capsys):
    assert run("test") == 2
    assert "run fit first" in capsys.readouterr().err
    assert run("fit", "--model.encoder hashed --trainer.max_epochs 2 --data.batch_size 50") == 0
    assert [run(command) for command in ("validate", "test", "predict")] == [0, 0, 0]
    assert "Warning" not in capsys.readouterr().err
    _, fitted, validated = logged("val/f1")
    assert fitted == validated > 0.3
    predicted = read_corpus("runs/tagger/predictions.jsonl")
    written = summarise([s.tags for s in SAMPLE.test], [s.tags for s in predicted]).score
    assert run("test", "--ckpt_path runs/tagger/checkpoints/last.ckpt") == 0
    assert logged("test/f1") == pytest.approx([written] * 2, abs=0.005)

    Path("raw.txt").write_text("Anna left.  She is in Oslo.")
    assert run("predict", "--data.predict raw.txt --trainer.callbacks.out out.jsonl") == 0
    assert json.loads(Path("out.jsonl").read_text().splitlines()[1])["start"] == 12
    for command, options, message in [
        ("test", "--model.encoder other", "made for the encoder hashed"),
        ("validate", "--data.train raw.txt", "--data.dev FILE"),
        ("fit", "--data.train raw.txt", "raw.txt has no tags"),
        ("predict", "--data.predict raw.txt --trainer.callbacks.out raw.txt", "would be lost"),
        ("test", "--trainer.precision 64", "precision must be"),
    ]:
        assert run(command, options) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize("stage", ["validate", "test", "predict"])
def test_missing_text_leaves_no_patch_on_dataloader(stage):
    model, before = fit(TINY, epochs=1), DataLoader.__init__
    with pytest.raises(InputError, match="there is no"):
        getattr(trainer(), stage)(model, TaggerDataModule(train="unread.conll"))
    assert DataLoader.__init__ is before


RANKS = """
import sys, torch
from lightning import Trainer
from lightdal.modules.tagger import TaggerModule
from lightdal.modules.tagger_data import TaggerDataModule
from lightdal.modules.tagger_writer import PredictionWriter

data = TaggerDataModule(train="few.conll", dev="few.conll", predict="few.conll", batch_size=4)
options = dict(accelerator="cpu", devices=2, strategy="ddp_fork", logger=False)
Trainer(max_epochs=3, **options).fit(model := TaggerModule("hashed"), data)
model.save_tagger("tagger")
Trainer(callbacks=PredictionWriter(), **options).predict(model, data)
"""


def test_two_ranks_train_and_write_each_prediction_once_in_order():
    write_corpus(SAMPLE.train[:21], "conll", "few.conll")
    done = subprocess.run(
        [sys.executable, "-c", RANKS], capture_output=True, text=True, check=False, timeout=600
    )
    assert done.returncode == 0, done.stderr
    expected = load_tagger("tagger").tag(SAMPLE.train[:21])
    written = read_corpus("predictions.jsonl")
    assert [(s.tokens, s.tags) for s in written] == [(s.tokens, s.tags) for s in expected]


@pytest.mark.parametrize("head", ["crf", "rnn"])
def test_the_validation_loss_is_the_training_loss_of_each_loader(head):
    model = TaggerModule("hashed", head=head, learning_rate=0)
    (fitting := trainer(1)).fit(model, loader(PAIRS, 64), loader(PAIRS, 24))
    losses = fitting.callback_metrics
    assert losses["val/loss"] == pytest.approx(losses["train/loss"].item(), rel=1e-5)
    new, unknown = ([(["Anna", "left"], ["B-PER", tag])] for tag in ("B-NEW", None))
    scores = trainer().validate(model, list(map(loader, (PAIRS, new, unknown))), verbose=False)[0]
    assert scores["val/loss/0"] == pytest.approx(losses["val/loss"].item(), rel=1e-5)
    assert scores["val/loss/1"] == scores["val/loss/2"] > 0
