"""Each word's mean vector over a text. A name that one sentence gives away helps in all others."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from lightdal.corpus.packed import Bools, Floats, Ints, Packed, offsets_of
from lightdal.encoders.base import Words

MOST_WORDS = 50_000
ROWS_PER_CHUNK = 8192


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Words are kept as hashes, so a saved tagger does not list the words of its text."""

    keys: Ints  # (words,), rising
    counts: Floats  # (words,)
    means: Floats  # (words, dimensions), float16

    def __post_init__(self) -> None:
        if self.means.ndim != 2 or not self.keys.shape == self.counts.shape == self.means.shape[:1]:
            raise ValueError("the lexicon's keys, counts and means differ in length")

    @classmethod
    def fit(
        cls, words: Words, vectors: Floats, counted: Bools, project: Callable[[Packed], Packed]
    ) -> "Lexicon":
        """Of the commonest words among those `counted`. `project` is linear, and so comes last."""
        everywhere = _keys(word for sentence in words for word in sentence)
        commonest = Counter(everywhere[counted].tolist()).most_common(MOST_WORDS)
        keys, counts = np.array(sorted(commonest), np.int64).T
        places, known = _find(keys, everywhere)
        known &= counted
        sums = np.zeros((len(keys), vectors.shape[1]), np.float32)
        for start in range(0, len(vectors), ROWS_PER_CHUNK):
            rows = start + np.flatnonzero(known[start : start + ROWS_PER_CHUNK])
            rows = rows[np.argsort(places[rows], kind="stable")]
            found, edges = np.unique(places[rows], return_index=True)
            sums[found] += np.add.reduceat(vectors[rows].astype(np.float32), edges)
        counts = counts.astype(np.float32)
        means = project(Packed(sums / counts[:, None], offsets_of([len(keys)]))).values
        return cls(keys, counts, means.astype(np.float16))

    def has(self, words: Iterable[str]) -> Bools:
        return _find(self.keys, _keys(words))[1]

    def __call__(self, words: Iterable[str], own: Floats) -> Floats:
        """The means with each word's `own` vector counted in: an unknown word gets just that."""
        places, known = _find(self.keys, _keys(words))
        counts = (self.counts[places] * known)[:, None]
        return (counts * self.means[places] + own) / (counts + 1)


def _find(keys: Ints, wanted: Ints) -> tuple[Ints, Bools]:
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return places, keys[places] == wanted


def _keys(words: Iterable[str]) -> Ints:
    return np.fromiter(map(_key, words), np.int64)


@lru_cache(maxsize=1 << 16)
def _key(word: str) -> int:
    digest = blake2b(word.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
