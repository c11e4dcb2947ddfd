"""Control totals as people have them, brought to one form and matched to a sample's values.

`forms` flattens each table, and `amounts` and `rounded` give each amount its interval. `layout` tells cells from
subtotals, and `labels` says what they mean. `listing` matches a table to the sample, and `parsing` brings all of
them to one total.
"""

from sdv_nogan2.ipf.totals.labels import MarginLabels, match_labels
from sdv_nogan2.ipf.totals.margins import Margin
from sdv_nogan2.ipf.totals.parsing import Marginals, parse_marginals
from sdv_nogan2.ipf.totals.statistics import Statistic

__all__ = ["Margin", "MarginLabels", "Marginals", "Statistic", "match_labels", "parse_marginals"]
