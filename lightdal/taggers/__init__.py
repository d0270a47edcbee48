"""Taggers learn from packed features. `TextTagger`, which is saved, adds the encoder."""

from lightdal.taggers.base import Lattice as Lattice
from lightdal.taggers.base import Tagger as Tagger
from lightdal.taggers.linear import CRFTagger as CRFTagger
from lightdal.taggers.text import TextTagger as TextTagger
from lightdal.taggers.text import load_tagger as load_tagger
from lightdal.taggers.text import new_head as new_head

__all__: list[str] = []
