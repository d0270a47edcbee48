import json

import numpy as np
import pytest
import torch
from transformers import BertConfig, BertForTokenClassification, BertModel, BertTokenizerFast

from lightdal.corpus import TagSet
from lightdal.errors import InputError
from lightdal.leaqi.guides.advice import Advice, voted
from lightdal.leaqi.guides.named import open_guide

OURS = TagSet(("location", "person", "product"))
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b", "c", "d", "##a", "##b"]


def said(guide, *texts, ours=OURS, part="guesses"):
    advice = Advice.of("it", open_guide(guide, ours), [text.split() for text in texts], ours)
    codes, names = getattr(advice, part), (*ours.names, "?")
    return [" ".join(names[code] for code in codes[i]) for i in range(len(texts))]


@pytest.fixture
def crowd(tmp_path):
    rows = "Bo B-PER,saw O,Oslo B-GPE,,An O,iPad B-MISC,,Bo O,saw O,Oslo O"
    (path := tmp_path / "a,b.conll").write_text(rows.replace(",", "\n") + "\n")
    return f"file:{path}"


def test_labels_match_by_synonym_and_a_lacking_one_is_never_denied(crowd):
    assert said(crowd, "An iPad", "Bo saw Oslo", "Bo left") == ["O ?", "O O O", "? ?"]
    assert said(crowd, "Bo saw Oslo") == ["B-person O B-location"]
    assert said(crowd, "Bo saw Oslo", part="tags") == ["B-person ? B-location"]


def test_a_table_comes_before_synonyms(crowd):
    assert said(f"{crowd},MISC=product", "An iPad", part="tags") == ["O B-product"]
    assert said(f"{crowd},PER=O,GPE=_,MISC=person", "Bo saw Oslo") == ["O O ?"]


@pytest.mark.parametrize(
    ("more", "ours", "message"),
    [
        (",ORG=person", OURS, "no label 'ORG': GPE, MISC, PER"),
        (",PER=human", OURS, "'human' is not among location"),
        ("", TagSet(("gene",)), "THEIRS=OURS"),
        ("", TagSet(("NOUN",), "plain"), "gives entities"),
        (",--tags=2", OURS, "--tag-field"),
        (",--tag-field=none", OURS, "has no labels"),
    ],
)
def test_a_mapping_that_cannot_work_is_refused(more, ours, message, crowd):
    with pytest.raises(InputError, match=message):
        said(crowd + more, "Bo", ours=ours)


def test_the_file_may_cut_words_and_sentences_differently(tmp_path):
    text = "Nobody came to St.Ives that year. So Anna-Lena left. It rained on Oslo for days on end."
    names = {"St.Ives": "LOC", "Anna-Lena": "PER", "Oslo": "LOC"}
    spans = [[text.index(x), text.index(x) + len(x), label] for x, label in names.items()]
    (path := tmp_path / "crowd.jsonl").write_text(json.dumps({"text": text, "label": spans}))
    last, first, second = said(
        f"file:{path}",
        "It rained on Oslo for days on end.",
        "Nobody came to St . Ives that year .",
        "So An na-Lena left .",
    )
    assert last == "O O O B-location O O O O"
    assert first == "O O O B-location I-location I-location O O O"
    assert second == "O B-person I-person O O"


def test_guides_vote_and_the_earlier_wins_a_tie():
    opinions = np.array([[1, 1, -1, -1], [2, 2, 2, -1], [2, 0, 0, -1]])
    assert voted(list(opinions), 3).tolist() == [2, 1, 2, -1]


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTDAL_PRECISION", "float32")

    def save(*classes, kind=BertForTokenClassification):
        torch.manual_seed(0)
        sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 34}
        sizes |= {"num_hidden_layers": 1, "num_attention_heads": 1, "initializer_range": 1.0}
        network = kind(
            BertConfig(vocab_size=len(WORDS), id2label=dict(enumerate(classes)), **sizes)
        )
        tokenizer = BertTokenizerFast(vocab={word: i for i, word in enumerate(WORDS)})
        for part in (network, tokenizer):
            part.save_pretrained(tmp_path / "model")
        return f"hf:{tmp_path / 'model'}", network.eval(), tokenizer

    return save


@pytest.mark.parametrize(
    ("classes", "table"),
    [
        (("O", "B-PER", "B-LOC"), ""),
        (("O", "S-PER", "U-LOC"), ""),
        (("LABEL_0", "LABEL_1", "LABEL_2"), ",LABEL_0=O,LABEL_1=B-PER,LABEL_2=B-LOC"),
    ],
)
def test_a_models_word_has_the_class_of_its_first_piece(classes, table, model):
    guide, network, tokenizer = model(*classes)
    text = "c ab d baa a c dbb b ca d a"
    pieces = tokenizer(text.split(), is_split_into_words=True, return_tensors="pt")
    best = network(**pieces).logits[0].argmax(1)
    firsts = [pieces.word_ids().index(word) for word in range(len(text.split()))]
    expected = [("O", "B-person", "B-location")[best[i]] for i in firsts]
    assert len(set(expected)) > 1
    assert said(guide + table, text) == [" ".join(expected)]


def test_a_long_sentence_is_tagged_to_its_end_and_only_once(model, monkeypatch):
    guide, text = model("O", "PER", "LOC")[0], "a b c d " * 40
    assert "?" not in (first := said(guide, text))[0]
    monkeypatch.setattr(BertForTokenClassification, "forward", None)
    assert said(guide, text) == first


def test_a_model_of_another_kind_is_refused(model):
    with pytest.raises(InputError, match="no token-classification model: it is BertModel"):
        open_guide(model("a", "b", kind=BertModel)[0], OURS)
