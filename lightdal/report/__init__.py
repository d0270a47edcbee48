"""An experiment's results as a page, as plots and as a table in the terminal."""

from lightdal.report.page import write_report
from lightdal.report.terminal import print_table

__all__ = ["print_table", "write_report"]
