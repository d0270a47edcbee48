"""Kills, full disks and commands at once.

LIGHTDAL_KILLS sets the number of kills. LIGHTDAL_SMALL_DISK names a folder on a file system of a
few dozen megabytes, which a test may fill.
"""

import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from lightdal import InputError, load_tagger, read_corpus
from lightdal.project import Project
from lightdal.project.model import Model
from lightdal.project.store import open_store

KILLS = int(os.environ.get("LIGHTDAL_KILLS", "6"))
# Kills during Python's start would prove nothing, so the command starts on a signal.
LAUNCH = """
import sys, lightdal.cli, lightdal.project, lightdal.experiment.strategies
print(flush=True), input()
sys.exit(lightdal.cli.main())
"""


def launched(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([sys.executable, "-c", LAUNCH, *arguments], text=True, **pipes)
    assert process.stdout.readline(), process.stderr.read()
    return process


def run(arguments, kill_after=None):
    """What the command said, its exit status, and how long it took to say it."""
    with launched(*arguments) as process:
        start = time.monotonic()
        print(file=process.stdin, flush=True)
        if kill_after is not None:
            time.sleep(kill_after)
            process.kill()
        return process.stderr.read(), process.wait(), time.monotonic() - start


def sound(project):
    """The tagger loads as it lies, the store is whole, and the next command catches up."""
    load_tagger(project.folder / "tagger")
    status = Project(project.folder).status()
    with closing(sqlite3.connect(project.folder / "project.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with open_store(project.folder) as store:
        model = Model(store)
        examples, fresh = model.examples(store.labels()), model.untrained
        if examples:
            features = model.features.take(np.array(list(examples)))
            fresh.update(features, np.concatenate(list(examples.values())))
    saved = load_tagger(project.folder / "tagger").head
    np.testing.assert_array_equal(saved.model.weights, fresh.model.weights)
    return status


@pytest.fixture
def answers(gold, jsonl):
    def part(start, stop):
        rows = ({"tokens": t, "tags": gold[t]} for t in list(gold)[start:stop])
        return jsonl(rows, f"answers{start}.jsonl")

    return part


def test_kills_lose_no_acknowledged_label(project, answers, terminal, exported, tmp_path):
    project.teach(answers(0, 30))
    earlier, rng, batch = exported(project), random.Random(0), tmp_path / "batch.jsonl"
    commands = {"teach": [answers(30, 130)], "select": ["--budget", "20", "--out", batch]}
    seconds, outcomes, kills = {}, Counter(), 0
    while kills < KILLS:
        name = ("teach", "select", "annotate")[kills % 3]
        copy = Project(shutil.copytree(project.folder, tmp_path / "copy"))
        batch.unlink(missing_ok=True)
        if name == "annotate":
            outcome = kill_annotate(copy, terminal, rng, sum(len(r["tags"]) for r in earlier))
        else:
            # The first run of each is left alone, to see how long it takes.
            delay = rng.uniform(0, seconds[name]) if name in seconds else None
            said, code, took = run([name, copy.folder, *commands[name]], delay)
            assert code <= 0, said
            seconds[name] = seconds[name] if code else took
            outcome = check(name, said, sound(copy), batch)
            outcome = outcome if code else None
        assert exported(copy)[:30] == earlier
        shutil.rmtree(copy.folder)
        if outcome:
            outcomes[f"{name}: {outcome}"] += 1
            kills += 1
    print(*(f"{count:4} {what}" for what, count in sorted(outcomes.items())), sep="\n")


def check(name, said, status, batch):
    if name == "teach":
        assert status["labelled_sentences"] in ([130] if "Saved" in said else [30, 130])
        return "all kept" if status["labelled_sentences"] == 130 else "nothing kept"
    assert status["out_sentences"] in ([20] if "Wrote" in said else [0, 20])
    if status["out_sentences"] or batch.exists():
        assert len(read_corpus(batch)) == 20
    return "batch out" if status["out_sentences"] else "nothing out"


def kill_annotate(project, terminal, rng, before):
    """Enter is pressed as soon as each question shows, so the kill finds the command at work."""
    sitting = terminal(project)
    killer = threading.Timer(rng.uniform(0, 0.3), sitting.process.kill)
    killer.start()
    with suppress(OSError):
        while "Enter for" in sitting.screen:
            sitting.press("\r")
    killer.join()
    if sitting.process.wait() == 0:
        return None
    acknowledged = int(re.findall(rb"Answer (\d+)", sitting.raw)[-1]) - 1
    kept = sound(project)["expert_labels"] - before
    assert kept in (acknowledged, acknowledged + 1)
    return "last key kept" if kept > acknowledged else "last key not yet kept"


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
    assert "Answer 2" in sitting.press("p")
    resource.prlimit(sitting.process.pid, resource.RLIMIT_FSIZE, (0, 0))
    assert "What was saved before is safe" in sitting.press("o")
    assert "Answer 3" not in sitting.screen
    assert sitting.process.wait() == 2
    assert sound(project)["expert_labels"] == 1


def test_commands_at_once_all_count(project, answers, terminal, exported, tmp_path):
    sitting = terminal(project)
    batches = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    commands = [("teach", project.folder, answers(n, n + 40)) for n in (0, 40)]
    commands += [("select", project.folder, "--budget", "12", "--out", out) for out in batches]
    processes = [launched(*command) for command in commands]
    for process in processes:
        print(file=process.stdin, flush=True)
    for _ in range(10):
        sitting.press("\r")
    sitting.quit()
    for process in processes:
        said = process.communicate()[1]
        assert process.returncode == 0, said
    with closing(sqlite3.connect(project.folder / "project.db")) as db:
        query = """SELECT kind, count(*) FROM answers JOIN events ON event = events.number
                   WHERE origins LIKE '%expert%' GROUP BY kind"""
        assert dict(db.execute(query)) == {"teach": 80, "annotate": 10}
    assert len({s.id for batch in batches for s in read_corpus(batch)}) == 24
    saved = (project.folder / "tagger/tagger.safetensors").read_bytes()
    sound(project)
    assert (project.folder / "tagger/tagger.safetensors").read_bytes() == saved
