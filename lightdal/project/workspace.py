"""A project, loaded. The commands, the terminal and the page are all front ends of this."""

import math
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from lightdal.active import Budget, Unit
from lightdal.corpus import Bools, Ints, Sentence, split_text
from lightdal.corpus.options import Options
from lightdal.errors import InputError, require_count, require_range
from lightdal.project import answering, holds, importing, outputs, review, search, status, undoing
from lightdal.project.answering import Place, checked_annotator, number_of
from lightdal.project.answers import Answer
from lightdal.project.batches import Desk
from lightdal.project.choosing import Chooser
from lightdal.project.encoding import FIRST_WORDS, Encoding
from lightdal.project.folder import write_lock
from lightdal.project.history import NO_CHANGES, Change, add_event, counted, root_of
from lightdal.project.holds import Hold, holds_in
from lightdal.project.ledger import Ledger, add_answers
from lightdal.project.live import Live
from lightdal.project.migration import open_store
from lightdal.project.model import Heads, Model, Practice
from lightdal.project.offers import Offer, offers, suggestions
from lightdal.project.review import Record
from lightdal.project.saved import save, saved_heads
from lightdal.project.search import Hit
from lightdal.project.suspects import Suspicion, suspicions
from lightdal.project.teaching import Lesson
from lightdal.project.texts import Texts, add_texts
from lightdal.storage import PathLike
from lightdal.taggers import CRFTagger

LONGEST_NOTE = 2000
ENCODED_PER_CHOSEN = 10
"""While text is still to be encoded, so many words are ready for each that has been chosen."""
WORDS_PER_SENTENCE = 20
MOST_QUEUED = {"sentences": 10, "tokens": 300}


class Label(NamedTuple):
    name: str
    description: str
    unchecked: int  # How many sentences were answered before it was added.


class Workspace:
    """The project in `folder`. Threads may share it, and it sees what other processes write.

    A change is on disk when its method returns its id in the `history`. One that is given a `key`
    is made once, however often it is asked for. The folder's tagger is renewed on closing.

    Args:
        live: For a person who answers one sentence at a time. Taggers are refitted, sentences
            chosen and the rest of the text encoded in the background.
    """

    def __init__(self, folder: PathLike, *, live: bool = False) -> None:
        self.store = open_store(Path(folder).absolute())
        self.encoding = Encoding(self.store)
        self._ledger, self._practice = Ledger(), Practice()
        self._model: Model | None = None
        self._kept: dict[str, tuple[object, Any]] = {}
        self._choosing, self._changed, self._is_live = threading.Lock(), False, live
        self._live = Live(self.model, Chooser()) if live else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind and not self._live:
            self.leave_tagger()
        self.close()

    def close(self) -> None:
        try:
            if self._live:
                self._live.close()
            if self._changed and self.encoding.ready(self.ledger):
                self.renew()
        finally:
            self._changed = False
            self.store.close()

    # The state at this moment.

    @property
    def folder(self) -> Path:
        return self.store.folder

    @property
    def ledger(self) -> Ledger:
        with self.store.turn:
            ledger = self._ledger.updated(self.store)
            if not self.store.uncommitted:
                self._ledger = ledger
        return ledger

    @property
    def encoded(self) -> float:
        return self.encoding.share(self.ledger)

    def model(self) -> Model:
        """All the text is encoded first, unless the last was added with the wish not to wait."""
        ledger = self.ledger
        waits = [*ledger.in_force("init", "add")][-1].detail["wait"] and not self._is_live
        features = self.encoding.features(ledger, math.inf if waits else FIRST_WORDS)
        if not ((model := self._model) and model.ledger is ledger and model.features is features):
            model = self._model = Model(ledger, features, self._practice)
        return model

    def heads(self, model: Model) -> Heads:
        """The taggers of exactly this model."""

        def found() -> Heads:
            return (
                (self._live and self._live.heads_of(model)) or saved_heads(model) or model.trained()
            )

        return self._once("heads", model.identity, found)

    def save_tagger(self) -> Model:
        """Bring the folder's tagger up to date."""
        self.leave_tagger()
        if not saved_heads(model := self.model()):
            self.heads(model)  # Not under the lock, which others may be waiting for.
            with write_lock(self.folder):
                if not saved_heads(model := self.model()):
                    save(model, self.heads(model))
        return model

    def leave_tagger(self) -> None:
        """As it is, on closing too."""
        self._changed = False

    def renew(self) -> Model:
        """`save_tagger`, after a change that is safe whatever becomes of this."""
        try:
            return self.save_tagger()
        except OSError as error:
            raise OSError(
                f"the labels are saved, but the tagger could not be ({error}). "
                "The next command will try again."
            ) from None

    def tagger(self, model: Model) -> CRFTagger | None:
        """What makes suggestions, unless it knows nothing yet."""
        if not model.informed:
            return None
        return self._live.tagger(model) if self._live else self.heads(model).delivered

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
            release: Choose from the batches that are out as well.
        """
        limit, chooser = Budget(budget, unit), Chooser(strategy, policy)
        annotator = checked_annotator(annotator)
        require_range("the overlap", overlap, 0, 1)
        if overlap and annotator is None:
            raise InputError("an overlap is between two people: say who this is with --annotator")
        with self._choosing:
            while True:
                model, desk, picks = self._picked(limit, chooser, annotator, overlap, release)
                with self.store.transaction():
                    now = Desk(self.ledger, holds_in(self.store), release=release)
                    if all(now.people(pick.number) == desk.people(pick.number) for pick in picks):
                        holds.hold(self.store, picks)
                        break
        return offers(model, self.tagger(model), picks)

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
            found = (answering.answer_of(self.store, ledger, sentence) for sentence in given)
            return [
                a._replace(settles=settles, seconds=seconds and seconds / len(given)) for a in found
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
            if not (given := [answer._replace(annotator=name) for answer in answers(ledger)]):
                raise InputError("there is no answer to keep")
            numbers = [answer.sentence for answer in given]
            sentences = self.store.sentences(numbers)
            detail = {"numbers": numbers, "ids": [sentence.id for sentence in sentences]}
            summary = answering.summary_of(given, sentences)
            event = add_event(self.store, "answer", summary, detail, annotator=name, key=key)
            add_answers(self.store, ledger.labels, event, given)
            whole = [a.sentence for a in given if None not in (a.tags or ())]
            holds.let_go(self.store, name, whole)
            return event

        return self._change(change, key)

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

        return self._change(change, key)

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

        return self._change(change)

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

        return self._change(change)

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
            if self._live and len(numbers := root.detail.get("numbers", ())) == 1:
                desk = Desk(after, holds_in(self.store))
                reason: holds.Reason = "evaluation" if numbers[0] in after.sampled else "chosen"
                if root.annotator == name and not desk.people(numbers[0]):
                    holds.hold(self.store, [Hold(numbers[0], name, reason)])
            return event

        event = self._change(undone, key)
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
        return self._suggested(
            review.records(self.store, ledger, [number_of(self.store, ledger, id)])
        )[0]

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
            islice(search.places(self.store, term, np.flatnonzero(ledger.text.active)), limit)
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
        ledger, query = self.ledger, review.Query(disputed, label, search, annotator, flagged)
        reasons = query.reasons(self.store, ledger, lambda: self._likely_holders(str(label)))
        if suspect:
            ranked = sorted(self._suspicions().items(), key=lambda pair: -pair[1].score)
            reasons = {number: x.reason for number, x in ranked if number in reasons}
        found = review.records(self.store, ledger, islice(reasons, budget))
        return self._suggested(
            [r._replace(reason=r.reason or reasons[r.number]) for r in found], label
        )

    def tag(self, text: str) -> list[Sentence]:
        model = self.model()
        heads = self._live.snapshot(model).heads if self._live else self.heads(model)
        return model.for_text(heads).tag(split_text(text))

    def counts(self) -> dict[str, Any]:
        """The part of `status` that needs no tagger."""
        ledger = self.ledger
        counts = self._once("counts", ledger.last, lambda: status.counts_of(ledger))
        return counts | {"encoded": self.encoding.share(ledger)}

    def status(self) -> dict[str, Any]:
        """What `lightdal status --json` prints."""
        quality = status.NO_QUALITY
        if self.ledger.labelled:
            model = self.model()
            judged = [model.ledger.standing.get(n) for n in model.ledger.text.sample.tolist()]
            quality = self._once(
                "quality",
                (model.identity, judged),
                lambda: status.quality_of(model, self.heads(model).delivered),
            )
        found = self.counts() | quality
        return found | {"advice": status.advice_on(found)}

    def export(self, out: PathLike, format: str | None = None) -> int:
        """Write the labelled sentences in the order of the texts, and return how many."""
        return outputs.export(self.store, self.ledger, Path(out), format)

    def _change(self, change: Callable[[Ledger], int], key: str | None = None) -> int:
        with self.store.transaction():
            made = key and self.store.value("SELECT number FROM events WHERE key = ?", key)
            event = int(made or change(self.ledger))
        self._changed = True
        if self._live:
            self._live.wake()
        return event

    def _once(self, name: str, key: object, make: Callable[[], Any]) -> Any:
        """The last result, for as long as its key stays the same."""
        if (kept := self._kept.get(name)) is None or kept[0] != key:
            kept = self._kept[name] = key, make()
        return kept[1]

    def _picked(
        self, budget: Budget, chooser: Chooser, annotator: str | None, overlap: float, release: bool
    ) -> tuple[Model, Desk, list[Hold]]:
        model = self._encoded_for(budget)
        ledger, desk = model.ledger, Desk(model.ledger, holds_in(self.store), release=release)
        turn = sum(event.kind == "select" for event in ledger.events.values())
        live = self._live if budget.total <= MOST_QUEUED[budget.unit] else None

        def choose(taken: Bools, left: Budget) -> Ints:
            if live and len(queued := live.choose(chooser, taken, left)):
                return queued
            return chooser.choose(model, self.heads(model).quick, taken, left, turn)

        if live and (again := desk.recheck(live.rechecks(model), annotator, budget)):
            return model, desk, again
        rng = np.random.default_rng([self.store.setting("seed"), 2, ledger.last, len(desk.holds)])
        return model, desk, desk.batch(budget, annotator, overlap, choose, rng)

    def _encoded_for(self, budget: Budget) -> Model:
        """With enough to choose from. Unless it is live, each batch takes the encoding further."""
        ledger, before = self.ledger, self.encoding.ready(self.ledger)
        if self.encoded < 1:
            used = ledger.text.lengths @ Desk(ledger, holds_in(self.store)).used
            wanted = budget.total * (WORDS_PER_SENTENCE if budget.unit == "sentences" else 1)
            if before and not self._live:
                self.encoding.step(ledger, FIRST_WORDS)
            enough = (1.5 if self._live else ENCODED_PER_CHOSEN) * (used + wanted)
            self.model()
            self.encoding.features(ledger, float(enough))
        return self.model()

    def _suggested(self, records: list[Record], label: str | None = None) -> list[Record]:
        """Of several records, only those that the label is new to get a suggestion."""
        wanted = [
            r.number
            for r in records
            if not r.for_evaluation and (label in r.unchecked or len(records) == 1)
        ]
        if not wanted:
            return records
        model = self.model()
        found = dict(zip(wanted, suggestions(model, self.tagger(model), wanted), strict=True))
        return [
            r._replace(suggestion=found[r.number].tags) if r.number in found else r for r in records
        ]

    def _likely_holders(self, label: str) -> dict[int, float]:
        model = self.model()
        return review.likely_holders(
            model, self.tagger(model) or model.untrained.delivered, [label]
        )

    def _suspicions(self) -> dict[int, Suspicion]:
        model = self.model()
        key = model.basis, list(model.ledger.standing.values())
        return self._once("suspicions", key, lambda: suspicions(model))


class NothingNew(InputError):
    pass
