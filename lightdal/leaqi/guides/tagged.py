"""Guides whose tags come from elsewhere: a column of the files, or a saved tagger."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from lightdal.corpus import Corpus
from lightdal.encoders import Words
from lightdal.errors import InputError
from lightdal.taggers import TextTagger


@dataclass(frozen=True)
class Column:
    """`parts` are the files again, read with the guide's column for their tags."""

    parts: Sequence[Corpus]
    abstentions: Collection[str] = ()

    def suggest(self, sentences: Words) -> list[list[str | None]]:
        wanted = [tuple(words) for words in sentences]
        for part in self.parts:
            if [sentence.tokens for sentence in part] == wanted:
                columns = (sentence.tags or [None] * len(sentence) for sentence in part)
                return [[None if t in self.abstentions else t for t in tags] for tags in columns]
        raise InputError("read with the guide's column for tags, the files give other sentences")


@dataclass(frozen=True)
class TaggerGuide:
    tagger: TextTagger

    def suggest(self, sentences: Words) -> list[tuple[str | None, ...]]:
        return [sentence.tags or () for sentence in self.tagger.tag(sentences)]
