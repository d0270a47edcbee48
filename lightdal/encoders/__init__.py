"""Encoders turn words into vectors, once; everything else works on the vectors."""

from lightdal.encoders.base import Encoder, Words
from lightdal.encoders.cache import cached_features
from lightdal.encoders.named import DEFAULT_ENCODER, open_encoder, require_same_encoder
from lightdal.encoders.projection import Projection

__all__ = [
    "DEFAULT_ENCODER",
    "Encoder",
    "Projection",
    "Words",
    "cached_features",
    "open_encoder",
    "require_same_encoder",
]
