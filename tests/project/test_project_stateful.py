"""Random changes and undos, against a model that replays whatever is in force from the start."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from lightdal import InputError, Project, Sentence, Workspace

WORDS, NAMES = list("uvwxyz"), list("ABCD")
PEOPLE = st.sampled_from(["ana", "bo"])


class Label:
    """Known by its identity. A merged label points to the one that it went into."""

    def __init__(self, name):
        self.name, self.into = name, None

    def now(self):
        return self.into.now() if self.into else self


class Replay:
    """Each sentence is one word, so an answer is one label, or none."""

    def __init__(self, changes):
        undone, self.words, self.labels, self.answers = set(), set(), [], {}
        for number, change in reversed(changes.items()):
            if change[0] == "undo" and number not in undone:
                undone.add(change[1])
        self.undone = undone
        for number, (kind, *details) in changes.items():
            if number not in undone and kind != "undo":
                getattr(self, kind)(*details)

    def start(self, words, labels):
        self.text(words)
        for label in labels:
            self.add(label, label.name)

    def text(self, words):
        self.words |= set(words)

    def add(self, label, name):
        label.name, label.into = name, None
        self.labels.append(label)

    def rename(self, label, name):
        if other := self.named(name):
            label.into = other
            self.labels.remove(label)
        else:
            label.name = name

    def drop(self, label):
        self.labels.remove(label)

    def answer(self, word, who, label, looked_for, settles):
        self.answers.setdefault(word, []).append((who, label, looked_for, settles))

    def named(self, name):
        return next((label for label in self.labels if label.name == name), None)

    def state(self, word):
        """Its label, the labels that nobody has ruled out, and whether people disagree."""
        everybody, each = None, {}
        for who, label, looked_for, settles in self.answers[word]:
            label = label and label.now()
            said = (label if label in self.labels else None, {x.now() for x in looked_for})
            everybody = self.heard(everybody, said)
            for name in {*each, who} if settles else {who}:
                each[name] = self.heard(each.get(name), said)
        one, other = (*each.values(), *each.values())[:2]
        clash = one[0] != other[0] and all(
            a[0] or b[0] in a[1] for a, b in ((one, other), (other, one))
        )
        label, seen = everybody
        unchecked = set() if label else {x.name for x in self.labels if x not in seen}
        return label and label.name, unchecked, clash

    @staticmethod
    def heard(old, new):
        if old is None or new[0]:
            return new
        if old[0] and old[0] not in new[1]:
            return old
        return None, new[1] | (set() if old[0] else old[1])


class Changes(RuleBasedStateMachine):
    template = None

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        shutil.copy(self.template / "project.db", self.folder)
        self.space = Workspace(self.folder)
        self.changes = {1: ("start", WORDS[:2], [Label("A"), Label("B")])}
        self.first_names = {label: label.name for label in self.changes[1][2]}
        self.every_label = list(self.first_names)

    def teardown(self):
        self.space.close()
        shutil.rmtree(self.folder)

    def replay(self):
        for label in self.every_label:
            label.name, label.into = self.first_names.get(label), None
        return Replay(self.changes)

    def attempt(self, allowed, call, *change):
        if allowed:
            self.changes[call()] = change
        else:
            with pytest.raises(InputError):
                call()

    @rule(words=st.lists(st.sampled_from(WORDS), min_size=1, max_size=3))
    def add_text(self, words):
        texts, is_new = [Sentence([word]) for word in words], set(words) - self.replay().words
        self.attempt(is_new, lambda: self.space.add(texts), "text", words)

    @rule(name=st.sampled_from(NAMES))
    def add_label(self, name):
        is_free = not self.replay().named(name)
        self.every_label.append(label := Label(name))
        self.attempt(is_free, lambda: self.space.relabel(add=name), "add", label, name)

    @rule(old=st.sampled_from(NAMES), new=st.sampled_from(NAMES))
    def rename(self, old, new):
        label = self.replay().named(old)
        call = lambda: self.space.relabel(rename={old: new})  # noqa: E731
        self.attempt(label and old != new, call, "rename", label, new)

    @rule(name=st.sampled_from(NAMES))
    def drop(self, name):
        label = (model := self.replay()).named(name)
        allowed = label and len(model.labels) > 1
        self.attempt(allowed, lambda: self.space.relabel(drop=name), "drop", label)

    @rule(data=st.data(), who=PEOPLE, settles=st.sampled_from([False, False, True]))
    def answer(self, data, who, settles):
        model = self.replay()
        word = data.draw(st.sampled_from([*sorted(model.words)[:3], WORDS[-1]]))
        label = data.draw(st.sampled_from([None, *model.labels]))
        sentence = Sentence([word], [f"B-{label.name}" if label else "O"])
        looked_for = [x for x in self.every_label if x.now() in model.labels]
        call = lambda: self.space.submit(sentence, annotator=who, settles=settles)  # noqa: E731
        self.attempt(word in model.words, call, "answer", word, who, label, looked_for, settles)

    @rule(data=st.data())
    def undo(self, data):
        number = data.draw(st.sampled_from(sorted(self.changes, reverse=True)))
        root = number
        while self.changes[root][0] == "undo":
            root = self.changes[root][1]
        was_undone = root in self.replay().undone
        try:
            self.changes[self.space.undo(number).id] = ("undo", number)
            assert (root in self.replay().undone) != was_undone
        except InputError:
            about_labels = self.changes[root][0] in ("add", "rename", "drop")
            overtaken = number != root and number < max(self.changes)
            assert (
                overtaken
                or number in (1, *self.replay().undone)
                or (about_labels and number < max(self.changes))
            )

    @invariant()
    def agrees_and_so_does_a_fresh_load(self):
        model = self.replay()
        expected = {word: model.state(word) for word in model.answers if word in model.words}
        with Workspace(self.folder) as fresh:
            for space in self.space, fresh:
                assert sorted(x.name for x in space.labels()) == sorted(
                    x.name for x in model.labels
                )
                assert space.counts()["sentences"] == len(model.words)
                assert {x.id for x in space.history() if x.undone} == model.undone
                ledger, found = space.ledger, {}
                for number, now in ledger.labelled.items():
                    state = (
                        now.tags[0][2:] or None,
                        now.unchecked,
                        bool(ledger.standing[number].disputed),
                    )
                    found[space.store.sentence(number).text] = state
                assert found == expected


def test_random_changes_and_undos_agree_with_a_replay(tmp_path):
    texts = [Sentence([word]) for word in WORDS[:2]]
    Changes.template = Project.init(tmp_path, texts, "A,B", encoder="hashed", no_wait=True).folder
    options = {"max_examples": 40, "stateful_step_count": 40, "derandomize": True}
    run_state_machine_as_test(Changes, settings=settings(deadline=None, database=None, **options))
