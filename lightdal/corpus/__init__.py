"""Sentences and their tags: reading, writing and packing them."""

from lightdal.corpus.corpus import Corpus
from lightdal.corpus.packed import Bools, Floats, Ints, Packed, offsets_of
from lightdal.corpus.read import read_corpus
from lightdal.corpus.sentence import Sentence, Span
from lightdal.corpus.tagset import UNKNOWN, Scheme, TagSet

__all__ = [
    "UNKNOWN",
    "Bools",
    "Corpus",
    "Floats",
    "Ints",
    "Packed",
    "Scheme",
    "Sentence",
    "Span",
    "TagSet",
    "offsets_of",
    "read_corpus",
]
