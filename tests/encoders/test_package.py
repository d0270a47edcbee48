import json
import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForTokenClassification,
    AutoTokenizer,
    pipeline,
)

from lightdal import InputError, load_tagger, package, read_corpus, train
from lightdal.cli import main
from lightdal.encoders import Encoded
from lightdal.takeaway.card import card
from lightdal.takeaway.digest import Digest

SAMPLE = read_corpus("sample/en").train[:40]
SENTENCES = [["Anna", "met", "Bo"], ["Oslo"], ["Li", "Na", ",", "Tenletters"]]


@pytest.fixture(autouse=True)
def exact(monkeypatch):
    monkeypatch.setenv("LIGHTDAL_PRECISION", "float32")


def retagged(rename):
    return [replace(each, tags=tuple(map(rename, each.tags))) for each in SAMPLE[:10]]


def as_best(folder, tokenizer, kind, sentences):
    """As `best` leaves a tagger, without the time that fine-tuning takes. No weight is plain."""
    tokenizer = AutoTokenizer.from_pretrained(tokenizer)
    shape = {"hidden_size": 24, "num_hidden_layers": 4, "num_attention_heads": 2}
    shape |= {"intermediate_size": 32, "hidden_dim": 32, "max_position_embeddings": 300}
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = AutoModel.from_config(
            AutoConfig.for_model(kind, vocab_size=len(tokenizer), **shape)
        )
        for weights in model.parameters():
            weights += 0.2 * torch.randn_like(weights)
    model.save_pretrained(folder / "encoder")
    tokenizer.save_pretrained(folder / "encoder")
    tagger = train(sentences, folder, encoder=f"{folder}/encoder@4")
    text = Encoded.of(tagger.encoder, [each.tokens for each in sentences])
    Digest.fit(tagger, text).save(tagger)
    return tagger


def emissions_of(digest, tagger, words):
    """What the digest means, word by word."""
    views, (window,) = tagger.encoder.views([words]), tagger.encoder.load().cutter.windows([words])
    table, edges = dict(zip(digest.pieces, digest.table, strict=True)), [*window.positions, -1]
    rows, last = [], len(words) - 1
    for i in range(len(words)):
        near = [i, max(i - 1, 0), min(i + 1, last)]
        traits = digest.traits[[window.pieces[edges[j]] for j in near]]
        inputs = [*views[:, i], *views[0, near[1:]], views[0, i] * traits[0, -1]]
        pieces = window.pieces[edges[i] : edges[i + 1]]
        row = sum(x @ weights for x, weights in zip(inputs, digest.weights, strict=True))
        row += sum(table.get(piece, 0) for piece in pieces) / len(pieces)
        row += np.einsum("nt,ntk->k", traits, digest.trait_weights)
        rows.append(row + [1, i == 0, i == last] @ digest.biases)
    return np.array(rows)


def first_logits(folder, sentences):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(sentences, is_split_into_words=True, padding=True, return_tensors="pt")
    logits = AutoModelForTokenClassification.from_pretrained(folder)(**inputs).logits.detach()
    return [
        logits[n, [inputs.word_to_tokens(n, i).start for i in range(len(words))]].numpy()
        for n, words in enumerate(sentences)
    ]


@pytest.fixture(scope="module")
def packed(bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIGHTDAL_PRECISION", "float32")
        as_best(folder / "tagger", bert, "bert", SAMPLE)
    assert main(["package", f"--tagger={folder}/tagger", f"--out={folder}/model"]) == 0
    return folder


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta"])
def test_for_parts_of_speech_the_logits_are_the_digests(kind, bert, roberta, tmp_path):
    tagged = retagged(lambda tag: "WORD" if tag == "O" else tag[2:])
    tagger = as_best(tmp_path, roberta if kind == "roberta" else bert, kind, tagged)
    digest, sentences = Digest.of(tagger), SENTENCES[:2]
    found = first_logits(package(tmp_path, tmp_path / "model"), sentences)
    for words, logits in zip(sentences, found, strict=True):
        assert logits == pytest.approx(emissions_of(digest, tagger, words), abs=0.03)
    config = AutoConfig.from_pretrained(tmp_path / "model")
    assert list(config.id2label.values()) == sorted({tag for each in tagged for tag in each.tags})


def test_the_logits_are_the_scores_of_the_best_paths_by_enumeration(packed, tmp_path):
    """Under a chain in which one entity after another scores as leaving plus entering."""
    folder, rng = shutil.copytree(packed / "tagger", tmp_path / "t"), np.random.default_rng(0)
    tagger = load_tagger(folder)
    digest, model = Digest.of(tagger), tagger.good.model
    chain = rng.normal(size=(9, 1)) + rng.normal(size=9)
    chain[0, 0] += 2
    chain[:, 2::2] = rng.normal(size=(9, 4))
    chain, start, end = (
        np.where(np.isfinite(old), new, -np.inf).astype("f")
        for old, new in zip(model[2:], [chain, *rng.normal(size=(2, 9))], strict=True)
    )
    tagger.good.model = model._replace(transitions=chain, start=start, end=end)
    tagger.save(folder)
    digest = replace(digest, biases=rng.normal(size=(3, 9)).astype("f"), steps=np.array(6))
    digest.save(tagger)

    found = first_logits(package(folder, tmp_path / "model"), SENTENCES)
    for words, logits in zip(SENTENCES, found, strict=True):
        emissions, places = emissions_of(digest, tagger, words), np.arange(len(words))
        paths = np.array(list(product(range(9), repeat=len(words))))
        scores = emissions[places, paths].sum(1) + chain[paths[:, :-1], paths[:, 1:]].sum(1)
        scores += start[paths[:, 0]] + end[paths[:, -1]]
        best = np.array([[scores[paths[:, i] == tag].max() for tag in range(9)] for i in places])
        relative = (logits - logits.max(1, keepdims=True)).clip(-50)
        assert relative == pytest.approx((best - scores.max()).clip(-50), abs=0.1)


def test_a_pipeline_finds_whole_entities_in_raw_text_of_any_length(packed):
    tag = pipeline("token-classification", str(packed / "model"))
    texts = [" ".join(each.tokens) for each in SAMPLE[:12]]
    simple, first = (
        [
            (n, x["start"], x["end"], x["entity_group"])
            for n, found in enumerate(tag(texts, aggregation_strategy=strategy))
            for x in found
        ]
        for strategy in ("simple", "first")
    )
    assert simple == first
    entities = enumerate(load_tagger(packed / "tagger").entities(texts))
    expected = {(n, x.start, x.end, x.label) for n, found in entities for x in found}
    assert len(expected & {*simple}) > 0.4 * len(expected) > 4
    long = " ".join(texts)
    assert tag(long, aggregation_strategy="simple", stride=30)[-1]["end"] > 0.8 * len(long) > 400


def test_only_an_untouched_package_is_replaced(packed, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for tagger in (packed / "tagger", load_tagger(packed / "tagger")):
        package(tagger, tmp_path)
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1
    assert len(list(tmp_path.iterdir())) == 6
    assert "auto_map" not in json.loads((tmp_path / "config.json").read_text())
    for name, old, new in (("config.json", b"PER", b"WHO"), ("model.safetensors", b"pt", b"np")):
        written = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(written.replace(old, new))
        with pytest.raises(InputError, match="would be lost"):
            package(packed / "tagger", tmp_path)
        (tmp_path / name).write_bytes(written)
    (tmp_path / "README.md").write_text("mine")
    for out in (tmp_path, packed / "tagger/encoder"):
        with pytest.raises(InputError, match="would be lost"):
            package(packed / "tagger", out)
    assert (tmp_path / "README.md").read_text() == (tmp_path / "notes.txt").read_text() == "mine"


def test_other_taggers_are_told_what_to_run(packed, tmp_path, capsys):
    train(SAMPLE[:3], tmp_path / "follower", source_tagger=packed / "tagger")
    for tagger in ("shipped", tmp_path / "follower"):
        assert main(["package", f"--tagger={tagger}", f"--out={tmp_path}/out"]) == 2
        assert "lightdal train FILE --effort best" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_an_encoder_of_another_build_is_refused(bert, tmp_path):
    as_best(tmp_path, bert, "roformer", SAMPLE[:2])
    with pytest.raises(InputError, match="cannot be packaged: its encoder is of the type roformer"):
        package(tmp_path, tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))


def test_the_card_says_what_is_on_record_and_labels_stay_text(packed):
    tagger = load_tagger(packed / "tagger")
    written = (packed / "model/README.md").read_text(encoding="utf-8")
    assert (
        f"F1 {100 * tagger.training.score:.1f}**, measured on {tagger.training.scored_on}"
        in written
    )
    assert f"40 labelled sentences, with {sum(map(len, SAMPLE))} tagged words" in written
    assert f"`PER`: {sum(each.tags.count('B-PER') for each in SAMPLE)} in" in written
    assert str(packed) not in written
    assert "CC BY-SA" not in written

    tagger.head.tagset = replace(tagger.head.tagset, labels=("`<img src=x>\n# {a}",))
    unscored = replace(tagger.training, score=None, scored_on=None, from_shipped=True)
    text = card(replace(tagger, training=unscored), 8, 16, 512)
    assert "\n- `` `<img src=x> # {a} ``: 0 in" in text
    assert "F1" not in text
    assert 'license: "cc-by-sa-4.0"' in text
    assert "UD Danish-DDT" in text
