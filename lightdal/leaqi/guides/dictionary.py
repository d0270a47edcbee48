"""A guide that looks each word up in a tag dictionary."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from lightdal.corpus import TagSet
from lightdal.corpus.limits import brief
from lightdal.encoders import Words
from lightdal.errors import InputError
from lightdal.leaqi.guides.files import located, opened, two_columns
from lightdal.storage import PathLike

log = logging.getLogger(__name__)
UNIVERSAL_TO_UD = {".": "PUNCT", "CONJ": "CCONJ", "PRT": "PART"}
"""Where the older set of twelve universal tags differs in name from Universal Dependencies."""
NO_TAG = "_"


class TagDictionary:
    """`entries` pairs words with tags. It abstains on a word that has none, or several."""

    def __init__(self, entries: Iterable[tuple[str, str | None]]) -> None:
        found = defaultdict(set)
        for word, tag in entries:
            found[word].add(tag)
        self._tags = {word: tags.pop() if len(tags) == 1 else None for word, tags in found.items()}

    def suggest(self, sentences: Words) -> list[list[str | None]]:
        tags = self._tags
        return [[tags.get(word, tags.get(word.lower())) for word in words] for words in sentences]


def open_dictionary(
    path: PathLike, tagset: TagSet, mapping: PathLike | None = None, encoding: str | None = None
) -> TagDictionary:
    """A line has a word and a tag; one of `mapping` has such a tag and ours, or `_` for none."""
    renamed = {old: new for old, new in UNIVERSAL_TO_UD.items() if old not in tagset.codes}
    if mapping is not None:
        renamed |= {old: new for _, old, new in _pairs(located(mapping, "tag mapping"), encoding)}
    return TagDictionary(_entries(located(path, "tag dictionary"), tagset, renamed, encoding))


def _entries(
    path: Path, tagset: TagSet, renamed: Mapping[str, str], encoding: str | None
) -> Iterator[tuple[str, str | None]]:
    for number, word, given in _pairs(path, encoding):
        if (tag := renamed.get(given, given)) != NO_TAG and tag not in tagset.codes:
            raise InputError(
                f"{path}:{number}: the guide's tag {brief(tag)} is not among "
                f"{', '.join(tagset.names)}. "
                f"Map it to one of these, or to {NO_TAG}, with dictionary:FILE,MAPPING."
            )
        yield word, None if tag == NO_TAG else tag


def _pairs(path: Path, encoding: str | None) -> Iterator[tuple[int, str, str]]:
    with opened(path, encoding) as source:
        rows = two_columns(source)
    if not rows:
        log.warning("%s is empty, so it says nothing about any word", path)
    for number, cells in rows:
        if cells is None:
            raise InputError(f"{path}:{number}: expected two columns, with a tab between")
        yield number, *cells
