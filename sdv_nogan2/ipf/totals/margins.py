"""The one form that every control total is brought to."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.totals.labels import MarginLabels


@dataclass(frozen=True, eq=False)
class Margin:
    """Figures for *entries* that share no row: those listed, then the rest and the nulls."""

    labels: tuple[MarginLabels, ...]
    grid: np.ndarray
    """An axis for each of `labels`: the entry that each combination counts towards, or -1."""
    entry_names: list[str]
    figures: Figures
    given: np.ndarray
    """The amounts before they were reconciled; NaN for an entry that was not listed, or had no figure."""
    is_partial: bool = False
    """Whether a row may be in no entry, as with subtotals. Otherwise the figures are counts that sum to the total."""
    groups: np.ndarray | None = None
    """For conditional shares: a number for each entry, the same for those that make up one whole."""

    @property
    def targets(self) -> np.ndarray:
        return self.figures.targets

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return tuple(labels.column for labels in self.labels)

    @property
    def name(self) -> str:
        return " × ".join(map(str, self.columns))

    def entries(self, frame: pd.DataFrame) -> np.ndarray:
        """The entry of each row of the sample."""
        found = self.grid[tuple(labels.index_of(frame[labels.column]) for labels in self.labels)]
        return np.broadcast_to(found, len(frame))

    def keeping(self, is_kept: np.ndarray) -> "Margin":
        """Without the other entries."""
        places = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, -1), -1)
        return replace(
            self,
            grid=places[self.grid],
            entry_names=[name for name, kept in zip(self.entry_names, is_kept, strict=True) if kept],
            figures=self.figures[is_kept],
            given=self.given[is_kept],
            groups=None if self.groups is None else self.groups[is_kept],
        )
