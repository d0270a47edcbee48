"""Spelling and context features, hashed into a vector: no download, and no knowledge of meaning."""

import itertools
import zlib
from functools import lru_cache

import numpy as np

from lightdal.corpus.packed import Floats
from lightdal.encoders.base import OneView, Words

WIDTH = 768
WINDOW = (-2, -1, 0, 1, 2)


class HashedEncoder(OneView):
    name = "hashed"

    def identity(self) -> object:
        return ["hashed", 1]

    def encode(self, sentences: Words) -> Floats:
        vectors = np.zeros((sum(map(len, sentences)), WIDTH), np.float32)
        rows = iter(vectors)
        for sentence in sentences:
            padded = ["", "", *sentence, "", ""]
            for position, row in zip(range(len(sentence)), rows, strict=False):
                for word, distance in zip(padded[position : position + 5], WINDOW, strict=True):
                    row += _vector(word, distance)
        return vectors


@lru_cache(maxsize=1 << 15)
def _vector(word: str, distance: int) -> Floats:
    """What `word` adds to the token `distance` away. A feature's two signed slots blunt clashes."""
    vector = np.zeros(WIDTH, np.float32)
    for feature, weight in _features(word, abs(distance)).items():
        code = zlib.crc32(f"{distance} {feature}".encode(errors="surrogatepass"))
        for half in (code & 0xFFFF, code >> 16):
            vector[(half >> 1) % WIDTH] += weight if half & 1 else -weight
    return vector


def _features(word: str, distance: int) -> dict[str, float]:
    lower = word.lower()
    shape = "".join(kind for kind, _ in itertools.groupby(map(_kind, word)))[:4]
    if distance == 2:
        return {f"shape {shape}": 0.5, f"word {lower}": 0.5}
    if distance == 1:
        return {f"shape {shape}": 1.0, f"word {lower}": 1.0, f"suffix {lower[-2:]}": 0.5}
    affixes = {f"suffix {lower[-n:]}": 0.7 for n in (1, 2, 3, 4)}
    affixes |= {f"prefix {lower[:n]}": 0.7 for n in (2, 3, 4)}
    return {f"shape {shape}": 1.5, f"initial {shape[:1]}": 1.5, f"word {lower}": 1.0, **affixes}


def _kind(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "9" if character.isdigit() else character
