"""Pool-based strategies that weigh what a sentence teaches against what it costs."""

from lightdal.ranker.scorer import Ranker, load_ranker, shipped_ranker
from lightdal.ranker.variance import Variance

__all__ = ["Ranker", "Variance", "load_ranker", "shipped_ranker"]
