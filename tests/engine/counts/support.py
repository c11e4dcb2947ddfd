"""Sheets made from plain arrays."""

import numpy as np

from sdv_nogan2.engine.counts.binning import make_binning
from sdv_nogan2.engine.counts.features import Plain, gather
from sdv_nogan2.engine.counts.trees import Scrutiny
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.marginal import Marginal
from sdv_nogan2.engine.tuning import DEFAULT_REGULARISATION
from sdv_nogan2.engine.units import Units


def encoded_of(*columns, units=None):
    """Floats are numbers and integers are categories. Each distinct value is a segment."""
    units = units or Units.single(len(columns[0]))
    binnings, positions = [], {}
    for place, column in enumerate(columns):
        values, segments, counts = np.unique(column, return_inverse=True, return_counts=True)
        marginal = Marginal(values * 1.0, values * 1.0, counts * 1.0, column.dtype.kind == "f")
        binnings.append(make_binning(marginal, segments, units, np.zeros(len(values), int)))
        positions[place] = segments + 0.5
    return EncodedTable(binnings, len(columns[0]), positions, units)


def evidence(encoded):
    """The inputs and the scrutiny for a model of the last column, given the others."""
    features = [Plain(column) for column in range(len(encoded.binnings) - 1)]
    return gather(encoded, features), Scrutiny(DEFAULT_REGULARISATION, encoded.units, np.ones(len(features)))
