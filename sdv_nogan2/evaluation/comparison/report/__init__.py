"""A comparison as one self-contained HTML page, and as a summary for notebooks."""

from sdv_nogan2.evaluation.comparison.report.page import render_page, render_summary, table_summary
from sdv_nogan2.evaluation.comparison.report.related_page import related_summary, render_related_page

__all__ = ["related_summary", "render_page", "render_related_page", "render_summary", "table_summary"]
