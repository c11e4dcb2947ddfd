"""A column that others fix, as a zone does its borough: a functional dependency.

There is one rule, `Lookup`, which reads a row's entry through one of the `keys`. Each of `exact`, `near`, `bands` and
`dates` offers one sort of key. All of them test it with `engine.dependence`, and make its table with `tabulation`.
"""

from sdv_nogan2.rules.lookups.keys import BandKey, CombinationKey, LabelKey
from sdv_nogan2.rules.lookups.rule import OPEN, Lookup

__all__ = ["OPEN", "BandKey", "CombinationKey", "LabelKey", "Lookup"]
