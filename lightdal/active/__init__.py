"""The one loop: a strategy proposes, an expert answers, the tagger updates."""

from lightdal.active.expert import Expert, GoldExpert
from lightdal.active.heuristics import HEURISTICS
from lightdal.active.learner import Budget, Learner, Unit
from lightdal.active.loop import Strategy, active_learning, query

__all__ = [
    "HEURISTICS",
    "Budget",
    "Expert",
    "GoldExpert",
    "Learner",
    "Strategy",
    "Unit",
    "active_learning",
    "query",
]
