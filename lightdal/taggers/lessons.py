"""What a transformer is fine-tuned on: batches of the labelled sentences, with names swapped."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lightdal.corpus import Sentence
from lightdal.corpus.sentence import runs

USUAL_WORDS = 4000


@dataclass(frozen=True)
class Pace:
    """With more labels there are fewer passes, larger batches and fewer swapped names."""

    passes: int
    words_per_batch: int
    swapped: float

    @classmethod
    def of(cls, words: int) -> "Pace":
        plenty = max(words / USUAL_WORDS, 1)
        passes = max(round(8 * plenty**-0.3), 2)
        return cls(passes, round(256 * min(plenty, 100) ** 0.2), 0.5 * plenty**-0.3)


def lessons(sentences: Sequence[Sentence], rng: np.random.Generator) -> Iterator[list[Sentence]]:
    """Each batch has sentences of about one length, so that little of it is padding."""
    pace, names = Pace.of(sum(map(len, sentences))), _names(sentences)
    for _ in range(pace.passes):
        varied = [_swapped(sentence, names, pace.swapped, rng) for sentence in sentences]
        lengths = np.array([len(sentence) for sentence in varied])
        order = np.argsort(lengths * rng.lognormal(0, 0.05, len(lengths)))
        filled = np.cumsum(lengths[order]) // pace.words_per_batch
        batches = np.split(order, np.flatnonzero(np.diff(filled)) + 1)
        yield from ([varied[i] for i in batches[b]] for b in rng.permutation(len(batches)))


Names = dict[str, list[tuple[str, ...]]]


def _names(sentences: Sequence[Sentence]) -> Names:
    found: dict[str, dict[tuple[str, ...], None]] = defaultdict(dict)
    for sentence in sentences:
        for start, end, label in _whole_entities(sentence):
            found[label][sentence.tokens[start:end]] = None
    return {label: list(names) for label, names in found.items()}


def _swapped(sentence: Sentence, names: Names, share: float, rng: np.random.Generator) -> Sentence:
    """Another name of the same label makes the model read the context, not recall the sentence."""
    words, tags = list(sentence.tokens), list(sentence.tags or ())
    for start, end, label in reversed(_whole_entities(sentence)):
        if rng.random() < share:
            words[start:end] = name = names[label][rng.integers(len(names[label]))]
            tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (len(name) - 1)]
    return Sentence(tuple(words), tuple(tags))


def _whole_entities(sentence: Sentence) -> list[tuple[int, int, str]]:
    """Those whose both edges are known. Parts of speech are no entities."""
    tags = (*(sentence.tags or ()), "O")
    return [(i, j, label) for i, j, label in runs(tags) if tags[i] == f"B-{label}" and tags[j]]
