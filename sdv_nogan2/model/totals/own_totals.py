"""The totals that a table is held to when the user gives none."""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.totals import Margin, Marginals, MarginLabels
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.totals.weights import WEIGHT_CLASS
from sdv_nogan2.rules.training_table import TrainingTable

_MOST_CELLS = 2000
_ROWS_FOR_A_CELL = 20


def own_totals(training: TrainingTable, weights: np.ndarray, table: Protected) -> Marginals:
    """The one-way totals of the categorical columns, fewest categories first, while the rows can fill their table.

    In a sparser table most cells would be single records. The class of weight serves only if there is no other.
    """
    most_cells = min(len(weights) / _ROWS_FOR_A_CELL, _MOST_CELLS)
    n_cells = 1
    margins: list[Margin] = []
    for codec, values in _free_categories(training, table):
        n_cells *= len(codec.counts)
        if margins and (n_cells > most_cells or codec.name == WEIGHT_CLASS):
            break
        margins.append(_one_way(codec, values, weights))
    return Marginals(margins, [], float(weights.sum()), has_counts=True)


def _free_categories(training: TrainingTable, table: Protected) -> list[tuple[CategoryCodec, pd.Series]]:
    """The categorical columns that no rule gives and that need no protection. The class of weight is last."""
    results = {j for rule in training.rules for j in rule.results if training.names[j] != WEIGHT_CLASS}
    categories = [
        (codec, column.values)
        for place, (codec, column) in enumerate(zip(training.codecs, training.columns, strict=False))
        if isinstance(codec, CategoryCodec) and place not in results and not table.protection[codec.name]
    ]
    return sorted(categories, key=lambda one: (one[0].name == WEIGHT_CLASS, len(one[0].counts)))


def _one_way(codec: CategoryCodec, values: pd.Series, weights: np.ndarray) -> Margin:
    targets = np.bincount(codec.encode(values).astype(np.intp), weights)
    categories = tuple(codec.labels)
    if codec.has_null:
        categories = (None, *categories[1:])
    labels = MarginLabels(codec.name, categories, categories)
    return Margin(
        (labels,), np.arange(len(categories)), list(map(str, categories)), Figures.exact(targets), targets
    )
