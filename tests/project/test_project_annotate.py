import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from io import StringIO

import pytest
from rich.console import Console

from lightdal import Sentence, load_tagger
from lightdal.cli import main
from lightdal.corpus.sample import gazetteer
from lightdal.project import Project
from lightdal.project.keyboard import KEY
from lightdal.project.model import Model
from lightdal.project.session import Session
from lightdal.project.store import open_store
from lightdal.project.terminal import converse, label_keys


@contextmanager
def sitting(project):
    with open_store(project.folder) as store, ThreadPoolExecutor(1) as worker:
        yield Session(Model(store), worker)


def press(session, keys):
    console = Console(file=StringIO(), width=300)
    converse(session, keys, console)
    return console.file.getvalue()


def question(screen):
    return re.search(r"sentence (\w+)", screen)[1], screen.strip().splitlines()[-1].split(": ")[0]


def expert_tags(rows):
    return [
        (row["id"], word, tag)
        for row in rows
        for word, tag, origin in zip(row["tokens"], row["tags"], row["origins"], strict=True)
        if origin == "expert"
    ]


def test_answer_undo_quit_and_carry_on_in_a_terminal(project, terminal, exported):
    first = terminal(project)
    asked = question(first.screen)
    assert f"[{asked[1]}]" in first.screen
    assert "Answer 2" in first.press("p")
    assert expert_tags(exported(project)) == [(*asked, "B-PER")]
    assert question(first.press("u")) == asked
    assert exported(project) == []
    assert "Answer 1" in first.press("\x1b[A")
    second_question = question(first.press("l"))
    suggestion = re.search(r"Enter for (\S+)", first.screen)[1]
    first.press("\r")
    first.quit()
    assert "Saved 2 answers" in first.screen
    assert load_tagger(project.folder / "tagger").head.model.weights.any()
    both = {(*asked, "B-LOC"), (*second_question, suggestion)}
    assert set(expert_tags(exported(project))) == both

    again = terminal(project)
    assert question(again.press("u")) == second_question
    again.process.send_signal(signal.SIGINT)
    assert "Traceback" not in again.read()
    assert again.process.wait() == 130
    assert expert_tags(exported(project)) == [(*asked, "B-LOC")]


def test_text_cannot_steer_the_terminal_which_is_left_as_it_was(tmp_path, terminal):
    import termios

    words = ["[red]", "\x1b]0;title\x07", "😀", "\x9b2J"]
    shown = terminal(Project.init(tmp_path / "p", [Sentence(words)], "PER", encoder="hashed"))
    assert all(part in shown.screen for part in ["[red]", r"\x1b]0;title\x07", "😀", r"\x9b2J"])
    assert b"\x1b]" not in shown.raw
    assert not termios.tcgetattr(shown.master)[3] & termios.ECHO
    os.write(shown.master, b"\x04")
    shown.read()
    assert shown.process.wait(300) == 0
    assert termios.tcgetattr(shown.master)[3] & termios.ECHO


def test_single_keys_work_again_after_a_suspension(project, terminal):
    import termios

    sitting = terminal(project)
    mode = termios.tcgetattr(sitting.master)
    mode[3] |= termios.ICANON  # As a shell leaves it.
    termios.tcsetattr(sitting.master, termios.TCSANOW, mode)
    sitting.process.send_signal(signal.SIGCONT)
    for _ in range(3000):
        if not termios.tcgetattr(sitting.master)[3] & termios.ICANON:
            break
        time.sleep(0.02)
    assert "Answer 2" in sitting.press("p")


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_without_a_terminal_it_says_so(project, capsys, monkeypatch, stream):
    monkeypatch.setattr(f"sys.{stream}.isatty", lambda: True)
    assert main(["annotate", str(project.folder)]) == 2
    assert "needs a terminal" in capsys.readouterr().err


def test_an_answer_cut_short_by_ctrl_c_is_not_trained_on(project):
    with sitting(project) as session:
        answer = session._answer(session.prompt.number, {0: "B-PER"}, "expert")
        with suppress(KeyboardInterrupt), session.store.transaction():
            session.store.add_answer(answer, session.event)
            raise KeyboardInterrupt
        assert session.store.labels().answers == {}


def test_a_patient_expert_is_asked_about_few_tokens_and_gets_a_tagger(gold, tmp_path, exported):
    names = [f"{name}\t{label}\n" for label, some in gazetteer("en").items() for name in some]
    (tmp_path / "names.tsv").write_text("".join(names), "utf-8")
    options = {"encoder": "hashed", "gazetteer": tmp_path / "names.tsv"}
    project = Project.init(tmp_path / "p", map(Sentence, gold), "PER,LOC,ORG,MISC", **options)
    out = {s.id for s in project.select(10, tmp_path / "batch", strategy="random")}
    given, sampled = [], 0
    with sitting(project) as session:
        while (prompt := session.prompt) and len(given) < 500:
            tag = gold[prompt.sentence.tokens][prompt.position]
            assert prompt.fits(tag)
            given.append((prompt.sentence.id, prompt.sentence.tokens[prompt.position], tag))
            sampled += prompt.for_evaluation
            session.answer(tag)
        assert not session.learner.asked.take(session.store.sample).values.any()
    status = project.status()
    assert sorted(expert_tags(exported(project))) == sorted(given)
    assert not out & {name for name, *_ in given}
    assert 0.2 < sampled / len(given) < 0.3
    assert status["expert_labels"] < status["read_tokens"] / 2
    tagged = load_tagger(project.folder / "tagger").tag(list(gold))
    assert sum(s.tags == gold[s.tokens] for s in tagged) > len(gold) / 5


def test_undo_can_go_all_the_way_back(project, exported):
    with sitting(project) as session:
        press(session, "op sl" * 8)
        assert len(exported(project)) > 1
        assert "nothing to undo" in press(session, "u" * 41)
        assert (session.learner.tags.values == -1).all()
    status = project.status()
    assert (status["labelled_sentences"], status["skipped_sentences"]) == (0, 0)


def test_a_sampled_sentence_is_asked_in_full_and_can_be_resumed(project, label_round, exported):
    label_round(project, 1)
    with sitting(project) as session:
        while not session.prompt.for_evaluation:
            session.answer(session.prompt.suggestion)
        sentence = session.prompt.sentence
        assert "I-PER does not fit" in press(session, "Pp")
    with sitting(project) as session:
        assert (session.prompt.sentence, session.prompt.position) == (sentence, 1)
        assert "I-LOC does not fit" in press(session, "L\t\t\r.")
    (row,) = [row for row in exported(project) if row["id"] == sentence.id]
    assert row["tags"] == ["B-PER", "I-PER"] + ["O"] * (len(sentence) - 2)


def test_it_ends_when_nothing_is_left(project_of):
    with sitting(project_of("Anna sleeps.\nBo eats.")) as session:
        press(session, "ss")
        assert session.prompt is None


@pytest.mark.parametrize(
    ("labels", "keys"),
    [(["PER", "LOC", "ORG"], "plr"), (["person", "product", "人名"], "pra")],
)
def test_labels_get_letters_of_their_own(labels, keys):
    assert label_keys(labels) == dict(zip(keys, labels, strict=True))


def test_escape_sequences_are_single_keys():
    assert KEY.findall("a\x1b[1;5D\x1bOP\r\né") == ["a", "\x1b[1;5D", "\x1bOP", "\r\n", "é"]
