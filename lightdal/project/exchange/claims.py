"""From the rows of a labelling tool's export to what they claim about the project's sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lightdal.corpus import Row
from lightdal.corpus.limits import brief
from lightdal.corpus.notes import Notes
from lightdal.corpus.row import UNCONFIRMED
from lightdal.corpus.sentence import Tags, runs
from lightdal.errors import InputError
from lightdal.project.record.answers import EXPERT, GUIDE, Answer
from lightdal.project.record.labelset import respelled
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.matching import Match, change, matches, moved
from lightdal.project.record.store import Store, storable

NOT_LABELS = {
    "unlabelled": "rows that nobody has annotated",
    "unread": 'rows without spans, which may be unread (--confirmed takes them as "no entities")',
    "blank": "rows that show no search for entities, such as those of an empty .ann "
    '(--confirmed takes them as "no entities")',
    "suggested": "suggestions that came back unchanged (--confirmed takes them as labels)",
}
UNKNOWN = "rows left out, since their text is not in the project"
DISPUTED = "rows that were disputed where they come from, of which only the latest answer is read"
FORMER = "rows with a label that has since been renamed or dropped, read as it is now"


class Claim(NamedTuple):
    """`answer.annotator` is whoever the row names."""

    answer: Answer
    row: Row
    adjusted: list[str]

    @property
    def review(self) -> int | None:
        return (self.row.about or {}).get("review")

    @property
    def checksum(self) -> str | None:
        """Of the tags that a project wrote in this row."""
        return (self.row.about or {}).get("checksum")

    @property
    def exported(self) -> bool:
        """Whether a project wrote the row as labelled."""
        return self.checksum is not None

    @property
    def edited(self) -> bool:
        """Whether somebody changed such a row, which then loses its origins."""
        return self.exported and not self.row.sentence.origins


@dataclass(frozen=True)
class Reading:
    store: Store
    ledger: Ledger
    rows: Sequence[Row]
    notes: Notes
    confirmed: bool
    skip_unknown: bool

    def claims(self) -> dict[int, list[Claim]]:
        """By sentence. A row that is wrong is refused here, before anything is kept."""
        found: dict[int, list[Claim]] = {}
        for claim in (claim for row in self.rows for claim in self._claims(row)):
            found.setdefault(claim.answer.sentence, []).append(claim)
        return found

    @cached_property
    def used_labels(self) -> set[str | None]:
        spellings = self.ledger.labels.spellings
        return {spellings.get(label) for row in self.rows for label in _labels_in(row)}

    def _claims(self, row: Row) -> Iterator[Claim]:
        theirs, where, person = row.sentence, row.sentence.where, storable(row.annotator)
        if row.status in NOT_LABELS and not (self.confirmed and theirs.tags):
            self.notes.add(NOT_LABELS[row.status], where)
            return
        found = self._matches(row)
        if theirs.tags is None or not found:
            yield from (Claim(Answer(match.number, annotator=person), row, []) for match in found)
            return
        self._require_known_labels(row)
        about, spellings = row.about or {}, self.ledger.labels.spellings
        unchecked = {spellings.get(str(label)) for label in about.get("unchecked", ())}
        is_new = any(match.number not in self.ledger.standing for match in found)
        self.notes.add(DISPUTED, where, is_new and about.get("disputed", False))
        changes = [change(theirs.layout()[0], *adjustment) for adjustment in row.adjusted]
        for match, (tags, claimed, more) in zip(found, moved(theirs, found), strict=True):
            spelled, origins = self._confirmed(tags, claimed, where)
            tags = respelled(spelled, spellings)
            if any(origins):
                left = frozenset(filter(None, unchecked)) - {label for *_, label in runs(tags)}
                rules = about.get("ground_truth", False)
                answer = Answer(
                    match.number, tags, origins, person, left, rules, rules, spelled=spelled
                )
                yield Claim(answer, row, [f"{where}: {message}" for message in changes + more])
            changes = []

    def _matches(self, row: Row) -> list[Match]:
        theirs = row.sentence
        if found := matches(self.store, self.ledger.text.active, theirs):
            return found
        if theirs.tags is not None and not self.skip_unknown:  # A skip loses nothing.
            raise InputError(
                f"{theirs.where}: {brief(theirs.layout()[0])} is not a sentence of the project "
                f"{self.store.folder}. Was its text edited, or is it another project's? "
                "--skip-unknown imports the rest, and `lightdal add` adds new text."
            )
        self.notes.add(UNKNOWN, theirs.where)
        return []

    def _confirmed(self, tags: Tags, claimed: Tags, where: str) -> tuple[Tags, Tags]:
        """Without the tags that are still mere suggestions, and with each one's origin."""
        unread = [name == UNCONFIRMED and not self.confirmed for name in claimed]
        self.notes.add(NOT_LABELS["suggested"], where, any(unread))
        tags = tuple(None if skip else tag for tag, skip in zip(tags, unread, strict=True))
        origins = (GUIDE if name == GUIDE else EXPERT for name in claimed)
        return tags, tuple(tag and origin for tag, origin in zip(tags, origins, strict=True))

    def _require_known_labels(self, row: Row) -> None:
        labels, theirs, used = self.ledger.labels, row.sentence, _labels_in(row)
        if unknown := [label for label in used if label not in labels.spellings]:
            raise InputError(
                f"{theirs.where}: unknown label {brief(unknown[0])}: the project's labels are "
                f"{', '.join(labels.keys)}. `lightdal labels --add` adds one."
            )
        if theirs.is_plain:
            raise InputError(f"{theirs.where}: tags need their prefix, as in B-{used[0]}")
        self.notes.add(FORMER, theirs.where, any(label not in labels.keys for label in used))


def _labels_in(row: Row) -> list[str]:
    return [label for *_, label in (*runs(row.sentence.tags or ()), *(row.spans or ()))]
