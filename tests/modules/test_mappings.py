"""`label2id` and `id2label`, wherever tags are given."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from lightning import Trainer
from torch.utils.data import DataLoader

from lightdal import CRF, InputError, Sentence, SpanF1, TaggerModule, read_corpus
from lightdal.cli import main
from lightdal.corpus import TagSet
from lightdal.taggers.supervision import tagset_of

LABEL2ID = {"B-PER": 1, "I-PER": 2, "O": 0}
ID2LABEL = {number: name for name, number in LABEL2ID.items()}
MAPPINGS = {
    "label2id": LABEL2ID,
    "id2label": ID2LABEL,
    "config.json": json.loads(json.dumps(ID2LABEL)),
    "numbers as text": {name: str(number) for name, number in LABEL2ID.items()},
    "numpy": {np.str_(name): np.int64(number) for name, number in LABEL2ID.items()},
    "with the ignored": {"<pad>": -100} | LABEL2ID,
}
TAKERS = {
    "CRF": lambda tags: CRF(3, tags=tags, scheme="iob2"),
    "SpanF1": SpanF1,
    "TagSet": TagSet,
    "TaggerModule": lambda tags: TaggerModule("hashed", tags=tags),
}
WORDS = ["Anna", "Berg", "left"]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")  # So that what seed_everything sets is undone.
    Path("rows.jsonl").write_text(json.dumps({"tokens": WORDS, "ner_tags": [1, 2, 0]}))


@pytest.mark.parametrize("tags", MAPPINGS.values(), ids=MAPPINGS)
def test_the_numbers_count_and_not_the_order(tags):
    crf = CRF(3, True, tags=tags, scheme="iob2")
    assert crf.decode(20.0 * torch.eye(3)[[1, 2, 0]][None]) == [[1, 2, 0]]
    score = SpanF1(tags)(torch.tensor([[1, 2, 0, 0]]), torch.tensor([[1, 2, 0, 1]]))
    assert score == pytest.approx(2 / 3)
    assert TagSet(tags) == TagSet(("PER",))
    assert TagSet(tags, "plain").decode([1, 2, 0]) == ["B-PER", "I-PER", "O"]
    assert read_corpus("rows.jsonl", tag_names=tags)[0].tags == ("B-PER", "I-PER", "O")
    assert TaggerModule("hashed", tags=tags).hparams["tags"] == ["O", "B-PER", "I-PER"]


def test_a_checkpoint_keeps_the_numbering():
    rows = DataLoader([(WORDS, [1, 2, 0])], collate_fn=list)
    trainer = Trainer(max_epochs=10, accelerator="cpu", logger=False, enable_checkpointing=False)
    trainer.fit(TaggerModule("hashed", tags=MAPPINGS["numpy"]), rows)
    trainer.save_checkpoint("last.ckpt")
    loaded = TaggerModule.load_from_checkpoint("last.ckpt", weights_only=True)
    assert loaded([WORDS]) == [["B-PER", "I-PER", "O"]]
    assert trainer.test(loaded, rows, verbose=False) == [{"test/f1": 1}]


def test_a_config_takes_mappings():
    given = f"--model.tags={json.dumps(LABEL2ID)}", f"--data.tag_names={json.dumps(ID2LABEL)}"
    options = "--config tagger.yaml --model.encoder hashed --data.train rows.jsonl"
    assert main(["fit", *options.split(), *given]) == 0
    assert main(["test", *options.split(), *given, "--data.test=rows.jsonl"]) == 0
    path = "runs/tagger/checkpoints/last.ckpt"
    loaded = TaggerModule.load_from_checkpoint(path, weights_only=True)
    assert loaded([(WORDS, [1, 2, 0])]) == [["B-PER", "I-PER", "O"]]


@pytest.mark.parametrize("take", TAKERS.values(), ids=TAKERS)
@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ({"O": 0, "B-PER": 1, "I-PER": 3}, "no tag has the number 2"),
        ({1: "O", 2: "B-PER", 3: "I-PER"}, "no tag has the number 0"),
        ({"O": 0, "B-PER": 1, "I-PER": 1}, "'B-PER' and 'I-PER' have the same number, 1"),
        ({0: "O", 1: "B-PER", "1": "I-PER"}, "have the same number, 1"),
        ({0: "O", 1: "B-PER", 2: "B-PER"}, "1 and 2 have the same name, 'B-PER'"),
        ({"O": 0, 1: "B-PER", 2: "I-PER"}, "from names to whole numbers"),
        ({"O": 0.0, "B-PER": 1.0, "I-PER": 2.0}, "from names to whole numbers"),
        ({}, "tags must be a list of names"),
    ],
)
def test_a_mapping_that_is_no_numbering_is_refused(take, tags, message):
    with pytest.raises(InputError, match=message):
        take(tags)


def test_a_tag_set_refuses_numbers_that_it_cannot_keep():
    with pytest.raises(InputError, match="numbers its tags O, B-PER, I-PER, and this mapping"):
        TagSet({"B-PER": 0, "I-PER": 1, "O": 2})


def test_labels_may_be_numbered():
    labels = {"1": "NOUN", "0": "VERB"}
    assert tagset_of([Sentence(["go"], ["VERB"])], "pool", labels).names == ("VERB", "NOUN")
