"""Guides: cheap, fallible sources of tags. A guide sees words only, and may abstain."""

from lightdal.leaqi.guides.base import Guide as Guide
from lightdal.leaqi.guides.base import suggestions as suggestions
from lightdal.leaqi.guides.gazetteer import Gazetteer as Gazetteer
from lightdal.leaqi.guides.gazetteer import open_gazetteer as open_gazetteer

__all__: list[str] = []
