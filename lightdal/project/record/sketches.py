"""A short fingerprint of a sentence's words, by which near-copies are found."""

import re
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

import numpy as np

HASHES = 64
DIGITS = re.compile(r"\d+")


def sketch(tokens: Iterable[str]) -> bytes:
    """A MinHash: two sketches agree at a place as often as the sentences share a word."""
    hashes = np.frombuffer(b"".join(map(_hashes, tokens)), "<u4").reshape(-1, HASHES)
    return hashes.min(0).astype(np.uint8).tobytes()


@lru_cache(maxsize=1 << 16)
def _hashes(token: str) -> bytes:
    word = DIGITS.sub("0", token.casefold()).encode()
    return b"".join(blake2b(word, salt=bytes([i])).digest() for i in range(HASHES // 16))
