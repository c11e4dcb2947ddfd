"""Sample weights."""

from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.totals.forms import as_numbers, require_columns

_WEIGHT_CLASSES = 12


def read_weights(frame: pd.DataFrame, sample_weight: Any) -> np.ndarray:
    if pd.api.types.is_scalar(sample_weight):
        require_columns((sample_weight,), frame.columns)
        sample_weight = frame[sample_weight]
    if np.shape(sample_weight) != (len(frame),):
        raise InputError(
            f"sample_weight has shape {np.shape(sample_weight)} for {len(frame)} rows. Give one number for each row."
        )
    weights = as_numbers(pd.Series(sample_weight), "The sample weight of row")
    if not weights.any():
        raise InputError("Every sample weight is zero. Give at least one above zero.")
    return weights


def weight_classes(weights: np.ndarray) -> np.ndarray:
    """Classes of similar weight. The model learns how they go with the other columns, like any column."""
    distinct, codes = np.unique(weights, return_inverse=True)
    if len(distinct) <= _WEIGHT_CLASSES:
        return codes
    # Halfway between equal numbers of rows and equal sums of weight, so that heavy rows get fine classes.
    sizes = np.bincount(codes, 1 / len(weights) + weights / weights.sum()) / 2
    return ((np.cumsum(sizes) - sizes / 2) * _WEIGHT_CLASSES).astype(np.int64)[codes]
