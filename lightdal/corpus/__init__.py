"""Sentences and their tags: reading, writing and packing them."""

from lightdal.corpus.corpus import Corpus
from lightdal.corpus.formats.label_studio import label_studio_config as label_studio_config
from lightdal.corpus.packed import Bools as Bools
from lightdal.corpus.packed import Floats as Floats
from lightdal.corpus.packed import Ints as Ints
from lightdal.corpus.packed import Packed
from lightdal.corpus.packed import offsets_of as offsets_of
from lightdal.corpus.read import read_corpus
from lightdal.corpus.read import read_rows as read_rows
from lightdal.corpus.row import Row as Row
from lightdal.corpus.sentence import Sentence, Span
from lightdal.corpus.spans import label_spans as label_spans
from lightdal.corpus.splitting import split_text
from lightdal.corpus.tagset import UNKNOWN as UNKNOWN
from lightdal.corpus.tagset import Scheme as Scheme
from lightdal.corpus.tagset import TagSet
from lightdal.corpus.tokens import tokenize as tokenize
from lightdal.corpus.write import FORMATS as FORMATS
from lightdal.corpus.write import write_corpus

__all__ = [
    "Corpus",
    "Packed",
    "Sentence",
    "Span",
    "TagSet",
    "read_corpus",
    "split_text",
    "write_corpus",
]
