"""Pool-based strategies that weigh what a sentence teaches against what it costs."""

from lightdal.ranker.scorer import Ranker as Ranker
from lightdal.ranker.scorer import load_ranker as load_ranker
from lightdal.ranker.scorer import shipped_ranker as shipped_ranker
from lightdal.ranker.variance import Variance as Variance

__all__: list[str] = []
