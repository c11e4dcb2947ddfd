"""Control totals as people have them, brought to one form and matched to a sample's values."""

from sdv_nogan2.ipf.totals.forms import Statistic
from sdv_nogan2.ipf.totals.labels import Labels, match_labels
from sdv_nogan2.ipf.totals.margins import MAX_MARGIN_CELLS, Margin, Marginals, parse_marginals

__all__ = [
    "MAX_MARGIN_CELLS",
    "Labels",
    "Margin",
    "Marginals",
    "Statistic",
    "match_labels",
    "parse_marginals",
]
