"""The names that a tagger learned from, kept so that they can be recognised but not listed."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b

import numpy as np

from lightdal.corpus import Ints, Sentence
from lightdal.corpus.sentence import whole_runs


def name_key(words: Sequence[str]) -> int:
    """Neither case nor where words were cut makes another name."""
    spelling = "".join(words).casefold().encode(errors="surrogatepass")
    return int.from_bytes(blake2b(spelling, digest_size=8).digest(), signed=True)


def name_keys(sentences: Iterable[Sentence]) -> Ints:
    """Rising. Under parts of speech, each tagged word is a name."""
    names = (
        sentence.tokens[start:stop]
        for sentence in sentences
        for start, stop, _ in (_words if sentence.is_plain else whole_runs)(sentence.tags or ())
    )
    return np.unique(np.fromiter(map(name_key, names), np.int64))


def sentence_keys(sentences: Iterable[Sequence[str]]) -> Ints:
    return np.fromiter(map(name_key, sentences), np.int64)


def _words(tags: Sequence[str | None]) -> list[tuple[int, int, str]]:
    return [(i, i + 1, tag) for i, tag in enumerate(tags) if tag]
