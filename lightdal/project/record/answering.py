"""Answers that a person gives directly, checked against the project."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from lightdal.corpus import Sentence
from lightdal.corpus.limits import brief
from lightdal.corpus.sentence import Tags, runs
from lightdal.errors import InputError
from lightdal.project.record.answers import EXPERT, Answer
from lightdal.project.record.labelset import respelled, tidy
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.matching import matches, moved
from lightdal.project.record.store import Store, storable
from lightdal.screen import counted

LONGEST_NAME = 200
Place = tuple[str, int, int]
"""A sentence's id, and the first token of a span and the one after its last."""


def checked_annotator(name: str | None) -> str | None:
    if name is None:
        return None
    if not isinstance(name, str) or not 0 < len(tidy(name)) <= LONGEST_NAME:
        raise InputError(f"an annotator's name has 1 to {LONGEST_NAME} characters: {brief(name)}")
    return storable(tidy(name))


def number_of(store: Store, ledger: Ledger, name: str) -> int:
    number = store.value("SELECT number FROM sentences WHERE id = ?", storable(str(name)))
    if number is None or number >= len(ledger.text.active) or not ledger.text.active[number]:
        raise InputError(f"the project has no sentence with the id {brief(name)}")
    return int(number)


def answers_in(store: Store, ledger: Ledger, sentence: Sentence) -> list[Answer]:
    """It is found by its text, like a row of a file, and so may be several of the project's."""
    if not isinstance(sentence, Sentence):
        raise InputError(f"an answer is a Sentence with tags, not a {type(sentence).__name__}")
    shown, spellings = brief(sentence.layout()[0]), ledger.labels.spellings
    if not (found := matches(store, ledger.text.active, sentence)):
        raise InputError(f"{shown} is not a sentence of the project")
    if sentence.tags is None:
        return [Answer(match.number) for match in found]
    if not any(sentence.tags):
        raise InputError(f"{shown} has only unknown tags: give it no tags at all to skip it")
    for tag in set(sentence.tags) - {None, "O"}:
        if not isinstance(tag, str) or tag[:2] not in ("B-", "I-"):
            raise InputError(f"{shown}: a tag is O, or a label after B- or I-, not {brief(tag)}")
        if tag[2:] not in spellings:
            ledger.labels.require(tag[2:])
    pairs = zip(found, moved(sentence, found), strict=True)
    return [by_the_expert(m.number, respelled(x.tags, spellings)) for m, x in pairs if any(x.tags)]


def signed(answer: Answer, name: str | None, since: Mapping[int, int], ledger: Ledger) -> Answer:
    """It says nothing of a label that it does not use, if that was added while it was held."""
    newer = ledger.labels.newer_than(since.get(answer.sentence, ledger.last))
    used = {label for *_, label in runs(answer.tags or ())}
    return answer._replace(annotator=name, unchecked=newer - used)


def by_the_expert(number: int, tags: Tags) -> Answer:
    return Answer(number, tags, tuple(tag and EXPERT for tag in tags))


def with_span(tags: Tags, start: int, end: int, label: str | None) -> Tags:
    """Entities that it cuts into go."""
    changed = list(tags)
    for i, j, _ in runs(tags):
        if i < end and start < j:
            changed[i:j] = ["O"] * (j - i)
    first, rest = (f"B-{label}", f"I-{label}") if label else "OO"
    changed[start:end] = [first, *[rest] * (end - start - 1)]
    return tuple(changed)


def marked(
    store: Store, ledger: Ledger, places: Iterable[Place], label: str | None
) -> list[Answer]:
    """Rulings on these spans alone."""
    spans = defaultdict(list)
    for name, start, end in places:
        number = number_of(store, ledger, name)
        if not 0 <= start < end <= ledger.text.lengths[number]:
            raise InputError(f"sentence {brief(name)} has no tokens from {start} to {end}")
        spans[number].append((start, end))
    label, answers = label and ledger.labels.require(label), []
    for number, some in spans.items():
        now = ledger.labelled.get(number)
        tags = before = now.tags if now else (None,) * ledger.text.lengths[number]
        for start, end in sorted(some):
            tags = with_span(tags, start, end, label)
        touched = {i for start, end in some for i in range(start, end)}
        said = (tag if i in touched or tag != before[i] else None for i, tag in enumerate(tags))
        answers.append(by_the_expert(number, tuple(said))._replace(settles=True))
    return answers


def summary_of(answers: Sequence[Answer], sentences: Sequence[Sentence]) -> str:
    if len(answers) > 1:
        return f"answered {counted(len(answers), 'sentence')}"
    verb = "skipped" if not answers[0].tags else "reviewed" if answers[0].settles else "answered"
    return f"{verb} {brief(sentences[0].text)}"
