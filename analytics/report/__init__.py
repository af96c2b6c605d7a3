"""What every analysis shows its reader: one self-contained HTML page, and short tables for the terminal."""

from conflictgis.analytics.report.page import Report, check_writable
from conflictgis.analytics.report.plots import COLORS, GREY
from conflictgis.analytics.report.tables import text_table

__all__ = ["COLORS", "GREY", "Report", "check_writable", "text_table"]
