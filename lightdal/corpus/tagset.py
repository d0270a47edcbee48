"""A fixed set of tags and their integer codes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, cast, get_args

import numpy as np

from lightdal.corpus.numbering import names_in_order
from lightdal.corpus.packed import Bools, Floats, Ints
from lightdal.errors import InputError, require_choice

Scheme = Literal["iob2", "io", "plain"]
UNKNOWN = -1
"""The code of a token that nobody has labelled."""


@dataclass(frozen=True)
class TagSet:
    """`labels` are entity types, or under the scheme `plain` (parts of speech) the tags themselves.

    Entity tags are IOB2 on the way in and out. Under `io`, adjacent entities of one type merge.
    `labels` may also be a `label2id` or `id2label` mapping, of labels or of tags.
    """

    labels: tuple[str, ...]
    scheme: Scheme = "iob2"

    def __post_init__(self) -> None:
        require_choice("tag scheme", self.scheme, get_args(Scheme))
        if isinstance(numbering := cast(object, self.labels), Mapping):
            object.__setattr__(self, "labels", _labels_in(names_in_order(numbering), self.scheme))
        if len(set(self.labels)) < len(self.labels):
            raise InputError(f"a label is given twice in {', '.join(self.labels)}")

    @classmethod
    def of(cls, tags: Iterable[str | None], scheme: Scheme = "iob2") -> "TagSet":
        """The smallest set that holds `tags`; `plain` unless they are all entity tags."""
        seen = {tag for tag in tags if tag is not None}
        if scheme != "plain" and all(tag == "O" or tag[:2] in ("B-", "I-") for tag in seen):
            return cls(tuple(sorted({tag[2:] for tag in seen - {"O"}})), scheme)
        return cls(tuple(sorted(seen)), "plain")

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The tag of each code. `O` is code 0."""
        if self.scheme == "plain":
            return self.labels
        prefixes = "BI" if self.scheme == "iob2" else "I"
        return ("O", *(f"{prefix}-{label}" for label in self.labels for prefix in prefixes))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def kinds(self) -> Ints:
        """(K,) the position in `labels` of each tag's label, and -1 for `O`."""
        if self.scheme == "plain":
            return np.arange(len(self))
        return np.array([-1, *(self.labels.index(name[2:]) for name in self.names[1:])])

    @cached_property
    def begins(self) -> Bools:
        """(K,) whether a tag opens a new span whatever precedes it."""
        return np.array([self.scheme == "plain" or name[:2] == "B-" for name in self.names])

    @cached_property
    def joins(self) -> Bools:
        """(K, K) whether the column's tag, after the row's, continues its span."""
        return (self.kinds[:, None] == self.kinds) & (self.kinds >= 0) & ~self.begins

    @cached_property
    def codes(self) -> dict[str | None, int]:
        codes: dict[str | None, int] = {name: code for code, name in enumerate(self.names)}
        if self.scheme == "io":
            codes |= {f"B-{label}": codes[f"I-{label}"] for label in self.labels}
        return codes | {None: UNKNOWN}

    def encode(self, tags: Iterable[str | None]) -> Ints:
        try:
            return np.array([self.codes[tag] for tag in tags], np.int32)
        except KeyError as error:
            known = ", ".join(self.labels)
            raise InputError(f"unknown tag {error.args[0]!r}: the labels are {known}") from None

    def decode(self, codes: Sequence[int] | Ints) -> list[str]:
        """One sentence's tags. An entity that opens with `I-` comes out opening with `B-`."""
        tags = [self.names[code] for code in codes]
        if self.scheme == "plain":
            return tags
        return [
            f"B-{tag[2:]}" if tag[:2] == "I-" and before[2:] != tag[2:] else tag
            for before, tag in zip(["O", *tags], tags, strict=False)
        ]

    def matching(self, other: "TagSet") -> Floats:
        """(K, K of other): each tag's shares in the tags that mean the same there, if any."""
        same = np.zeros((len(self), len(other)), np.float32)
        for (i, mine), (j, theirs) in product(enumerate(self.names), enumerate(other.names)):
            same[i, j] = other.codes.get(mine) == j or self.codes.get(theirs) == i
        return same / np.maximum(same.sum(1, keepdims=True), 1)


def _labels_in(names: list[str], scheme: Scheme) -> tuple[str, ...]:
    """Those of a tag set that gives these names the same codes."""
    if scheme == "plain" or not any(name[:2] in ("B-", "I-") for name in names):
        return tuple(names)
    labels = tuple(dict.fromkeys(name[2:] for name in names if name[:2] in ("B-", "I-")))
    if list(ours := TagSet(labels, scheme).names) != names:
        raise InputError(
            f"a TagSet numbers its tags {', '.join(ours)}, and this mapping differs. To keep the "
            'numbers of the mapping, give scheme="plain".'
        )
    return labels
