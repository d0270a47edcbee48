import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from lightdal import InputError, Sentence, load_tagger
from lightdal.cli import main
from lightdal.project import Project

pytestmark = pytest.mark.usefixtures("features_like_pristine")
TEXT = "Anna lives in Oslo.  Bo works\tin Rome.\r\nAnna lives  in Oslo.\r\n😀 Cy flew to Lima."


def everything(project, tmp_path):
    return project.select(1000, tmp_path / "all.jsonl", release=True)


def test_text_is_split_and_duplicates_are_merged(project_of, tmp_path):
    sentences = everything(project_of(TEXT), tmp_path)
    assert sorted(s.text for s in sentences) == [
        "Anna lives in Oslo.",
        "Bo works\tin Rome.",
        "😀 Cy flew to Lima.",
    ]
    assert all(TEXT[s.start : s.start + len(s.text)] == s.text for s in sentences)


def test_ids_do_not_depend_on_the_other_sentences(project_of, tmp_path):
    first = {s.text: s.id for s in everything(project_of(TEXT), tmp_path)}
    second = everything(project_of(f"Something new.\n{TEXT}", "other"), tmp_path)
    assert first.items() < {s.text: s.id for s in second}.items()


def test_given_ids_are_kept_unless_they_clash(jsonl, tmp_path):
    texts = jsonl({"id": name, "text": text} for name, text in ["aX", "bY", "bZ"])
    project = Project.init(tmp_path / "p", texts, "PER", encoder="hashed")
    ids = {s.text: s.id for s in everything(project, tmp_path)}
    assert ids["X"] == "a"
    assert len({ids["Y"], ids["Z"], "b"}) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": " , "}, "at least one label"),
        ({"labels": "O,B-PER"}, "entity types alone"),
        ({"labels": "PER,PER"}, "twice"),
        ({"evaluation": 1}, "none of the 1 sentences"),
        ({"evaluation": -1}, "at least 0"),
        ({"texts": "no-such-file.txt"}, "no-such-file.txt"),
        ({"texts": [Sentence(["a\ud83d"], where="x:3")]}, "x:3: .* half of a character"),
        ({"gazetteer": "no-such-lists"}, "no-such-lists"),
    ],
)
def test_bad_options_leave_nothing_behind(tmp_path, options, message):
    given = {"texts": [Sentence(["Hello"])], "labels": "PER", "encoder": "hashed"} | options
    with pytest.raises(InputError, match=message):
        Project.init(tmp_path / "p", **given)
    assert not (tmp_path / "p").exists()


def test_a_project_is_never_initialised_over(project, label_round, capsys):
    label_round(project, 4)
    assert main(["init", str(project.folder), "--texts", "sample/en", "--labels", "A"]) == 2
    assert "already a project" in capsys.readouterr().err
    assert project.status()["labelled_sentences"] == 4


def test_a_source_tagger_is_the_starting_point(project, label_round, gold, tmp_path):
    label_round(project, 80, strategy="random")
    source = project.folder / "tagger"
    second = Project.init(
        tmp_path / "p", map(Sentence, gold), "LOC,PER,ORG,MISC", source_tagger=source
    )
    expected = load_tagger(source).tag(list(gold)[:30])
    shutil.rmtree(source)
    shutil.rmtree(second.folder / "tagger")
    second.status()
    assert any(s.spans() for s in expected)
    assert load_tagger(second.folder / "tagger").tag(list(gold)[:30]) == expected


def test_the_store_alone_rebuilds_everything(project, label_round, tmp_path, monkeypatch):
    label_round(project, 20)
    label_round(project, 20)
    (tmp_path / "copy").mkdir()
    shutil.copy(project.folder / "project.db", tmp_path / "copy")
    monkeypatch.setenv("LIGHTDAL_CACHE", str(tmp_path / "empty"))
    assert Project(tmp_path / "copy").status() == project.status()
    ours, theirs = (load_tagger(p / "tagger").head for p in (project.folder, tmp_path / "copy"))
    assert ours.model.weights.any()
    np.testing.assert_array_equal(ours.model.weights, theirs.model.weights)


@pytest.mark.parametrize(
    "name", ["features/*.small", "features/*.ready", "tagger/tagger.safetensors"]
)
def test_truncated_derived_files_are_rebuilt(project, label_round, name):
    label_round(project, 12)
    (path,) = project.folder.glob(name)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    project.select(1, project.folder / "next.jsonl")
    assert path.read_bytes() == whole


def test_rows_cannot_be_changed_and_newer_formats_are_refused(project, label_round):
    label_round(project, 4)
    with closing(sqlite3.connect(project.folder / "project.db")) as db:
        for statement in ("DELETE FROM answers", "UPDATE answers SET tags = NULL"):
            with pytest.raises(sqlite3.IntegrityError, match="only ever added"):
                db.execute(statement)
        db.rollback()
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="upgrade lightdal"):
        Project(project.folder)


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 100])
def test_what_is_not_a_project_is_named(tmp_path, capsys, content):
    if content is not None:
        (tmp_path / "project.db").write_bytes(content)
    assert main(["status", str(tmp_path)]) == 2
    assert str(tmp_path) in capsys.readouterr().err


def test_commands_after_init_need_neither_torch_nor_the_encoder(tmp_path, monkeypatch):
    (tmp_path / "words.vec").write_text("Anna 1 0 0\nsleeps 0 1 0\nBo 1 0 1\neats 0 1 1\n")
    (tmp_path / "labels.conll").write_text("Anna B-PER\nsleeps O\n\nBo B-PER\neats O\n")
    texts = [tmp_path / "labels.conll", Sentence(["Bo", "sleeps"])]
    Project.init(tmp_path / "p", texts, "PER", encoder=f"vectors:{tmp_path / 'words.vec'}")
    (tmp_path / "words.vec").unlink()
    monkeypatch.setenv("LIGHTDAL_CACHE", str(tmp_path / "empty"))
    script = """
import sys
import lightdal.project.terminal
from lightdal.cli import main
for line in "teach p labels.conll", "select p --budget 1 --out b", "status p", "export p --out e":
    assert main(line.split()) == 0
assert not {"torch", "transformers", "lightning"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert "B-PER" in (tmp_path / "b").read_text()
