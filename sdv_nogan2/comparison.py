"""Fit several synthesizers on the same data, score them side by side, and report which to trust."""

from sdv_nogan2.evaluation.comparison.result import Comparison, RelatedComparison
from sdv_nogan2.evaluation.comparison.run import compare
from sdv_nogan2.evaluation.comparison.verdict.recommendation import Recommendation

__all__ = ["Comparison", "Recommendation", "RelatedComparison", "compare"]
