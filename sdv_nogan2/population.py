"""Populations by zone, from one sample of households and tables of control totals.

`expand_households` repeats whole sample records, and `weight_households` gives them survey weights. The output
is as confidential as the sample, unless `new_households` has a model draw the records.
"""

from sdv_nogan2.ipf.population.controls import Control
from sdv_nogan2.ipf.population.results import Population, SurveyWeights
from sdv_nogan2.model.population import expand_households, weight_households

__all__ = ["Control", "Population", "SurveyWeights", "expand_households", "weight_households"]
