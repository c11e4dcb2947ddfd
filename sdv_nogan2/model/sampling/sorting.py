"""A table that came sorted by time goes back sorted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.model.groups.panel import Panel
from sdv_nogan2.model.groups.values import to_values
from sdv_nogan2.rules.training_table import TrainingTable

_FEWEST_STEPS = 12
"""Chance sorts so many distinct values once in 500 million."""

_LATE_ENTRIES = 0.02
_HEAD_ROWS = 100_000


class Sorting(NamedTuple):
    column: int
    is_descending: bool

    def apply(self, frame: pd.DataFrame, codecs: Sequence[Codec]) -> pd.DataFrame:
        codec = codecs[self.column]
        if codec.name not in frame:
            return frame
        times = to_values(codec, frame[codec.name])
        return frame.take(np.argsort(-times if self.is_descending else times, kind="stable")).reset_index(
            drop=True
        )


def find_sorting(training: TrainingTable, panel: Panel | None) -> Sorting | None:
    """A panel's time, or the date column with the most steps one way and next to none back."""
    if panel and panel.skeleton:
        return None  # it keeps the real order itself
    if panel and panel.time is not None:
        times = to_values(training.codecs[panel.time], training.columns[panel.time].values)
        if (np.diff(times) >= 0).all():
            return Sorting(panel.time, False)
    found = []
    for column, ruler in training.rulers.items():
        if column < training.n_own and isinstance(ruler.form, DateForm):
            steps = np.diff(ruler.amounts(training.columns[column].values[:_HEAD_ROWS].dropna()))
            n_back, n_on = sorted([np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)])
            if n_on >= _FEWEST_STEPS and n_back <= _LATE_ENTRIES * n_on:
                found.append(
                    (-n_back / n_on, n_on, Sorting(column, bool(n_on == np.count_nonzero(steps < 0))))
                )
    return max(found)[-1] if found else None
