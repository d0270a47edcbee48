"""What nobody has labelled stays unknown, on every road into and out of a project."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightdal import Corpus, InputError, Sentence, read_corpus
from lightdal.cli import main
from lightdal.corpus import write_corpus

pytestmark = pytest.mark.usefixtures("features_like_pristine")
ANNA, RAIN = "Anna Berg met Bo Ek in Oslo today.", "It rained."
TOKENS = ["Anna", "Berg", "met", "Bo", "Ek", "in", "Oslo", "today", "."]
PARTIAL = [None, "I-PER", "O", "B-PER", None, None, "B-LOC", "O", None]
SPAN = {"start": 0, "end": 9, "text": "Anna Berg", "labels": ["PER"]}
LABELS = {"type": "labels", "from_name": "label", "to_name": "text", "value": SPAN}
CHOICE = {"type": "choices", "from_name": "mood", "to_name": "text", "value": {"choices": ["Sad"]}}


@pytest.fixture
def small(project_of):
    return project_of(f"{ANNA}\n{RAIN}\n")


def task(text, *annotations):
    return {
        "data": {"text": text},
        "annotations": [{"result": x} if isinstance(x, list) else x for x in annotations],
    }


def flat(text, number=1, **results):
    return {"text": text, "id": len(text), **results, "annotator": number, "annotation_id": number}


def tags(rows):
    return {row["text"]: row["tags"] for row in rows}


def test_a_projects_own_export_teaches_it_nothing_by_its_spans(small, jsonl, exported):
    small.teach(jsonl([{"tokens": TOKENS, "tags": PARTIAL}]))
    (row,) = before = exported(small)
    assert row["spans"] == [{"start": 23, "end": 27, "label": "LOC"}]
    without_tags = {key: value for key, value in row.items() if key != "tags"}
    assert small.teach(jsonl([row]), tag_field="spans").unchanged == 1
    assert small.teach(jsonl([without_tags])).unchanged == 1
    assert exported(small) == before
    row["spans"] = [{"start": 0, "end": 9, "label": "PER"}]
    small.teach(jsonl([row]), tag_field="spans")
    assert exported(small)[0]["tags"] == ["B-PER", *PARTIAL[1:6], "O", "O", None]


@given(st.lists(st.sampled_from([None, "O", "B-A", "I-A", "I-B"]), min_size=1, max_size=7))
def test_partial_tags_come_back_whichever_key_is_read(tmp_path_factory, given):
    path = tmp_path_factory.getbasetemp() / "partial.jsonl"
    (sentence,) = Corpus([Sentence(["word"] * len(given), given)])
    write_corpus([sentence], "jsonl", path)
    row = json.loads(path.read_text())
    for span in row["spans"]:
        first, after = span["start"] // 5, span["end"] // 5 + 1
        assert row["tags"][first][0] == "B"
        assert row["tags"][after : after + 1] != [None]
    for field in (None, "tags", "spans"):
        assert read_corpus(path, tag_field=field)[0].tags == sentence.tags
    row["spans"] = [{"start": a, "end": b, "label": x} for a, b, x in sentence.spans()]
    path.write_text(json.dumps(row))  # With fragments among the spans, as version 0.1 wrote it.
    assert read_corpus(path, tag_field="spans")[0].tags == sentence.tags


@pytest.mark.parametrize(
    "rows",
    [
        [task(ANNA, [CHOICE]), task(RAIN, [])],
        [flat(ANNA, mood="Sad"), flat(RAIN)],
        [{"text": ANNA, "label": ["sad"]}, {"text": RAIN, "label": []}],
        [{"text": ANNA, "label": "SAD", "answer": "accept"}],
        [{"text": ANNA, "accept": ["SAD"], "options": [{"id": "SAD"}], "answer": "reject"}],
        [{"text": ANNA, "spans": [SPAN], "answer": "accept", "_view_id": "classification"}],
    ],
    ids=range(6),
)
def test_a_classification_is_no_answer(small, jsonl, exported, rows):
    lesson = small.teach(jsonl(rows), confirmed=True)
    assert (lesson.added, lesson.skipped, exported(small)) == (0, 0, [])


@pytest.mark.parametrize(
    "rows",
    [
        [task(ANNA, [LABELS]), task(RAIN, [CHOICE])],
        [flat(ANNA, ner=[SPAN]), flat(RAIN, mood="Sad")],
    ],
)
def test_a_class_alone_beside_spans_counts_only_when_confirmed(small, jsonl, exported, rows):
    path = jsonl(rows)
    assert read_corpus(path)[1].tags is None
    assert "--confirmed" in " ".join(small.teach(path).notes)
    assert list(tags(exported(small))) == [ANNA]
    small.teach(path, confirmed=True)
    assert tags(exported(small))[RAIN] == ["O"] * 3


def test_an_empty_ann_counts_only_when_confirmed(small, tmp_path):
    (path := tmp_path / "a.txt").write_text(RAIN)
    path.with_suffix(".ann").touch()
    assert read_corpus(path)[0].tags is None
    assert small.teach(path).added == 0
    assert small.teach(path, confirmed=True).added == 1


@pytest.mark.parametrize(
    "row",
    [
        task(ANNA, [LABELS]),
        flat(ANNA, label=[SPAN]),
        {"text": ANNA, "spans": [SPAN], "answer": "accept"},
        {"text": ANNA, "label": [[0, 9, "PER"]]},
    ],
)
def test_a_mistyped_tag_field_is_refused(small, jsonl, row):
    with pytest.raises(InputError, match=r"'lable' \(--tag-field\)"):
        small.teach(jsonl([row]), tag_field="lable", confirmed=True)


def test_json_min_has_the_newest_annotation_first(small, jsonl, exported):
    path = jsonl([flat(ANNA, 2, names=[SPAN]), flat(ANNA, 1)])
    assert [sentence.spans() for sentence in read_corpus(path)] == [[(0, 9, "PER")]]
    small.teach(path)
    small.teach(jsonl([flat(RAIN)]))
    assert [row["tags"][0] for row in exported(small)] == ["B-PER", "O"]


def test_a_ground_truth_that_is_set_later_counts(small, jsonl, exported):
    early = {"result": [LABELS], "completed_by": 1, "updated_at": "2024"}
    late = {"result": [], "completed_by": 2, "updated_at": "2025"}
    small.teach(first := jsonl([task(ANNA, early, late)], "first.jsonl"))
    assert small.teach(jsonl([task(ANNA, early | {"ground_truth": True}, late)])).corrected == 1
    small.teach(first)
    assert exported(small)[0]["tags"][0] == "B-PER"


def test_spans_are_on_the_text_that_they_quote(jsonl):
    row = task(ANNA, [LABELS]) | {"data": {"text": "A title that is long", "body": ANNA}}
    assert [(s.text, s.spans()) for s in read_corpus(jsonl([row]))] == [(ANNA, [(0, 9, "PER")])]


def test_predictions_that_are_only_numbers_are_passed_over(jsonl, capsys):
    path = jsonl([task(ANNA, [LABELS]), task(RAIN) | {"predictions": [7]}])
    assert main(["convert", str(path), "--format", "jsonl", "--confirmed"]) == 0
    assert ["tags" in json.loads(x) for x in capsys.readouterr().out.splitlines()] == [True, False]


def test_a_document_is_found_however_the_project_split_it(project_of, jsonl, exported):
    text = "Bo kam am 1. Februar. Er ging.\nAnna blieb"
    project = project_of(text, language="de")
    assert project.teach(jsonl([{"text": text, "spans": [[0, 2, "PER"]]}])).added == 3


def test_labels_that_differ_only_in_case_stay_apart_if_the_project_has_both(
    tmp_path, jsonl, exported
):
    from lightdal import Project

    project = Project.init(tmp_path / "p", [Sentence(["a", "b"])], "Us,US", encoder="hashed")
    project.teach(jsonl([{"tokens": ["a", "b"], "tags": ["B-Us", "B-US"]}]))
    assert exported(project)[0]["tags"] == ["B-Us", "B-US"]


def test_a_skip_of_text_that_the_project_lacks_stops_nothing(small, jsonl):
    rows = [{"text": "Other.", "answer": "ignore"}, {"text": RAIN, "answer": "accept"}]
    assert small.teach(jsonl(rows)).added == 1


def test_spans_outside_an_annotations_result_are_refused(small, jsonl):
    with pytest.raises(InputError, match="belong under `result`"):
        small.teach(jsonl([task(ANNA, {"start": 0, "end": 9, "label": "PER"})]))
