import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from lightning import Trainer
from numpy.testing import assert_allclose
from torch.utils.data import DataLoader

from lightdal import InputError, Sentence, TaggerModule, load_tagger, read_corpus, simulate, train
from lightdal.cli import main
from lightdal.corpus import TagSet, write_corpus
from lightdal.corpus.catalogue import CATALOGUE
from lightdal.corpus.synonyms import renamed
from lightdal.encoders import DEFAULT_ENCODER, Encoded, lexicon
from lightdal.encoders.lexicon import Lexicon
from lightdal.metrics import summarise
from lightdal.report import curve_area
from lightdal.taggers import good as recipe
from lightdal.taggers.text import SHIPPED, load_source

SAMPLE = read_corpus("sample/en")
FEW, REST = SAMPLE.train[:60], SAMPLE.train[60:300]


def f1(tagger, gold=SAMPLE.test):
    return summarise([s.tags for s in gold], [s.tags for s in tagger.tag(gold)]).score


def relabelled(sentences, **names):
    def tag(old):
        new = names.get(old[2:], old[2:])
        return old[:2] + new if new else "O"

    return [replace(s, tags=tuple(map(tag, s.tags))) for s in sentences]


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    train(FEW, folder, texts=REST, encoder="hashed")
    return folder


def test_it_is_the_default_and_beats_quick_on_the_same_labels(good, tmp_path):
    quick = train(FEW, tmp_path, encoder="hashed", dimensions=256)
    assert quick.good is None
    assert f1(load_tagger(good)) > f1(quick) + 0.03


def test_the_tags_of_the_texts_are_not_read_and_untagged_rows_are_texts(good, tmp_path):
    train([*FEW, *(Sentence(s.tokens) for s in REST)], tmp_path, encoder="hashed")
    for name in ("tagger.json", "tagger.safetensors"):
        assert (tmp_path / name).read_bytes() == (good / name).read_bytes()


def test_a_sentence_gets_the_same_scores_whatever_is_around_it(good):
    tagger = load_tagger(good)
    words = [*(s.tokens for s in SAMPLE.test[:5]), (), ("Unheard",), ("",), ("\ud800", "of")]
    together, *alone = (
        tagger.lattice(Encoded.of(tagger.encoder, some)).emissions
        for some in (words, *([each] for each in words))
    )
    assert_allclose(together, np.concatenate(alone), atol=5e-3)


def test_the_lexicon_has_each_common_words_mean(monkeypatch):
    monkeypatch.setattr(lexicon, "ROWS_PER_CHUNK", 7)
    monkeypatch.setattr(lexicon, "MOST_WORDS", 3)
    rng = np.random.default_rng(0)
    words, vectors = np.array(["rare", *rng.choice(list("abc"), 40)]), rng.normal(size=(41, 2))
    counted = np.arange(41) < 35
    found = Lexicon.fit([words[:9], [], words[9:]], vectors, counted, lambda packed: packed)
    own, asked = rng.normal(size=(4, 2)), ["c", "a", "rare", "A"]
    seen = [vectors[(words == word) & (word != "rare") & counted] for word in asked]
    oracle = [np.mean([*rows, x], 0) for rows, x in zip(seen, own, strict=True)]
    assert_allclose(found(asked, own), oracle, atol=2e-3)


def test_a_saved_tagger_lists_no_word_of_its_text(good):
    names = {word for s in REST for word in s.tokens if len(word) > 7 and word[0].isupper()}
    saved = b"".join(path.read_bytes() for path in good.iterdir())
    assert len(names) > 20
    assert [name for name in names if name.encode() in saved] == []


@pytest.mark.parametrize("name", ["detail.gain", "detail.lexicon.counts", "projection.mean"])
def test_changed_statistics_do_not_match_the_fingerprint(good, name, tmp_path):
    path = shutil.copytree(good, tmp_path / "copy") / "tagger.safetensors"
    arrays = safetensors.numpy.load_file(path)
    arrays[name][0] += 1
    safetensors.numpy.save_file(arrays, path)
    with pytest.raises(InputError, match="not the ones that it was saved with"):
        load_tagger(path.parent)


def test_the_penalty_follows_the_names_and_not_the_words_around_them():
    tagset = TagSet(("A",))
    few, padded, many = (np.repeat([1, 0, -1], n) for n in ([99, 0, 0], [99, 999, 9], [399, 0, 0]))
    assert recipe.penalty(few, tagset) == recipe.penalty(padded, tagset)
    assert recipe.penalty(many, tagset) == pytest.approx(2 * recipe.penalty(few, tagset))


def test_the_coupling_is_the_precision_of_shared_weights():
    own, label, place = np.random.default_rng(0).normal(size=(3, 5, 200_000))
    named = own[1:] * 0.5**0.5 + label[[0, 0, 1, 1]] + place[[0, 1, 0, 1]]
    covariance = np.cov([own[0] * 1.5**0.5, *named])
    assert_allclose(np.linalg.inv(recipe.coupling(TagSet(("A", "B")))), covariance, atol=0.03)


@pytest.mark.parametrize(
    ("theirs", "ours", "expected"),
    [
        ("PER LOC ORG", "Person place Company dish", "Person place Company"),
        ("PER LOC", "per GPE location", "per location"),
        ("LOC GPE", "GPE", "LOC GPE"),
        ("city country", "LOC", "LOC country"),
        ("LOC PER", "city country", "LOC PER"),
        ("Drug", "DRUG", "DRUG"),
    ],
)
def test_labels_match_by_name_and_then_by_synonym(theirs, ours, expected):
    assert renamed(theirs.split(), ours.split()) == tuple(expected.split())


def test_a_source_helps_by_synonym_and_its_other_labels_become_no_entity(english, tmp_path):
    names = {"PER": "person", "LOC": "place", "ORG": "", "MISC": ""}
    few, gold = relabelled(FEW[:4], **names), relabelled(SAMPLE.test, **names)
    helped, quick, alone = (
        f1(train(few, tmp_path, texts=REST, labels="person,place", **options), gold)
        for options in (
            {"source_tagger": english},
            {"source_tagger": english, "effort": "quick"},
            {"encoder": "hashed"},
        )
    )
    assert helped > max(quick, alone + 0.3)


def test_a_label_that_the_source_lacks_is_learned_as_well_as_without_it(good, tmp_path):
    source = relabelled(SAMPLE.train[300:700], PER="")
    train(source, tmp_path / "source", encoder="hashed", effort="quick")
    helped = train(FEW, tmp_path, texts=REST, source_tagger=tmp_path / "source")
    gold = [s.tags for s in SAMPLE.test]
    with_source, without = (
        summarise(gold, [s.tags for s in tagger.tag(SAMPLE.test)])
        for tagger in (helped, load_tagger(good))
    )
    assert with_source.score > without.score
    assert with_source.by_type["PER"].f1 > without.by_type["PER"].f1 - 0.02


def test_the_lightning_module_scores_the_good_head(good):
    module, batch = TaggerModule(tagger=good), DataLoader(SAMPLE.test, 64, collate_fn=list)
    trainer = Trainer(logger=False, enable_progress_bar=False, accelerator="cpu")
    (scores,) = trainer.test(module, batch, verbose=False)
    assert scores["test/f1"] == pytest.approx(f1(load_tagger(good)), abs=1e-6)


def test_simulate_chooses_with_quick_and_scores_good_at_each_tenth(tmp_path):
    options = {"strategies": "entropy", "budget": 400, "unit": "tokens", "seeds": 1}
    quick, rich = (
        simulate(REST, SAMPLE.test, encoder="hashed", effort=effort, out=tmp_path, **options)
        for effort in ("quick", "good")
    )
    (run,), costs = rich.runs, [point.tokens for point in quick.runs[0].curve]
    assert run.chosen == quick.runs[0].chosen
    paid = [max(c for c in (0, *costs) if c <= 40 * tenth) for tenth in range(1, 11)]
    assert [point.tokens for point in run.curve] == sorted(set(paid) - {0})
    assert curve_area(run, 400, "tokens") > curve_area(quick.runs[0], 400, "tokens")
    assert rich.ceilings["corpus"] > quick.ceilings["corpus"]
    assert json.loads((tmp_path / "results.json").read_text())["setup"]["effort"] == "good"


def test_token_level_learners_and_unknown_efforts_are_refused():
    with pytest.raises(InputError, match="leave out --effort"):
        simulate(FEW, FEW, strategies="frugal", effort="good", encoder="hashed")
    for job in (lambda **x: simulate(FEW, FEW, **x), lambda **x: train(FEW, "unused", **x)):
        with pytest.raises(InputError, match="unknown effort 'great'"):
            job(effort="great")


def test_one_word_is_enough_to_train_on(tmp_path):
    write_corpus([Sentence(("Anna",), ("B-PER",))], "conll", tmp_path / "one.conll")
    assert main(["train", f"{tmp_path}/one.conll", "--encoder=hashed", f"--out={tmp_path}"]) == 0
    assert load_tagger(tmp_path).tag("Anna")[0].tags == ("B-PER",)
    assert len(load_tagger(tmp_path).tag("Quite other words")[0].tags) == 3


def test_the_shipped_tagger_is_small_and_credits_its_free_corpora():
    shipped = load_tagger("shipped")
    assert (shipped.labels, shipped.encoder.name) == (("PER", "LOC", "ORG"), DEFAULT_ENCODER)
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 10**6
    lines = (SHIPPED / "CREDITS.txt").read_text("utf-8").split("\n\n")[1].splitlines()
    assert len(lines) == 4
    for name, credit in (line.split(": ") for line in lines):
        assert credit == f"{CATALOGUE[name].credit}, CC BY-SA 4.0"


@pytest.mark.parametrize("name", ["shipped", "none"])
def test_a_folder_of_a_reserved_name_wins(name, good, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (load_source(name) is None) == (name == "none")
    shutil.copytree(good, name)
    assert load_source(name).encoder.name == "hashed"
