"""A saved tagger as a component of a spaCy pipeline."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS  # type: ignore[import-not-found]
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from spacy.util import minibatch

from lightdal.corpus import Sentence
from lightdal.corpus.options import Options
from lightdal.errors import InputError, require_range
from lightdal.storage import PathLike
from lightdal.taggers import TextTagger, load_tagger
from lightdal.taggers.entities import Entity
from lightdal.taggers.using import gathered, sentences_of

for _kind in (Span, Token):
    if not _kind.has_extension("confidence"):
        _kind.set_extension("confidence", default=None)


class Component:
    def __init__(
        self, folder: str | None, language: str | None, min_confidence: float, overwrite: bool
    ) -> None:
        require_range("min_confidence", min_confidence, 0, 1)
        self.folder, self.min_confidence, self.overwrite = folder, min_confidence, overwrite
        self.options = Options()
        with suppress(InputError):  # spaCy has codes, such as `xx`, that name no language.
            self.options = Options.of(language=language)
        self._tagger: TextTagger | None = None
        # `spacy.load` names the folder that the tagger once came from, and only then calls
        # `from_disk`. So a folder that is gone is no fault until the tagger is needed.
        with suppress(InputError):
            self._tagger = self.tagger

    @property
    def tagger(self) -> TextTagger:
        if self._tagger is None:
            if self.folder is None:
                raise InputError(
                    'name a saved tagger: add_pipe("lightdal", config={"tagger": DIR})'
                )
            self._tagger = load_tagger(self.folder)
        return self._tagger

    @property
    def labels(self) -> tuple[str, ...]:
        return self._tagger.labels if self._tagger else ()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        plain = self.tagger.head.tagset.scheme == "plain"
        for docs in minibatch(stream, batch_size):
            parts = [sentences_of(doc.text, "a Doc", self.options) for doc in docs]
            (self._tag_words if plain else self._find_entities)(docs, parts)
            yield from docs

    def _find_entities(self, docs: Sequence[Doc], parts: Sequence[list[Sentence]]) -> None:
        """The text is cut into our own words, so that the entities are those of `lightdal tag`."""
        tagged = self.tagger.scored([sentence for part in parts for sentence in part])
        for doc, found in zip(docs, gathered(parts, tagged, self.min_confidence), strict=True):
            doc.set_ents(_with_entities(doc, [] if self.overwrite else list(doc.ents), found))

    def _tag_words(self, docs: Sequence[Doc], parts: Sequence[list[Sentence]]) -> None:
        """Here each of spaCy's tokens needs a tag of its own, so they are the words."""
        rows = [row for doc, part in zip(docs, parts, strict=True) for row in _tokens(doc, part)]
        tagged = self.tagger.scored([Sentence(tuple(token.text for token in row)) for row in rows])
        for row, (sentence, confidences) in zip(rows, tagged, strict=True):
            for token, tag, sure in zip(row, sentence.tags or (), confidences, strict=True):
                if tag and sure >= self.min_confidence and (self.overwrite or not token.tag):
                    token.tag_, token._.confidence = tag, sure
                    if tag in UNIVERSAL_TAGS and (self.overwrite or not token.pos):
                        token.pos_ = tag

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """For `nlp.evaluate`, under the names that spaCy's own components use."""
        if self.tagger.head.tagset.scheme == "plain":
            return Scorer.score_token_attr(examples, "tag")
        return get_ner_prf(examples)

    def to_disk(self, path: PathLike, **_: Any) -> None:
        self.tagger.save(path)

    def from_disk(self, path: PathLike, **_: Any) -> "Component":
        self._tagger = load_tagger(Path(path))
        return self


def _with_entities(doc: Doc, spans: list[Span], found: list[Entity]) -> list[Span]:
    """Each is widened to spaCy's tokens. Of two that then share one, the surer stays."""
    taken = {token.i for span in spans for token in span}
    for entity in sorted(found, key=lambda entity: -entity.confidence):
        span = doc.char_span(entity.start, entity.end, entity.label, alignment_mode="expand")
        if span and taken.isdisjoint(places := range(span.start, span.end)):
            taken.update(places)
            span._.confidence = entity.confidence
            spans.append(span)
    return spans


def _tokens(doc: Doc, sentences: list[Sentence]) -> Iterator[list[Token]]:
    """The tokens that are not white space, by sentence."""
    starts = [sentence.start for sentence in sentences]
    words = (token for token in doc if not token.is_space)
    return (list(row) for _, row in groupby(words, lambda token: bisect_right(starts, token.idx)))
