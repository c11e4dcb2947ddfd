"""Two kinds of helper column, for the rows in which a rule does not give a column's value.

An *exception* has the column's own value in those rows, and is null in the rest. A *hole* is a null that the rule's
other columns do not account for, as when a cell was simply left empty, and a *marker* is true in those rows. Both
are drawn like any column, so such rows keep their share and their causes.
"""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.rules.training_table import TrainingTable

NULL = 0.5
"""The position of a null, in a column that has one."""


def add_exception(training: TrainingTable, column: int, is_free: np.ndarray) -> int | None:
    """A helper with the column's values in these rows, unless too few units have one for it to keep any."""
    if not (is_free & (training.codes[column] > 0)).any():
        return None
    own = training.codecs[column]
    values = training.values[column].where(is_free).rename(f"{own.name} where no rule holds")
    factors = Factors.of(values)
    codec: Codec
    if isinstance(own, CategoryCodec):
        codec = CategoryCodec.fit(factors, own.ordered)
    else:
        codec = QuantityCodec.fit(factors, own.form, training.units, training.formatting)
    if len(codec.marginal) == codec.has_null:
        return None
    return training.add(values, codec, factors)


def add_marker(training: TrainingTable, column: int, is_hole: np.ndarray) -> int | None:
    """A helper that is true in these rows, if there are any."""
    if not is_hole.any():
        return None
    marks = pd.Series(is_hole, name=f"{training.names[column]} is null")
    return training.add(marks, CategoryCodec.fit(marks))
