import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from lightdal import InputError, load_tagger, read_corpus
from lightdal.cli import main
from lightdal.corpus import FORMATS, read_rows, write_corpus
from lightdal.metrics import summarise

SAMPLE = read_corpus("sample/en")


@pytest.fixture(autouse=True)
def workplace(english, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("en").symlink_to(english)
    write_corpus(SAMPLE.train[:5], "conll", "few.conll")


def run(command):
    assert main(command.split()) == 0


def f1(tagged):
    return summarise([s.tags for s in SAMPLE.test], [s.tags for s in tagged]).score


def test_train_tag_and_score(capsys):
    run("tag --tagger en sample/en --out new/tagged.conll")
    assert len(Path("new/tagged.conll").read_text(encoding="utf-8").split("\n")[0].split()) == 2
    run("score sample/en new/tagged.conll --json")
    assert json.loads(capsys.readouterr().out)["f1"] > 0.5


def test_offsets_point_into_the_untouched_text(capsys):
    lines = ["  ".join(sentence.tokens) for sentence in SAMPLE.train[:20]]
    text = "😀 e\u0301\r\n\r\n" + "\r\n\t\r\n ".join(lines)
    Path("raw.txt").write_bytes(text.encode())
    run("tag --tagger en raw.txt")
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    found = [
        text[row["start"] + span["start"] : row["start"] + span["end"]]
        for row in rows
        for span in row["spans"]
    ]
    gold = [
        s.layout()[0][a:b].replace(" ", "  ") for s in SAMPLE.train[:20] for a, b, _ in s.spans()
    ]
    assert len(set(found) & set(gold)) > 0.5 * len(set(gold))
    assert all(text[row["start"] :].startswith(row["text"]) for row in rows)


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_and_only_labelling_tools_get_suggestions(format):
    run(f"tag --tagger en few.conll --format {format} --out out")
    rows = read_rows("out")[0]
    assert [row.sentence.tokens for row in rows] == [s.tokens for s in SAMPLE.train[:5]]
    assert all((row.status == "labelled") == (format == "conll") for row in rows)


@pytest.mark.usefixtures("features_like_english")
def test_partly_labelled_rows_count_for_what_they_have():
    def hide(i, sentence):
        tags = [tag if (i + j) % 3 == 0 else None for j, tag in enumerate(sentence.tags)]
        return replace(sentence, tags=tags if i else None)

    write_corpus([hide(*each) for each in enumerate(SAMPLE.train)], "jsonl", "part.jsonl")
    run("train part.jsonl --encoder hashed --out part")
    assert f1(load_tagger("part").tag(SAMPLE.test)) > 0.7 * f1(load_tagger("en").tag(SAMPLE.test))


def test_a_source_tagger_helps_and_takes_new_labels():
    run("train few.conll --encoder hashed --dimensions 16 --out alone")
    run("train few.conll --source-tagger en --labels PER,ORG,NEW,LOC,MISC --out helped")
    alone, helped = load_tagger("alone"), load_tagger("helped")
    assert alone.projection.dimensions == 16
    assert helped.labels == ("PER", "ORG", "NEW", "LOC", "MISC")
    assert f1(helped.tag(SAMPLE.test)) > f1(alone.tag(SAMPLE.test)) + 0.2


def test_a_file_of_the_corpus_being_tagged_is_not_overwritten():
    for split in ("train", "test"):
        write_corpus(SAMPLE.train[:3], "conll", f"gold/{split}.txt")
    before = Path("gold/test.txt").read_bytes()
    assert main(["tag", "--tagger", "en", "gold", "--out", "gold/test.txt"]) == 2
    assert Path("gold/test.txt").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "value"), [("head.weights", np.inf), ("head.bias", -np.inf), ("projection.scale", 0)]
)
def test_impossible_weights_are_damage(name, value):
    shutil.copytree("en", "damaged")
    arrays = safetensors.numpy.load_file("damaged/tagger.safetensors")
    arrays[name][0] = value
    safetensors.numpy.save_file(arrays, "damaged/tagger.safetensors")
    with pytest.raises(InputError, match="damaged"):
        load_tagger("damaged")


def test_one_sentence_is_tagged_and_a_record_is_not_taken_for_its_keys():
    tagger = load_tagger("en")
    assert tagger.tag(SAMPLE.test[0]) == tagger.tag(SAMPLE.test[:1])
    for texts in ({"text": "Anna left"}, [{"text": "Anna left"}], Path("few.conll")):
        with pytest.raises(InputError, match="expected a text or a list of words"):
            tagger.tag(texts)


def test_parts_of_speech():
    Path("pos.conll").write_text("the DET\ncat NOUN\nsleeps VERB\n\n" * 5)
    run("train pos.conll --encoder hashed --out pos")
    assert load_tagger("pos").tag("the cat sleeps")[0].tags == ("DET", "NOUN", "VERB")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train missing.conll --out x", "missing.conll"),
        ("train raw.txt --out x", "has no tags"),
        ("train outside.conll --out x", "every tag is O"),
        ("train few.conll --dimensions 0 --out x", "dimensions must be"),
        ("train drugs.conll --labels PER --out x", "drugs.conll:1: unknown tag 'B-DRUG'"),
        ("train drugs.conll --source-tagger en --out x", "Labels match by name"),
        ("train few.conll --source-tagger en --encoder other --out x", "made for the encoder"),
        ("train few.conll --source-tagger en --dimensions 9 --out x", "its own 256 dimensions"),
        ("train few.conll --labels B-PER,O --out x", "not tags, such as B-PER"),
        ("train few.conll --encoder raw.txt --out x", "write vectors:raw.txt"),
        ("tag --tagger en raw.txt --out en/tagger.json", "would be lost"),
        ("train few.conll --out raw.txt", "cannot write"),
        ("tag --tagger x raw.txt", "not a saved tagger"),
        ("tag --tagger en raw.txt --out raw.txt", "would be lost"),
        ("tag --tagger en raw.txt --out en", "is a folder"),
        ("tag --tagger en raw.txt --split dev", "no dev split"),
    ],
)
def test_mistakes_are_named_before_any_work(command, message, capsys):
    Path("raw.txt").write_text("Anna went to the market on a Monday.\n")
    Path("outside.conll").write_text("a O\nb O\n")
    Path("drugs.conll").write_text("Take O\naspirin B-DRUG\n")
    assert main(command.split()) == 2
    error = capsys.readouterr().err
    assert message in error
    assert "Encoding" not in error
    assert not Path("x").exists()


def test_a_crf_on_hashed_needs_no_torch():
    code = (
        "import sys; from lightdal.cli import main;"
        "sys.exit(main('tag --tagger en few.conll'.split()) or 'torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_a_raw_layout_describes_the_unlabelled_texts_alone(tmp_path):
    (tmp_path / "a.conll").write_text("Anna B-PER\nleft O\n\nIt O\nrained O\n")
    (tmp_path / "raw.txt").write_text("<p>Bo left.</p>\n")
    command = f"train {tmp_path}/a.conll --texts {tmp_path}/raw.txt --out {tmp_path}/out"
    assert main([*command.split(), "--encoder", "hashed"]) == 2
    assert main([*command.split(), "--encoder", "hashed", "--read-as", "lines"]) == 0
