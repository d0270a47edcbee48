import shutil

import pytest

from lightdal import InputError, Sentence
from lightdal.project import Project

pytestmark = pytest.mark.usefixtures("features_like_pristine")
LABELS = "PER,LOC,ORG,MISC"


def test_everything_is_carried_over(project, label_round, sample_of, jsonl, exported, tmp_path):
    label_round(project, 24, strategy="random")
    skipped, disputed, partly, _ = project.select(4, tmp_path / "a", strategy="random")
    tasks = [
        {"data": {"text": skipped.text}, "annotations": [{"was_cancelled": True}]},
        {"data": {"text": disputed.text}, "annotations": [{"completed_by": 1}]},
    ]
    project.teach(jsonl(tasks))
    project.teach(jsonl([{"text": disputed.text, "label": [[0, 1, "PER"]], "user": 2}]))
    rest = [None] * (len(partly) - 1)
    row = {"tokens": partly.tokens, "tags": ["O", *rest], "origins": ["guide", *rest]}
    project.teach(jsonl([row]))
    status = project.status()
    for kind in "skipped", "disputed", "partly_labelled", "out":
        assert status[f"{kind}_sentences"] == 1

    second = Project.init(tmp_path / "second", project.folder, LABELS)
    assert second.status() == status
    assert sample_of(second) == sample_of(project)
    assert exported(second) == exported(project)


def test_more_text_and_a_new_label(project, label_round, sample_of, exported, tmp_path):
    label_round(project, 120, strategy="entropy")
    more = [Sentence(["On", "day", str(n)]) for n in range(600)]
    second = Project.init(tmp_path / "second", [*more, project.folder], f"DATE,{LABELS}")
    assert second.labels() == ["DATE", *LABELS.split(",")]
    assert exported(second) == [row | {"unchecked": ["DATE"]} for row in exported(project)]
    old, new = ({s.id for s in sample_of(each)} for each in (project, second))
    assert len(new) == 100
    assert old < new


def test_what_cannot_be_carried_over_is_refused(project, project_of, label_round, tmp_path):
    label_round(project, 20, strategy="random")
    with pytest.raises(InputError, match="has answers with LOC, MISC, ORG, which --labels"):
        Project.init(tmp_path / "new", project.folder, "PER")
    with pytest.raises(InputError, match="only one can be built on"):
        Project.init(tmp_path / "new", [project.folder, project_of("Hi.").folder], LABELS)
    assert not (tmp_path / "new").exists()


def test_a_moved_encoder_has_a_way_forward(project_of, jsonl, tmp_path):
    (tmp_path / "words.vec").write_text("Anna 1 0 0\nsleeps 0 1 0\nBo 1 0 1\n")
    project = project_of("Anna sleeps\nBo sleeps", encoder=f"vectors:{tmp_path / 'words.vec'}")
    project.teach(jsonl([{"text": "Bo sleeps", "spans": [[0, 2, "PER"]]}]))
    (tmp_path / "words.vec").rename(tmp_path / "moved.vec")
    shutil.rmtree(project.folder / "features")
    with pytest.raises(InputError, match="lightdal init NEW --texts"):
        project.select(1, tmp_path / "batch")
    moved = f"vectors:{tmp_path / 'moved.vec'}"
    second = Project.init(tmp_path / "new", project.folder, "PER", encoder=moved)
    assert [s.text for s in second.select(2, tmp_path / "batch")] == ["Anna sleeps"]


def test_the_earlier_project_keeps_its_ids(tmp_path):
    first = Project.init(tmp_path / "a", [Sentence(["Anna"], id="1")], LABELS, encoder="hashed")
    second = Project.init(tmp_path / "b", [Sentence(["Bo"], id="1"), first], LABELS)
    ids = {sentence.text: sentence.id for sentence in second.select(2, tmp_path / "batch")}
    assert ids["Anna"] == "1" != ids["Bo"]
