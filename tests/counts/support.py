"""Sheets made from plain arrays."""

import numpy as np

from sdv_nogan2.nogan2.counts.binning import make_binning
from sdv_nogan2.nogan2.counts.features import Plain, gather
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.counts.trees import Scrutiny
from sdv_nogan2.nogan2.marginal import Marginal
from sdv_nogan2.nogan2.tuning import DEFAULT_REGULARISATION
from sdv_nogan2.nogan2.units import Units


def sheet_of(*columns, units=None):
    """Floats are numbers and integers are categories. Each distinct value is a segment."""
    units = units or Units.single(len(columns[0]))
    binnings, positions = [], {}
    for place, column in enumerate(columns):
        values, segments, counts = np.unique(column, return_inverse=True, return_counts=True)
        marginal = Marginal(values * 1.0, values * 1.0, counts * 1.0, column.dtype.kind == "f")
        binnings.append(make_binning(marginal, segments, units, np.zeros(len(values), int)))
        positions[place] = segments + 0.5
    return Sheet(binnings, len(columns[0]), positions, units)


def evidence(sheet):
    """The inputs and the scrutiny for a model of the last column, given the others."""
    features = [Plain(column) for column in range(len(sheet.binnings) - 1)]
    return gather(sheet, features), Scrutiny(DEFAULT_REGULARISATION, sheet.units, np.ones(len(features)))
