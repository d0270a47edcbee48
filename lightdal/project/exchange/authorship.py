"""Whose a file's rows are, and whether the file is a review that has come back."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lightdal.errors import InputError
from lightdal.project.exchange.claims import Claim
from lightdal.project.record.files import digest, name_of
from lightdal.project.record.history import Event
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.store import storable


@dataclass(frozen=True)
class Authorship:
    ledger: Ledger
    claims: Mapping[int, list[Claim]]
    file: Path
    annotator: str | None  # As the user gave it, which overrules all else.

    @cached_property
    def repeated(self) -> bool:
        return "teach" in self.ledger.kinds_of(digest(self.file))

    def of(self, claim: Claim) -> str | None:
        name, standing = claim.answer.annotator, self.ledger.standing.get(claim.answer.sentence)
        if self.annotator:
            return self.annotator
        if not claim.exported:
            return self._owner if name is None else self._known_as.get(name, name)
        if standing and claim.edited and standing.said_by(name):
            return None  # Whoever edited our export need not be the row's annotator.
        if standing and name is None and not claim.edited:
            return storable(self.file.stem)  # It is from somebody's copy of the project.
        return name

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The names that a tool gave to the person whom the user has named."""
        rows = (claim for claims in self.claims.values() for claim in claims if not claim.exported)
        names = {claim.answer.annotator for claim in rows} - {None, self.annotator}
        return {str(name): self.annotator for name in names} if self.annotator else {}

    def require_one_person(self, claims: list[Claim]) -> None:
        if self.annotator and len(names := {c.answer.annotator for c in claims} - {None}) > 1:
            raise InputError(
                f"{claims[-1].row.sentence.where}: this sentence has the answers of "
                f"{' and '.join(sorted(map(str, names)))}, so leave --annotator out"
            )

    def review_of(self, claim: Claim) -> Event | None:
        event = self.ledger.events.get(claim.review or 0)
        if event and event.kind == "review" and claim.answer.sentence in self.ledger.sent_in(event):
            return event
        return self.unmarked_review

    @cached_property
    def unmarked_review(self) -> Event | None:
        """`conll` has no room for the review's number, and a script may drop it. Such a file has
        only that review's sentences, and either its name or news about disputes.
        """
        reviews = [self.ledger.under_review(number) for number in self.claims]
        rows = [claim for claims in self.claims.values() for claim in claims]
        if not (reviews and (review := reviews[0])) or any(x is not review for x in reviews):
            return None
        if self.repeated or any(claim.answer.annotator or claim.review for claim in rows):
            return None
        if review.file == name_of(self.file):
            return review
        is_own = all(self._repeats(claim, self.annotator) for claim in rows)
        is_due = any(number in self.ledger.out for number in self.claims)
        return review if review.detail["by"] == "disputed" and not (is_own or is_due) else None

    @cached_property
    def _known_as(self) -> dict[str, str]:
        """Two people's copies of a tool may both call their user 1, which then names neither."""
        people: dict[str, set[str]] = {}
        for event in self.ledger.in_force("teach"):
            for alias, name in event.detail.get("aliases", {}).items():
                people.setdefault(alias, set()).add(name)
        return {alias: min(names) for alias, names in people.items() if len(names) == 1}

    @cached_property
    def _owner(self) -> str | None:
        """Of the rows without a name: the person who has each of them out, or gave it before."""
        rows = [
            claim
            for claims in self.claims.values()
            for claim in claims
            if claim.answer.annotator is None and not claim.exported
        ]
        batches = list(self.ledger.in_force("select"))
        due = {
            name: [self._is_out(c, name) for c in rows] for name in {e.annotator for e in batches}
        }
        fitting = [
            name
            for name in {*due, None}
            if all(self._is_out(claim, name) or self._repeats(claim, name) for claim in rows)
        ]
        waited_for = [name for name in fitting if any(due.get(name, ())) and not self.repeated]
        by_name = {event.annotator for event in batches if event.file == name_of(self.file)}
        if len(found := [x for x in fitting if x in by_name] or waited_for) > 1:
            people = " or ".join(sorted(name or "the unnamed annotator" for name in found))
            raise InputError(
                f"{self.file} may be the batch of {people}: say which with --annotator"
            )
        return min(found or fitting or [None], key=lambda name: name or "")

    def _is_out(self, claim: Claim, name: str | None) -> bool:
        return any(e.annotator == name for e in self.ledger.out.get(claim.answer.sentence, ()))

    def _repeats(self, claim: Claim, name: str | None) -> bool:
        standing = self.ledger.standing.get(claim.answer.sentence)
        return bool(standing and claim.answer.tags in [a.tags for a in standing.said_by(name)])
