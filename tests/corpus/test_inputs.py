"""Small invented files in the shapes that people bring, each with its right value."""

import json
from pathlib import Path

import pytest

from lightdal import InputError, read_corpus
from lightdal.cli import main
from lightdal.leaqi.guides.name_lists import read_name_lists

INPUTS = Path(__file__).with_name("inputs")
USUAL, VARN = [("Mira Tolk", "PER"), ("Varn", "LOC")], [("Varn", "LOC")]
ENTITIES = {
    "suffix-tags.conll": [USUAL, VARN],
    "zero-outside.conll": [USUAL, VARN],
    "label-case.conll": [[("Anna Berg", "PER"), ("Oslo", "LOC")], [("Rome", "LOC")]],
    "sentence-idx.csv": [[("Mira Tolk", "per"), ("Varn", "geo")], [("Varn", "geo")]],
    "two-cell.tsv": [USUAL, [], VARN, []],
    "word-tag-other.csv": [[("Mira Tolk", "PERSON"), ("Varn", "LOCATION")], [("Varn", "LOCATION")]],
    "inclusive.jsonl": [[("米拉", "PER"), ("瓦恩", "LOC")]],
    "ls-utf16.json": [[("Mira", "PER"), ("Varn", "LOC")]],
    "gbk.conll": [[("张 三", "PER"), ("北 京", "LOC")]],
    "spacy-ents.jsonl": [USUAL],
    "spans-under-annotations.jsonl": [[("Anna Berg", "PER")]],
    "gliner.json": [USUAL],
    "cluener.jsonl": [[("米拉", "name"), ("瓦恩", "address")]],
    "doccano-annotations.jsonl": [USUAL],
    "spacy-list.json": [USUAL],
    "ner-annotator.json": [USUAL],
    "webanno.tsv": [USUAL],
    "span-pair.json": [[("ミラ", "PER"), ("ヴァルン", "LOC")]],
    "space-token.conll": [[("มิรา โทลก์", "PER"), ("วาร์น", "LOC")]],
}
LINES = {"addresses.txt": 3, "lines-merged.txt": 5, "ja-quote.txt": 1, "hebrew.txt": 1}
REFUSED = {
    "ls-url.json": "holds the path '/data/upload",
    "page.html": "is HTML",
    "doccano-annotations.jsonl": r"labels \[6, 7\] are numbers",
}


@pytest.mark.parametrize("name", ENTITIES)
def test_entities(entities, name):
    corpus = read_corpus(INPUTS / name, tag_names="6=LOC,7=PER" if name in REFUSED else None)
    assert entities(corpus) == ENTITIES[name]


@pytest.mark.parametrize("name", LINES)
def test_each_line_is_an_item(name):
    lines = (INPUTS / name).read_text("utf-8").splitlines()
    assert [(s.text, s.tags) for s in read_corpus(INPUTS / name)] == [(x, None) for x in lines]
    assert len(lines) == LINES[name]


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(name):
    with pytest.raises(InputError, match=REFUSED[name]):
        read_corpus(INPUTS / name)


@pytest.mark.parametrize(("name", "lengths"), [("sentence-idx.csv", [6, 7]), ("hebrew.txt", [4])])
def test_lengths(name, lengths):
    assert list(map(len, read_corpus(INPUTS / name))) == lengths


def test_big5():
    corpus = read_corpus(INPUTS / "big5.txt")
    assert [sentence.text for sentence in corpus] == ["張三住在北京。", "李四去了上海。"]
    assert "read as Big5; --encoding" in corpus.notes[0]


def test_a_column_that_is_not_read_is_named():
    corpus = read_corpus(INPUTS / "title-body.csv")
    assert [sentence.text for sentence in corpus] == ["Anna Berg moved to Oslo.", "Tom Hill left."]
    assert corpus.notes == ("['title'] left unread; --text-field chooses which text is read",)


@pytest.mark.parametrize(("line", "language"), list(enumerate(["hi", "ru", "th", "de-AT"])))
def test_abbreviations(line, language):
    text = (INPUTS / "abbreviations.txt").read_text("utf-8").splitlines()[line]
    assert text in [s.text for s in read_corpus(INPUTS / "abbreviations.txt", language=language)]


def test_score(capsys):
    assert main(["score", str(INPUTS / "suffix-score.txt"), "--json"]) == 0
    score = json.loads(capsys.readouterr().out)
    assert (score["f1"], sum(x["support"] for x in score["by_type"].values())) == (0.5, 2)


@pytest.mark.parametrize("above", ["", "My names\n", "sep=;\n", "My names\t\n\nName\tType\n"])
def test_a_quoted_gazetteer(file, above):
    rows = (INPUTS / "gazetteer-quoted.tsv").read_text("utf-8")
    path = file(above + (rows.replace("\t", ";") if ";" in above else rows), "names.tsv")
    assert read_name_lists(path, ["PER", "LOC"]) == {"PER": ["Anna Berg"], "LOC": ["Oslo"]}
