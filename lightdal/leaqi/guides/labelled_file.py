"""A guide that is the same text as another system or a crowd labelled it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from lightdal.corpus import Ints, Sentence, TagSet, offsets_of
from lightdal.corpus.options import Options
from lightdal.corpus.read import open_corpus
from lightdal.encoders import Words
from lightdal.errors import InputError
from lightdal.leaqi.guides.base import Foreign, Suggestion
from lightdal.leaqi.guides.gazetteer import squeezed

OPENING = 20
"""A shorter sentence is looked for inside longer ones only just after the one before it."""


class LabelledFile(Foreign):
    """Sentences are found by their characters, spaces aside. So the file may have them in any
    order, lack some, and cut words and sentences differently.
    """

    def __init__(self, sentences: Iterable[Sentence], renames: Mapping[str, str]) -> None:
        sentences = [sentence for sentence in sentences if any(sentence.tags or ())]
        tags = [tag for sentence in sentences for tag in sentence.tags or ()]
        super().__init__(TagSet.of(tags), renames)
        words = [squeezed(word) for sentence in sentences for word in sentence.tokens]
        self._text, self._codes = "".join(words), self.tagset.encode(tags)
        self._starts = offsets_of([len(word) for word in words])
        edges = self._starts[offsets_of([len(sentence) for sentence in sentences])].tolist()
        self._sentences: dict[str, dict[int, None]] = defaultdict(dict)
        for start, end in pairwise(edges):
            self._sentences[self._text[start:end]][start] = None

    def suggest(self, sentences: Words) -> list[Suggestion]:
        found: list[Suggestion] = []
        cursor = 0
        for words in sentences:
            parts = [squeezed(word) for word in words]
            start = self._find(text := "".join(parts), cursor)
            if start is None:
                found.append([None] * len(words))
            else:
                found.append(self._tags(start + offsets_of([len(part) for part in parts])))
                cursor = start + len(text)
        return found

    def _find(self, text: str, cursor: int) -> int | None:
        if not text:
            return None
        if places := self._sentences.get(text):
            return cursor if cursor in places else next(iter(places))
        if self._text.startswith(text, cursor):
            return cursor
        inner = self._openings.get(text[:OPENING], ())
        return next((start for start in inner if self._text.startswith(text, start)), None)

    @cached_property
    def _openings(self) -> dict[str, list[int]]:
        openings = defaultdict(list)
        for start in self._starts[:-1].tolist():
            openings[self._text[start : start + OPENING]].append(start)
        return openings

    def _tags(self, edges: Ints) -> Suggestion:
        """Each of our words takes the first entity tag among the file's words that it overlaps."""
        tags: list[str | None] = []
        firsts = np.searchsorted(self._starts, edges[:-1], side="right") - 1
        lasts = np.searchsorted(self._starts, edges[1:])
        names, previous = (*self.tagset.names, None), -1
        for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
            named = (word for word in range(first, last) if self._codes[word] > 0)
            word = next(named, min(first, len(self._codes) - 1))
            tag = names[self._codes[word]]
            tags.append(f"I-{tag[2:]}" if tag and tag[:2] == "B-" and word == previous else tag)
            previous = word
        return tags


def open_labelled_file(path: str, options: Options, renames: Mapping[str, str]) -> LabelledFile:
    """Predictions and unchecked suggestions count here, since that is what a guide's tags are."""
    try:
        sentences = list(open_corpus(path, replace(options, predictions=True)))
        guide = LabelledFile(sentences, renames)
    except InputError as error:
        hint = " A guide's own options follow its path, as in file:PATH,--tag-field=2."
        raise InputError(f"the guide's file: {error}{hint * ('--' in str(error))}") from None
    if not any(tag for sentence in sentences for tag in sentence.tags or ()):
        raise InputError(f"the guide's file {path} has no labels")
    return guide
