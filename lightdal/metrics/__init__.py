"""Scores: fast span counts on integer tags, and seqeval's summary of tags as text."""

from lightdal.metrics.scorer import Scorer as Scorer
from lightdal.metrics.scorer import metric_name as metric_name
from lightdal.metrics.summary import Summary as Summary
from lightdal.metrics.summary import TypeScore as TypeScore
from lightdal.metrics.summary import summarise

__all__ = ["summarise"]
