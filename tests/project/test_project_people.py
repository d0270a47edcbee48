"""Several people: who gets what, how they agree, and looking back at their answers."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from seqeval.metrics import f1_score

from lightdal import InputError, Project, Sentence, Workspace, read_corpus
from lightdal.cli import main
from lightdal.corpus import FORMATS, UNKNOWN, read_rows
from lightdal.corpus.sentence import runs
from lightdal.project.record import holds
from lightdal.project.record.answering import with_span

pytestmark = pytest.mark.usefixtures("features_like_pristine")
ANNA, BO = "Anna left New York.", "Bo left new york."
PLACE, FIRM = [[0, 4, "PER"], [10, 18, "LOC"]], [[0, 4, "PER"], [10, 18, "ORG"]]


@pytest.fixture
def small(project_of):
    return project_of(f"{ANNA}\n{BO}")


@pytest.fixture
def disputed(small, jsonl):
    small.teach(jsonl([{"text": ANNA, "spans": PLACE}], "ana.jsonl"), annotator="ana")
    small.teach(jsonl([{"text": ANNA, "spans": FIRM}], "bo.jsonl"), annotator="bo")
    return small


def spans(project):
    with Workspace(project) as space:
        return [list(span) for record in space.review() for span in record.sentence.spans()]


def test_a_colleagues_file_overwrites_nothing(disputed, exported):
    status, (row,) = disputed.status(), exported(disputed)
    assert (status["disputed_sentences"], status["agreement"]["f1"]) == (1, 0.5)
    assert [(a["annotator"], a["tags"][2]) for a in row["answers"]] == [
        ("ana", "B-LOC"),
        ("bo", "B-ORG"),
    ]
    assert [change["annotator"] for change in disputed.history()] == [None, "ana", "bo"]
    with Workspace(disputed) as space:
        examples, names = space.model().examples, np.array(space.ledger.tagset.names)
    assert list(examples.codes.values == UNKNOWN) == [False, False, True, True, False]
    assert set(names[examples.allowed.values[2]]) == {"B-LOC", "B-ORG"}


def test_nor_does_an_unnamed_export_of_another_copy(small, jsonl, tmp_path):
    copy = Project(shutil.copytree(small.folder, tmp_path / "copy"))
    small.teach(jsonl([{"text": ANNA, "spans": PLACE}]))
    copy.teach(jsonl([{"text": ANNA, "spans": FIRM}]))
    copy.export(tmp_path / "colleague.jsonl")
    (dispute,) = small.teach(tmp_path / "colleague.jsonl").disagreements
    assert "annotator colleague has ORG 'New York'" in dispute


@pytest.mark.parametrize("format", ["jsonl", "label-studio", "doccano"])
def test_exports_name_the_annotator(disputed, tmp_path, format):
    disputed.export(tmp_path / "out", format=format)
    assert [row.annotator for row in read_rows(tmp_path / "out")[0]] == ["bo"]
    assert disputed.teach(tmp_path / "out").unchanged == 1
    assert disputed.status()["disputed_sentences"] == 1


def test_only_a_review_settles_a_dispute(disputed, jsonl, tmp_path):
    disputed.teach(jsonl([{"text": ANNA, "spans": PLACE}]))
    assert disputed.status()["disputed_sentences"] == 1
    arguments = ["review", str(disputed.folder), "--disputed", "--out", str(tmp_path / "r.jsonl")]
    assert main(arguments) == 0
    row = json.loads((tmp_path / "r.jsonl").read_text())
    assert "annotator ana has LOC 'New York'; annotator bo has ORG" in row["reason"]
    ruling = jsonl([{"text": ANNA, "spans": PLACE[:1], "review": row["review"]}])
    assert disputed.teach(ruling, annotator="cy").settled == 1
    for name in "ana", "bo":
        disputed.teach(
            jsonl([{"text": ANNA, "spans": FIRM if name == "bo" else PLACE, "user": name}])
        )
    status = disputed.status()
    assert (spans(disputed), status["disputed_sentences"]) == (PLACE[:1], 0)
    assert status["agreement"]["pairs"][-1]["sentences"] == 1
    disputed.undo(next(x["id"] for x in disputed.history() if x["annotator"] == "cy"))
    assert disputed.status()["disputed_sentences"] == 1


@pytest.mark.parametrize("format", FORMATS)
def test_a_dispute_may_be_settled_as_it_is_shown(disputed, tmp_path, format):
    disputed.review(tmp_path / "review", disputed=True, format=format)
    assert disputed.teach(tmp_path / "review").settled == 1
    assert spans(disputed) == FIRM


def test_other_reviews_settle_nothing_by_coming_back_unchanged(disputed, tmp_path):
    disputed.review(tmp_path / "review", search="anna")
    disputed.teach(tmp_path / "review")
    assert disputed.status()["disputed_sentences"] == 1


def test_a_stale_review_does_not_undo_a_later_correction(disputed, tmp_path):
    (sentence,) = disputed.review(tmp_path / "review", disputed=True)
    with Workspace(disputed) as space:
        space.submit(replace(sentence, tags=["O"] * 5), settles=True)
    disputed.teach(tmp_path / "review")
    assert spans(disputed) == []


def test_an_edited_export_corrects_and_the_tools_next_export_leaves_that(small, jsonl, exported):
    tool = [{"text": ANNA, "label": PLACE, "user": "ana"}]
    small.teach(jsonl(tool))
    (row,) = exported(small)
    assert small.teach(jsonl([row | {"spans": FIRM}]), tag_field="spans").corrected == 1
    small.teach(jsonl([*tool, {"text": BO, "label": [[0, 2, "PER"]], "user": "ana"}]))
    assert (spans(small)[:2], small.status()["disputed_sentences"]) == (FIRM, 0)


def test_an_overlap_goes_to_two_people_and_agreement_is_seqevals(project, gold, jsonl, tmp_path):
    def mistyped(tags):
        return [tag.replace("LOC", "ORG") for tag in tags]

    first = project.select(40, tmp_path / "ana.jsonl", annotator="ana", overlap=0.25)
    second = project.select(40, tmp_path / "bo.jsonl", annotator="bo", overlap=0.25)
    shared = sorted({s.tokens for s in first} & {s.tokens for s in second})
    assert (len(first), len(second), len(shared)) == (40, 40, 10)
    for name, change, out in ("ana", list, 40), ("bo", mistyped, 0):
        rows = map(json.loads, (tmp_path / f"{name}.jsonl").read_text().splitlines())
        project.teach(jsonl(r | {"tags": change(gold[tuple(r["tokens"])])} for r in rows))
        assert project.status()["out_sentences"] == out
    agreement = project.status()["agreement"]
    (pair,) = agreement["pairs"]
    expected = f1_score([list(gold[t]) for t in shared], [mistyped(gold[t]) for t in shared])
    assert (pair["annotators"], pair["sentences"]) == (["ana", "bo"], 10)
    assert agreement["f1"] == pytest.approx(expected) == pair["f1"] < 1
    assert (agreement["by_type"]["PER"], agreement["by_type"]["LOC"]) == (1, 0)
    third = project.select(20, tmp_path / "cy.jsonl", annotator="cy", overlap=0.5)
    again = [s for s in third if s.tokens in {s.tokens for s in first + second}]
    assert [(s.tokens in shared, s.tags) for s in again] == [(False, None)] * 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"overlap": 0.2}, "--annotator"),
        ({"overlap": 20, "annotator": "a"}, "between 0 and 1"),
        ({"annotator": " "}, "1 to 200 characters"),
    ],
)
def test_bad_options_of_select(small, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        small.select(1, tmp_path / "batch", **options)


def test_people_at_once_get_different_sentences_until_a_hold_lapses(project, monkeypatch, tmp_path):
    def work(name):
        return [offer.sentence.id for _ in range(6) for offer in space.next_batch(annotator=name)]

    with Workspace(project, live=True) as space, ThreadPoolExecutor(4) as people:
        given = [name for names in people.map(work, "abcd") for name in names]
        assert [offer.sentence.id for offer in space.held("a")] == given[:6]
        given += [s.id for s in project.select(400, tmp_path / "rest", strategy="random")]
        assert len(set(given)) == len(given) == 400
        assert space.next_batch(annotator="e") == []
        later = holds.time.time() + holds.SECONDS + 1
        monkeypatch.setattr(holds.time, "time", lambda: later)
        assert len(space.next_batch(400, annotator="e")) == 24


def test_from_python_no_file_stands_between_asking_and_answering(project, gold):
    with Workspace(project) as space:
        for _ in range(3):
            batch = [offer.sentence for offer in space.next_batch(400, "tokens")]
            change = space.submit([replace(s, tags=gold[s.tokens]) for s in batch], seconds=60)
        assert any(s.spans() for s in batch)
        status = space.status()
        assert space.undo(change).kind == "undo"
        assert space.status()["labelled_sentences"] == status["labelled_sentences"] - len(batch)
    assert status["seconds"] == pytest.approx(180)
    assert status["forecast"]["low"] < status["forecast"]["score"] < status["forecast"]["high"]
    assert status["forecast"]["score"] > status["f1"]["score"]
    assert status["weakest"][0] in status["advice"]


def test_a_correction_shapes_the_very_next_suggestion(project_of, gold, jsonl, monkeypatch):
    texts = [f"We bought {n} zorblax yesterday" for n in ("two", "six", "ten")]
    known = list(gold)[:60]
    project = project_of("\n".join([*texts, *map(" ".join, known)]), read_as="lines")
    project.teach(jsonl({"tokens": t, "tags": gold[t]} for t in known))
    monkeypatch.setattr("lightdal.project.live.Live._renew_snapshot", lambda *_: None)
    with Workspace(project, live=True) as space:
        (first,) = space.next_batch()
        assert not first.sentence.spans()
        space.submit(replace(first.sentence, tags=["O", "O", "O", "B-MISC", "O"]))
        assert space.next_batch()[0].sentence.tags[3] == "B-MISC"


def test_a_request_that_is_sent_twice_counts_once(small):
    with Workspace(small) as space:
        sentence = space.next_batch()[0].sentence
        assert space.submit(sentence, key="k") == space.submit(sentence, key="k") == 2
        assert space.undo(key="u").id == space.undo(key="u").id == len(space.history()) == 3


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Sentence(["Other"], ["O"]), "not a sentence of the project"),
        (Sentence(["Bo", "left", "new", "york", "."], ["B-X"] * 5), "unknown label 'X'"),
        (Sentence(["Bo", "left", "new", "york", "."], ["PER"] * 5), "after B- or I-"),
        ("Bo", "a Sentence with tags"),
    ],
)
def test_a_bad_answer_keeps_none_of_its_change(small, answer, message):
    with Workspace(small) as space:
        good = Sentence(["Anna", "left", "New", "York", "."], ["O"] * 5)
        with pytest.raises(InputError, match=message):
            space.submit([good, answer])
        assert len(space.history()) == 1


def test_one_term_is_fixed_everywhere_as_one_change(small, jsonl, tmp_path):
    small.teach(jsonl([{"text": ANNA, "spans": [[0, 4, "PER"], [5, 13, "ORG"]]}]))
    assert [s.text for s in small.review(tmp_path / "r.conll", search="NEW  york")] == [ANNA]
    assert len(read_corpus(tmp_path / "r.conll")) == 1
    with Workspace(small) as space:
        assert space.search("ork") == space.search("%") == []
        hits = space.search("new york")
        space.mark([(hit.sentence.id, hit.start, hit.end) for hit in hits], "LOC")
        assert [hit.sentence.tags for hit in space.search("left")] == [
            ("B-PER", "O", "B-LOC", "I-LOC", "O"),
            (None, None, "B-LOC", "I-LOC", None),
        ]
        space.undo()
    assert spans(small) == [[0, 4, "PER"], [5, 13, "ORG"]]


def test_planted_mistakes_come_first_and_stay_away_once_checked(project, gold, jsonl, tmp_path):
    rng, answers = np.random.default_rng(0), dict(gold)
    named = [tokens for tokens, tags in gold.items() if runs(tags)]
    wrong = [named[i] for i in rng.choice(len(named), 20, replace=False)]
    for turn, tokens in enumerate(wrong):
        start, end, label = runs(gold[tokens])[0]
        other = (None, "PER" if label != "PER" else "LOC")[turn % 2]
        answers[tokens] = with_span(gold[tokens], start, end, other)
    project.teach(jsonl({"tokens": t, "tags": tags} for t, tags in answers.items()))
    listed = project.review(out := tmp_path / "review.jsonl", suspect=True, budget=30)
    assert sum(s.tokens in wrong for s in listed) >= 10  # By chance, 1.5.
    rows = list(map(json.loads, out.read_text().splitlines()))
    assert any("elsewhere" in row["reason"] for row in rows)
    mended = jsonl(row | {"tags": gold[tuple(row["tokens"])]} for row in rows)
    assert project.teach(mended, tag_field="tags").corrected >= 10
    later = project.review(out, suspect=True, budget=30)
    assert not {s.id for s in later} & {s.id for s in listed}


def answered(*spans, text=ANNA, **more):
    return {"text": text, "spans": list(spans), **more}


@pytest.mark.parametrize("kind", [{"suspect": True}, {"search": "anna"}])
def test_a_review_that_is_out_does_not_make_a_colleague_its_reviewer(small, jsonl, tmp_path, kind):
    small.teach(jsonl([answered(*PLACE)]), annotator="ana")
    small.review(tmp_path / "review.jsonl", **kind)
    assert len(small.teach(jsonl([answered(*FIRM)]), annotator="bo").disagreements) == 1


def test_nor_does_repeating_oneself_settle_a_dispute(disputed, jsonl, tmp_path):
    disputed.review(tmp_path / "review.jsonl", disputed=True)
    assert disputed.teach(jsonl([answered(*FIRM, id=7)]), annotator="bo").settled == 0
    lesson = disputed.teach(jsonl([answered(*FIRM, id=8)]), annotator="cy")
    assert (lesson.settled, "taken as the ruling" in lesson.notes[-1]) == (1, True)


def test_a_batchs_unnamed_rows_stay_its_annotators_after_a_ruling(small, jsonl, tmp_path):
    small.select(2, tmp_path / "batch", annotator="ana")
    small.teach(first := jsonl([answered(*PLACE)], "first.jsonl"))
    (sentence,) = small.review(tmp_path / "review", search="anna")
    with Workspace(small) as space:
        space.submit(replace(sentence, tags=["O"] * 5), settles=True)
    small.teach(first)
    small.teach(jsonl([answered(*PLACE), answered(text=BO)]))
    assert (spans(small), small.status()["annotators"]["ana"]["sentences"]) == ([], 2)


def test_rows_are_never_credited_to_whoever_shares_a_sentence(project_of, jsonl, tmp_path):
    project = project_of(f"{ANNA}\n{BO}\nIt rained.\nCy ran.")
    mine = [answered(text=s.text) for s in project.select(3, tmp_path / "mine")]
    project.teach(jsonl(mine))
    project.select(2, tmp_path / "bo", annotator="bo", overlap=0.5)
    project.teach(jsonl(reversed(mine)))
    status = project.status()
    assert (status["agreement"], status["out_sentences"]) == (None, 2)


def test_the_order_of_two_batches_does_not_matter(project_of, jsonl, tmp_path):
    project = project_of(ANNA)
    project.select(1, tmp_path / "mine.jsonl")
    project.select(1, tmp_path / "bo.jsonl", annotator="bo", overlap=1)
    with pytest.raises(InputError, match="batch of bo or the unnamed annotator"):
        project.teach(jsonl([answered(*FIRM)]))
    project.teach(jsonl([answered(*FIRM)], "bo.jsonl"))
    assert len(project.teach(jsonl([answered(*PLACE)])).disagreements) == 1


def test_an_export_that_is_edited_further_undoes_no_later_ruling(small, jsonl, exported):
    small.teach(jsonl([answered(*PLACE), answered(text=BO)]))
    first, second = exported(small)
    small.teach(jsonl([first := first | {"spans": FIRM}, second]), tag_field="spans")
    with Workspace(small) as space:
        space.mark([(first["id"], 2, 4)], "MISC")
    small.teach(jsonl([first, second | {"spans": [[0, 2, "PER"]]}]), tag_field="spans")
    assert [label for *_, label in spans(small)] == ["PER", "MISC", "PER"]


def test_a_tools_number_for_a_person_is_remembered(small, jsonl):
    row = {"text": ANNA, "label": PLACE, "user": 1}
    small.teach(jsonl([row]), annotator="ana")
    small.teach(jsonl([row | {"label": FIRM}]))
    assert (list(small.status()["annotators"]), spans(small)) == (["ana"], FIRM)


def test_a_held_sentence_can_be_released_and_says_nothing_of_a_newer_label(small, tmp_path):
    with Workspace(small) as space:
        sentence = space.next_batch(2)[0].sentence
        space.relabel(add="DATE")
        space.submit(replace(sentence, tags=["O"] * 5))
        assert space.counts()["unchecked"] == {"DATE": 1}
    assert [len(small.select(2, tmp_path / "a", release=x)) for x in (False, True)] == [0, 1]
