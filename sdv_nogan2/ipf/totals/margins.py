"""The one form that every control total is brought to."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.ipf.totals.labels import MarginLabels
from sdv_nogan2.ipf.totals.statistics import Statistic


@dataclass(frozen=True, eq=False)
class Margin:
    """Targets for *entries* that between them hold every row: those listed, then the rest and the nulls."""

    labels: tuple[MarginLabels, ...]
    grid: np.ndarray
    """An axis for each of `labels`: the entry that each combination counts towards, or -1."""
    entry_names: list[str]
    targets: np.ndarray
    given: np.ndarray
    """The amounts before they were reconciled; NaN for an entry that was not listed."""

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return tuple(labels.column for labels in self.labels)

    @property
    def name(self) -> str:
        return " × ".join(map(str, self.columns))

    def entries(self, frame: pd.DataFrame) -> np.ndarray:
        """The entry of each row of the sample."""
        return self.grid[tuple(labels.index_of(frame[labels.column]) for labels in self.labels)]


class Marginals(NamedTuple):
    """All of a table's control totals, which agree on the number of rows."""

    margins: list[Margin]
    statistics: list[Statistic]
    total: float
    """That of the counts. If all are shares, that of the sample's weights."""
    has_counts: bool
