"""The one loop: a strategy proposes, an expert answers, the tagger updates."""

from lightdal.active.expert import GoldExpert as GoldExpert
from lightdal.active.heuristics import HEURISTICS as HEURISTICS
from lightdal.active.learner import Budget as Budget
from lightdal.active.learner import Learner
from lightdal.active.learner import Unit as Unit
from lightdal.active.loop import Strategy
from lightdal.active.loop import active_learning as active_learning
from lightdal.active.loop import query as query
from lightdal.taggers import Tagger

__all__ = ["Learner", "Strategy", "Tagger"]
