"""What a guide said of some text, in its own labels, and what that means in the user's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lightdal.corpus import UNKNOWN, Bools, Ints, Packed, TagSet
from lightdal.corpus.synonyms import renamed
from lightdal.encoders import Words
from lightdal.errors import InputError
from lightdal.leaqi.guides.base import Foreign, Guide, suggestions
from lightdal.metrics.scorer import Counts, Scorer

NOTHING = ("", "_")
Table = Mapping[str, str | None]
"""For each of a guide's labels: one of the user's, `O`, or None if it has no counterpart."""


@dataclass(frozen=True, eq=False)
class Advice:
    """`said` has codes of `theirs`, and -1 where the guide gave no answer.

    A label with no counterpart is kept: a model of the guide can still learn what it hints at.
    """

    name: str
    said: Packed
    theirs: TagSet
    ours: TagSet
    table: Table

    @classmethod
    def of(cls, name: str, guide: Guide, sentences: Words, ours: TagSet) -> Self:
        theirs, table = labels_of(name, guide, ours)
        return cls(name, suggestions(guide, sentences, theirs), theirs, ours, table)

    def take(self, ids: Ints) -> Self:
        return replace(self, said=self.said.take(ids))

    @cached_property
    def meaning(self) -> Ints:
        """Our code for each of theirs, or -1. One more at the end is for no answer."""

        def ours(tag: str, kind: int) -> str | None:
            if kind < 0:
                return tag
            label = self.table.get(self.theirs.labels[kind])
            if label is None or self.ours.scheme == "plain" or label == "O":
                return label
            return tag[:2] + label

        return self.ours.encode([*map(ours, self.theirs.names, self.theirs.kinds), None])

    @cached_property
    def lacking(self) -> tuple[str, ...]:
        """The user's labels that the guide never gives."""
        return tuple(label for label in self.ours.labels if label not in self.table.values())

    @property
    def guesses(self) -> Packed:
        """Our codes, with the guide's `O` taken at its word."""
        return Packed(self.meaning[self.said.values], self.said.offsets)

    @property
    def tags(self) -> Packed:
        """Our codes. A guide that lacks a label cannot rule it out, so it never says `O`."""
        codes = self.guesses.values
        if self.lacking and self.ours.scheme != "plain":
            codes = np.where(codes == 0, UNKNOWN, codes)
        return Packed(codes, self.said.offsets)

    @cached_property
    def answered(self) -> Ints:
        """The sentences of which it said anything."""
        spoken = np.concatenate([[0], np.cumsum(self.said.values != UNKNOWN)])
        return np.flatnonzero(np.diff(spoken[self.said.offsets]))

    def counts(self, gold: Packed) -> Counts:
        """By label, over the sentences that it answered."""
        ids = self.answered
        return Scorer(gold.take(ids), self.ours).counts(alone([self.take(ids)]))

    def mapping(self) -> str:
        """In words, if there is anything to say."""
        renames = [f"{old} is {new}" for old, new in self.table.items() if new and new != old]
        unused = [old for old, new in self.table.items() if not new]
        parts = [", ".join(renames)] * bool(renames)
        parts += [f"no label matches {', '.join(unused)}"] * bool(unused)
        parts += [f"it abstains on {', '.join(self.lacking)}"] * bool(self.lacking)
        return "; ".join(parts)


def labels_of(name: str, guide: Guide, ours: TagSet) -> tuple[TagSet, Table]:
    """A guide's labels, matched to ours by its table, else by name, else by a usual synonym."""
    if not isinstance(guide, Foreign):
        return ours, {label: label for label in ours.labels}
    theirs = guide.tagset
    if (theirs.scheme == "plain") != (ours.scheme == "plain"):
        kind = "plain tags" if theirs.scheme == "plain" else "entities"
        raise InputError(
            f"the guide {name} gives {kind} ({', '.join(theirs.labels[:8])}), and the text has "
            "the other kind. Classes with no meaning of their own are named as in LABEL_1=B-PER."
        )
    targets = (*ours.labels, *NOTHING, *["O"] * (ours.scheme != "plain"))
    for old, new in guide.renames.items():
        if old not in theirs.labels:
            raise InputError(f"the guide {name} has no label {old!r}: {', '.join(theirs.labels)}")
        if new not in targets:
            raise InputError(f"{old}={new}: {new!r} is not among {', '.join(ours.labels)}")
    found = {old: guide.renames.get(old, renamed([old], ours.labels)[0]) for old in theirs.labels}
    table = {
        old: new if new in targets and new not in NOTHING else None for old, new in found.items()
    }
    if not set(table.values()) & set(ours.labels):
        raise InputError(
            f"the guide {name} knows {', '.join(theirs.labels) or 'no label'}, and the labels are "
            f"{', '.join(ours.labels)}. Say what means what, by adding ,THEIRS=OURS to the guide."
        )
    return theirs, table


def covered(advice: Sequence[Advice]) -> Bools:
    """For each sentence, whether any guide answered."""
    flags = np.zeros(len(advice[0].said), bool)
    flags[np.concatenate([each.answered for each in advice])] = True
    return flags


def voted(opinions: Sequence[Ints], tags: int) -> Ints:
    """The commonest code for each token, of those that are given. Ties go to the earlier guide."""
    if len(opinions) == 1:
        return opinions[0]
    votes = np.zeros((len(opinions[0]), tags + 1), np.float32)
    for place, codes in enumerate(opinions):
        votes[np.arange(len(codes)), codes] += 1 + 0.5 ** (place + 1)
    return np.where(votes[:, :-1].any(1), votes[:, :-1].argmax(1), UNKNOWN).astype(np.int32)


def alone(advice: Sequence[Advice]) -> Ints:
    """The guides as a tagger of their own. Where all abstain there is no entity."""
    ours = advice[0].ours
    codes = voted([each.tags.values for each in advice], len(ours))
    return codes if ours.scheme == "plain" else codes.clip(0)
