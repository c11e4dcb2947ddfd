"""What a user asks of each cell, as bounds on its position."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.errors import InputError


class Wish(NamedTuple):
    """One column of a request. A cell is known, held to a range, or open."""

    values: pd.Series  # the known cells only, indexed by row
    bounds: np.ndarray  # (2, rows) positions


def read_wish(codec: Codec, column: pd.Series, name: str, strict_nulls: bool, fill: bool) -> Wish:
    """Read a column with a RangeIndex. A `pd.Interval` is a range, unless intervals are its categories.

    With `fill`, a null asks for any value but a null. Otherwise it is itself the known value; if
    training had none it says nothing about the row, or with `strict_nulls` is an error.
    """
    codec = codec if codec.name == name else replace(codec, name=name)
    is_null = column.isna().to_numpy()
    if strict_nulls and is_null.any() and not codec.has_null:
        raise InputError(
            f"Column {name!r} has no nulls in the training data. Give a value in place of the null."
        )
    bounds = np.full((2, len(column)), np.nan)
    has_interval_labels = isinstance(codec, CategoryCodec) and isinstance(codec.labels[-1], pd.Interval)
    if column.dtype.kind == "O" and not has_interval_labels:
        codes, distinct = pd.factorize(column)
        for code, interval in enumerate(distinct):
            if isinstance(interval, pd.Interval):
                low, high = codec.bound(interval)
                if high <= low:
                    raise InputError(f"Column {name!r} has no values in {interval}. Widen the range.")
                bounds[:, codes == code] = [[low], [high]]
    is_known = np.isnan(bounds[0]) & ~(is_null & fill)
    values = (column if np.isnan(bounds).all() else column.astype(object))[is_known]
    bounds[:, is_known] = codec.encode(values)
    if fill and codec.has_null and len(codec.marginal) > 1:
        bounds[:, is_null] = [[1], [len(codec.marginal)]]
    return Wish(codec.conform(values.reset_index(drop=True)).set_axis(values.index), bounds)
