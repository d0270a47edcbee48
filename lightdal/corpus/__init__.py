"""Sentences and their tags: reading, writing and packing them."""

from lightdal.corpus.corpus import Corpus
from lightdal.corpus.formats.label_studio import label_studio_config
from lightdal.corpus.packed import Bools, Floats, Ints, Packed, offsets_of
from lightdal.corpus.read import read_corpus, read_rows
from lightdal.corpus.row import Row
from lightdal.corpus.sentence import Sentence, Span
from lightdal.corpus.spans import Adjustment, label_spans
from lightdal.corpus.splitting import split_text
from lightdal.corpus.tagset import UNKNOWN, Scheme, TagSet
from lightdal.corpus.tokens import tokenize
from lightdal.corpus.write import FORMATS, write_corpus

__all__ = [
    "FORMATS",
    "UNKNOWN",
    "Adjustment",
    "Bools",
    "Corpus",
    "Floats",
    "Ints",
    "Packed",
    "Row",
    "Scheme",
    "Sentence",
    "Span",
    "TagSet",
    "label_spans",
    "label_studio_config",
    "offsets_of",
    "read_corpus",
    "read_rows",
    "split_text",
    "tokenize",
    "write_corpus",
]
