"""Projects of format 1. That they do what they did is in `tests/compatibility`."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from lightdal import Project, Sentence, Workspace, load_tagger
from lightdal.encoders.hashed import HashedEncoder
from lightdal.project.record.store import Store


@pytest.fixture
def old(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "compatibility/stored/0.1.0.zip") as archive:
        archive.extractall(tmp_path, [x for x in archive.namelist() if x.startswith("project/")])
    return tmp_path / "project"


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())


def test_every_answer_is_kept_with_its_annotator_and_the_old_store_too(old):
    with closing(sqlite3.connect(old / "project.db")) as db, db:
        event = db.execute("INSERT INTO events (kind, file) VALUES ('teach', 'a%20b')").lastrowid
        (length,) = db.execute("SELECT length FROM sentences WHERE number = 0").fetchone()
        for name, tag in ("ana", "O"), ("bo", "B-PER"):
            row = event, json.dumps([tag] * length), json.dumps(["expert"] * length), name
            db.execute("INSERT INTO answers VALUES (NULL, ?, 0, ?, ?, ?, NULL)", row)
        query = """SELECT sentence, tags, origins, annotator FROM answers WHERE undoes IS NULL
                   AND number NOT IN (SELECT undoes FROM answers WHERE undoes) ORDER BY 1, number"""
        rows = db.execute(query).fetchall()
    expected = [(n, *(x and tuple(json.loads(x)) for x in said), who) for n, *said, who in rows]
    before = dump(old / "project.db")
    with Workspace(old) as space:
        standing = sorted(space.ledger.standing.items())
        assert [answer[:4] for _, each in standing for answer in each.answers] == expected
        assert space.counts()["disputed_sentences"] == 1
        assert space.history()[-1].summary == "2 answers from a b"
    assert dump(old / "project.format1.db") == before


def test_a_failure_at_any_step_leaves_format_1_and_the_next_command_migrates(old, monkeypatch):
    before, sql, steps = dump(old / "project.db"), Store.sql, 0

    def failing(self, *arguments):
        nonlocal left
        if (left := left - 1) == 0:
            raise KeyboardInterrupt
        return sql(self, *arguments)

    while dump(old / "project.db") == before:
        left = steps = steps + 9
        with monkeypatch.context() as patch:
            patch.setattr(Store, "sql", failing)
            try:
                Project(old)
            except KeyboardInterrupt:
                continue
    assert steps > 100
    assert dump(old / "project.format1.db") == before
    assert Project(old).status()["out_sentences"] == 5


def test_it_can_change_like_any_other(old):
    project = Project(old)
    project.labels(add="DATE", rename={"PER": "Person"})
    project.add([Sentence(["On", "Monday"])])
    with Workspace(project) as space:
        space.submit(Sentence(["On", "Monday"], ["O", "B-DATE"]))
    tagger = load_tagger(old / "tagger")
    assert (tagger.labels[0], tagger.labels[-1], tagger.good) == ("Person", "DATE", None)


def test_the_text_is_not_encoded_again(old, tmp_path, monkeypatch):
    assert (old / "features.npy").exists()
    monkeypatch.setenv("LIGHTDAL_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr(HashedEncoder, "encode", None)
    assert len(Project(old).select(3, tmp_path / "batch")) == 3
    assert not (old / "features.npy").exists()


def test_labels_get_out_of_a_read_only_one(old, tmp_path, monkeypatch):
    before = dump(old / "project.db")
    monkeypatch.setattr("lightdal.project.migration.os.access", lambda *_: False)
    assert Project(old).export(tmp_path / "labels.jsonl") > 10
    assert dump(old / "project.db") == before
