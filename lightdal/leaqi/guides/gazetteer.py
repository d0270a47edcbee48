"""A guide that looks names up in lists, longest match first."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from lightdal.encoders import Words
from lightdal.leaqi.guides.name_lists import SURNAME, read_name_lists
from lightdal.storage import PathLike

OPENING = 6
"""A search ends once its first so many characters open no name."""


class Gazetteer:
    """`names` maps each label to its names. Of several labels for one name, the first wins.

    Spaces do not count, so that a name is found however the text was cut into words. Case does,
    except that a name is also found in capitals, as in headlines, and one written all in lower
    case is found in any. `Anna *` is `Anna` and any capitalised word.

    Words outside any name get `outside`; None abstains. Without names it abstains everywhere.
    """

    def __init__(self, names: Mapping[str, Iterable[str]], outside: str | None = "O") -> None:
        self._labels: dict[str, str] = {}
        for label, entries in names.items():
            for key in filter(None, map(squeezed, entries)):
                self._labels.setdefault(key, label)
        for key, label in list(self._labels.items()):
            if len(key) > 3 and SURNAME not in key:  # Shorter ones would pass for abbreviations.
                self._labels.setdefault(key.upper(), label)
        self._longest = max(map(len, self._labels), default=0)
        self._openings = {key[:n].lower() for key in self._labels for n in range(1, OPENING + 1)}
        self.outside = outside if self._labels else None

    def suggest(self, sentences: Words) -> list[list[str | None]]:
        return [self._tags([squeezed(word) for word in words]) for words in sentences]

    def _tags(self, words: list[str]) -> list[str | None]:
        tags: list[str | None] = []
        while len(tags) < len(words):
            length, label = self._match(words, len(tags))
            tags += [f"B-{label}", *[f"I-{label}"] * (length - 1)] if length else [self.outside]
        return tags

    def _match(self, words: list[str], start: int) -> tuple[int, str | None]:
        """The length and label of the longest name that starts here."""
        found: tuple[int, str | None] = 0, None
        key = ""
        for end in range(start, len(words)):
            if len(key) > self._longest or (end > start and not self._opens(key)):
                break
            word = words[end]
            keys = [key + word, (key + word).lower(), *[key + SURNAME] * word[:1].isupper()]
            if word and (label := next(filter(None, map(self._labels.get, keys)), None)):
                found = end + 1 - start, label
            key += word
        return found

    def _opens(self, key: str) -> bool:
        return key[:OPENING].lower() in self._openings


def open_gazetteer(path: PathLike, labels: Sequence[str], encoding: str | None = None) -> Gazetteer:
    """A folder of name lists, with or without GATE's `lists.def`, or a file of name and label."""
    return Gazetteer(read_name_lists(path, labels, encoding))


def squeezed(name: str) -> str:
    return unicodedata.normalize("NFC", "".join(name.split()))
