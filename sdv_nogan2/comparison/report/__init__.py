"""A comparison as one self-contained HTML page, and as a summary for notebooks."""

from sdv_nogan2.comparison.report.page import render_page, render_summary

__all__ = ["render_page", "render_summary"]
