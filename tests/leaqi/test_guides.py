import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from lightdal.active.dataset import Dataset, sentences_of
from lightdal.corpus import TagSet
from lightdal.errors import InputError
from lightdal.experiment.guidance import Guidance
from lightdal.leaqi import Gazetteer, open_gazetteer, suggestions
from lightdal.leaqi.guides.advice import Advice
from lightdal.leaqi.guides.keyphrases import Keyphrases
from lightdal.leaqi.guides.named import open_guide
from lightdal.taggers import TextTagger

ENTITIES = TagSet(("LOC", "ORG", "PER"))
POS = TagSet(("NOUN", "PUNCT", "VERB"), "plain")


def tags(guide, text):
    return " ".join(tag or "?" for tag in guide.suggest([text.split()])[0])


def opened(guide, tagset=ENTITIES):
    return open_guide(guide, tagset, [], None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the New York Times in New York", "O B-ORG I-ORG I-ORG O B-LOC I-LOC"),
        ("NEW YORK or new york or New", "B-LOC I-LOC O O O O O"),
        ("AT & T and AT&T", "B-ORG I-ORG I-ORG O B-ORG"),
        ("Anna Berg met Anna and eBay", "B-PER I-PER O O O B-ORG"),
        ("Ko\u0308ln Köln", "B-LOC B-LOC"),
    ],
)
def test_the_longest_name_wins(text, expected):
    names = {
        "LOC": ["New York", "Köln"],
        "ORG": ["New York Times", "AT&T", "ebay"],
        "PER": ["Anna *"],
    }
    assert tags(Gazetteer(names), text) == expected


@pytest.mark.parametrize(
    "content",
    [
        "New York\tLOC\nAcme, Inc.\tORG\n",
        "# names\r\nlocation\tNew York\r\n\r\norganization\tAcme, Inc.\r\n",
        '\ufeffname,label\nNew York,LOC\n"Acme, Inc.",ORG\n',
        "New York;loc\nAcme, Inc.;org\n",
        "New York LOC\nAcme, Inc. ORG\n",
        'New York,LOC,a city\n"Acme, Inc.",ORG,\n',
        '{"label": "LOC", "pattern": [{"lower": "new"}, {"lower": "york"}]}\n'
        '{"label": "ORG", "pattern": [{"shape": "x"}]}\n{"label": "ORG", "pattern": [{}]}\n'
        '{"label": "ORG", "pattern": "Acme, Inc."}\n',
    ],
)
def test_one_file_of_names(content, tmp_path):
    (path := tmp_path / "names.txt").write_bytes(content.encode())
    assert tags(opened(path), "New York Acme , Inc. x") == "B-LOC I-LOC B-ORG I-ORG I-ORG O"


def test_a_folder_of_lists_with_and_without_an_index(tmp_path):
    lists = {"cities.txt": "Oslo:ISO2=NO\n", "a.lst": "Anna\n", "country_adj.lst": "Danish\n"}
    for name, content in lists.items():
        (tmp_path / name).write_text(content)
    text = "Danish Anna Berg in Oslo"
    assert tags(opened(tmp_path), text) == "O O O O B-LOC"
    assert tags(opened(tmp_path / "cities.txt"), text) == "O O O O B-LOC"
    (tmp_path / "lists.def").write_text("a.lst:person_first:female\nabsent.lst:location\n")
    assert tags(opened(tmp_path), text) == "O B-PER I-PER O B-LOC"
    with pytest.raises(InputError, match=r"cities', 'country_adj', 'person_first.*DRUG\.txt"):
        open_gazetteer(tmp_path, ["DRUG"])


@pytest.mark.parametrize("tagset", [ENTITIES, POS])
def test_an_empty_file_abstains(tagset, tmp_path):
    (path := tmp_path / "empty.txt").touch()
    assert tags(opened(path, tagset), "a b") == "? ?"


def test_the_dictionary_maps_tags_and_abstains_when_it_has_several(tmp_path):
    (path := tmp_path / "words").write_text("run\tNOUN\nrun\tVERB\ndog\tN\nof\tP\n,\t.\n")
    with pytest.raises(InputError, match=r"words:3: the guide's tag 'N'"):
        opened(path, POS)
    (mapping := tmp_path / "map").write_text("N NOUN\nP _\n")
    guide = opened(f"dictionary:{path},{mapping}", POS)
    assert tags(guide, "Dog run of , cat") == "NOUN ? ? PUNCT ?"


def test_keyphrases_are_runs_of_uncommon_words():
    text = [f"the a{i} b{i} of c{i} d{i} e{i}".split() for i in range(50)]
    text += [["the", "of"]] * 40
    phrase = "the neural network of lasers , once , lasers"
    assert tags(Keyphrases(text, "K"), phrase) == "O B-K I-K O B-K O O O B-K"
    assert tags(Keyphrases(text, None), phrase) == "O ? ? O ? O O O ?"


@pytest.mark.parametrize(
    ("name", "content", "guide", "field"),
    [
        ("a.conll", "Anna I-PER B-PER\nran - O\nhome O B-LOC\n", "column:2,-", "3"),
        (
            "a.jsonl",
            json.dumps(
                {
                    "tokens": ["Anna", "ran", "home"],
                    "tags": ["B-PER", "O", "B-LOC"],
                    "guess": ["B-PER", None, "O"],
                }
            ),
            "column:guess",
            "tags",
        ),
    ],
)
def test_a_column(name, content, guide, field, tmp_path):
    (path := tmp_path / name).write_text(content)
    part = sentences_of(path, "train", tag_field=field)
    dataset = Dataset.checked("a", part, test=part)
    found = Guidance.of(guide, dataset, path, path, tag_field=field)
    assert found.pool.values.tolist() == dataset.tagset.encode(["B-PER", None, "O"]).tolist()
    assert "66.7% of the pool's words, 50.0% rightly" in found.notes[0]
    assert "precision 100.0%, recall 50.0%" in found.notes[0]


def test_a_saved_tagger(task, dataset, texts, tmp_path):
    TextTagger.of(task.encoder, task.projection, trained := task.trained()).save(tmp_path)
    found = Guidance.of(tmp_path, dataset, *texts)
    assert (found.test.values == trained.predict(task.test.features).best_tags()).mean() > 0.99
    fewer = Advice.of("saved", opened(f"tagger:{tmp_path}"), [["Oslo"]], ENTITIES)
    assert fewer.mapping() == "no label matches MISC"


def test_a_function_by_itself_or_by_name(tmp_path, monkeypatch):
    code = "def capitals(words):\n    return ['B-PER' if w.istitle() else None for w in words]\n"
    (tmp_path / "own_guides.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    assert tags(opened("python:own_guides.capitals"), "Anna ran") == "B-PER ?"
    assert tags(opened(lambda words: None), "Anna ran") == "? ?"


@pytest.mark.parametrize(
    ("guide", "message"),
    [
        (lambda words: ["O", "B-DATE"], "'May' in sentence 1 the tag 'B-DATE'"),
        (lambda words: ["O", 3], "the tag 3"),
        (lambda words: ["O"], "1 tags for the 2 words"),
        (lambda words: 7, "a list of tags"),
        (SimpleNamespace(suggest=lambda sentences: None), "a list of sentences' tags"),
        (Path(__file__), "written python:test_guides.FUNCTION"),
        ("nowhere", "'nowhere' was not found.*gazetteer:PATH"),
        ("column", "written column:FIELD"),
        ("python:no_such_module.f", "cannot import"),
        ("keyphrases:DATE", "DATE"),
        (7, "is no guide"),
    ],
)
def test_a_bad_guide_is_refused_by_name(guide, message):
    with pytest.raises(InputError, match=message):
        suggestions(opened(guide), [["in", "May"]], ENTITIES)


def test_a_gazetteers_unknown_label_is_refused_with_its_line(tmp_path):
    (path := tmp_path / "names.tsv").write_text("Oslo\tLOC\nMay\tDATE\n")
    with pytest.raises(InputError, match=r"names.tsv:2: .*'DATE'"):
        opened(path)


def test_the_authors_heuristic_has_its_published_quality(shared_data):
    path = "heuristics/leaqi/train_UD_Greek-GDT_pos.txt"
    part = sentences_of(path, "train")
    labels = [*TagSet.of(tag for s in part for tag in s.tags).labels, "INTJ"]
    dataset = Dataset.checked("pos", part, test=part, labels=labels)
    note = Guidance.of("column:2,X", dataset, path, path).notes[0]
    assert "9.5% of the pool's words, 68.9% rightly" in note
