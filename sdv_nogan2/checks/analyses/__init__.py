"""Users' own analyses, from text: regressions, and means, sums and shares by group.

    estimate = Analysis.parse("log(wage) ~ experience + gender * education").fit(real, units)
    estimate.refit(made).coefficients

The text is never run. `formulaic` only expands a formula into terms, and `common.expressions` computes each factor.
"""

from sdv_nogan2.checks.analyses.analysis import Analysis
from sdv_nogan2.checks.analyses.covariates import Covariate
from sdv_nogan2.checks.analyses.design import Crossing, ModelDesign
from sdv_nogan2.checks.analyses.estimate import Estimate

RECORDS = (Covariate, Crossing, ModelDesign, Estimate)
"""What a saved `Estimate` is made of."""

__all__ = ["RECORDS", "Analysis", "Estimate"]
