"""Fit several synthesizers on one table, score them side by side, and report which to trust."""

from sdv_nogan2.comparison.result import Comparison
from sdv_nogan2.comparison.run import compare

__all__ = ["Comparison", "compare"]
