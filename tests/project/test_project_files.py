"""Files that are moved, swapped, or named by mistake."""

import shutil

import pytest

from lightdal import InputError, Sentence, load_tagger
from lightdal.cli import main
from lightdal.project import Project
from lightdal.project.learning.features import Files

pytestmark = pytest.mark.usefixtures("features_like_pristine")
TEXT = "Anna sleeps.\nBo eats.\nCy runs."
ANNA = {"text": "Anna sleeps.", "spans": [[0, 4, "PER"]]}


@pytest.fixture
def small(project_of):
    return project_of(TEXT)


@pytest.fixture(params=["select", "export"])
def write(request, small):
    return lambda out: small.select(1, out) if request.param == "select" else small.export(out)


def test_texts_and_any_projects_own_files_are_refused(write, project_of, tmp_path):
    with pytest.raises(InputError, match="one of the project's texts"):
        write(tmp_path / "raw.txt")
    assert (tmp_path / "raw.txt").read_text() == TEXT
    other = project_of(TEXT, "other").folder
    for name in "project.db", "project.db-journal", ".lock", "tagger/tagger.json":
        with pytest.raises(InputError, match="belongs to the project"):
            write(other / name)


def test_other_files_are_backed_up_and_its_own_are_not(small, write, jsonl, tmp_path):
    small.teach(out := jsonl([ANNA]))
    taught = out.read_text()
    write(out)
    write(out)
    assert [path.read_text() for path in tmp_path.glob("*.bak")] == [taught]


def test_corrections_in_an_export_are_backed_up(small, tmp_path):
    for turn in "12":
        small.export(tmp_path / "labels")
        (tmp_path / "labels").write_text(f"Correction {turn}")
    small.export(tmp_path / "labels")
    for turn in "12":
        assert (tmp_path / f"labels.{turn}.bak").read_text() == f"Correction {turn}"


def test_an_edited_batch_is_known_after_a_move(small, tmp_path):
    small.select(2, batch := small.folder / "batch.conll")
    batch.write_text(batch.read_text().replace("\tO", "\tB-PER", 1))
    moved = Project(small.folder.rename(tmp_path / "moved"))
    with pytest.raises(InputError, match="never imported"):
        moved.select(1, moved.folder / batch.name)


def test_an_exhausted_pool_does_not_empty_the_last_batch(small, tmp_path):
    small.select(3, tmp_path / "batch")
    with pytest.raises(InputError, match="still out"):
        small.select(3, tmp_path / "batch")
    assert len((tmp_path / "batch").read_text().splitlines()) == 3


def test_a_restored_backup_gets_the_tagger_of_its_own_labels(small, jsonl, tmp_path):
    shutil.copy(small.folder / "project.db", tmp_path / "backup")
    small.teach(jsonl([ANNA]))
    shutil.copy(tmp_path / "backup", small.folder / "project.db")
    small.teach(jsonl([ANNA | {"spans": [[0, 4, "LOC"]]}]))
    assert load_tagger(small.folder / "tagger").tag([ANNA["text"]])[0].tags[0] == "B-LOC"


def test_another_projects_tagger_is_replaced(small, jsonl, tmp_path):
    other = Project.init(tmp_path / "other", tmp_path / "raw.txt", "A,B,C,D", encoder="hashed")
    shutil.copytree(other.folder / "tagger", small.folder / "tagger", dirs_exist_ok=True)
    small.teach(jsonl([ANNA]))
    assert load_tagger(small.folder / "tagger").tag([ANNA["text"]])[0].tags[0] == "B-PER"


def test_init_leaves_a_namesake_of_its_files_alone(project_of, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/features").write_text("mine")
    with pytest.raises(InputError, match="already has a features"):
        project_of(TEXT, "mine")
    assert (tmp_path / "mine/features").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "message"),
    [("none", "no such folder"), ("raw.txt", "it is a file"), ("small/tagger", "only a part")],
)
def test_a_wrong_path_for_the_project_is_explained(small, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        Project(tmp_path / name)


def test_ctrl_c_late_in_init_says_how_to_go_on(tmp_path, monkeypatch, capsys):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    (tmp_path / "raw.txt").write_text(TEXT)
    with monkeypatch.context() as patch:
        patch.setattr(Files, "append", interrupted)
        assert main(["init", "p", "--texts", "raw.txt", "--labels", "A", "--encoder=hashed"]) == 130
    assert "same command" in capsys.readouterr().err
    assert main(["init", "p", "--texts", "raw.txt", "--labels", "B", "--encoder=hashed"]) == 2
    assert main(["init", "p", "--texts", "raw.txt", "--labels", "A", "--encoder=hashed"]) == 0
    assert len(Project("p").select(2, "batch")) == 2


def test_what_sqlite_cannot_hold_is_no_obstacle(jsonl, tmp_path):
    sentence = Sentence(["Anna"], document="\ud83d", start=10**30)
    project = Project.init(tmp_path / "p", [sentence], "PER", encoder="hashed")
    answers = jsonl([{"text": "Anna", "label": [[0, 4, "PER"]], "user": "\ud83d"}])
    assert project.teach(answers).added == 1


def test_no_command_writes_over_the_store(small, tmp_path, capsys):
    out = ["--out", str(small.folder / "project.db")]
    assert main(["convert", str(tmp_path / "raw.txt"), "--format", "jsonl", *out]) == 2
    assert "is a database" in capsys.readouterr().err
    assert small.status()["sentences"] == 3


def test_an_edited_labelling_config_is_kept(small, tmp_path):
    small.select(1, tmp_path / "a.json")
    small.select(1, tmp_path / "a.json")
    assert not list(tmp_path.glob("*.bak"))
    (tmp_path / "a.config.xml").write_text("<View>mine</View>")
    small.select(1, tmp_path / "a.json")
    assert (tmp_path / "a.config.xml.1.bak").read_text() == "<View>mine</View>"


@pytest.mark.parametrize("format", ["conll", "jsonl", "label-studio", "doccano"])
def test_a_converted_batch_that_nobody_read_teaches_nothing(small, tmp_path, format):
    small.select(3, batch := tmp_path / "batch.conll")
    assert main(["convert", str(batch), "--format", format, "--out", str(tmp_path / "other")]) == 0
    assert small.teach(tmp_path / "other").added == 0


@pytest.mark.parametrize("own", ["cp1251", "utf-8", "utf-16"])
def test_the_encoding_option_reaches_a_gazetteer_that_needs_it(tmp_path, own):
    (text := tmp_path / "raw.txt").write_text("Москва спит.", "cp1251")
    (names := tmp_path / "names.tsv").write_text("Москва\tLOC\n", own)
    options = {"encoder": "hashed", "encoding": "cp1251", "gazetteer": names}
    (sentence,) = Project.init(tmp_path / "p", text, "LOC", **options).select(1, tmp_path / "a")
    assert sentence.tags == ("B-LOC", "O", "O")
