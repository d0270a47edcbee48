"""Scores: fast span counts on integer tags, and seqeval's summary of tags as text."""

from lightdal.metrics.scorer import Counts, Scorer, metric_name
from lightdal.metrics.summary import Summary, TypeScore, summarise

__all__ = ["Counts", "Scorer", "Summary", "TypeScore", "metric_name", "summarise"]
