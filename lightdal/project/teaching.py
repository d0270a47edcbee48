"""From a labelling tool's export to answers. Everything is checked before anything is kept."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lightdal.corpus import Row, Sentence
from lightdal.corpus.limits import brief
from lightdal.corpus.notes import Notes
from lightdal.corpus.row import UNCONFIRMED
from lightdal.corpus.sentence import Tags, runs
from lightdal.errors import InputError
from lightdal.project.files import digest
from lightdal.project.labels import EXPERT, GUIDE, Answer, Labels, conflict, overlaid
from lightdal.project.matching import change, matches, moved
from lightdal.project.pool import storable
from lightdal.project.store import Store

log = logging.getLogger(__name__)
NOT_LABELS = {
    "unlabelled": "rows that nobody has annotated",
    "unread": 'rows without spans, which may be unread (--confirmed takes them as "no entities")',
    "blank": "rows that show no search for entities, such as those of an empty .ann "
    '(--confirmed takes them as "no entities")',
    "suggested": "suggestions that came back unchanged (--confirmed takes them as labels)",
}
UNKNOWN = "rows left out, since their text is not in the project"
CORRECTED_SINCE = "answers from an earlier import of this same file, whose later corrections stay"


@dataclass
class Lesson:
    """What `teach` did. The counts are of sentences; the lists hold messages."""

    added: int = 0
    corrected: int = 0
    unchanged: int = 0
    skipped: int = 0
    disagreements: list[str] = field(default_factory=list)
    adjusted: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def report(lesson: Lesson) -> None:
    for title, messages in ("Adjusted", lesson.adjusted), ("Disagreement", lesson.disagreements):
        for message in messages:
            log.info("%s at %s", title, message)
    for note in lesson.notes:
        log.info("Note: %s", note)
    counts = (f"{n:,}" for n in (lesson.added, lesson.corrected, lesson.unchanged, lesson.skipped))
    log.info("Saved %s new sentences; %s corrected, %s unchanged, %s skipped", *counts)


class Import:
    def __init__(self, store: Store, file: Path, confirmed: bool, skip_unknown: bool) -> None:
        self.store, self.file, self.digest = store, file, digest(file)
        self.confirmed, self.skip_unknown = confirmed, skip_unknown
        self.lesson, self.notes = Lesson(), Notes()
        self.changes: defaultdict[int, list[str]] = defaultdict(list)

    def run(self, rows: Sequence[Row], notes: Sequence[str]) -> Lesson:
        given: dict[int, list[Answer]] = {}
        places: dict[int, str] = {}
        for row in rows:
            for answer in self._answers(row):
                given.setdefault(answer.sentence, []).append(answer)
                places[answer.sentence] = row.sentence.where
        with self.store.transaction():
            labels = self.store.labels()
            repeated = "teach" in self.store.kinds_of(self.digest)
            news = [
                answer
                for number, answers in given.items()
                for answer in self._news(answers, labels, repeated, places[number])
            ]
            if news or not repeated:
                event = self.store.add_event("teach", self.file, self.digest)
                for answer in news:
                    self.store.add_answer(answer, event)
        self.lesson.notes = [*notes, *self.notes]
        return self.lesson

    def _answers(self, row: Row) -> Iterator[Answer]:
        theirs, where, person = row.sentence, row.sentence.where, storable(row.annotator)
        if row.status in NOT_LABELS and not (self.confirmed and theirs.tags):
            self.notes.add(NOT_LABELS[row.status], where)
            return
        if not (found := matches(self.store, theirs)):
            if theirs.tags is not None and not self.skip_unknown:  # A skip loses nothing.
                raise InputError(
                    f"{where}: {brief(theirs.layout()[0])} is not a sentence of the project "
                    f"{self.store.folder}. Was its text edited, or is it another project's? "
                    "--skip-unknown imports the rest."
                )
            self.notes.add(UNKNOWN, where)
            return
        if theirs.tags is None:
            yield from (Answer(match.number, annotator=person) for match in found)
            return
        self._require_known_labels(row)
        changes = [change(theirs.layout()[0], *adjustment) for adjustment in row.adjusted]
        for match, (tags, claimed, more) in zip(found, moved(row, found), strict=True):
            self.changes[match.number] += [f"{where}: {message}" for message in changes + more]
            changes = []
            origins = tuple(
                tag and self._origin(name) for tag, name in zip(tags, claimed, strict=True)
            )
            if any(tag and not origin for tag, origin in zip(tags, origins, strict=True)):
                self.notes.add(NOT_LABELS["suggested"], where)
            if any(origins):
                tags = tuple(origin and tag for tag, origin in zip(tags, origins, strict=True))
                yield Answer(match.number, tags, origins, person)

    def _origin(self, claimed: str | None) -> str | None:
        if claimed == UNCONFIRMED and not self.confirmed:
            return None
        return GUIDE if claimed == GUIDE else EXPERT

    def _require_known_labels(self, row: Row) -> None:
        known, theirs = self.store.tagset.labels, row.sentence
        used = [kind for *_, kind in (*runs(theirs.tags or ()), *(row.spans or ()))]
        if unknown := [label for label in used if label not in known]:
            raise InputError(
                f"{theirs.where}: unknown label {brief(unknown[0])}: "
                f"the project's labels are {', '.join(known)}"
            )
        if theirs.is_plain:
            raise InputError(f"{theirs.where}: tags need their prefix, as in B-{used[0]}")

    def _news(
        self, answers: list[Answer], labels: Labels, repeated: bool, where: str
    ) -> list[Answer]:
        """Those of a file's answers about one sentence that the project lacks."""
        number, views = answers[0].sentence, [answer.tags for answer in answers if answer.tags]
        before, history = labels.current.get(number), list(labels.answers.get(number, []))
        if not views:
            self.lesson.skipped += 1
            news = [] if labels.settled(number) else answers[-1:]
        else:
            news = self._unheard(answers, history, repeated, where)
        for answer in news:
            labels.add(answer)
        if views and before is None:
            self.lesson.added += 1
        elif views:
            same = before == labels.current[number]
            self.lesson.unchanged += same
            self.lesson.corrected += not same
        # What an earlier import reported is not reported again.
        self.lesson.adjusted += self.changes[number] if news else []
        if news and (conflict(views) or labels.disputed(number)):
            given = [(a.annotator, a.tags) for a in answers if a.tags]
            heard = given if conflict(views) else list(labels.by_annotator(number).items())
            dispute = _dispute(self.store.sentence(number), heard, labels.current[number].tags)
            self.lesson.disagreements.append(f"{where}: {dispute}")
        return news

    def _unheard(
        self, answers: list[Answer], history: list[Answer], repeated: bool, where: str
    ) -> list[Answer]:
        """Exports are cumulative, so an answer is news only if its annotator's mind has changed."""
        for name in dict.fromkeys(answer.annotator for answer in answers):
            old, new = ([a for a in given if a.annotator == name] for given in (history, answers))
            if overlaid(old + new) != overlaid(old):
                if not (repeated and {a.tags for a in new if a.tags} <= {a.tags for a in old}):
                    return [answer for answer in answers[answers.index(new[0]) :] if answer.tags]
                self.notes.add(CORRECTED_SINCE, where)
        return [] if repeated else _preferred(answers, history)


def _preferred(answers: list[Answer], history: list[Answer]) -> list[Answer]:
    """The file's last answer, if an earlier one of them stands: it was made the ground truth."""
    *others, last = [answer for answer in answers if answer.tags]
    now = next((answer for answer in reversed(history) if answer.tags), last)
    stands = any((now.annotator, now.tags) == (other.annotator, other.tags) for other in others)
    return [last] if stands and overlaid([*history, last]) != overlaid(history) else []


def _dispute(sentence: Sentence, heard: list[tuple[str | None, Tags]], kept: Tags) -> str:
    shared = set.intersection(*(set(runs(tags)) for _, tags in heard))

    def entities(tags: Tags) -> str:
        own = [run for run in runs(tags) if run not in shared]
        named = [f"{kind} {brief(' '.join(sentence.tokens[i:j]))}" for i, j, kind in own]
        return ", ".join(named) or "nothing there"

    said = [f"{f'annotator {name}' if name else 'one row'} has {entities(t)}" for name, t in heard]
    return f"{'; '.join(said)}. Kept the latest: {entities(kept)}."
