"""Labelled text for an experiment, read and checked before any long work starts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lightdal.active.items import is_record, sentence_of
from lightdal.active.learner import Budget
from lightdal.corpus import Corpus, Packed, Scheme, Sentence, TagSet, read_corpus
from lightdal.corpus.limits import brief
from lightdal.corpus.options import Options
from lightdal.errors import InputError
from lightdal.storage import PathLike
from lightdal.taggers.supervision import tagset_of

Text = PathLike | Iterable[Sentence | Sequence[Any] | Mapping[str, Any]]
"""A file, a corpus folder, a corpus name, sentences, `(words, tags)` pairs, or a dataset's rows."""


def sentences_of(text: Text, split: str, **reading: Any) -> Corpus:
    """That split of a corpus; the whole of a single file."""
    corpus = as_corpus(text, **reading)
    return corpus.split(split) if corpus.splits else corpus


def as_corpus(text: Text, **reading: Any) -> Corpus:
    if isinstance(text, str | os.PathLike):
        return read_corpus(os.fspath(text), **reading)
    if isinstance(text, Corpus):
        return text
    names = Options.of(tag_names=reading.get("tag_names")).tag_names or {}
    items: list[Any] = list(text)
    for item in items:
        if not (isinstance(item, Sentence) or is_record(item)):
            raise InputError(
                "expected Sentence objects, (words, tags) pairs or dicts with tokens and tags, not "
                f"{brief(item)}"
            )
    return Corpus(sentence_of(item, names, "tag_names=[...]") for item in items)


@dataclass(frozen=True)
class Dataset:
    """Labels are bought from `pool`, rewards come from `held_out`, and reports from `test`."""

    name: str
    tagset: TagSet
    pool: Corpus
    held_out: Corpus | None = None
    test: Corpus | None = None

    @classmethod
    def checked(
        cls,
        name: str,
        pool: Corpus,
        held_out: Corpus | None = None,
        test: Corpus | None = None,
        *,
        scheme: Scheme = "iob2",
        labels: Sequence[str] | None = None,
    ) -> Self:
        """The label set is `labels`, or else the pool's."""
        parts = [part for part in (pool, held_out, test) if part is not None]
        for part in parts:
            _require_labelled(part)
        tagset = tagset_of(pool, pool.name, labels or (), scheme)
        for part in parts if tagset.scheme == "plain" else ():
            if (own := TagSet.of(_tags([part]))).labels and own.scheme != "plain":
                other = "the scheme is plain" if part is pool else f"{pool.name} has plain ones"
                raise InputError(f"{part.name} has entity tags, and {other}")
        if tagset.scheme == "plain" and not labels:
            # Treebanks often have a rare tag in one split alone.
            tagset = TagSet.of(_tags(parts), "plain")
        for part in parts:
            _require_known(part, tagset)
        return cls(name, tagset, pool, held_out, test)

    def opening(self, words: int) -> Self:
        """The same with at most so many words in its pool: the first ones."""
        count = int(np.searchsorted(np.cumsum([len(sentence) for sentence in self.pool]), words))
        return replace(self, pool=Corpus(self.pool[:count], self.pool.name))

    def require_affordable(self, budget: Budget) -> None:
        shortest = min(filter(None, map(len, self.pool)))
        if budget.unit == "tokens" and budget.total < shortest:
            raise InputError(
                f"a budget of {budget.total} tokens buys nothing: the shortest sentence of "
                f"{self.pool.name} has {shortest}"
            )

    def gold(self, part: Corpus) -> Packed:
        return Packed.of([self.tagset.encode(sentence.tags or ()) for sentence in part])


def _tags(parts: Iterable[Corpus]) -> set[str | None]:
    return {tag for part in parts for sentence in part for tag in sentence.tags or ()}


def _require_labelled(part: Corpus) -> None:
    if not any(map(len, part)):
        raise InputError(f"{part.name} is empty: it has no sentences")
    for sentence in part:
        if sentence.tags is None or None in sentence.tags:
            raise InputError(
                f"{sentence.where or part.name}: this sentence is not fully labelled, "
                "and an experiment needs every tag"
            )


def _require_known(part: Corpus, tagset: TagSet) -> None:
    if not (unknown := _tags([part]) - tagset.codes.keys()):
        return
    sentence, word, tag = next(
        (sentence, word, tag)
        for sentence in part
        for word, tag in zip(sentence.tokens, sentence.tags or (), strict=True)
        if tag in unknown
    )
    raise InputError(
        f"{sentence.where or part.name}: unknown tag {tag!r} on {word!r} in the sentence that "
        f"starts here; the labels are {', '.join(tagset.labels)}. Correct it, or give the whole "
        "label set with the option `labels`."
    )
