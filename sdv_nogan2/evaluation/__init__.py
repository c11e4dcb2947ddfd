"""Scores of a synthetic table against real rows. Takes DataFrames, whatever made them.

`evaluator` is the public face. A new score gets a name in `score_names`, a module in `fidelity` or `privacy`, and a
line in that folder's `scorer`.

- `inputs`: tables read into the form that every score takes.
- `fidelity`: how like the real rows a synthetic table is.
- `privacy`: whether it gives real rows away.
- `related`: both, for related tables and sequences.
- `checking`: `check`, which finds the faults of one finished sample.
- `comparison`: `compare`, which fits several synthesizers, scores them, and reports.
"""

from sdv_nogan2.evaluation.checking.result import SampleCheck
from sdv_nogan2.evaluation.checking.run import check
from sdv_nogan2.evaluation.evaluator import Evaluator, evaluate
from sdv_nogan2.evaluation.fidelity.ks import KSResult, multivariate_ks
from sdv_nogan2.evaluation.fidelity.sdmetric import MultivariateKS
from sdv_nogan2.evaluation.score_names import SCORES

__all__ = [
    "SCORES",
    "Evaluator",
    "KSResult",
    "MultivariateKS",
    "SampleCheck",
    "check",
    "evaluate",
    "multivariate_ks",
]
