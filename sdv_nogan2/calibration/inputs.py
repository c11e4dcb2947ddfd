"""Sample weights, and the totals to use when none are given."""

from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.calibration.fitting import WEIGHT_CLASS
from sdv_nogan2.columns.codecs import CategoryCodec
from sdv_nogan2.columns.table import TableCodec
from sdv_nogan2.errors import InputError
from sdv_nogan2.totals import Labels, Margin
from sdv_nogan2.totals.forms import as_numbers, require_columns

_WEIGHT_CLASSES = 12
_MAX_OWN_CELLS = 2000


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


def own_margins(
    codec: TableCodec, frame: pd.DataFrame, weights: np.ndarray, made_up: list[str]
) -> list[Margin]:
    """The one-way totals of the categorical columns, fewest categories first, while the rows can fill their table.

    In a sparser table most cells would be single records.
    """
    left_out = {*made_up, *(codec.names[lookup.dependent] for lookup in codec.lookups)}
    categories = [one for one in codec.codecs if isinstance(one, CategoryCodec) and one.name not in left_out]
    margins: list[Margin] = []
    n_cells = 1
    for one in sorted(categories, key=lambda one: (one.name == WEIGHT_CLASS, len(one.counts))):
        n_cells *= len(one.counts)
        if margins and (n_cells > min(len(frame) / 20, _MAX_OWN_CELLS) or one.name == WEIGHT_CLASS):
            break
        targets = np.bincount(one.encode(frame[one.name]).astype(np.intp), weights)
        values = (*[None] * one.has_null, *one.labels[one.has_null :])
        margins.append(Margin((Labels(one.name, values, values),), targets, float(targets.sum())))
    return margins
