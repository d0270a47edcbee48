"""What a user's DataLoader may hold, made into sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from torch.utils.data import DataLoader, IterableDataset, default_collate

from lightdal.corpus import Corpus, Sentence, TagSet
from lightdal.corpus.limits import brief
from lightdal.corpus.schemes import LETTERS, OUTSIDE, TYPED, UNTYPED
from lightdal.errors import InputError
from lightdal.taggers.text import as_sentence

UNKNOWN_NUMBERS = (-1, -100)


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
    return [_sentence(item, names or ()) for item in items]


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


def _sentence(item: Any, names: Sequence[str]) -> Sentence:
    if isinstance(item, Mapping):
        words = item.get("tokens", item.get("words", item.get("text")))
        tags = item.get("tags", item.get("ner_tags"))
    elif isinstance(item, list | tuple) and len(item) == 2 and not isinstance(item[0], str):
        words, tags = item
    else:
        return as_sentence(item)
    if words is None:
        raise InputError(f"expected the key tokens, words or text in {brief(item)}")
    sentence = as_sentence(words)
    if tags is None:
        return sentence
    tags = tags.tolist() if hasattr(tags, "tolist") else tags
    where = f"the sentence {brief(' '.join(sentence.tokens))}"
    return replace(sentence, tags=tuple(_tag(tag, names, where) for tag in tags), where=where)


def _tag(tag: Any, names: Sequence[str], where: str) -> str | None:
    if tag is None or isinstance(tag, str):
        return tag
    if tag in UNKNOWN_NUMBERS:
        return None
    if not isinstance(tag, Integral) or not 0 <= int(tag) < len(names):
        raise InputError(
            f"{where}: the tag {brief(tag)} has no name: list the names of the tags 0, 1, ... "
            "as TaggerModule(tags=[...])"
        )
    return names[int(tag)]
