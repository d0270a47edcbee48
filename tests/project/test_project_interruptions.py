"""Kills, full disks and commands at once.

LIGHTDAL_KILLS sets the number of kills. LIGHTDAL_SMALL_DISK names a folder on a file system of a
few dozen megabytes, which a test may fill. On Linux:

    mkdir disk && LIGHTDAL_KILLS=1000 LIGHTDAL_SMALL_DISK=disk unshare -rm sh -c \\
      'mount -t tmpfs -o size=32m tmpfs disk && ./run pytest -s tests/project -k interruptions'
"""

import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import zipfile
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from lightdal import InputError, Project, Sentence, Workspace, load_tagger, read_corpus

KILLS = int(os.environ.get("LIGHTDAL_KILLS", "12"))
# Kills during Python's start would prove nothing, so each command is forked from a loaded program.
LAUNCHER = """
import json, os, signal, sys, time
import lightdal.cli, lightdal.project, lightdal.experiment.strategies
from lightdal import Sentence, Workspace

def submit(folder, answers):
    with Workspace(folder, live=True) as space:
        for line in open(answers):
            space.submit(Sentence(**json.loads(line)))
            os.write(2, b"kept\\n")
    return 0

for line in sys.stdin:
    arguments, delay = json.loads(line)
    (said, saying), start = os.pipe(), time.monotonic()
    if not (child := os.fork()):
        os.dup2(saying, 1), os.dup2(saying, 2)
        name, *rest = arguments
        os._exit(submit(*rest) if name == "submit" else lightdal.cli.main(arguments))
    os.close(saying)
    if delay is not None:
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    with open(said) as pipe:
        text, code = pipe.read(), os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    print(json.dumps([text, code, time.monotonic() - start]), flush=True)
"""


@pytest.fixture
def run():
    """Gives what a command said, its exit status, and how long it took."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", LAUNCHER], text=True, **pipes) as launcher:

        def command(arguments, kill_after):
            print(json.dumps([[*map(str, arguments)], kill_after]), file=launcher.stdin, flush=True)
            return json.loads(launcher.stdout.readline())

        yield command


def contents(folder):
    """All that people gave the project, from a store that is whole."""
    with Workspace(folder) as space:
        assert space.store.sql("PRAGMA integrity_check") == [("ok",)]
        ledger = space.ledger
        answers = {n: [a[:5] for a in each.answers] for n, each in ledger.standing.items()}
        return answers, ledger.tagset.labels, int(ledger.text.active.sum()), len(ledger.out)


def sound(project):
    """The tagger loads as it lies, and the next command catches up with the labels."""
    if (project.folder / "tagger/stamp.json").exists():
        load_tagger(project.folder / "tagger")
    project.add()
    with Workspace(project) as space:
        counts, model = space.counts(), space.model()
        fresh = model.quick_after(model.examples)
    saved = load_tagger(project.folder / "tagger").head
    np.testing.assert_array_equal(saved.model.weights, fresh.model.weights)
    return counts


@pytest.fixture
def answers(gold, jsonl):
    def part(start, stop):
        rows = ({"tokens": t, "tags": gold[t]} for t in list(gold)[start:stop])
        return jsonl(rows, f"answers{start}.jsonl")

    return part


def test_kills_lose_no_acknowledged_label(gold, answers, run, tmp_path, monkeypatch):
    """After a kill the project is as before the command or, if it said so, as after it."""
    for name in "UPPER", "LOWER", "LANDMARKS":  # Less training, so that more kills find writing.
        monkeypatch.setattr(f"lightdal.encoders.detail.{name}", 16)
    texts, labels = list(map(Sentence, gold))[:80], "PER,LOC,ORG,MISC"
    project = Project.init(tmp_path / "project", texts, labels, encoder="hashed")
    project.teach(answers(0, 30))
    with zipfile.ZipFile(Path(__file__).parents[1] / "compatibility/stored/0.1.0.zip") as archive:
        archive.extractall(tmp_path / "old")
    (more := tmp_path / "more.txt").write_text("\n".join(f"On day {n}." for n in range(40)))
    out, copy = tmp_path / "out.jsonl", tmp_path / "copy"
    commands = {  # With the words by which each says that its change is kept.
        "teach": (["teach", copy, answers(30, 70)], "Saved"),
        "select": (["select", copy, "--budget", "20", "--out", out], "Wrote"),
        "add": (["add", copy, "--texts", more], "Added"),
        "labels": (["labels", copy, "--add", "DATE", "--rename", "LOC=ORG"], "Change"),
        "undo": (["undo", copy], "Change"),
        "review": (["review", copy, "--label", "PER", "--out", out], "Wrote"),
        "export": (["export", copy, "--out", out], "Wrote"),
        "migration": (["history", copy], "now has format"),
        "init": (["init", copy, "--texts", more, "--labels", "A", "--encoder=hashed"], " has "),
        "submit": (["submit", copy, answers(31, 71)], None),
    }
    rng, seconds, edge, finished, outcomes = random.Random(0), {}, {}, {}, Counter()
    while outcomes.total() < KILLS:
        name = list(commands)[outcomes.total() % len(commands)]
        (arguments, acknowledgement), source = commands[name], project.folder
        shutil.rmtree(copy, ignore_errors=True)
        out.unlink(missing_ok=True)
        if name != "init":
            shutil.copytree(tmp_path / "old/project" if name == "migration" else source, copy)
        # The first run of each is left alone, to see what it does and how long it takes. Then half
        # of the kills close in on the moment at which it commits, and half come at any time.
        aimed = rng.random() < 0.5
        if name in seconds:
            delay = edge[name] * rng.uniform(0.9, 1.1) if aimed else rng.uniform(0, seconds[name])
        said, code, took = run(arguments, delay if name in seconds else None)
        assert code <= 0, said
        late = not code or (acknowledgement or "kept") in said
        edge[name] = edge.get(name, took) * ((0.85 if late else 1.1) if aimed else 1)
        if not code:
            finished.setdefault(name, (contents(copy), out.exists() and out.read_bytes()))
            seconds[name] = took
            continue
        after, written = finished[name]
        if name == "init" and not (copy / "tagger/stamp.json").exists():
            assert run(arguments, None)[1] == 0
        now, before = contents(copy), after if name in ("migration", "init") else contents(source)
        if name == "submit":
            assert before[0].items() <= now[0].items() <= after[0].items()
            assert len(now[0]) - len(before[0]) - said.count("kept") in (0, 1)
        else:
            assert now == after if acknowledgement in said else now in (before, after)
        if out.exists() or (name == "select" and now == after):
            assert len(read_corpus(out)) == len(written.splitlines())
        sound(Project(copy))
        outcomes[name, "after it said so" if late else "before"] += 1
    print(*(f"{n:4} {name}: {how}" for (name, how), n in sorted(outcomes.items())), sep="\n")


@pytest.mark.parametrize("mode", [[], ["--words"]])
def test_a_killed_annotate_has_kept_what_it_showed_as_saved(project, terminal, mode):
    """Enter is pressed as soon as each question shows, so the kill finds the command at work."""
    sitting = terminal(project, *mode)
    sitting.press("\r", "Saved 1")
    killer = threading.Timer(0.3, sitting.process.kill)
    killer.start()
    with suppress(OSError):
        os.write(sitting.master, b"\r" * 500)
        sitting.read()
    killer.join()
    shown = int(re.search(r"Saved (\d+)", sitting.screen)[1])
    assert sum(change["kind"] == "answer" for change in project.history()) >= shown > 0
    sound(project)


@contextmanager
def size_limit(folder, room):
    """No file may be written beyond this offset."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def filled_disk(folder, room):
    filler = folder.parent / "filler"
    filler.write_bytes(bytes(max(shutil.disk_usage(folder).free - room, 0)))
    try:
        yield
    finally:
        filler.unlink()


@pytest.mark.parametrize("cramped", [size_limit, filled_disk])
def test_a_full_disk_loses_nothing(project, answers, tmp_path, cramped):
    disk = os.environ.get("LIGHTDAL_SMALL_DISK") if cramped is filled_disk else tmp_path
    if not disk:
        pytest.skip("needs LIGHTDAL_SMALL_DISK, a folder on a small file system")
    project.teach(answers(0, 30))
    more, size, seen = answers(30, 60), (project.folder / "project.db").stat().st_size, set()
    for room in (0, 4096, 20_000, 100_000, 400_000, size, 2 * size):
        with tempfile.TemporaryDirectory(dir=disk) as name:
            copy = Project(shutil.copytree(project.folder, Path(name, "project")))
            said, sent = "saved", []
            with cramped(copy.folder, room):
                try:
                    copy.teach(more)
                except OSError as error:
                    said = (
                        "saved, with no tagger" if "labels are saved" in str(error) else "refused"
                    )
                with suppress(OSError, InputError):
                    sent = copy.select(5, Path(name, "batch"), strategy="random")
            status = sound(copy)
            assert status["labelled_sentences"] == (30 if said == "refused" else 60)
            assert status["out_sentences"] == len(sent)
            seen.add(said)
    assert seen >= {"refused", "saved"}
    assert "saved, with no tagger" in seen or cramped is size_limit  # The store is the larger file.


@pytest.mark.skipif(sys.platform != "linux", reason="limits a running process")
def test_annotate_acknowledges_no_answer_that_it_cannot_write(project, terminal):
    import resource

    sitting = terminal(project)
    sitting.press("\r", "Saved 1")
    resource.prlimit(sitting.process.pid, resource.RLIMIT_FSIZE, (0, 0))
    assert "What was saved before is safe" in sitting.press("\r")
    assert "Saved 2" not in sitting.screen
    assert sitting.process.wait() == 2
    assert sound(project)["labelled_sentences"] == 1


def test_commands_at_once_all_count(project, answers, terminal, exported, tmp_path):
    sitting = terminal(project)
    batches = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    commands = [
        ("teach", project.folder, answers(n, n + 40), "--annotator=bo", "--force") for n in (0, 40)
    ]
    commands += [("select", project.folder, "--budget", "12", "--out", out) for out in batches]
    options = {"stderr": subprocess.PIPE, "text": True}
    processes = [
        subprocess.Popen([sys.executable, "-m", "lightdal", *x], **options) for x in commands
    ]
    for count in range(1, 11):
        sitting.press("\r", f"Saved {count},")
    sitting.quit()
    for process in processes:
        said = process.communicate()[1]
        assert process.returncode == 0, said
    with closing(sqlite3.connect(project.folder / "project.db")) as db:
        query = """SELECT kind, count(*) FROM answers JOIN events ON event = events.number
                   WHERE origins LIKE '%expert%' GROUP BY kind"""
        assert dict(db.execute(query)) == {"teach": 80, "answer": 10}
    assert len({s.id for batch in batches for s in read_corpus(batch)}) == 24
    saved = (project.folder / "tagger/tagger.safetensors").read_bytes()
    sound(project)
    assert (project.folder / "tagger/tagger.safetensors").read_bytes() == saved
