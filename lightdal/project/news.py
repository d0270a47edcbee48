"""Which of a file's claims the project has not heard, and whose they are.

Tools export everything each time, so a row is news only if its annotator's mind has changed.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lightdal.corpus.sentence import runs
from lightdal.errors import InputError
from lightdal.project.answers import Answer, Standing, overlaid
from lightdal.project.claims import Claim, Reading
from lightdal.project.files import digest
from lightdal.project.history import Event
from lightdal.project.ledger import Ledger
from lightdal.project.store import storable

CORRECTED_SINCE = "answers from an earlier import of this same file, whose later corrections stay"


@dataclass(frozen=True)
class Hearing:
    reading: Reading
    claims: Mapping[int, list[Claim]]
    file: Path
    annotator: str | None

    @property
    def ledger(self) -> Ledger:
        return self.reading.ledger

    @cached_property
    def digest(self) -> str | None:
        return digest(self.file)

    @cached_property
    def repeated(self) -> bool:
        return "teach" in self.ledger.kinds_of(self.digest)

    def news(self, number: int) -> list[Answer]:
        claims = [claim for claim in self.claims[number] if claim.answer.tags]
        standing = self.ledger.standing.get(number)
        if not claims:
            skip = self._attributed(self.claims[number][-1], standing)
            waits = any(e.annotator == skip.annotator for e in self.ledger.out.get(number, ()))
            return [skip] if waits or not self.ledger.finished(number) else []
        if standing and (review := self._review_of(claims[-1])):
            return self._ruling(claims[-1], standing, review)
        self._require_one_person(claims)
        answers = [self._attributed(c, standing) for c in claims if not _is_old(c, standing)]
        if not standing:
            return answers
        names = dict.fromkeys(answer.annotator for answer in answers)
        changed = [x for x in names if self._is_news(_by(x, answers), standing, claims[0])]
        return [answer for answer in answers if answer.annotator in changed]

    def _is_news(self, new: list[Answer], standing: Standing, claim: Claim) -> bool:
        name, said = new[0].annotator, standing.said_by(new[0].annotator)
        if rulings := [answer.tags for answer in new if answer.settles]:
            return rulings[-1] not in [answer.tags for answer in said if answer.settles]
        old = [answer for answer in said if not answer.settles]
        if _adds_nothing(old, new) and not claim.edited:
            return False
        if name is None and _adds_nothing(standing.answers, new):
            return claim.answer.sentence in self.ledger.out
        if self.repeated and {a.tags for a in new} <= {a.tags for a in old}:
            self.reading.notes.add(CORRECTED_SINCE, claim.row.sentence.where)
            return False
        return True

    def _attributed(self, claim: Claim, standing: Standing | None) -> Answer:
        """With the person who gave it, and the labels that this person cannot have looked for."""
        answer, batches = claim.answer, self.ledger.out.get(claim.answer.sentence, [])
        name = answer.annotator
        if standing and claim.edited and standing.said_by(name):
            name = None  # Whoever edited our export corrected it, and need not be its annotator.
        elif standing and claim.exported and not claim.edited and name is None:
            name = storable(self.file.stem)  # Somebody's export from another copy of the project.
        elif name is None and len(batches) == 1:
            name = batches[0].annotator
        name = self.annotator or name
        asked_at = [batch.number for batch in batches if batch.annotator in (name, None)]
        asked_at = asked_at or [a.event for a in (standing.answers if standing else ())]
        newer = self.ledger.labels.newer_than(min(asked_at, default=self.ledger.last))
        unchecked = answer.unchecked | (newer - self.reading.used_labels)
        return answer._replace(annotator=name, unchecked=unchecked)

    def _review_of(self, claim: Claim) -> Event | None:
        """The row says so. If it cannot, a new file with nothing but such sentences is one."""
        number, event = claim.answer.sentence, self.ledger.events.get(claim.review or 0)
        if event and event.kind == "review" and number in self.ledger.sent_in(event):
            return event
        return self.ledger.under_review(number) if self._is_a_review else None

    @cached_property
    def _is_a_review(self) -> bool:
        named = any(claim.answer.annotator for each in self.claims.values() for claim in each)
        return not (self.repeated or named) and all(map(self.ledger.under_review, self.claims))

    def _ruling(self, claim: Claim, standing: Standing, review: Event) -> list[Answer]:
        """An unchanged row confirms what the review asked about, and nothing else."""
        answer, now = claim.answer, standing.now
        shown = [a for a in standing.answers if a.event < review.number]
        since, unchanged = standing.answers[len(shown) :], _adds_nothing(shown, [answer])
        if since and (unchanged or answer.tags in [a.tags for a in since]):
            return []
        label, kind = (
            self.ledger.labels.names.get(review.detail.get("label", "")),
            review.detail["by"],
        )
        before = now.unchecked if now else frozenset()
        unchecked = before - {label} - {name for *_, name in runs(answer.tags or ())}
        confirms = kind == "disputed" or (kind == "suspect" and not standing.disputed)
        if unchanged and not confirms and (unchecked == before or standing.disputed):
            return []
        name = self.annotator or answer.annotator
        return [answer._replace(annotator=name, unchecked=unchecked, settles=True)]

    def _require_one_person(self, claims: list[Claim]) -> None:
        if self.annotator and len(names := {c.answer.annotator for c in claims} - {None}) > 1:
            raise InputError(
                f"{claims[-1].row.sentence.where}: this sentence has the answers of "
                f"{' and '.join(sorted(map(str, names)))}, so leave --annotator out"
            )


def _by(name: str | None, answers: list[Answer]) -> list[Answer]:
    return [answer for answer in answers if answer.annotator == name]


def _adds_nothing(old: Iterable[Answer], new: list[Answer]) -> bool:
    before, after = overlaid(old), overlaid([*old, *new])
    return before is not None and after is not None and before[:2] == after[:2]


def _is_old(claim: Claim, standing: Standing | None) -> bool:
    """Whether it is a row that this project exported, now or before a later correction."""
    if not (standing and claim.exported and not claim.edited):
        return False
    name, answers = claim.answer.annotator, standing.answers
    states = (overlaid(answers[:n]) for n in range(1, len(answers) + 1))
    return bool(standing.said_by(name)) and any(x and x.tags == claim.answer.tags for x in states)
