"""Sample weights, as a further column of classes. The model learns how it goes with the others, like any column."""

import numpy as np

from sdv_nogan2.engine.calibration.levels import Levels
from sdv_nogan2.model.totals.levels import make_levels
from sdv_nogan2.rules.training_table import TrainingTable

WEIGHT_CLASS = "(class of sample weight)"
_N_CLASSES = 12


def weight_classes(weights: np.ndarray) -> np.ndarray:
    """Each row's class of similar weights."""
    distinct, codes = np.unique(weights, return_inverse=True)
    if len(distinct) <= _N_CLASSES:
        return codes
    # Halfway between equal numbers of rows and equal sums of weight, so that heavy rows get fine classes.
    sizes = np.bincount(codes, 1 / len(weights) + weights / weights.sum()) / 2
    middles = np.cumsum(sizes) - sizes / 2
    return (middles * _N_CLASSES).astype(np.int64)[codes]


def weight_levels(training: TrainingTable) -> Levels | None:
    """A level for each class. None if the rows weigh the same, and so have no such column."""
    if WEIGHT_CLASS not in training.names:
        return None
    column = training.names.index(WEIGHT_CLASS)
    return make_levels(column, training.codecs[column], [])
