"""A project, loaded. The commands, the terminal and the page are all front ends of this."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lightdal.active import Budget, Unit
from lightdal.corpus import Sentence, split_text
from lightdal.corpus.options import Options
from lightdal.errors import InputError, require_count, require_range
from lightdal.project import asking, importing, looking
from lightdal.project.exchange import outputs
from lightdal.project.exchange.teaching import Lesson
from lightdal.project.learning import consulting, enlisting, review, search, status
from lightdal.project.learning.batches import Desk
from lightdal.project.learning.choosing import Chooser
from lightdal.project.learning.offers import Offer, offers
from lightdal.project.learning.review import Record
from lightdal.project.learning.search import Hit
from lightdal.project.loaded import Loaded
from lightdal.project.record import answering, holds, undoing
from lightdal.project.record.answering import Place, checked_annotator, number_of
from lightdal.project.record.answers import Answer
from lightdal.project.record.history import NO_CHANGES, Change, add_event, root_of
from lightdal.project.record.holds import Hold, holds_in
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.texts import Texts, add_texts
from lightdal.screen import counted
from lightdal.storage import PathLike

LONGEST_NOTE = 2000


class Label(NamedTuple):
    name: str
    description: str
    unchecked: int  # How many sentences were answered before it was added.


class Workspace(Loaded):
    """The project in `folder`. Threads may share it, and it sees what other processes write.

    A change is on disk when its method returns its id in the `history`. One that is given a `key`
    is made once, however often it is asked for. The folder's tagger is renewed on closing.

    Args:
        live: For a person who answers one sentence at a time. Taggers are refitted, sentences
            chosen and the rest of the text encoded in the background.
    """

    # Asking.

    def next_batch(
        self,
        budget: int = 1,
        unit: Unit = "sentences",
        *,
        annotator: str | None = None,
        strategy: str | None = None,
        policy: PathLike | None = None,
        overlap: float = 0.0,
        release: bool = False,
    ) -> list[Offer]:
        """The next sentences for this person, whom nobody else gets for half an hour.

        Args:
            overlap: The share of them that another person labels too, to measure agreement.
            release: Choose from the sentences that are out or held as well.
        """
        limit, chooser = Budget(budget, unit), Chooser(strategy, policy)
        annotator = checked_annotator(annotator)
        require_range("the overlap", overlap, 0, 1)
        if overlap and annotator is None:
            raise InputError("an overlap is between two people: say who this is with --annotator")
        return asking.next_batch(self, limit, chooser, annotator, overlap, release)

    def held(self, annotator: str | None = None) -> list[Offer]:
        """What `next_batch` gave this person and is not answered yet, with fresh suggestions."""
        model, name = self.model(), checked_annotator(annotator)
        own = [h for h in holds_in(self.store) if h.annotator == name and model.has(h.number)]
        return offers(model, self.tagger(model) if own else None, own)

    def release(self, annotator: str | None = None) -> None:
        """Put those back."""
        self.store.sql("DELETE FROM holds WHERE annotator IS ?", checked_annotator(annotator))

    def send(
        self,
        batch: Sequence[Offer],
        file: PathLike,
        annotator: str | None = None,
        *,
        release: bool = False,
    ) -> int:
        """Record that these have gone to a file or a tool. They are out until they come back."""
        name, numbers = checked_annotator(annotator), [offer.number for offer in batch]
        summary = f"{counted(len(numbers), 'sentence')} to {Path(file).name}"
        with self.store.transaction():
            if release:
                add_event(self.store, "release", "put back the sentences that were out")
                self.store.sql("DELETE FROM holds")
            event = add_event(self.store, "select", summary, annotator=name, file=Path(file))
            self.store.insert("sent", [(event, number) for number in numbers])
            holds.let_go(self.store, name, numbers)
        return event

    def out(self) -> list[str]:
        return [name for (name,) in self.store.cells("id", list(self.ledger.out))]

    # Changing.

    def submit(
        self,
        sentences: Sentence | Iterable[Sentence],
        *,
        annotator: str | None = None,
        seconds: float | None = None,
        settles: bool = False,
        key: str | None = None,
    ) -> int:
        """Keep these sentences' tags as one change. A sentence without tags is skipped.

        Args:
            seconds: How long all of them took.
            settles: This is a reviewer's ruling, which ends a dispute.
        """
        given = [sentences] if isinstance(sentences, Sentence) else list(sentences)
        require_range("the seconds", seconds or 0, 0, 1e9)

        def answers(ledger: Ledger) -> list[Answer]:
            found = [a for each in given for a in answering.answers_in(self.store, ledger, each)]
            return [
                a._replace(
                    settles=settles, checks=settles, seconds=seconds and seconds / len(found)
                )
                for a in found
            ]

        return self.keep(answers, annotator, key)

    def mark(
        self,
        places: Iterable[Place],
        label: str | None,
        *,
        annotator: str | None = None,
        key: str | None = None,
    ) -> int:
        """Give all these spans a label, or with None call them no entity, as one change."""
        return self.keep(lambda x: answering.marked(self.store, x, places, label), annotator, key)

    def keep(
        self, answers: Callable[[Ledger], list[Answer]], annotator: str | None, key: str | None
    ) -> int:
        name = checked_annotator(annotator)

        def change(ledger: Ledger) -> int:
            since = holds.handed_out(self.store, name)
            if not (given := [answering.signed(x, name, since, ledger) for x in answers(ledger)]):
                raise InputError("there is no answer to keep")
            numbers = [answer.sentence for answer in given]
            sentences = self.store.sentences(numbers)
            detail = {"numbers": numbers, "ids": [sentence.id for sentence in sentences]}
            summary = answering.summary_of(given, sentences)
            event = add_event(self.store, "answer", summary, detail, annotator=name, key=key)
            ledger.add_answers(self.store, event, given)
            whole = [a.sentence for a in given if None not in (a.tags or ())]
            holds.let_go(self.store, name, whole)
            return event

        return self.change(change, key)

    def flag(
        self, id: str, note: str | None, *, annotator: str | None = None, key: str | None = None
    ) -> int:
        """Leave a note on a sentence. None takes the flag off."""
        if len(note or "") > LONGEST_NOTE:
            raise InputError(f"a note has at most {LONGEST_NOTE:,} characters")
        name, verb = checked_annotator(annotator), "unflagged" if note is None else "flagged"

        def change(ledger: Ledger) -> int:
            detail = {"sentence": number_of(self.store, ledger, id), "note": note}
            summary = f"{verb} sentence {id}" + (f": {note}" if note else "")
            return add_event(self.store, "flag", summary, detail, annotator=name, key=key)

        return self.change(change, key)

    def teach(
        self,
        file: PathLike,
        options: Options | None = None,
        *,
        annotator: str | None = None,
        confirmed: bool = False,
        skip_unknown: bool = False,
        dry_run: bool = False,
        force: bool = False,
    ) -> Lesson:
        """As `Project.teach`."""
        return importing.teach(
            self,
            Path(file),
            options or Options.of(),
            checked_annotator(annotator),
            confirmed=confirmed,
            skip_unknown=skip_unknown,
            dry_run=dry_run,
            force=force,
        )

    def add(
        self, texts: Texts | Iterable[Sentence], *, annotator: str | None = None, wait: bool = False
    ) -> int:
        """Store more sentences. Text that the project has already is refused."""
        texts = texts if isinstance(texts, Texts) else Texts(list(texts))
        name = checked_annotator(annotator)

        def change(ledger: Ledger) -> int:
            if event := add_texts(self.store, ledger, texts, "add", wait=wait, annotator=name):
                return event
            raise NothingNew("the project has all of these sentences already")

        return self.change(change)

    def consult(self, guides: enlisting.Opened, *, wait: bool = True) -> None:
        """Add these guides, and ask all guides but chat models about the text that is new to them.

        Without `wait`, those that are slow are asked only as sentences are chosen.
        """
        enlisting.add_guides(self.store, self.ledger, guides)
        consulting.catch_up(self.store, self.ledger, self.panel(self.ledger), slow_too=wait)

    def relabel(
        self,
        *,
        add: str | Sequence[str] = (),
        rename: Mapping[str, str] | None = None,
        drop: str | Sequence[str] = (),
        describe: Mapping[str, str] | None = None,
        annotator: str | None = None,
    ) -> int:
        """Change the labels. Renaming one to another that exists merges the two."""
        name = checked_annotator(annotator)

        def change(ledger: Ledger) -> int:
            edit, summary = ledger.labels.edit(ledger.used_keys, add, rename, drop, describe)
            if not edit:
                raise InputError("that would change no label")
            return add_event(self.store, "labels", summary, {"labels": edit}, annotator=name)

        return self.change(change)

    def undo(
        self, change: int | None = None, *, annotator: str | None = None, key: str | None = None
    ) -> Change:
        """Take back a change of the `history`, by default the latest. That may be an undo."""
        name = checked_annotator(annotator)

        def undone(ledger: Ledger) -> int:
            event = undoing.undo(self.store, ledger, change, name, key)
            after = self.ledger
            root = root_of(after.events[event], after.events)
            # Whoever takes an answer back is about to give another.
            if self.live and len(numbers := root.detail.get("numbers", ())) == 1:
                desk = Desk(after, holds_in(self.store))
                reason: holds.Reason = "evaluation" if numbers[0] in after.sampled else "chosen"
                if root.annotator == name and not desk.people(numbers[0]):
                    holds.hold(self.store, [Hold(numbers[0], name, reason)])
            return event

        event = self.change(undone, key)
        return Change.of(self.ledger.events[event], undone=False)

    # Looking.

    def history(self) -> list[Change]:
        """Oldest first."""
        ledger = self.ledger
        events = (event for event in ledger.events.values() if event.kind not in NO_CHANGES)
        return [Change.of(event, undone=event.number in ledger.undone) for event in events]

    def labels(self) -> list[Label]:
        labels, unchecked = self.ledger.labels, self.counts()["unchecked"]
        return [
            Label(name, labels.descriptions.get(key, ""), unchecked.get(name, 0))
            for name, key in labels.keys.items()
        ]

    def record(self, id: str) -> Record:
        ledger = self.ledger
        found = review.records(self.store, ledger, [number_of(self.store, ledger, id)])
        return looking.suggested(self, found, lambda _: True)[0]

    def context(self, id: str, count: int = 2) -> tuple[list[Sentence], list[Sentence]]:
        """The sentences before and after one in its document."""
        ledger = self.ledger
        number = number_of(self.store, ledger, id)
        near = range(max(number - count, 0), min(number + count + 1, len(ledger.text.active)))
        found = dict(zip(near, self.store.sentences(near), strict=True))
        document = found[number].document
        kept = {n: s for n, s in found.items() if ledger.text.active[n] and s.document == document}
        return [s for n, s in kept.items() if n < number], [
            s for n, s in kept.items() if n > number
        ]

    def search(self, term: str, limit: int = 200) -> list[Hit]:
        """Where whole tokens spell the term, in any case. Labelled sentences have their tags."""
        require_count("the limit", limit)
        ledger = self.ledger
        found = list(
            islice(
                search.places(self.store, term, np.flatnonzero(ledger.text.active)),
                min(limit, sys.maxsize),
            )
        )
        records = review.records(self.store, ledger, (number for number, *_ in found))
        return [Hit(r.sentence, *place[1:]) for r, place in zip(records, found, strict=True)]

    def similar(self, term: str, count: int = 12) -> list[str]:
        return search.similar(self.model(), term, count)

    def review(
        self,
        *,
        suspect: bool = False,
        disputed: bool = False,
        label: str | None = None,
        search: str | None = None,
        annotator: str | None = None,
        flagged: bool = False,
        budget: int | None = None,
    ) -> list[Record]:
        """The labelled sentences that pass all these filters, or any that are flagged.

        With `suspect` the likeliest mistakes come first. With `label`, those come first that were
        answered before it was added, by how likely they are to hold it.
        """
        require_count("the budget", 1 if budget is None else budget)
        query = review.Query(disputed, label, search, annotator, flagged)
        return looking.listed(self, query, budget, suspect=suspect)

    def tag(self, text: str) -> list[Sentence]:
        model = self.model()
        heads = self.live.snapshot(model).heads if self.live else self.heads(model)
        return model.for_text(heads).tag(split_text(text))

    def counts(self) -> dict[str, Any]:
        """The part of `status` that needs no tagger."""
        ledger = self.ledger
        counts = self.once("counts", ledger.last, lambda: status.counts_of(ledger))
        return counts | {"encoded": self.encoding.share(ledger)}

    def status(self) -> dict[str, Any]:
        """What `lightdal status --json` prints."""
        found = self.counts() | looking.quality(self)
        return found | {"advice": status.advice_on(found)}

    def export(self, out: PathLike, format: str | None = None) -> int:
        """Write the labelled sentences in the order of the texts, and return how many."""
        return outputs.export(self.store, self.ledger, Path(out), format)


class NothingNew(InputError):
    pass
