"""Guides whose tags come from elsewhere: a column of the files, or a saved tagger."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from lightdal.corpus import Corpus, Sentence
from lightdal.encoders import Words
from lightdal.errors import InputError
from lightdal.leaqi.guides.base import Foreign
from lightdal.taggers import TextTagger

log = logging.getLogger(__name__)
Reread = Callable[..., Sequence[Corpus]]
"""Reads the experiment's files again, with other options of `read_corpus`."""


@dataclass(frozen=True)
class Column:
    """`parts` are the experiment's files again, with the guide's tags in place of the gold ones."""

    parts: Sequence[Corpus]

    def suggest(self, sentences: Words) -> list[tuple[str | None, ...]]:
        wanted = [tuple(words) for words in sentences]
        for part in self.parts:
            if [sentence.tokens for sentence in part] == wanted:
                return [sentence.tags or (None,) * len(sentence) for sentence in part]
        raise InputError("read with the guide's column for tags, the files give other sentences")


def open_column(field: str, abstentions: Collection[str], reread: Reread) -> Column:
    log.info("Reading the guide's tags from column %s", field)
    if not abstentions:
        return Column(reread(tag_field=field))

    def tagged(words: Sentence, cells: Sentence) -> Sentence:
        tags = tuple(None if cell in abstentions else cell for cell in cells.tokens)
        return Sentence(words.tokens, tags, where=words.where)

    # Among tags, a reader would refuse a mark such as "-". So the column is read as if words.
    pairs = zip(reread(), reread(text_field=field), strict=True)
    return Column([Corpus(map(tagged, words, cells)) for words, cells in pairs])


class TaggerGuide(Foreign):
    def __init__(self, tagger: TextTagger, renames: Mapping[str, str]) -> None:
        super().__init__(tagger.head.tagset, renames)
        self.tagger = tagger

    def suggest(self, sentences: Words) -> list[tuple[str | None, ...]]:
        return [sentence.tags or () for sentence in self.tagger.tag(sentences)]
