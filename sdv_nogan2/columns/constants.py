"""Find the columns that stay the same on all of a unit's rows, as a date of birth does."""

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import Units

_NEARLY_CONSTANT = 0.95
"""A few corrections or typing errors do not make a date of birth vary from visit to visit."""


def is_constant(column: pd.Series, units: Units) -> bool:
    """Whether each unit keeps one value. It is never so where each unit has one row."""
    return units.repeat and are_constant(pd.factorize(column)[0] + 1, units)


def are_constant(codes: np.ndarray, units: Units) -> bool:
    """The same, for a column whose values are numbered from 0."""
    return units.persistence(codes, ordered=False) >= _NEARLY_CONSTANT
