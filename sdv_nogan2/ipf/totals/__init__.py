"""Control totals as people have them, brought to one form and matched to a sample's values.

`forms` flattens each margin, `labels` and `ranges` say what its labels mean, `listing` matches it to the sample,
and `parsing` brings all margins to one total.
"""

from sdv_nogan2.ipf.totals.labels import MarginLabels, match_labels
from sdv_nogan2.ipf.totals.margins import Margin, Marginals
from sdv_nogan2.ipf.totals.parsing import parse_marginals
from sdv_nogan2.ipf.totals.statistics import Statistic

__all__ = ["Margin", "MarginLabels", "Marginals", "Statistic", "match_labels", "parse_marginals"]
