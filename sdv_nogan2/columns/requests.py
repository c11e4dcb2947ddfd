"""What a user asks of each cell, as bounds on its position."""

from enum import Enum
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.errors import InputError


class Nulls(Enum):
    """What a request means by a null."""

    ARE_VALUES = "the cell is null; if training had none, that says nothing about the row"
    MUST_BE_KNOWN = "the cell is null; if training had none, that is an error"
    ARE_OPEN = "draw any value but a null"


class Wish(NamedTuple):
    """One column of a request. A cell is known, held to a range, or open."""

    values: pd.Series  # the known cells only, indexed by row
    bounds: np.ndarray  # (2, rows) positions
    amounts: np.ndarray | None  # of a quantity's known cells


def read_wish(codec: Codec, column: pd.Series, nulls: Nulls, takes_any_label: bool) -> Wish:
    """Read a column with a RangeIndex. A `pd.Interval` is a range, unless intervals are its categories.

    With `takes_any_label`, a label that training lacked is kept, and says nothing about the row.
    """
    is_null = column.isna().to_numpy()
    if nulls is Nulls.MUST_BE_KNOWN and is_null.any() and not codec.has_null:
        raise InputError(
            f"Column {codec.name!r} has no nulls in the training data. Give a value in place of the null."
        )
    bounds = _bounds_of_ranges(codec, column)
    is_range = ~np.isnan(bounds[0])
    is_open = is_null & (nulls is Nulls.ARE_OPEN)
    is_known = ~is_range & ~is_open
    if is_range.any():
        column = column.astype(object)
    values = column[is_known]

    if codec.has_null and len(codec.marginal) > 1:
        bounds[:, is_open] = [[1], [len(codec.marginal)]]
    amounts = None
    if isinstance(codec, CategoryCodec):
        bounds[:, is_known] = codec.encode(values, takes_any_label)
    else:
        bounds[:, is_known] = codec.encode(values)
        amounts = np.full(len(column), np.nan)
        amounts[is_known] = codec.amounts(values)
    conformed = codec.conform(values.reset_index(drop=True))
    return Wish(conformed.set_axis(values.index), bounds, amounts)


def _bounds_of_ranges(codec: Codec, column: pd.Series) -> np.ndarray:
    """(2, rows): the positions between which each cell that is a range lies; NaN for any other cell."""
    bounds = np.full((2, len(column)), np.nan)
    has_interval_labels = isinstance(codec, CategoryCodec) and isinstance(codec.labels[-1], pd.Interval)
    if column.dtype.kind != "O" or has_interval_labels:
        return bounds
    codes, distinct = pd.factorize(column)
    for code, interval in enumerate(distinct):
        if isinstance(interval, pd.Interval):
            low, high = codec.bound(interval)
            if high <= low:
                raise InputError(f"Column {codec.name!r} has no values in {interval}. Widen the range.")
            bounds[:, codes == code] = [[low], [high]]
    return bounds
