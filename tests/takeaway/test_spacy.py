import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import pytest

from lightdal import InputError, load_tagger, read_corpus, train

spacy = pytest.importorskip("spacy")
import_module("lightdal.takeaway.spacy_factory")
SAMPLE = read_corpus("sample/en")
TEXTS = [" \n".join(each.layout()[0] for each in SAMPLE.test[i : i + 3]) for i in range(0, 30, 3)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagger")
    train(SAMPLE.train[:120], folder, encoder="hashed", effort="quick")
    return folder


def pipeline(folder, language="en", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("lightdal", config={"tagger": str(folder), **config})
    return nlp


def found(doc):
    return [(x.start_char, x.end_char, x.label_, x._.confidence) for x in doc.ents]


def test_the_entities_are_the_taggers_alone_or_in_batches(folder):
    texts = ["", *TEXTS, " \n "]
    entities = load_tagger(folder).entities(texts)
    expected = [[(x.start, x.end, x.label, x.confidence) for x in each] for each in entities]
    assert sum(map(len, expected)) > 15
    nlp = pipeline(folder, "xx")
    assert [found(nlp(text)) for text in texts] == expected
    assert [found(doc) for doc in nlp.pipe(texts, batch_size=5)] == expected
    sure = [[x for x in each if x[3] >= 0.6] for each in expected]
    assert list(map(found, pipeline(folder, min_confidence=0.6).pipe(texts))) == sure != expected


def test_spacy_scores_it(folder):
    nlp = pipeline(folder)
    gold = nlp(TEXTS[0])
    count, gold.ents = len(gold.ents), gold.ents[1:]
    scores = nlp.evaluate([spacy.training.Example(nlp.make_doc(TEXTS[0]), gold)])
    assert (scores["ents_p"], scores["ents_r"]) == pytest.approx((1 - 1 / count, 1))


def test_of_two_entities_in_one_token_the_surer_stays(folder):
    entities = load_tagger(folder).entities(TEXTS[0])[0]
    surest = max(entities, key=lambda entity: entity.confidence)
    nlp = pipeline(folder)
    doc = nlp(spacy.tokens.Doc(nlp.vocab, [TEXTS[0]], [False]))
    assert len(entities) > 1
    assert found(doc) == [(0, len(TEXTS[0]), surest.label, surest.confidence)]


@pytest.mark.parametrize("overwrite", [False, True])
def test_earlier_entities_stay_unless_overwritten(folder, overwrite):
    nlp = pipeline(folder, overwrite=overwrite)
    own, doc = found(nlp(TEXTS[0])), nlp.make_doc(TEXTS[0])
    doc.set_ents([doc.char_span(*own[0][:2], "RULE")])
    assert found(nlp(doc)) == (own if overwrite else [(*own[0][:2], "RULE", None), *own[1:]])


def test_a_saved_pipeline_carries_its_tagger_and_spacy_finds_the_component(folder, tmp_path):
    nlp = pipeline(shutil.copytree(folder, tmp_path / "gone"))
    expected = found(nlp(TEXTS[0]))
    assert found(pickle.loads(pickle.dumps(nlp.get_pipe("lightdal")))(nlp.make_doc(TEXTS[0])))
    nlp.to_disk(tmp_path / "nlp")
    shutil.rmtree(tmp_path / "gone")
    program = """
import sys
sys.modules["torch"] = None  # Then thinc does without it, and importing it fails.
import spacy
spacy.blank("en")
assert "lightdal.takeaway.spacy_factory" in sys.modules and "lightdal.corpus" not in sys.modules
nlp = spacy.load(sys.argv[1])
print([(x.start_char, x.end_char, x.label_, x._.confidence) for x in nlp(sys.argv[2]).ents])
print(nlp.pipe_labels)
"""
    command = [sys.executable, "-c", program, tmp_path / "nlp", TEXTS[0]]
    printed = subprocess.check_output(command, text=True, timeout=300)
    assert printed == f"{expected}\n{{'lightdal': ['LOC', 'MISC', 'ORG', 'PER']}}\n"


def test_parts_of_speech_go_on_spacys_own_tokens(tmp_path):
    def tag(word):
        return "PROPN" if word.istitle() else "word" if word.isalpha() else "PUNCT"

    tagged = [replace(each, tags=tuple(map(tag, each.tokens))) for each in SAMPLE.train[:100]]
    train(tagged, tmp_path, encoder="hashed", effort="quick")
    doc = pipeline(tmp_path)("The man can't go.\n\nThe end.")
    assert [x.text for x in doc if x.tag_] == "The man ca n't go . The end .".split()  # noqa: SIM905
    assert [(x.tag_, x.pos_) for x in (doc[0], doc[1], doc[-1])] == [
        ("PROPN", "PROPN"),
        ("word", ""),
        ("PUNCT", "PUNCT"),
    ]
    assert doc[0]._.confidence > 0.5
    assert not doc.ents
    assert pipeline(tmp_path).evaluate([spacy.training.Example(doc, doc)])["tag_acc"] == 1


def test_a_missing_tagger_is_named(tmp_path):
    with pytest.raises(InputError, match="is not a saved tagger"):
        pipeline(tmp_path)("Text.")
    with pytest.raises(InputError, match="name a saved tagger"):
        pipeline(tmp_path, tagger=None)("Text.")
