"""Beta-IPF (Ilinov and Bierlaire, 2025): the table nearest to a seed that meets given margins.

`beta_ipf` fits an n-dimensional array. `solve` fits weights over any support, such as candidate rows
or households, and `integerise` rounds weights to whole counts. NumPy and SciPy in and out.
"""

from sdv_nogan2.ipf.constraints import indicator_matrix
from sdv_nogan2.ipf.rounding import integerise
from sdv_nogan2.ipf.solver import Solution, solve
from sdv_nogan2.ipf.table import TableFit, beta_ipf

__all__ = ["Solution", "TableFit", "beta_ipf", "indicator_matrix", "integerise", "solve"]
