"""Which of a file's claims the project has not heard.

Tools export everything each time, so a row is news only if its annotator's mind has changed.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from lightdal.corpus.row import checksum
from lightdal.corpus.sentence import runs
from lightdal.project.exchange.authorship import Authorship
from lightdal.project.exchange.claims import Claim, Reading
from lightdal.project.record.answers import Answer, Standing, overlaid
from lightdal.project.record.history import Event
from lightdal.project.record.labelset import respelled
from lightdal.project.record.ledger import Ledger

CORRECTED_SINCE = "answers from an earlier import of this same file, whose later corrections stay"


@dataclass(frozen=True)
class Hearing:
    reading: Reading
    authors: Authorship

    @property
    def ledger(self) -> Ledger:
        return self.reading.ledger

    def news(self, number: int) -> list[Answer]:
        every, standing = self.authors.claims[number], self.ledger.standing.get(number)
        if not (claims := [claim for claim in every if claim.answer.tags]):
            skip = self._attributed(every[-1], standing)
            return [skip] if self._awaited(skip) or not self.ledger.finished(number) else []
        if standing and (review := self.authors.review_of(claims[-1])):
            return self._ruling(claims[-1], standing, review)
        self.authors.require_one_person(claims)
        if not standing:
            return [self._attributed(claim, None) for claim in claims]
        answers = [self._attributed(c, standing) for c in claims if not self._is_old(c, standing)]
        names = dict.fromkeys(answer.annotator for answer in answers)
        changed = [x for x in names if self._is_news(_by(x, answers), standing, claims[0])]
        return [self._in_its_role(a, standing) for a in answers if a.annotator in changed]

    def _is_old(self, claim: Claim, standing: Standing) -> bool:
        """Whether the row is a copy of something that was said, whatever has been said since."""
        tags, answers = claim.answer.tags, standing.answers
        if claim.edited:
            of_the_present = standing.now and claim.checksum == checksum(standing.now.tags)
            return not of_the_present and tags in [answer.tags for answer in answers]
        if claim.exported:
            states = (overlaid(answers[:n]) for n in range(1, len(answers) + 1))
            heard = standing.said_by(claim.answer.annotator)
            return bool(heard) and any(state and state.tags == tags for state in states)
        # A label's name may have meant another label when the row was first taught.
        for answer in standing.said_by(self.authors.of(claim)):
            then = respelled(claim.answer.spelled or (), self.ledger.meanings_at(answer.event))
            if tags != then == answer.tags:
                return True
        return False

    def _is_news(self, new: list[Answer], standing: Standing, claim: Claim) -> bool:
        name, said = new[0].annotator, standing.said_by(new[0].annotator)
        if rulings := [answer.tags for answer in new if answer.checks]:
            return rulings[-1] not in [answer.tags for answer in said if answer.checks]
        old = [answer for answer in said if not answer.checks]
        if _adds_nothing(old, new) and not claim.edited:
            return False
        if name is None and not self._awaited(new[0]):
            others = [a.tags for a in standing.answers if a.annotator and not claim.edited]
            if _adds_nothing(standing.answers, new) or new[-1].tags in others:
                return False
        if self.authors.repeated and {a.tags for a in new} <= {a.tags for a in old}:
            self.reading.notes.add(CORRECTED_SINCE, claim.row.sentence.where)
            return False
        return True

    def _in_its_role(self, answer: Answer, standing: Standing) -> Answer:
        """An answer without a name that nobody asked for corrects what stands, if not a dispute."""
        unasked = answer.annotator is None and not self._awaited(answer)
        corrects = unasked and standing.views.keys() - {None} and not standing.disputed
        return answer._replace(settles=True) if corrects else answer

    def _awaited(self, answer: Answer) -> bool:
        return any(
            e.annotator == answer.annotator for e in self.ledger.out.get(answer.sentence, ())
        )

    def _attributed(self, claim: Claim, standing: Standing | None) -> Answer:
        """With the person who gave it, and the labels that this person cannot have looked for."""
        answer, name = claim.answer, self.authors.of(claim)
        batches = self.ledger.out.get(answer.sentence, [])
        asked_at = [batch.number for batch in batches if batch.annotator == name]
        asked_at = asked_at or [batch.number for batch in batches]
        asked_at = asked_at or [a.event for a in (standing.answers if standing else ())]
        newer = self.ledger.labels.newer_than(min(asked_at, default=self.ledger.last))
        unchecked = answer.unchecked | (newer - self.reading.used_labels)
        return answer._replace(annotator=name, unchecked=unchecked)

    def _ruling(self, claim: Claim, standing: Standing, review: Event) -> list[Answer]:
        """An unchanged row confirms what the review asked about, and nothing else."""
        answer, kind = claim.answer, review.detail["by"]
        shown = [a for a in standing.answers if a.event < review.number]
        since, unchanged = standing.answers[len(shown) :], _adds_nothing(shown, [answer])
        if since and (unchanged or answer.tags in [a.tags for a in since]):
            return []
        before, label = (
            standing.tally.unchecked,
            self.ledger.labels.names.get(review.detail["label"]),
        )
        unchecked = before - {label} - {name for *_, name in runs(answer.tags or ())}
        checks = kind == "disputed" or (kind == "suspect" and not standing.disputed)
        if unchanged and not checks and (unchecked == before or standing.disputed):
            return []
        name, checks = self.authors.annotator or answer.annotator, checks or not unchanged
        return [answer._replace(annotator=name, unchecked=unchecked, settles=True, checks=checks)]


def _by(name: str | None, answers: list[Answer]) -> list[Answer]:
    return [answer for answer in answers if answer.annotator == name]


def _adds_nothing(old: Iterable[Answer], new: list[Answer]) -> bool:
    before, after = overlaid(old), overlaid([*old, *new])
    return before is not None and after is not None and before[:2] == after[:2]
