"""A column that is an expression of others, as a total is of a price and a quantity.

`rule` keeps one in samples, by way of `algebra` and `inversion`. To find them, `proposals` and `regression` guess at
expressions, `piles` judges each, `candidates` does both for one column, `choice` picks among all columns', and
`adding` gives the chosen ones their helpers. `recodings` finds the few that need no search.
"""

from sdv_nogan2.rules.formulas.algebra import evaluate
from sdv_nogan2.rules.formulas.rule import Formula

__all__ = ["Formula", "evaluate"]
