"""Token-level learners, which ask the expert about single words, and the guides that help them."""

from lightdal.leaqi.frugal import Frugal as Frugal
from lightdal.leaqi.guides import Gazetteer as Gazetteer
from lightdal.leaqi.guides import Guide as Guide
from lightdal.leaqi.guides import open_gazetteer as open_gazetteer
from lightdal.leaqi.guides import suggestions as suggestions

__all__: list[str] = []
