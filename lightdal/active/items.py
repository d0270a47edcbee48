"""Sentences as other programs hold them: pairs of words and tags, and rows of a dataset."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from lightdal.corpus import Sentence
from lightdal.corpus.limits import brief
from lightdal.corpus.numbering import IGNORED
from lightdal.errors import InputError
from lightdal.taggers.text import as_sentence

UNKNOWN_NUMBERS = (-1, IGNORED)


def is_record(item: Any) -> bool:
    """Whether it has a place for tags, unlike a text or a list of words."""
    if isinstance(item, list | tuple):
        return len(item) == 2 and (not isinstance(item[0], str) or _is_list(item[1]))
    return isinstance(item, Mapping)


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | Mapping)


def sentence_of(item: Any, names: Mapping[int, str], argument: str) -> Sentence:
    """Tags stay as they are written. Numbers get their `names`, which came from `argument`."""
    if not is_record(item):
        return as_sentence(item)
    if isinstance(item, Mapping):
        words = item.get("tokens", item.get("words", item.get("text")))
        tags = item.get("tags", item.get("ner_tags"))
    else:
        words, tags = item
    if words is None:
        raise InputError(f"expected the key tokens, words or text in {brief(item)}")
    sentence = as_sentence(words)
    if tags is None:
        return sentence
    where = f"the sentence {brief(' '.join(sentence.tokens))}"

    def named(tag: Any) -> str | None:
        if tag is None or isinstance(tag, str):
            return tag
        if tag in UNKNOWN_NUMBERS:
            return None
        if not isinstance(tag, Integral) or int(tag) not in names:
            raise InputError(
                f"{where}: the tag {brief(tag)} has no name: list the names of the tags 0, 1, ... "
                f"as {argument}"
            )
        return names[int(tag)]

    tags = tags.tolist() if hasattr(tags, "tolist") else tags
    if not _is_list(tags):
        raise InputError(f"{where}: expected a list with a tag for each word, not {brief(tags)}")
    return replace(sentence, tags=tuple(map(named, tags)), where=where)
