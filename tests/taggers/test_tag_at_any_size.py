import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lightdal import BatchTagger, InputError, load_tagger, read_corpus, train
from lightdal.cli import main
from lightdal.corpus import Sentence
from lightdal.jobs import tagging
from lightdal.jobs.draft import drafting
from lightdal.taggers.entities import Tagged
from lightdal.taggers.predictions import rendered

SAMPLE = read_corpus("sample/en")
LINES = [" ".join(each.tokens) for each in SAMPLE.test[:60]]
CELLS = [f"  \U0001f600 e\u0301. {a}\r\n{b}" for a, b in zip(LINES[::2], LINES[1::2], strict=True)]
COMMAND = "tag --tagger tagger in.csv --id-field key"


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quick")
    train(SAMPLE.train[:80], folder, encoder="hashed", dimensions=64)
    return folder


@pytest.fixture(autouse=True)
def workplace(quick, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tagging, "WORDS_PER_PART", 100)
    Path("tagger").symlink_to(quick)
    with Path("in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("key", "text"), *enumerate(CELLS)])


def tag(options=""):
    return main(f"{COMMAND} {options}".split())


def rows(name):
    with Path(name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def stopped(monkeypatch, options, after=3):
    """Ctrl-C after so many parts. Gives the parts that later runs tag."""
    parts, call = [], tagging.Writer.__call__

    def counted(writer, part):
        parts.append(part.first)
        if len(parts) == after + 1:
            raise KeyboardInterrupt
        return call(writer, part)

    monkeypatch.setattr(tagging.Writer, "__call__", counted)
    assert tag(options) == 130
    return parts


def test_csv_and_jsonl_have_the_entities_of_the_whole_cells(capsys):
    assert tag("--out out.CSV --min-confidence 0.6") == tag("--min-confidence 0.6") == 0
    tagger = load_tagger("tagger")
    found = tagger.entities(CELLS, min_confidence=0.6)
    wanted = [{"id": n, **each} for n, part in enumerate(found) for each in part]
    assert 10 < len(wanted) < sum(map(len, tagger.entities(CELLS)))
    assert rows("out.CSV") == [{key: str(x) for key, x in each.items()} for each in wanted]
    assert list(rows("out.CSV")[0]) == ["id", "start", "end", "label", "text", "confidence"]
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert wanted == [
        span | {"id": int(row["document"]), **{x: span[x] + row["start"] for x in ("start", "end")}}
        for row in lines
        for span in row["spans"]
    ]
    assert sum(tag[0] == "B" for row in lines for tag in row["tags"]) == len(wanted)


def test_a_labelled_row_without_an_id_is_named_by_its_file_and_line():
    labelled = (json.dumps({"id": 9 - n, "text": x, "label": []}) for n, x in enumerate(LINES[:9]))
    Path("in.jsonl").write_text("\n".join(labelled))
    assert main(["tag", "--tagger", "tagger", "in.jsonl", "--out", "out.csv"]) == 0
    assert rows("out.csv")
    for row in rows("out.csv"):
        line = LINES[int(row["id"].split("in.jsonl:")[1]) - 1]
        assert line[int(row["start"]) : int(row["end"])] == row["text"]


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\uff1d1", "'=1", "\t=1", " =1"]
)
def test_what_a_spreadsheet_would_run_stays_text(text):
    sentence = Sentence([text], [f"B-{text}"], id=text)
    (row,) = csv.reader([rendered(Tagged(sentence, [1.0]), "csv", is_first=True)])
    assert row == [f"'{text}", "0", str(len(text)), f"'{text}", f"'{text}", "1.0"]


def test_a_cell_is_quoted_if_any_spreadsheet_would_part_it():
    tagged = Tagged(Sentence(['a;="b"'], ["B-X"], id="a\rb"), [0.5])
    assert rendered(tagged, "csv", is_first=True) == '"a\rb",0,6,X,"a;=""b""",0.5\n'


@pytest.mark.parametrize("out", ["out.csv", "out.json", "out.conll", "out.jsonl"])
def test_a_stopped_run_goes_on_and_spares_the_earlier_output(monkeypatch, out):
    assert tag(f"--out {out}") == 0
    wanted = Path(out).read_bytes()
    assert out != "out.json" or len(json.loads(wanted)) > 60
    Path(out).write_text("earlier")
    parts = stopped(monkeypatch, f"--out {out}")
    assert Path(out).read_text() == "earlier"
    with Path(f".{out}.part").open("a") as file:
        file.write("half a ro")
    assert tag(f"--out {out} --text-field mistyped") == 2
    assert tag(f"--out {out}") == 0
    assert parts[4] == parts[3] > 0
    assert Path(out).read_bytes() == wanted
    assert sorted(map(str, Path().iterdir())) == ["in.csv", out, "tagger"]


def edit_input():
    before = Path("in.csv").stat()
    Path("in.csv").write_bytes(Path("in.csv").read_bytes().replace(b"\n0,", b"\nx,"))
    os.utime("in.csv", ns=(before.st_atime_ns, before.st_mtime_ns))


def retrain():
    Path("tagger").unlink()
    train(SAMPLE.train[:9], "tagger", encoder="hashed", dimensions=8)


def damage():
    Path(".out.csv.part").write_bytes(Path(".out.csv.part").read_bytes().swapcase())


@pytest.mark.parametrize(
    "change",
    [edit_input, retrain, damage, "--min-confidence 0.7", "--language de", "--format jsonl"],
)
def test_another_job_starts_again(monkeypatch, change):
    parts = stopped(monkeypatch, "--out out.csv")
    options = change if isinstance(change, str) else change() or ""
    assert tag(f"--out out.csv {options}") == tag(f"--out fresh.csv {options}") == 0
    assert parts[4] == 0
    assert Path("out.csv").read_bytes() == Path("fresh.csv").read_bytes()


KILLED = """
import os, sys
from lightdal.cli import main
from lightdal.jobs import draft, tagging
tagging.WORDS_PER_PART, mark = 100, draft.write_json
draft.write_json = lambda path, x: os.kill(os.getpid(), 9) if x["parts"] == 3 else mark(path, x)
main(sys.argv[1:])
"""


def test_processes_give_the_same_rows_and_end_with_a_killed_parent(capsys):
    """The workers share its standard error, which is closed only once they have all gone."""
    command = [sys.executable, "-c", KILLED, *f"{COMMAND} --jobs 2 --out out.csv".split()]
    assert subprocess.run(command, capture_output=True, timeout=200).returncode == -signal.SIGKILL
    assert not Path("out.csv").exists()
    assert tag("--out out.csv") == tag("--out fresh.csv") == 0
    assert "Going on" in capsys.readouterr().err
    assert Path("out.csv").read_bytes() == Path("fresh.csv").read_bytes()


def test_a_bad_row_is_named_and_counted(capsys):
    assert tag("--out clean.csv") == 0
    Path("in.csv").write_bytes(Path("in.csv").read_bytes().replace(b"\n3,", b"\nx,y,z\n3,"))
    assert tag("--out out.csv") == 0
    assert rows("out.csv") == rows("clean.csv")
    said = capsys.readouterr().err
    assert "in.csv:8: 3 columns" in said
    assert "named above: 1" in said


def test_a_failure_leaves_nothing_and_two_runs_do_not_share_a_file(capsys):
    assert tag("--out out.csv --text-field body") == 2
    assert tag("--out out.csv --min-confidence 50") == tag("--out out.csv --jobs 0") == 2
    assert sorted(map(str, Path().iterdir())) == ["in.csv", "tagger"]
    with drafting(Path("out.csv"), "another job") as draft:
        draft.add("theirs")
        assert tag("--out out.csv") == 2
    assert "another command is writing" in capsys.readouterr().err
    assert Path("out.csv").read_text() == "theirs"


def test_tagged_text_is_not_cached(monkeypatch):
    monkeypatch.setenv("LIGHTDAL_CACHE", "cache")
    assert tag("--out /dev/null") == 0
    assert not Path("cache").exists()


@pytest.mark.parametrize("batch", [{"text": ["a", 7]}, {"text": ["a"], "vector": np.eye(1)}])
def test_a_batch_that_arrow_cannot_hold_names_the_cure(batch):
    with pytest.raises(InputError, match="batch_format"):
        BatchTagger("tagger")(batch)
