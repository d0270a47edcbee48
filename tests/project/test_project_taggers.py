"""The tagger that a project delivers, and the one that it starts from."""

import logging
import re
import zipfile
from pathlib import Path

import pytest

from lightdal import InputError, Project, Sentence, load_tagger, read_corpus, train
from lightdal.cli import main
from lightdal.metrics import summarise
from lightdal.project import Workspace
from lightdal.project.learning import evaluation

SAMPLE = read_corpus("sample/en")
TEXTS = [Sentence(s.tokens) for s in SAMPLE.train[:80]]


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """A shipped tagger that needs no download."""
    folder = tmp_path_factory.mktemp("shipped")
    train(SAMPLE.train[500:], folder, encoder="hashed", effort="quick")
    return folder


@pytest.fixture
def shipped(stand_in, monkeypatch, caplog):
    monkeypatch.setattr("lightdal.project.creation.SHIPPED", stand_in)
    caplog.set_level(logging.INFO, "lightdal")


def test_matching_labels_start_from_the_shipped_tagger_and_say_so(shipped, tmp_path, caplog):
    project = Project.init(tmp_path / "p", TEXTS, "person,Place,dish", encoder="hashed")
    assert "Starting from the shipped tagger, which knows Place, person;" in caplog.text
    batch = project.select(30, tmp_path / "batch.jsonl")
    assert {span.label for s in batch for span in s.spans()} == {"person", "Place"}


@pytest.mark.parametrize(("labels", "source"), [("dish", None), ("PER", "none")])
def test_other_projects_start_from_nothing(shipped, labels, source, tmp_path, caplog):
    project = Project.init(tmp_path / "p", TEXTS, labels, encoder="hashed", source_tagger=source)
    assert "shipped" not in caplog.text.replace(str(tmp_path), "")
    assert not any(s.tags for s in project.select(5, tmp_path / "batch.jsonl"))


def test_the_shipped_tagger_is_not_forced_on_another_encoder(tmp_path):
    with pytest.raises(InputError, match="made for the encoder google-bert"):
        Project.init(tmp_path / "p", TEXTS, "PER", encoder="hashed", source_tagger="shipped")


def test_status_train_and_the_folder_agree_on_a_good_tagger(project, label_round, gold, capsys):
    label_round(project, 80)
    own, out = load_tagger(project.folder / "tagger"), project.folder.with_name("out")
    with Workspace(project) as space:
        judges = space.store.words(evaluation.judges(space.ledger))
    true = summarise([gold[words] for words in judges], [s.tags for s in own.tag(judges)]).score
    assert own.good is not None
    assert project.status()["f1"]["score"] == pytest.approx(true, abs=1e-6)

    assert main(["train", str(project.folder), "--out", str(out)]) == 0
    said = re.search(r"sample \((\d+) sentences\): (\S+) .* is (\S+)", capsys.readouterr().err)
    assert said.groups() == (str(len(judges)), f"{100 * true:.1f}", "+0.0")
    assert load_tagger(out).recipe.fingerprint == own.recipe.fingerprint


def test_training_with_other_options_never_sees_the_sample(project, label_round, tmp_path, caplog):
    label_round(project, 40)
    status = project.status()
    trained = status["labelled_sentences"] - status["labelled_evaluation_sentences"]
    with caplog.at_level(logging.INFO, "lightdal"):
        tagger = train(project, tmp_path / "out", dimensions=16)
    assert f"Training on {trained} sentences" in caplog.text
    assert (tagger.projection.dimensions, tagger.good, tagger.encoder.name) == (16, None, "hashed")


def test_a_project_of_version_0_1_can_deliver_a_good_tagger(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "compatibility/stored/0.1.0.zip") as archive:
        archive.extractall(tmp_path)
    assert train(tmp_path / "project", tmp_path / "out").good is not None


def test_lost_rich_features_are_rebuilt(project, label_round):
    label_round(project, 20)
    before, path = project.status(), next(project.folder.glob("features/*.rich"))
    content = path.read_bytes()
    path.write_bytes(content[:999])
    assert project.status() == before
    assert path.read_bytes() == content


def test_mistakes_in_training_a_project(project, label_round, tmp_path):
    with pytest.raises(InputError, match="no labels to learn from yet"):
        train(project, tmp_path / "out")
    with pytest.raises(InputError, match="a project's own"):
        train(project, project.folder / "tagger")
    with pytest.raises(InputError, match="brings its own labels"):
        train(project, tmp_path / "out", labels="PER")


def test_the_saved_score_and_calibration_follow_the_evaluation_sample(
    project, label_round, sample_of, gold, jsonl
):
    label_round(project, 40)
    before = load_tagger(project.folder / "tagger")
    sample = [each.tokens for each in sample_of(project)]
    project.teach(jsonl([{"tokens": words, "tags": gold[words]} for words in sample]))
    after = load_tagger(project.folder / "tagger")
    assert after.good.model.weights.tolist() == before.good.model.weights.tolist()
    assert after.calibration != before.calibration
    assert after.training.sentences == before.training.sentences < 40
    assert after.training.scored_on == f"{len(sample)} sentences of the project's evaluation sample"
    tagged = [each.tags for each in after.tag(sample)]
    assert after.training.score == pytest.approx(summarise([*map(gold.get, sample)], tagged).score)
