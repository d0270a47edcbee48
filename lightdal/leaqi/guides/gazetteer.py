"""A guide that looks names up in lists, longest match first."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from lightdal.encoders import Words
from lightdal.leaqi.guides.name_lists import read_name_lists
from lightdal.storage import PathLike


class Gazetteer:
    """`names` maps each label to its names. Of several labels for one name, the first wins.

    Spaces do not count, so that a name is found however the text was cut into words. Case does,
    except that a name is also found in capitals, as in headlines. Words outside any name get
    `outside`; None abstains there. Without any names it abstains everywhere.
    """

    def __init__(self, names: Mapping[str, Iterable[str]], outside: str | None = "O") -> None:
        self._labels: dict[str, str] = {}
        for label, entries in names.items():
            for name in entries:
                if key := _key(name):
                    self._labels.setdefault(key, label)
        for key, label in list(self._labels.items()):
            if len(key) > 3:  # Shorter ones would be mistaken for abbreviations.
                self._labels.setdefault(key.upper(), label)
        self._longest: dict[str, int] = {}  # By first character: where a search can stop.
        for key in self._labels:
            self._longest[key[0]] = max(len(key), self._longest.get(key[0], 0))
        self.outside = outside if self._labels else None

    def suggest(self, sentences: Words) -> list[list[str | None]]:
        return [self._tags([_key(word) for word in words]) for words in sentences]

    def _tags(self, words: list[str]) -> list[str | None]:
        tags: list[str | None] = []
        while len(tags) < len(words):
            length, label = self._match(words, len(tags))
            tags += [f"B-{label}", *[f"I-{label}"] * (length - 1)] if length else [self.outside]
        return tags

    def _match(self, words: list[str], start: int) -> tuple[int, str]:
        found, key = (0, ""), ""
        longest = self._longest.get(words[start][:1], 0)
        for end in range(start, len(words)):
            if len(key := key + words[end]) > longest:
                break
            if words[end] and key in self._labels:
                found = end + 1 - start, self._labels[key]
        return found


def open_gazetteer(path: PathLike, labels: Sequence[str], encoding: str | None = None) -> Gazetteer:
    """A folder of name lists, with or without GATE's `lists.def`, or a file of name and label."""
    return Gazetteer(read_name_lists(path, labels, encoding))


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", "".join(name.split()))
