"""What a project's events add up to at one moment. It never changes, so threads can share it."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from lightdal.corpus import Bools, Ints, TagSet
from lightdal.corpus.sentence import Tags, runs
from lightdal.project.record.answers import Answer, Standing, Tagging
from lightdal.project.record.history import Event, Kind, events_after, root_of, undone_among
from lightdal.project.record.labelset import LabelSet, respelled
from lightdal.project.record.store import Store, as_json

ANSWER_COLUMNS = "sentence, tags, origins, annotator, labels, settles, checks, seconds, event"


class Text(NamedTuple):
    """By sentence number. The sentences of an `add` that was undone are not `active`."""

    lengths: Ints
    active: Bools
    sample: Ints  # In the random order in which it goes to the annotators.
    share: float  # Each sentence's chance to be in the sample.


NO_TEXT = Text(np.empty(0, np.int64), np.empty(0, bool), np.empty(0, np.int64), 1.0)


@dataclass(frozen=True, eq=False)
class Ledger:
    events: Mapping[int, Event] = field(default_factory=dict)
    undone: Mapping[int, int] = field(default_factory=dict)
    text: Text = NO_TEXT
    labels: LabelSet = field(default_factory=LabelSet)
    standing: Mapping[int, Standing] = field(default_factory=dict)  # By sentence number.
    _rows: Mapping[int, tuple[Any, ...]] = field(default_factory=dict)  # Of answers, undone too.
    _sent: Mapping[int, set[int]] = field(default_factory=dict)  # By event.

    def updated(self, store: Store) -> Self:
        """With the events since. Only the sentences that they touch are worked out again."""
        with store.transaction("DEFERRED"):
            if not (news := events_after(store, self.last)):
                return self
            events = {**self.events, **news}
            undoing = any(event.undoes is not None for event in news.values())
            new = replace(self, events=events)
            new = replace(new, undone=undone_among(events)) if undoing else new
            roots = [root_of(event, events) for event in news.values()]
            if any("sentences" in event.detail for event in roots):
                new = replace(new, text=new._text(store))
            if any("labels" in event.detail for event in roots):
                new = replace(new, labels=new._label_sets[-1][1])
            rows, sent = dict(self._rows), dict(self._sent)
            query = f"SELECT {ANSWER_COLUMNS} FROM answers WHERE event > ? ORDER BY number"
            for row in store.sql(query, self.last):
                rows[row[0]] = (*rows.get(row[0], ()), row)
            for event, number in store.sql("SELECT * FROM sent WHERE event > ?", self.last):
                sent.setdefault(event, set()).add(number)
            touched: Iterable[int] = rows
            if new.text is self.text and new.labels is self.labels:
                query = (
                    "SELECT sentence FROM answers WHERE event IN (SELECT value FROM json_each(?))"
                )
                touched = store.column(query, as_json([e.number for e in roots])).tolist()
        standing = dict(self.standing)
        for number in touched:
            answers = [new._answer(*row) for row in rows[number] if row[-1] not in new.undone]
            if answers and new.text.active[number]:
                standing[number] = Standing(tuple(answers))
            else:
                standing.pop(number, None)
        return replace(new, standing=standing, _rows=rows, _sent=sent)

    @property
    def last(self) -> int:
        return len(self.events)  # They are numbered from 1, without gaps.

    @property
    def tagset(self) -> TagSet:
        return self.labels.tagset

    def in_force(self, *kinds: Kind) -> Iterator[Event]:
        return (e for e in self.events.values() if e.kind in kinds and e.number not in self.undone)

    @property
    def used_keys(self) -> set[str]:
        """Of labels, by events that were undone too."""
        edits = (event.detail.get("labels", {}) for event in self.events.values())
        return {key for edit in edits for key in edit.get("add", ())}

    @cached_property
    def labelled(self) -> dict[int, Tagging]:
        """In the order in which the sentences were first answered."""
        order = sorted(self.standing, key=lambda n: (self.standing[n].answers[0].event, n))
        return {n: now for n in order if (now := self.standing[n].now)}

    @cached_property
    def sampled(self) -> set[int]:
        return set(self.text.sample.tolist())

    def finished(self, number: int) -> bool:
        return number in self.standing and self.standing[number].finished

    @cached_property
    def notes(self) -> dict[int, str]:
        """Of the flagged sentences."""
        notes = {event.detail["sentence"]: event.detail["note"] for event in self.in_force("flag")}
        return {n: note for n, note in notes.items() if note is not None and self.text.active[n]}

    @cached_property
    def out(self) -> dict[int, list[Event]]:
        """For each sentence, the batches in which it went out and has not come back.

        Each person's answer brings back one: that person's own, or else an unnamed one first.
        """
        if not self._sent:
            return {}
        released = max((event.number for event in self.in_force("release")), default=0)
        batches: dict[int, list[Event]] = {}
        for event in self.in_force("select"):
            for number in self._sent.get(event.number, ()) if event.number > released else ():
                batches.setdefault(number, []).append(event)
        for number in batches.keys() & self.standing.keys():
            waiting, answers = batches[number], self.standing[number].answers
            earlier = {a.annotator for a in answers if a.event < waiting[0].number and a.tags}
            earlier = earlier if self._finished_before(number, waiting[0]) else set()
            for name, latest in {a.annotator: a.event for a in answers}.items():
                due = [e for e in waiting if e.number < latest]
                own = [e for e in due if e.annotator == name]
                unnamed = [e for e in due if e.annotator is None]
                if back := own or (unnamed or due if name not in earlier else []):
                    waiting.remove(back[0])
        return {n: waiting for n, waiting in batches.items() if waiting and self.text.active[n]}

    def under_review(self, number: int) -> Event | None:
        """The review in which it was written out, if nobody has answered since."""
        latest = self.standing[number].answers[-1].event if number in self.standing else self.last
        return self.events[event] if (event := self._reviewed.get(number, 0)) > latest else None

    def meanings_at(self, event: int) -> dict[str, str | None]:
        """What the labels of that time are called now."""
        then = [labels for number, labels in self._label_sets if number <= event][-1]
        return {name: self.labels.names.get(key) for name, key in then.keys.items()}

    def add_answers(self, store: Store, event: int, answers: Iterable[Answer]) -> None:
        def row(answer: Answer) -> tuple[object, ...]:
            said = (x and as_json(x) for x in (self._keyed(answer) or None, answer.origins))
            asked, role = (
                as_json(self.labels.asked(answer.unchecked)),
                (answer.settles, answer.checks),
            )
            return (
                None,
                event,
                answer.sentence,
                *said,
                answer.annotator,
                asked,
                *role,
                answer.seconds,
            )

        store.insert("answers", map(row, answers))

    def sent_in(self, event: Event) -> Collection[int]:
        return self._sent.get(event.number, ())

    def kinds_of(self, digest: str | None) -> set[Kind]:
        """The commands, not undone, that have written or read a file with this content."""
        events = self.in_force("select", "review", "export", "teach")
        return {event.kind for event in events if digest and event.digest == digest}

    @cached_property
    def _reviewed(self) -> dict[int, int]:
        return {n: event.number for event in self.in_force("review") for n in self.sent_in(event)}

    def _finished_before(self, number: int, event: Event) -> bool:
        earlier = tuple(a for a in self.standing[number].answers if a.event < event.number)
        return bool(earlier) and Standing(earlier).finished

    def _text(self, store: Store) -> Text:
        query = "SELECT group_concat(length) FROM sentences WHERE number >= ?"
        more = json.loads(f"[{store.value(query, len(self.text.lengths)) or ''}]")
        lengths = np.concatenate([self.text.lengths, np.array(more, np.int64)])
        active, share = np.zeros(len(lengths), bool), 1.0
        for event in self.in_force("init", "add"):
            share = min(share, event.detail["share"])
            for first, stop in event.detail["sentences"]:
                active[first:stop] = True
        query = "SELECT sentence FROM sample WHERE rank <= ? ORDER BY rank, sentence"
        sample = store.column(query, share)
        return Text(lengths, active, sample[active[sample]], share)

    @cached_property
    def _label_sets(self) -> list[tuple[int, LabelSet]]:
        """After each change of labels."""
        labels, sets = LabelSet(), []
        for event in self.in_force("init", "labels"):
            sets.append(
                (event.number, labels := labels.after(event.detail["labels"], event.number))
            )
        return sets

    def _answer(
        self,
        sentence: int,
        tags: str | None,
        origins: str | None,
        annotator: str | None,
        asked: str,
        settles: int,
        checks: int,
        seconds: float | None,
        event: int,
    ) -> Answer:
        named = respelled(json.loads(tags), self.labels.names) if tags else None
        given = tuple(json.loads(origins)) if origins else None
        unchecked = self.labels.unchecked(json.loads(asked))
        role = bool(settles), bool(checks)
        return Answer(sentence, named, given, annotator, unchecked, *role, seconds, event)

    def _keyed(self, answer: Answer) -> Tags:
        """Of merged labels, an entity keeps the one that its file named or that it had, so that
        undoing the merge parts them again.
        """
        labels, tags = self.labels, answer.tags or ()
        keyed = list(respelled(tags, labels.keys))
        if len(labels.keys) == len(labels.names):
            return tuple(keyed)
        rows = self._rows.get(answer.sentence, ())
        earlier = [
            json.loads(row[1]) for row in reversed(rows) if row[1] and row[-1] not in self.undone
        ]
        for start, end, label in runs(tags):
            spelled = str((answer.spelled or tags)[start])[2:]
            keys = [labels.formerly.get(spelled, "")] * (spelled != label)
            keys += [(given[start] or "")[2:] for given in earlier]
            if key := next((key for key in keys if labels.names.get(key) == label), None):
                keyed[start:end] = respelled(tags[start:end], {label: key})
        return tuple(keyed)
