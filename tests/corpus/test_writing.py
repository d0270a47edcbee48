import io
import json
import logging
import os
import random
import runpy
import subprocess
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import pytest

from lightdal.cli import main, writing
from lightdal.corpus import (
    FORMATS,
    Sentence,
    label_studio_config,
    read_corpus,
    read_rows,
    tokenize,
    write_corpus,
)
from lightdal.errors import InputError

FUZZ = runpy.run_path(str(Path(__file__).with_name("fuzz_readers.py")))
PLACE = replace(tokenize(" 😀 to\r\nNew York."), tags=("O", "O", "B-LOC", "I-LOC", "O"), id="s1")
ODD = Sentence(["#", "St. Ives", "U.K", '"'], ["O", "B-work of art", "B-work of art", "O"], id="s2")
NOTHING = Sentence(["Hi"], ["O"], id="s3")
PARTIAL = Sentence(["a", "b"], [None, "B-X"], origins=[None, "guide"])


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "sentences",
    [
        [PLACE, ODD, NOTHING],
        [Sentence(["I", "ran", "."], ["PRON", "VERB", "PUNCT"], id="a")],
        [Sentence(["No", "tags", "U.K"], id="a"), Sentence(["#here"], id="b")],
    ],
    ids=["entities", "plain", "unlabelled"],
)
def test_round_trip(tmp_path, format, sentences):
    assert write_corpus(sentences, format, tmp_path / "out") == len(sentences)
    for before, after in zip(sentences, read_corpus(tmp_path / "out"), strict=True):
        assert (after.tokens, after.tags) == (before.tokens, before.tags)
        if format != "conll":
            assert (after.id, after.layout()) == (before.id, before.layout())


def written(sentences, format, **options):
    write_corpus(sentences, format, out := io.StringIO(), **options)
    return out.getvalue()


def test_offsets_are_in_each_tools_units():
    assert json.loads(written([PLACE], "jsonl"))["spans"] == [
        {"start": 7, "end": 15, "label": "LOC"}
    ]
    row = json.loads(written([PLACE], "doccano"))
    assert row["label"] == [[8, 16, "LOC"]]
    assert "id" not in row
    (task,) = json.loads(written([PLACE], "label-studio"))
    value = task["annotations"][0]["result"][0]["value"]
    assert value == {"start": 7, "end": 15, "text": "New York", "labels": ["LOC"]}


@pytest.mark.parametrize("format", FORMATS)
def test_a_suggestion_is_a_label_only_once_somebody_changes_it(file, format):
    batch = written([PLACE, NOTHING], format, suggested_by="tagger")
    rows, _ = read_rows(file(batch))
    assert [row.sentence.id for row in rows] == ["s1", "s3"]
    assert {row.status for row in rows} == {
        "unlabelled" if format == "label-studio" else "suggested"
    }
    if format != "label-studio":
        assert rows[1].sentence.origins == ("tagger",)
        rows, _ = read_rows(file(batch.replace("LOC", "ORG")))
        assert [row.status for row in rows] == ["labelled", "suggested"]
        assert rows[0].sentence.origins is None


@pytest.mark.parametrize(("old", "new"), [('-LOC"', '-ORG"'), ('"LOC"', '"ORG"')])
def test_in_a_jsonl_batch_editing_either_tags_or_spans_is_enough(file, old, new):
    (row,), _ = read_rows(file(written([PLACE], "jsonl", suggested_by="guide").replace(old, new)))
    assert (row.status, row.sentence.spans()) == ("labelled", [(7, 15, "ORG")])


@pytest.mark.parametrize("format", ["jsonl", "label-studio", "doccano"])
def test_origins_hold_until_the_tags_are_corrected(file, format):
    text = written([replace(PLACE, origins=("guide",) * 5)], format)
    assert read_corpus(file(text))[0].origins == ("guide",) * 5
    assert read_corpus(file(text.replace("LOC", "ORG")))[0].origins is None


@pytest.mark.parametrize("format", FORMATS)
def test_only_jsonl_holds_partial_labels(tmp_path, caplog, format):
    with caplog.at_level(logging.INFO):
        write_corpus([PLACE, PARTIAL], format, tmp_path / "out")
    kept = [(s.tags, s.origins) for s in read_corpus(tmp_path / "out")[1:]]
    assert kept == ([(PARTIAL.tags, PARTIAL.origins)] if format == "jsonl" else [])
    assert ("1 of 2 sentences left out" in caplog.text) == (format != "jsonl")


def test_a_failed_write_leaves_the_old_file(file):
    path = file("old")
    with pytest.raises(InputError, match="conll cannot hold"):
        write_corpus([PLACE, Sentence(["a\nb"], ["O"])], "conll", path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])
    with pytest.raises(InputError, match="cannot write"):
        write_corpus([PLACE], "conll", path / "below")


def test_the_labelling_config_escapes_labels():
    labels = ["PER", 'R&D <"x">']
    view = ElementTree.fromstring(label_studio_config(labels))
    assert [label.get("value") for label in view.iter("Label")] == labels


def test_convert(file, capsys):
    path = file([{"tokens": ["Zoë", "ran"], "ner_tags": [1, 0]}])
    arguments = ["convert", str(path), "--format", "conll", "--tag-names", "O,B-PER"]
    assert main(arguments) == 0
    assert capsys.readouterr().out == "Zoë\tB-PER\nran\tO\n\n"
    assert main([*arguments, "--out", str(out := path.with_name("out"))]) == 0
    assert out.read_bytes() == "Zoë\tB-PER\nran\tO\n\n".encode()
    assert writing.FORMATS == FORMATS


@pytest.mark.parametrize(("read", "out"), [("a.txt", "a.txt"), ("a.ann", "a.txt"), ("", "a.ann")])
def test_convert_never_replaces_what_it_reads(file, tmp_path, capsys, read, out):
    file("Anna left.", "a.txt")
    file("T1\tPER 0 4\tAnna\n", "a.ann")
    assert main(["convert", f"{tmp_path}/{read}", "--format=conll", f"--out={tmp_path}/{out}"]) == 2
    assert "would be lost" in capsys.readouterr().err


@pytest.mark.parametrize("reader", FUZZ["READERS"])
def test_a_little_fuzzing(tmp_path, reader):
    assert set(islice(FUZZ["fuzz"](reader, tmp_path, random.Random(1)), 150)) == {True, False}


@pytest.mark.parametrize("format", FORMATS)
def test_an_unchanged_suggestion_stays_one_in_another_format(file, format):
    batch = written([PLACE, NOTHING], "doccano", suggested_by="guide").replace("LOC", "ORG")
    rows, _ = read_rows(file(written(read_corpus(file(batch)), format)))
    unconfirmed = "unlabelled" if format == "label-studio" else "suggested"
    assert [row.status for row in rows] == ["labelled", unconfirmed]


def test_a_replaced_file_keeps_its_permissions(file):
    (path := file("old")).chmod(0o600)
    write_corpus([PLACE], "jsonl", path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("content", ["Anna left.", [{"text": "Anna left."}]])
def test_a_file_name_need_not_be_utf_8(file, tmp_path, content):
    write_corpus(read_corpus(file(content, os.fsdecode(b"caf\xe9.txt"))), "jsonl", tmp_path / "out")
    assert read_corpus(tmp_path / "out")[0].document.startswith(r"caf\xe9.txt")


def test_a_lone_hash_is_a_token_whatever_its_tag(file):
    (sentence,) = read_corpus(file(written([Sentence(["#"], ["B-=x"])], "conll")))
    assert (sentence.tokens, sentence.tags) == (("#",), ("B-=x",))


def test_standard_output_by_its_path_is_appended_to(file):
    command = [sys.executable, "-m", "lightdal", "convert", file("Anna left."), "--format", "conll"]
    with (path := file("before\n", "all.conll")).open("a") as out:
        subprocess.run([*command, "--out", "/dev/stdout"], stdout=out, check=True)
    assert path.read_text() == "before\nAnna\nleft\n.\n\n"


@pytest.mark.parametrize("format", FORMATS)
def test_confirmed_suggestions_are_converted_as_labels(file, capsys, format):
    batch = file(written([PLACE], format, suggested_by="tagger"))
    assert main(["convert", str(batch), "--format", "conll", "--confirmed"]) == 0
    assert capsys.readouterr().out == written([PLACE], "conll")
