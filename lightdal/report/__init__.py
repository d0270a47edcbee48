"""An experiment's results as a page, as plots and as a table in the terminal."""

from lightdal.active.results import Point, Results, Run
from lightdal.report.page import write_report
from lightdal.report.statistics import (
    cost_to_match,
    cost_to_reach,
    curve_area,
    estimate,
    final_score,
    paired_difference,
    score_at,
)
from lightdal.report.terminal import print_table

__all__ = [
    "Point",
    "Results",
    "Run",
    "cost_to_match",
    "cost_to_reach",
    "curve_area",
    "estimate",
    "final_score",
    "paired_difference",
    "print_table",
    "score_at",
    "write_report",
]
