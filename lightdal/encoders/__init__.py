"""Encoders turn words into vectors, once; everything else works on the vectors."""

from lightdal.encoders.base import Encoded as Encoded
from lightdal.encoders.base import Encoder as Encoder
from lightdal.encoders.base import Pins as Pins
from lightdal.encoders.base import Words as Words
from lightdal.encoders.cache import cached_features as cached_features
from lightdal.encoders.cache import cached_views as cached_views
from lightdal.encoders.hub import DEFAULT_ENCODER as DEFAULT_ENCODER
from lightdal.encoders.named import open_encoder as open_encoder
from lightdal.encoders.named import require_same_encoder as require_same_encoder
from lightdal.encoders.projection import Projection as Projection

__all__: list[str] = []
