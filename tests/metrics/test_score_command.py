import io
import json

import pytest

from lightdal.cli import main
from lightdal.corpus import FORMATS, read_corpus
from lightdal.taggers.predictions import write_predictions

TOKENS = "Jan Smit visits New York . | Acme hires"
GOLD = "B-PER I-PER O B-LOC I-LOC O | B-ORG O"
PREDICTED = "I-PER I-PER O B-LOC O O | B-ORG O"


@pytest.fixture
def write(tmp_path):
    def write(name, *columns):
        rows = zip(*map(str.split, columns), strict=True)
        path = tmp_path / name
        path.write_text("".join("\n" if row[0] == "|" else " ".join(row) + "\n" for row in rows))
        return str(path)

    return write


@pytest.fixture
def score(capsys):
    def score(*arguments):
        assert main(["score", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return score


def test_the_official_example(shared_data, capsys):
    assert main(["score", str(shared_data / "conlleval" / "output.txt")]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "overall 68.83 80.83 74.35 459" in printed
    assert "tag accuracy 84.08" in printed


def test_one_file_or_two(write, score):
    scores = score(write("both.txt", TOKENS, GOLD, PREDICTED))
    assert scores == score(write("gold.txt", TOKENS, GOLD), write("ours.txt", TOKENS, PREDICTED))
    assert (scores["f1"], scores["accuracy"]) == pytest.approx((2 / 3, 0.75))
    assert scores["by_type"]["PER"] == {"precision": 1, "recall": 1, "f1": 1, "support": 1}


def test_strict_sees_the_tags_as_written(write, score):
    scores = score(write("both.txt", TOKENS, GOLD, PREDICTED), "--strict")
    assert (scores["precision"], scores["recall"]) == pytest.approx((1 / 2, 1 / 3))


def test_bioes_entities_must_be_closed_when_strict(write, score):
    path = write("both.txt", "a b c d e f", "B-X E-X S-X O B-X E-X", "B-X E-X I-X O B-X I-X")
    assert score(path)["f1"] == 1
    assert score(path, "--strict")["f1"] == pytest.approx(0.5)


@pytest.mark.parametrize("strict", [[], ["--strict"]])
def test_the_same_entities_in_another_scheme_are_right(write, score, strict):
    gold = write("gold.txt", TOKENS, GOLD.replace("B-", "I-"))
    scores = score(gold, write("ours.txt", TOKENS, GOLD), *strict)
    assert (scores["f1"], scores["accuracy"]) == (1, 1)


def test_bilou_gold_against_iob2(write, score):
    gold = write("gold.txt", TOKENS, "B-PER L-PER O B-LOC L-LOC O | U-ORG O")
    scores = score(gold, write("ours.txt", TOKENS, GOLD))
    assert (scores["f1"], scores["accuracy"]) == (1, 1)


def test_parts_of_speech(write, score):
    scores = score(write("pos.txt", "the dog runs far", "DET NOUN VERB ADV", "DET NOUN NOUN ADV"))
    assert (scores["metric"], scores["score"]) == ("accuracy", 0.75)


def test_unknown_gold_tags_are_skipped(write, score, tmp_path):
    gold = tmp_path / "gold.jsonl"
    gold.write_text(json.dumps({"tokens": ["a", "b", "c"], "tags": ["B-X", "O", None]}))
    assert score(gold, write("ours.txt", "a b c", "B-X O B-X"))["f1"] == 1


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ((TOKENS.replace("hires", "fires"), GOLD), "ours.txt:8 has 'fires'"),
        (("Jan Smit visits", "B-PER I-PER O"), "ours.txt:1 has ended"),
        ((TOKENS.split("|")[0], GOLD.split("|")[0]), "gold.txt:8 has no partner"),
        ((TOKENS,), "lacks predicted tags"),
        (None, "lightdal score GOLD PREDICTED"),
    ],
)
def test_mismatched_files_are_explained(write, columns, message, capsys):
    predicted = [write("ours.txt", *columns)] if columns else []
    assert main(["score", write("gold.txt", TOKENS, GOLD), *predicted]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (("It Then We", "rained it went", "all stopped back", "day again home"), "two columns"),
        (("Jan runs", "B-NP B-VP", "B-PER O"), "no label in common"),
        (None, "not a file"),
    ],
)
def test_one_file_without_both_sides_is_refused(write, columns, message, capsys):
    assert main(["score", write("one.txt", *columns) if columns else "sample/en"]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("format", FORMATS)
def test_predictions_are_scored_in_each_format(write, score, tmp_path, format):
    gold, out = write("gold.txt", TOKENS, GOLD), tmp_path / "tagged"
    write_predictions(read_corpus(write("ours.txt", TOKENS, PREDICTED)), format, out)
    assert score(gold, out)["f1"] == pytest.approx(2 / 3)
    assert main(["score", str(out), gold]) == (2 if format == "label-studio" else 0)


def test_a_label_that_the_terminal_cannot_show_is_spelled_out(write, monkeypatch):
    monkeypatch.setattr("sys.stdout", out := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["score", write("both.txt", "a b c", "B-É O O", "B-É O O")]) == 0
    assert rb"\xc9" in out.buffer.getvalue()
