"""What every saved tagger does with text, given its one way to score sentences."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real

from lightdal.corpus import Sentence, tokenize
from lightdal.corpus.limits import brief
from lightdal.corpus.notes import Notes
from lightdal.corpus.options import Options
from lightdal.corpus.splitting import split_document
from lightdal.errors import InputError, require_range
from lightdal.progress import progress
from lightdal.taggers.entities import Entity, Tagged

WORDS_PER_CHUNK = 16_384
MISSING = ("NoneType", "NAType", "NaTType")
"""The types of None, and of what pandas has in an empty cell beside NaN."""


class TagsText(ABC):
    @abstractmethod
    def scored(self, sentences: Sequence[Sentence]) -> list[Tagged]:
        """For any number of sentences, without showing progress."""

    def tag(self, texts: Iterable[str | Sequence[str] | Sentence]) -> list[Sentence]:
        """One tagged sentence per item, which is raw text, a list of words or a `Sentence`."""
        return [each.sentence for each in self._with_progress(as_sentences(texts))]

    def entities(
        self,
        documents: Iterable[str | None],
        *,
        min_confidence: float = 0.0,
        language: str | None = None,
    ) -> list[list[Entity]]:
        """For each document, its entities: `start`, `end`, `label`, `text` and `confidence`.

        A document is text of any length, which is split into sentences as `lightdal tag` splits a
        cell. Offsets count code points, so `document[start:end]` is `text`. None and NaN have no
        entities. `language` is a code such as `de`, and says whose abbreviations apply.
        """
        require_range("min_confidence", min_confidence, 0, 1)
        options = Options.of(language=language)
        parts = [
            sentences_of(document, f"documents[{i}]", options)
            for i, document in enumerate(as_documents(documents))
        ]
        return gathered(parts, self._with_progress([x for p in parts for x in p]), min_confidence)

    def _with_progress(self, sentences: Sequence[Sentence]) -> list[Tagged]:
        tagged: list[Tagged] = []
        with progress("Tagging", len(sentences)) as advance:
            for chunk in chunks(sentences):
                tagged += self.scored(chunk)
                advance(len(chunk))
        return tagged


def chunks(sentences: Sequence[Sentence]) -> Iterator[Sequence[Sentence]]:
    """Stretches whose vectors fit in memory, however long the sentences are."""
    start = words = 0
    for end, sentence in enumerate(sentences, 1):
        words += len(sentence)
        if words >= WORDS_PER_CHUNK or end == len(sentences):
            yield sentences[start:end]
            start, words = end, 0


def gathered(
    documents: Iterable[Sequence[Sentence]], tagged: Iterable[Tagged], min_confidence: float
) -> list[list[Entity]]:
    """`tagged` has all the documents' sentences, in order."""
    found = (each.at_least(min_confidence).entities(each.sentence.start) for each in tagged)
    return [[entity for _ in sentences for entity in next(found)] for sentences in documents]


def as_documents(documents: object) -> Iterable[object]:
    if isinstance(documents, str):
        return [documents]
    if hasattr(documents, "columns") or isinstance(documents, Mapping):
        raise InputError('expected texts, not a whole table: give one column, as in table["text"]')
    if not isinstance(documents, Iterable) or isinstance(documents, bytes):
        raise InputError(f"expected a list of texts, not {brief(documents)}")
    return getattr(documents, "to_pylist", lambda: documents)()  # Arrow's items are no strings.


def sentences_of(document: object, where: str, options: Options) -> list[Sentence]:
    """A number is read as it prints, since pandas makes one of a cell that holds only digits."""
    if type(document).__name__ in MISSING or (isinstance(document, Real) and document != document):
        return []
    if isinstance(document, Sentence):
        return [document]
    if not isinstance(document, str | Real):
        raise InputError(f"{where}: expected a text, not {brief(document)}")
    return split_document(str(document), None, lambda _: where, options, Notes())


def as_sentences(texts: object) -> list[Sentence]:
    if isinstance(texts, Iterable) and not isinstance(texts, str | Mapping):
        return [as_sentence(text) for text in texts]
    return [as_sentence(texts)]


def as_sentence(text: object) -> Sentence:
    if isinstance(text, Sentence):
        return text
    if isinstance(text, str):
        return tokenize(text)
    words = tuple(text) if isinstance(text, Iterable) and not isinstance(text, Mapping) else (text,)
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"expected a text or a list of words, not {brief(text)}")
    return Sentence(words)
