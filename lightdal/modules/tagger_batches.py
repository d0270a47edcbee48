"""What a user's DataLoader may hold, made into sentences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from torch.utils.data import DataLoader, IterableDataset, default_collate

from lightdal.active.items import sentence_of
from lightdal.corpus import Corpus, Sentence, TagSet
from lightdal.corpus.schemes import LETTERS, OUTSIDE, TYPED, UNTYPED
from lightdal.errors import InputError


def loaders_in(loaders: Any) -> list[DataLoader[Any]]:
    found = list(loaders) if isinstance(loaders, list | tuple) else [loaders]
    if not all(isinstance(x, DataLoader) and x.collate_fn is not default_collate for x in found):
        raise InputError(
            "TaggerModule takes DataLoader(items, batch_size=..., collate_fn=list), "
            "where an item is a pair of words and tags"
        )
    return found


def items_of(loader: DataLoader[Any]) -> list[Any]:
    """Everything that the loader can give, in the dataset's order and on every rank alike."""
    dataset: Any = loader.dataset
    if isinstance(dataset, IterableDataset):
        return list(dataset)
    return [dataset[i] for i in range(len(dataset))]


def sentences_in(items: Sequence[Any], names: Sequence[str] | None = None) -> list[Sentence]:
    """Tags stay as they are written, and `names[i]` stands for the number i."""
    numbered = dict(enumerate(names or ()))
    return [sentence_of(item, numbered, "TaggerModule(tags=[...])") for item in items]


def in_iob2(sentences: list[Sentence], tagset: TagSet | None = None) -> list[Sentence]:
    """A batch is too small to tell a scheme by, so `tagset` says what its tags are."""
    if tagset is None:
        return list(Corpus(sentences, "the data"))
    if tagset.scheme == "plain":
        return sentences
    bare: dict[str | None, str] = {label: f"I-{label}" for label in tagset.labels}
    marked = [replace(s, tags=s.tags and tuple(bare.get(t, t) for t in s.tags)) for s in sentences]
    return list(Corpus(marked, "the batch"))


def labels_in(names: Sequence[str], data: Sequence[Sentence]) -> list[str]:
    """The labels that the tags `names` stand for, where tags are like those of `data`."""
    if any(sentence.is_plain for sentence in data):
        return list(names)
    types = (
        tag[2:] if TYPED.fullmatch(tag) else UNTYPED if tag in LETTERS else tag for tag in names
    )
    return sorted(set(types) - OUTSIDE)
