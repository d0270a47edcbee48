import os
import re
import signal
from dataclasses import replace

import pytest

from lightdal import Sentence, Workspace, load_tagger
from lightdal.cli import main
from lightdal.corpus.sample import gazetteer
from lightdal.corpus.sentence import runs
from lightdal.project import Project
from lightdal.project.terminal.sitting import label_keys
from lightdal.project.terminal.spans import SpanSitting
from lightdal.project.terminal.words import WordSitting

ANNA = "Anna Maria Berg lives in New York."


def press(sitting, *keys):
    for key in keys:
        sitting.press(key)
    return "".join(text for _, text in sitting.screen())


def sentence_on(screen):
    return re.search(r"sentence (\w+)", screen)[1]


@pytest.fixture
def one(project_of):
    with Workspace(project_of(ANNA)) as space:
        yield space


def entities(space):
    (record,) = space.review()
    return [(record.sentence.text[a:b], label) for a, b, label in record.sentence.spans()]


def test_mark_undo_quit_and_carry_on_in_a_terminal(project, terminal, exported):
    first = terminal(project, "--annotator", "ana")
    asked = sentence_on(first.screen)
    first.press("\x1b[1;2Cp", "PER}")  # Shift and the right arrow, and then a label's letter.
    first.press("\r", "Saved 1")
    (row,) = exported(project)
    assert (row["id"], row["tags"][:3], row["annotator"]) == (asked, ["B-PER", "I-PER", "O"], "ana")
    assert sentence_on(first.press("u", "Saved 0")) == asked
    assert exported(project) == []
    second = sentence_on(first.press("l\r", "Saved 1"))
    first.press("\r", "Saved 2")
    first.quit()
    assert "Saved 2 answers" in first.screen
    assert load_tagger(project.folder / "tagger").head.model.weights.any()
    assert project.status()["seconds"] > 0

    again = terminal(project, "--annotator", "ana")
    again.press("u", second)
    again.process.send_signal(signal.SIGINT)
    assert "Traceback" not in again.read()
    assert again.process.wait() == 130
    assert [row["tags"][:2] for row in exported(project)] == [["B-LOC", "I-LOC"]]


def test_text_cannot_steer_the_terminal_which_is_left_as_it_was(tmp_path, terminal):
    import termios

    words = ["<b>", "\x1b]0;title\x07", "😀", "\x9b2J", "\u202e"]
    shown = terminal(Project.init(tmp_path / "p", [Sentence(words)], "PER", encoder="hashed"))
    spelled = ["<b>", r"\x1b]0;title\x07", "😀", r"\x9b2J", r"\u202e"]
    assert [part for part in spelled if part not in shown.screen] == []
    assert b"\x1b]" not in shown.raw
    assert not termios.tcgetattr(shown.master)[3] & termios.ECHO
    os.write(shown.master, b"\x04")
    shown.read()
    assert shown.process.wait(300) == 0
    assert termios.tcgetattr(shown.master)[3] & termios.ECHO


def test_pasted_text_is_no_answer(project, terminal):
    sitting = terminal(project, "--words")
    sitting.press("\x1b[200~pop\r\r\x1b[201~", "does nothing")
    sitting.press("p", "Saved 1")
    sitting.quit()
    assert project.status()["expert_labels"] == 1


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_without_a_terminal_it_says_so(project, capsys, monkeypatch, stream):
    monkeypatch.setattr(f"sys.{stream}.isatty", lambda: True)
    assert main(["annotate", str(project.folder)]) == 2
    assert "needs a terminal" in capsys.readouterr().err


def test_spans_are_selected_labelled_changed_and_removed(one):
    sitting = SpanSitting(one, None)
    assert "{[Anna Maria Berg] PER} lives" in press(sitting, " ", "s-right", "p")
    assert "{[New York] LOC}" in press(sitting, "end", "left", "s-left", "l")
    assert "{[Anna Maria Berg] ORG}" in press(sitting, "tab", "r")
    assert "{[Anna Maria Berg] MISC}" in press(sitting, "/")
    assert "{[Anna Maria] PER} Berg" in press(sitting, "s-left", "p")
    assert "Enter for 1 entity" in press(sitting, "left", "x")
    assert "Enter for 2 entities" in press(sitting, "u")
    assert "does nothing" in press(sitting, "f5")
    assert not sitting.press("enter")
    assert entities(one) == [("Anna Maria", "PER"), ("New York", "LOC")]


def test_one_key_accepts_a_suggestion_and_the_sample_has_none(project, label_round, gold):
    label_round(project, 120, strategy="random")
    with Workspace(project, live=True) as space:
        sitting, shown = SpanSitting(space, "ana"), []
        for _ in range(12):
            shown.append((sitting.offer, sitting.tags))
            sitting.press("enter")
        for offer, tags in shown:
            assert space.record(offer.sentence.id).sentence.tags == tags
    assert {bool(runs(tags)) for offer, tags in shown if offer.reason == "evaluation"} == {False}
    assert {offer.source for offer, _ in shown if offer.reason == "chosen"} == {"tagger"}


def test_a_whole_name_is_one_question(project_of):
    with Workspace(project_of(f"{ANNA}\nAnna Maria Berg sleeps.")) as space:
        words = space.search("sleeps")[0].sentence
        space.submit(replace(words, tags=("B-PER", "I-PER", "I-PER", "O", "O")))
        sitting = WordSitting(space, None)
        sitting._about(1, sitting.offer.sentence.tags)
        assert "Anna Maria Berg: Enter for PER" in press(sitting)
        sitting.press("r")
        assert space.search("lives")[0].sentence.tags[:4] == ("B-ORG", "I-ORG", "I-ORG", None)


def test_a_question_can_take_in_more_words_and_the_rest_can_be_waved_through(one):
    sitting = WordSitting(one, None)
    assert "I-PER does not fit" in press(sitting, "P")
    assert "Anna Maria Berg: Enter for no entity" in press(sitting, "right", "right")
    press(sitting, "p")
    assert one.counts()["expert_labels"] == 3
    sitting.press(".")
    assert entities(one) == [("Anna Maria Berg", "PER")]
    assert one.counts()["partly_labelled_sentences"] == 0


def test_a_patient_expert_is_asked_about_few_words_and_gets_a_tagger(
    gold, tmp_path, exported, monkeypatch
):
    monkeypatch.setattr(
        "lightdal.project.live.Live._repeat", lambda *_: None
    )  # So that it repeats.
    names = [f"{name}\t{label}\n" for label, some in gazetteer("en").items() for name in some]
    (tmp_path / "names.tsv").write_text("".join(names), "utf-8")
    options = {"encoder": "hashed", "gazetteer": tmp_path / "names.tsv"}
    project = Project.init(tmp_path / "p", map(Sentence, gold), "PER,LOC,ORG,MISC", **options)
    out = {s.id for s in project.select(10, tmp_path / "batch", strategy="random")}
    with Workspace(project, live=True) as space:
        sitting = WordSitting(space, None)
        letters = {label: key for key, label in sitting.keys.items()}
        while sitting.saved < 250:
            tags = gold[sitting.offer.sentence.tokens]
            first = tags[sitting.start]
            rest = ["O"] if first == "O" else [f"I{first[1:]}"]
            while sitting.end > sitting.start + 1 and tags[sitting.start + 1 : sitting.end] != (
                (*rest,) * (sitting.end - sitting.start - 1)
            ):
                sitting.press("left")
            key = "o" if first == "O" else letters[first[2:]]
            sitting.press(key.upper() if first[0] == "I" else key)
            assert "does not fit" not in sitting.remark
            if sitting.saved % 25 == 0:
                space.live._renew_snapshot(space.model())
    rows, status = exported(project), project.status()
    for row in rows:
        triples = zip(row["tags"], row["origins"], gold[tuple(row["tokens"])], strict=True)
        assert all(tag == right for tag, origin, right in triples if origin == "expert")
    assert not out & {row["id"] for row in rows}
    assert status["expert_labels"] < 0.6 * status["read_tokens"]
    tagged = load_tagger(project.folder / "tagger").tag(list(gold))
    assert sum(s.tags == gold[s.tokens] for s in tagged) > len(gold) / 5


@pytest.mark.parametrize("kind", [SpanSitting, WordSitting])
def test_undo_can_go_all_the_way_back(project, kind):
    with Workspace(project, live=True) as space:
        sitting = kind(space, None)
        press(sitting, *["o", "p", "enter", "s", "l", "enter"] * 3)
        assert space.counts()["labelled_sentences"] > 1
        assert "nothing to undo" in press(sitting, *"u" * 25)
        assert (space.ledger.standing, sitting.saved) == ({}, 0)


@pytest.mark.parametrize("kind", [SpanSitting, WordSitting])
def test_it_ends_when_nothing_is_left(project_of, kind):
    with Workspace(project_of("Anna sleeps.\nBo eats."), live=True) as space:
        sitting = kind(space, None)
        assert [sitting.press("s"), sitting.press("s")] == [True, False]


@pytest.mark.parametrize(
    ("labels", "keys"),
    [(["PER", "LOC", "ORG"], "plr"), (["person", "product", "人名"], "pra")],
)
def test_labels_get_letters_of_their_own(labels, keys):
    assert label_keys(labels) == dict(zip(keys, labels, strict=True))
