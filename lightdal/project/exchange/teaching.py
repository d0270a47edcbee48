"""What an import would change, in counts and in words, and whether it looks like a mistake."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from lightdal.corpus.sentence import runs
from lightdal.project.exchange.news import Hearing
from lightdal.project.learning.model import Evidence, Model
from lightdal.project.learning.offers import beliefs
from lightdal.project.record.answers import Answer, Standing
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.wording import differences, dispute_in_words
from lightdal.screen import counted
from lightdal.taggers import CRFTagger

log = logging.getLogger(__name__)
MANY_ENTITIES = 6
SURE = 0.7
MOST_SHOWN = 20


@dataclass
class Lesson:
    """What `teach` did. The counts are of sentences; the lists hold messages.

    Both scores are on the evaluation sample as it is afterwards, and None while that has no entity.
    """

    added: int = 0
    corrected: int = 0
    unchanged: int = 0
    skipped: int = 0
    disagreements: list[str] = field(default_factory=list)
    adjusted: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)
    settled: int = 0
    f1_before: float | None = None
    f1_after: float | None = None


@dataclass(frozen=True)
class Import:
    hearing: Hearing

    @cached_property
    def news(self) -> dict[int, list[Answer]]:
        return {number: self.hearing.news(number) for number in self.hearing.authors.claims}

    @cached_property
    def after(self) -> Ledger:
        """As it would be."""
        ledger, standing = self.hearing.ledger, dict(self.hearing.ledger.standing)
        for number, answers in self.news.items():
            if answers:
                old = standing[number].answers if number in standing else ()
                new = (answer._replace(event=ledger.last + 1) for answer in answers)
                standing[number] = Standing((*old, *new))
        return replace(ledger, standing=standing)

    def lesson(self) -> Lesson:
        lesson, reading = Lesson(), self.hearing.reading
        for number, claims in self.hearing.authors.claims.items():
            old, new = self.hearing.ledger.standing.get(number), self.after.standing.get(number)
            before, now = old and old.now, new and new.now
            where = claims[-1].row.sentence.where
            if not (new and now and any(claim.answer.tags for claim in claims)):
                lesson.skipped += 1
                continue
            if not before:
                lesson.added += 1
            elif before[:2] == now[:2]:
                lesson.unchanged += 1
            else:
                lesson.corrected += 1
                said = differences(reading.store.sentence(number), [before.tags, now.tags])
                lesson.corrections += [f"{where}: {said[0]} becomes {said[1]}"] * (not new.disputed)
            # What an earlier import reported is not reported again.
            if self.news[number]:
                lesson.adjusted += [message for claim in claims for message in claim.adjusted]
                lesson.settled += bool(old and old.disputed and not new.disputed)
                if new.disputed:
                    views = {name: view.tags for name, view in new.views.items()}
                    dispute = dispute_in_words(reading.store.sentence(number), views)
                    lesson.disagreements.append(f"{where}: {dispute}")
        lesson.notes = list(reading.notes)
        if review := self.hearing.authors.unmarked_review:
            lesson.notes.append(
                f"taken as the ruling on the review that was written to {review.summary}"
            )
        return lesson

    def alarm(self, model: Model, tagger: CRFTagger) -> str | None:
        """Why this looks like rows that nobody read. The model and tagger are those before."""
        before = self.hearing.ledger.labelled
        given = {
            n: now.tags for n, x in self.news.items() if x and (now := self.after.standing[n].now)
        }
        had = [
            (given[n][i:j])
            for n in given.keys() & before.keys()
            for i, j, _ in runs(before[n].tags)
        ]
        gone = sum(set(tags) == {"O"} for tags in had)
        if gone >= MANY_ENTITIES and 2 * gone > len(had):
            return (
                f"it removes {gone:,} of the {len(had):,} entities in the answers that it replaces"
            )
        new = {n: tags for n, tags in given.items() if n not in before}
        empty = [n for n, tags in new.items() if set(tags) == {"O"}]
        marked = sum(len(runs(tags)) for tags in new.values())
        sure = _sure_entities(model, tagger, empty) if model.informed else 0
        if sure >= max(MANY_ENTITIES, len(empty) / 10) and sure > 2 * marked:
            rows = counted(len(empty), "sentence")
            return f"it has no entity in {rows} in which the tagger is sure of {sure:,}"
        return None


def _sure_entities(model: Model, tagger: CRFTagger, numbers: list[int]) -> int:
    if not numbers:
        return 0
    best, marginals = beliefs(model, tagger, Evidence.of(model.ledger, numbers))
    chances = marginals.values[np.arange(len(best.values)), best.values]
    return int((tagger.tagset.begins[best.values] & (chances > SURE)).sum())


def report(lesson: Lesson, *, dry_run: bool) -> None:
    corrections = lesson.corrections if dry_run else lesson.corrections[:MOST_SHOWN]
    for title, messages in (
        ("Adjusted", lesson.adjusted),
        ("Change", corrections),
        ("Disagreement", lesson.disagreements),
    ):
        for message in messages:
            log.info("%s at %s", title, message)
    for note in lesson.notes:
        log.info("Note: %s", note)
    log.info(
        "%s %s; %s %s, %s unchanged, %s skipped",
        "Nothing was saved. It has" if dry_run else "Saved",
        counted(lesson.added, "new sentence"),
        f"{lesson.corrected:,}",
        "answered otherwise" if lesson.disagreements else "corrected",
        *(f"{lesson.unchanged:,}", f"{lesson.skipped:,}"),
    )
    if lesson.settled:
        log.info("It settles %s.", counted(lesson.settled, "dispute"))
    if lesson.disagreements:
        log.info(
            "Disputed: %s. The tagger learns neither side until `lightdal review --disputed` "
            "settles it.",
            counted(len(lesson.disagreements), "sentence"),
        )
