"""Projects that change: more text, other labels, undo, and imports that were mistakes."""

import json
import logging
from dataclasses import replace

import numpy as np
import pytest

from lightdal import InputError, Project, Sentence, Workspace, load_tagger, train
from lightdal.cli import main
from lightdal.corpus import FORMATS
from lightdal.corpus.sample import generate
from lightdal.encoders.hashed import HashedEncoder
from lightdal.metrics import summarise
from lightdal.project.record.labelset import respelled

pytestmark = pytest.mark.usefixtures("features_like_pristine")
ANNA, BO, CY = "Anna left Oslo on Monday.", "Bo left Rome on Friday.", "Cy left Acme on Sunday."


def row(text, *spans, **more):
    found = [[text.index(name), text.index(name) + len(name), label] for name, label in spans]
    return {"text": text, "spans": found, **more}


def lines(path):
    return list(map(json.loads, path.read_bytes().splitlines()))


def named(project):
    with Workspace(project) as space:
        sentences = [record.sentence for record in space.review()]
    return [(s.text[start:end], label) for s in sentences for start, end, label in s.spans()]


@pytest.fixture
def small(project_of, jsonl):
    project = project_of(f"{ANNA}\n{BO}\n{CY}")
    first = [row(ANNA, ("Anna", "PER"), ("Oslo", "LOC")), row(CY, ("Acme", "ORG"))]
    project.teach(jsonl(first, "first.jsonl"))
    return project


@pytest.fixture
def encoded_words(monkeypatch, tmp_path):
    """The words that reach the encoder from now on, with an empty cache."""
    monkeypatch.setenv("LIGHTDAL_CACHE", str(tmp_path / "cache"))
    words, encode = [], HashedEncoder.encode

    def counting(self, sentences):
        words.extend(word for sentence in sentences for word in sentence)
        return encode(self, sentences)

    monkeypatch.setattr(HashedEncoder, "encode", counting)
    return words


def test_only_new_text_is_encoded_and_everything_stays(
    project, label_round, exported, gold, encoded_words, tmp_path
):
    label_round(project, 12)
    before, more = exported(project), [Sentence(["On", "day", str(n)]) for n in range(50)]
    assert project.add([*more, Sentence(next(iter(gold)))]) == 50
    assert sorted(encoded_words) == sorted(word for s in more for word in s.tokens)
    assert project.add(more) == 0
    assert exported(project) == before
    status = project.status()
    assert (status["sentences"], status["evaluation_sentences"], status["encoded"]) == (450, 45, 1)
    assert {s.tokens for s in more} < {s.tokens for s in project.select(999, tmp_path / "all")}


def test_a_project_that_began_tiny_gets_the_features_of_its_whole_text(project_of, pristine, gold):
    grown, scores = project_of("Hello there."), []
    grown.add(map(Sentence, gold))
    answers, rest = [Sentence(*pair) for pair in gold.items()][:80], list(gold)[80:]
    with Workspace(grown) as space:
        space.submit(answers)
    whole = train(answers, grown.folder.with_name("whole"), encoder="hashed")
    for tagger in load_tagger(grown.folder / "tagger"), whole:
        scores.append(summarise([gold[t] for t in rest], [s.tags for s in tagger.tag(rest)]).score)
    assert scores[0] > scores[1] - 0.03
    assert len(list(grown.folder.glob("features/*.small"))) == 1


def test_the_stored_gazetteer_reaches_new_text_and_renamed_labels(project_of, tmp_path):
    (names := tmp_path / "names.tsv").write_text("Lima\tLOC\n")
    project = project_of("It rained.", gazetteer=names)
    names.unlink()
    project.add([Sentence(["To", "Lima"])])
    project.labels(rename={"LOC": "PLACE"})
    assert ("O", "B-PLACE") in {s.tags for s in project.select(2, tmp_path / "batch")}


def test_the_sample_stays_uniform_as_text_is_added():
    from lightdal.project.record.sample import draw, share_for

    rng, counts = np.random.default_rng(0), np.zeros(60)
    for _ in range(3000):
        ranks, share = [], 1
        for new in range(20), range(20, 21), range(21, 60):
            share = min(share, share_for(new.stop, 6))
            ranks += draw(new, share, rng)
        counts[[number for number, rank in ranks if rank <= share]] += 1
    np.testing.assert_allclose(counts / 3000, 0.1, atol=0.025)


def test_old_answers_are_no_evidence_against_a_new_label(tmp_path, gold):
    pairs = list(gold.items())
    project = Project.init(tmp_path / "p", map(Sentence, gold), "PER,ORG,MISC", encoder="hashed")
    known = {label: label for label in project.labels()}

    def score():
        tagged = space.model().for_text(space.heads(space.model())).tag(list(gold)[200:])
        return summarise(list(gold.values())[200:], [s.tags for s in tagged]).by_type["LOC"].f1

    with Workspace(project) as space:
        old = [Sentence(tokens, respelled(tags, known)) for tokens, tags in pairs[:100]]
        first = space.submit(old)
        space.relabel(add="LOC")
        space.submit(Sentence(*pair) for pair in pairs[100:200])
        kept, offered = score(), space.review(label="LOC", budget=20)
        assert space.status()["unchecked"] == {"LOC": 100}
        as_evidence = space.submit(old)
        naive = score()
        space.undo(as_evidence), space.undo(first)
        assert kept >= score() > naive + 0.2
    chosen = [record for record in offered if not record.for_evaluation]
    assert all(record.unchecked == ("LOC",) for record in offered)
    usual = np.mean(["B-LOC" in tags for _, tags in pairs[:100]])
    assert np.mean(["B-LOC" in gold[record.sentence.tokens] for record in chosen]) > 2 * usual


def test_the_sample_judges_a_new_label_only_where_it_was_looked_for(project_of, jsonl):
    texts = [f"Anna left on Monday {n}" for n in range(60)]
    project = project_of("\n".join(texts), evaluation=20)
    with Workspace(project) as space:
        sample = [s.text for s in space.store.sentences(space.ledger.text.sample)]
    project.teach(jsonl(row(text, ("Anna", "PER")) for text in sample))
    project.labels(add="DATE")
    both = ("Anna", "PER"), ("Monday", "DATE")
    assert project.teach(jsonl(row(x, *both) for x in texts if x not in sample)).f1_after == 1


def test_a_batch_from_before_a_label_was_added_says_nothing_of_it(small, jsonl, tmp_path):
    small.select(1, tmp_path / "batch.jsonl")
    small.labels(add="DATE")
    small.teach(jsonl([row(BO, ("Bo", "PER"))]))
    assert small.status()["unchecked"] == {"DATE": 3}


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_checks_nothing_and_a_review_does(small, tmp_path, format, caplog):
    small.labels(add="DATE")
    small.export(out := tmp_path / "out", format=format)
    assert "answered before DATE was added" in caplog.text
    assert small.teach(out).unchanged == 2
    assert small.status()["unchecked"] == {"DATE": 2}
    assert len(small.review(tmp_path / "again", label="DATE", format=format)) == 2
    small.teach(tmp_path / "again")
    assert small.status()["unchecked"] == {}


def test_another_project_learns_what_an_export_never_checked(small, project_of, tmp_path):
    small.labels(add="DATE")
    small.export(tmp_path / "out.jsonl")
    other = project_of(f"{ANNA}\n{CY}", "other")
    other.labels(add="DATE")
    other.teach(tmp_path / "out.jsonl")
    assert other.status()["unchecked"] == {"DATE": 2}


def test_labels_are_renamed_merged_dropped_and_brought_back(small, capsys):
    before, folder = named(small), str(small.folder)
    assert main(["labels", folder, "--rename", "PER=Person", "--describe", "LOC=A place, any"]) == 0
    assert "A place, any" in capsys.readouterr().out
    assert main(["labels", folder, "--rename", "LOC=ORG", "--drop", "MISC", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == ["Person", "ORG"]
    assert named(small) == [("Anna", "Person"), ("Oslo", "ORG"), ("Acme", "ORG")]
    assert load_tagger(small.folder / "tagger").tag([ANNA])[0].tags[:3] == (
        "B-Person",
        "O",
        "B-ORG",
    )
    assert small.labels(drop="Person") == ["ORG"]
    assert named(small) == [("Oslo", "ORG"), ("Acme", "ORG")]
    changes = [change["id"] for change in small.history() if change["kind"] == "labels"]
    with pytest.raises(InputError, match=f"change {changes[2]} .* undo that first"):
        small.undo(changes[0])
    for change in reversed(changes):
        small.undo(change)
    assert (named(small), small.labels()) == (before, ["PER", "LOC", "ORG", "MISC"])


def test_a_tools_export_may_still_have_the_old_names(small, jsonl):
    small.labels(rename={"PER": "Person"}, drop="LOC")
    lesson = small.teach(jsonl([row(BO, ("Bo", "PER"), ("Rome", "LOC"))]))
    assert "renamed or dropped" in lesson.notes[0]
    assert named(small) == [("Anna", "Person"), ("Bo", "Person"), ("Acme", "ORG")]


def test_a_label_that_is_added_again_is_a_new_one(small):
    small.labels(drop="LOC")
    small.labels(add="LOC")
    assert "Oslo" not in dict(named(small))
    assert small.status()["unchecked"] == {"LOC": 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--add", "PER"], "a label already"),
        (["--add", "B-X"], "entity types alone"),
        (["--add", "A,A"], "twice"),
        (["--drop", "X"], "unknown label 'X'"),
        (["--drop", "PER,LOC,ORG,MISC"], "at least one label"),
        (["--rename", "PER"], "OLD=NEW"),
        (["--rename", "PER="], "cannot be a label"),
        (["--rename", "PER=PER"], "change no label"),
        (["--rename", "PER=A", "--drop", "PER"], "both dropped and renamed"),
        (["--add", "A", "--describe", "B=x"], "unknown label 'B'"),
    ],
)
def test_a_bad_change_of_labels_changes_nothing(project, capsys, options, message):
    assert main(["labels", str(project.folder), *options]) == 2
    assert message in capsys.readouterr().err
    assert len(project.history()) == 1


def test_an_undone_import_can_be_redone_or_taught_again(small, tmp_path, capsys):
    taught, weights = named(small), (small.folder / "tagger/tagger.safetensors").read_bytes()
    small.export(tmp_path / "no change")
    assert main(["undo", str(small.folder)]) == 0
    assert named(small) == []
    assert not load_tagger(small.folder / "tagger").head.model.weights.any()
    with pytest.raises(InputError, match="undone already"):
        small.undo(2)
    small.undo()
    assert (small.folder / "tagger/tagger.safetensors").read_bytes() == weights
    small.undo(2)
    assert small.teach(tmp_path / "first.jsonl").added == 2
    assert named(small) == taught
    assert main(["history", str(small.folder), "--json"]) == 0
    history = json.loads(capsys.readouterr().out)
    assert [change["kind"] for change in history] == ["init", "teach", *["undo"] * 3, "teach"]
    assert history[1].keys() >= {"id", "kind", "time", "annotator", "summary"}
    for number, message in (1, "delete its folder"), (3, "no change 3"), (99, "no change 99"):
        with pytest.raises(InputError, match=message):
            small.undo(number)


def test_undoing_an_addition_takes_its_answers_along(small, jsonl, tmp_path):
    small.add([Sentence(["Di", "left"])])
    added = small.history()[-1]["id"]
    small.teach(jsonl([row("Di left", ("Di", "PER"))]))
    small.undo(added)
    assert "answers about 1 sentence" in small.history()[-1]["summary"]
    assert [s.text for s in small.select(9, tmp_path / "batch")] == [BO]
    assert (small.status()["sentences"], "Di" in dict(named(small))) == (3, False)
    assert small.add([Sentence(["Di", "left"])]) == 1
    assert "Di" in dict(named(small))


def test_undoing_a_selection_puts_it_back(small, tmp_path):
    small.select(1, tmp_path / "batch")
    small.undo()
    assert small.status()["out_sentences"] == 0
    assert len(small.select(1, tmp_path / "batch")) == 1


@pytest.mark.parametrize("answered", [True, False])
def test_sixty_empty_rows_stop_and_can_be_undone(project, gold, jsonl, answered, caplog):
    caplog.set_level(logging.INFO)
    project.teach(jsonl({"tokens": t, "tags": gold[t]} for t in list(gold)[:120]))
    before = project.status()
    part = list(gold)[:60] if answered else list(gold)[120:180]
    empty = jsonl({"text": " ".join(tokens), "spans": []} for tokens in part)
    with pytest.raises(
        InputError, match=("it removes" if answered else "is sure of") + ".*--force"
    ):
        project.teach(empty)
    trial = project.teach(empty, dry_run=True)
    assert "needs --force" in trial.notes[-1]
    assert any("becomes nothing there" in change for change in trial.corrections) == answered
    assert project.status() == before
    forced = project.teach(empty, force=True)
    assert replace(forced, notes=[]) == replace(trial, notes=[])
    assert f"{100 * forced.f1_before:.1f} before, {100 * forced.f1_after:.1f} after" in caplog.text
    assert forced.f1_after == project.status()["f1"]["score"] < before["f1"]["score"]
    project.undo()
    assert project.status() == before


def test_sentences_that_really_have_no_entities_do_not_stop(project, gold, jsonl):
    project.teach(jsonl({"tokens": t, "tags": gold[t]} for t in list(gold)[:120]))
    plain = [tokens for tokens in list(gold)[120:] if set(gold[tokens]) == {"O"}]
    assert project.teach(jsonl({"tokens": t, "tags": gold[t]} for t in plain)).added > 10


@pytest.fixture
def waiting(tmp_path, monkeypatch):
    """A project of a dozen small shards, none of them encoded."""
    monkeypatch.setattr("lightdal.encoders.detail.WORDS_PER_CHUNK", 250)
    for module in "learning.encoding", "loaded", "asking":
        monkeypatch.setattr(f"lightdal.project.{module}.FIRST_WORDS", 500)
    pairs = {tuple(tokens): tags for tokens, tags in generate("en", "train")[:240]}
    texts = [Sentence(*pair) for pair in pairs.items()]
    return Project.init(
        tmp_path / "p", texts, "PER,LOC,ORG,MISC", encoder="hashed", no_wait=True
    ), texts


def test_work_starts_on_a_part_and_the_rest_follows(encoded_words, waiting, jsonl, tmp_path):
    project, texts = waiting
    assert (project.status()["encoded"], encoded_words) == (0, [])
    shares = []
    for _ in range(2):
        assert len(project.select(2, tmp_path / "batch")) == 2
        shares.append(project.status()["encoded"])
    assert 0 < shares[0] < shares[1] < 1
    assert project.add() == 0
    assert project.status()["encoded"] == 1
    assert sorted(encoded_words) == sorted(word for s in texts for word in s.tokens)


def test_answers_about_text_that_is_not_encoded_yet_count(waiting, jsonl):
    project, texts = waiting
    project.teach(jsonl({"tokens": s.tokens, "tags": s.tags} for s in texts[:150]))
    status = project.status()
    assert status["encoded"] < 0.5
    assert status["f1"]["score"] > 0.4


def test_a_person_does_not_wait_for_features_that_were_fitted_anew(waiting, monkeypatch):
    monkeypatch.setattr("lightdal.project.live.Live._repeat", lambda *_: None)
    project, texts = waiting
    with Workspace(project, live=True) as space:
        space.submit(texts[:5])
        before = space.model()
        space.tagger(before)
        project.add()
        assert space.model().features is before.features
        space.live._renew_snapshot(before)
        assert space.model().features.start is not before.features.start


def test_a_live_workspace_encodes_the_rest_in_another_process(waiting):
    import time

    with Workspace(waiting[0], live=True) as space:
        assert space.next_batch()
        deadline = time.monotonic() + 300
        while space.encoded < 1 and time.monotonic() < deadline:
            time.sleep(0.1)
        assert space.encoded == 1
        assert space.next_batch()


def test_text_that_is_added_while_a_command_waits_to_encode_is_encoded_once(waiting):
    with Workspace(waiting[0]) as space:
        before = space.ledger
        waiting[0].add([Sentence(["On", "day", str(n)]) for n in range(200)], no_wait=True)
        numbers = space.encoding.features(before, np.inf).numbers
        assert sorted(numbers) == list(range(space.counts()["sentences"]))


def test_undoing_a_merge_parts_what_was_reviewed_or_taught_meanwhile(small, jsonl, tmp_path):
    small.labels(rename={"LOC": "ORG"})
    merge = small.history()[-1]["id"]
    small.review(tmp_path / "review", suspect=True)
    small.teach(tmp_path / "review")
    small.teach(jsonl([row(BO, ("Rome", "LOC"))]))
    small.undo(merge)
    assert named(small) == [("Anna", "PER"), ("Oslo", "LOC"), ("Rome", "LOC"), ("Acme", "ORG")]


def test_a_name_that_is_used_again_does_not_rewrite_old_rows(small, jsonl, tmp_path):
    small.labels(rename={"ORG": "COMPANY"}, add="ORG")
    small.teach(jsonl([*lines(tmp_path / "first.jsonl"), row(BO, ("Rome", "ORG"))]))
    assert named(small)[2:] == [("Rome", "ORG"), ("Acme", "COMPANY")]


def test_checking_for_a_new_label_is_no_search_for_mistakes(small, tmp_path):
    small.labels(add="DATE")
    small.review(tmp_path / "dates", label="DATE")
    small.teach(tmp_path / "dates")
    assert len(small.review(tmp_path / "suspects", suspect=True, budget=10**30)) == 2


def test_ctrl_c_after_an_undo_does_not_advise_another(small, monkeypatch, capsys):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("lightdal.project.loaded.save", interrupted)
    assert main(["undo", str(small.folder)]) == 130
    assert "The change is made" in capsys.readouterr().err
