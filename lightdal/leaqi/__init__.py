"""Token-level learners, which ask the expert about single words, and the guides that help them."""

from lightdal.leaqi.frugal import Frugal, Question
from lightdal.leaqi.guides import Gazetteer, Guide, open_gazetteer, suggestions

__all__ = ["Frugal", "Gazetteer", "Guide", "Question", "open_gazetteer", "suggestions"]
