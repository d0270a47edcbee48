import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightdal import InputError, load_tagger, read_corpus
from lightdal.cli import main
from lightdal.corpus import FORMATS
from lightdal.project.record.answers import Answer, overlaid

pytestmark = pytest.mark.usefixtures("features_like_pristine")
ANNA, BO, CY = "Anna Berg lives in Oslo.", "😀 Bo flew to Rome.", "It rained."


@pytest.fixture
def small(project_of):
    return project_of(f"{ANNA} {BO}\n{CY}\n")


@pytest.fixture
def entities(exported):
    def found(project):
        return {
            row["text"]: [(row["text"][s["start"] : s["end"]], s["label"]) for s in row["spans"]]
            for row in exported(project)
        }

    return found


def row(text, *spans, **more):
    keys = ("start", "end", "label")
    return {"text": text, "spans": [dict(zip(keys, span, strict=True)) for span in spans], **more}


def annotation(person, *spans, **more):
    values = [{"start": a, "end": b, "labels": [label]} for a, b, label in spans]
    result = [
        {"type": "labels", "from_name": "label", "to_name": "text", "value": v} for v in values
    ]
    return {"completed_by": person, "result": result, **more}


def task(text, *annotations, **more):
    return {"data": {"text": text}, "annotations": annotations, **more}


def files(project):
    return {path: path.read_bytes() for path in project.folder.rglob("*") if path.is_file()}


def test_teaching_retrains_and_twice_changes_nothing(small, jsonl):
    answers = jsonl([row(ANNA, (0, 9, "PER"), (19, 23, "LOC")), row(CY)])
    assert small.teach(answers).added == 2
    assert load_tagger(small.folder / "tagger").tag([ANNA])[0].spans()[0] == (0, 9, "PER")
    before = files(small)
    lesson = small.teach(answers)
    assert (lesson.added, lesson.corrected, lesson.unchanged) == (0, 0, 2)
    assert files(small) == before


def test_a_correction_replaces_and_an_old_file_does_not_undo_it(small, jsonl, entities):
    old = jsonl([row(ANNA, (0, 4, "LOC"))], "old.jsonl")
    small.teach(old)
    assert small.teach(jsonl([row(ANNA, (0, 9, "PER"))])).corrected == 1
    assert "later corrections stay" in small.teach(old).notes[0]
    assert entities(small) == {ANNA: [("Anna Berg", "PER")]}
    small.teach(jsonl([row(ANNA, (0, 4, "LOC")), row(CY)]))
    assert entities(small) == {ANNA: [("Anna", "LOC")], CY: []}


def test_a_cumulative_export_does_not_undo_a_correction_from_elsewhere(small, jsonl, entities):
    first = task(ANNA, annotation(1, (0, 4, "LOC")))
    small.teach(jsonl([first]))
    small.teach(jsonl([row(ANNA, (0, 9, "PER"))]))
    small.teach(jsonl([first, task(CY, annotation(1))]))
    assert entities(small) == {ANNA: [("Anna Berg", "PER")], CY: []}


def test_skips_and_predictions_are_not_labels(small, jsonl, entities, tmp_path):
    tasks = [
        task(ANNA, annotation(1, was_cancelled=True)),
        task(BO, predictions=[annotation(1, (2, 4, "PER"))]),
        task(CY, annotation(1)),
    ]
    assert small.teach(jsonl(tasks)).skipped == 1
    assert entities(small) == {CY: []}
    assert [s.text for s in small.select(3, tmp_path / "next")] == [BO]
    small.teach(jsonl([task(CY, annotation(2, was_cancelled=True))]))
    assert entities(small) == {CY: []}


def test_a_partly_labelled_sentence_that_is_skipped_is_no_longer_out(project_of, jsonl, tmp_path):
    project = project_of(f"{ANNA}\n{CY}", evaluation=1)
    partly = [row(text, (0, 2, "PER"), _view_id="ner", answer="accept") for text in (ANNA, CY)]
    project.teach(jsonl(partly))
    (sampled,) = project.select(2, tmp_path / "batch")
    project.teach(jsonl([task(sampled.text, annotation(1, was_cancelled=True))]))
    status = project.status()
    assert (status["out_sentences"], status["labelled_sentences"]) == (0, 2)


def test_empty_doccano_rows_count_only_when_confirmed(small, jsonl, entities):
    export = jsonl(
        [{"id": 1, "text": BO, "label": [[3, 5, "PER"]]}, {"id": 2, "text": CY, "label": []}]
    )
    assert "--confirmed" in small.teach(export).notes[0]
    assert entities(small) == {BO: [("Bo", "PER")]}
    small.teach(export, confirmed=True)
    assert entities(small) == {BO: [("Bo", "PER")], CY: []}


@pytest.mark.parametrize("format", ["conll", "doccano"])
def test_unchanged_suggestions_count_when_confirmed(small, jsonl, exported, tmp_path, format):
    small.teach(jsonl([row(ANNA, (0, 9, "PER"), (19, 23, "LOC"))]))
    batch = small.select(2, tmp_path / "batch", format=format)
    assert small.teach(tmp_path / "batch").added == 0
    assert small.teach(tmp_path / "batch", confirmed=True).added == 2
    assert {r["id"]: tuple(r["tags"]) for r in exported(small)[1:]} == {s.id: s.tags for s in batch}
    assert small.status()["guide_labels"] == 0


def test_a_right_suggestion_in_jsonl_is_confirmed_by_giving_tags(small, jsonl, tmp_path):
    small.teach(jsonl([row(ANNA, (0, 9, "PER"))]))
    small.select(2, tmp_path / "batch")
    first, second = map(json.loads, (tmp_path / "batch").read_bytes().splitlines())
    assert small.teach(jsonl([first | {"tags": first["suggested"]["tags"]}, second])).added == 1


def test_disagreements_are_reported_once_and_the_latest_is_kept(small, jsonl, entities):
    early = annotation("ann", (0, 9, "PER"), (19, 23, "LOC"), updated_at="2024-01-01")
    late = annotation("bob", (0, 9, "ORG"), (19, 23, "LOC"), updated_at="2024-01-02")
    export = jsonl([task(CY, annotation("ann"), annotation("bob")), task(ANNA, late, early)])
    assert small.teach(export).disagreements == [
        f"{export}:2: annotator ann has PER 'Anna Berg'; annotator bob has ORG 'Anna Berg'"
    ]
    assert small.teach(export).disagreements == []
    assert small.status()["disputed_sentences"] == 1
    assert len(small.teach(jsonl([task(CY, annotation("cy", (0, 2, "PER")))])).disagreements) == 1
    small.teach(jsonl([task(ANNA, early | {"completed_by": "bob"})]))
    assert entities(small)[ANNA] == [("Anna Berg", "PER"), ("Oslo", "LOC")]
    assert small.status()["disputed_sentences"] == 1


def test_adjusted_spans_are_reported(small, jsonl, entities):
    lesson = small.teach(jsonl([row(ANNA, (0, 10, "PER"), (20, 23, "LOC"))]))
    assert entities(small) == {ANNA: [("Anna Berg", "PER"), ("Oslo", "LOC")]}
    assert [message.split(":1: ")[1] for message in lesson.adjusted] == [
        "PER 'Anna Berg ' trimmed of white space: 'Anna Berg'",
        "LOC 'slo' widened to whole tokens: 'Oslo'",
    ]


def test_rows_are_found_whatever_their_ids_spaces_and_tokens(small, jsonl, entities):
    tokens = {"id": 1, "tokens": ["Anna Berg", "lives", "in", "Os", "lo", "."]}
    small.teach(jsonl([tokens | {"tags": ["B-PER", "O", "O", "B-LOC", "I-LOC", "O"]}]))
    small.teach(jsonl([row(f"{BO}\r\n\r\nIt  rained.", (13, 17, "LOC"), (26, 32, "MISC"), id=1)]))
    assert entities(small) == {
        ANNA: [("Anna Berg", "PER"), ("Oslo", "LOC")],
        BO: [("Rome", "LOC")],
        CY: [("rained", "MISC")],
    }


def test_binary_answers_add_up_and_leave_the_rest_unknown(small, jsonl, exported):
    binary = {"_view_id": "ner", "answer": "accept"}
    rows = [row(ANNA, (0, 9, "PER"), **binary), row(ANNA, (19, 23, "LOC"), **binary)]
    assert small.teach(jsonl(rows)).disagreements == []
    assert exported(small)[0]["tags"] == ["B-PER", "I-PER", None, None, "B-LOC", None]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (json.dumps(row(BO, (2, 4, "PERSON"))), "unknown label 'PERSON'"),
        (json.dumps(row(BO, (2, 9, "PER"), (2, 4, "X"))), "unknown label 'X'"),
        (json.dumps(row(BO, (2, 400, "PER"))), "outside the text"),
        (json.dumps(row(BO, (-1, 4, "PER"))), "outside the text"),
        (json.dumps(row("Bo flew to Paris.")), "--skip-unknown"),
        (json.dumps(row(BO))[:-5], ""),
        ('{"text": ' + "[" * 5000, ""),
    ],
    ids=range(7),
)
def test_a_bad_row_is_named_and_nothing_changes(small, tmp_path, capsys, bad, message):
    (tmp_path / "bad.jsonl").write_text(f"{json.dumps(row(CY))}\n{bad}")
    before = files(small)
    assert main(["teach", str(small.folder), str(tmp_path / "bad.jsonl")]) == 2
    error = capsys.readouterr().err
    assert "bad.jsonl:2" in error
    assert message in error
    assert files(small) == before


def test_unknown_rows_can_be_left_out(small, jsonl):
    lesson = small.teach(jsonl([row("Other text."), row(CY)]), skip_unknown=True)
    assert lesson.added == 1
    assert "not in the project: 1" in lesson.notes[0]


def test_tags_without_prefixes_are_never_taken_as_they_are(small, jsonl):
    with pytest.raises(InputError, match="unknown label 'PRON'"):
        small.teach(jsonl([{"tokens": ["It", "rained", "."], "tags": ["PRON", "VERB", "PUNCT"]}]))


@pytest.mark.parametrize("format", FORMATS)
def test_exports_can_be_taught_to_another_project(
    small, project_of, jsonl, exported, tmp_path, format
):
    tokens = {"tokens": ["It", "rained", "."]}
    partial = tokens | {"tags": ["O", None, "O"], "origins": ["expert", None, "guide"]}
    small.teach(jsonl([row(ANNA, (0, 9, "PER")), row(BO), partial]))
    ours = exported(small)
    assert ours[2].items() >= partial.items()
    count = small.export(tmp_path / "labels", format=format)
    assert count == len(read_corpus(tmp_path / "labels")) == (3 if format == "jsonl" else 2)
    other = project_of(f"{ANNA} {BO}\n{CY}\n", "other")
    other.teach(tmp_path / "labels")
    assert exported(other) == ours[:count]


def test_real_exports_teach_their_own_text(shared_data, tmp_path):
    from lightdal.project import Project

    exports = [p for p in (shared_data / "exports").rglob("*.jsonl") if "doccano" in str(p)]
    assert exports
    for export in exports:
        corpus = read_corpus(export)
        labels = sorted({span.label for s in corpus for span in s.spans()})
        project = Project.init(tmp_path / export.name, export, labels, encoder="hashed")
        project.teach(export, confirmed=True)
        project.export(tmp_path / "back.jsonl")
        back = {s.tokens: s.tags for s in read_corpus(tmp_path / "back.jsonl")}
        assert back == {s.tokens: s.tags for s in corpus}


TAGS = st.tuples(*[st.sampled_from([None, "O", "B-A", "I-A", "I-B"])] * 4)


@given(st.lists(st.tuples(TAGS, st.sampled_from(["expert", "guide"])), min_size=1, max_size=4))
def test_overlaid_tags_are_well_formed_and_the_experts_last_word(history):
    now = overlaid(Answer(0, tags, tuple(t and who for t in tags)) for tags, who in history)
    for i, tag in enumerate(now.tags):
        said = [(who == "expert", n, tags[i]) for n, (tags, who) in enumerate(history) if tags[i]]
        assert (tag and tag[2:]) == (max(said)[2][2:] if said else None)
        if tag and tag[0] == "I":
            assert i > 0
            assert now.tags[i - 1] in (None, f"B{tag[1:]}", tag)
