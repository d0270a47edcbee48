"""Taggers learn from packed features. `TextTagger`, which is saved, adds the encoder."""

from lightdal.taggers.base import Lattice, Tagger
from lightdal.taggers.linear import CRFTagger
from lightdal.taggers.text import Head, TextTagger, load_tagger, new_head

__all__ = ["CRFTagger", "Head", "Lattice", "Tagger", "TextTagger", "load_tagger", "new_head"]
