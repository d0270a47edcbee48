"""Guides: cheap, fallible sources of tags. A guide sees words only, and may abstain."""

from lightdal.leaqi.guides.base import Guide, suggestions
from lightdal.leaqi.guides.gazetteer import Gazetteer, open_gazetteer

__all__ = ["Gazetteer", "Guide", "open_gazetteer", "suggestions"]
