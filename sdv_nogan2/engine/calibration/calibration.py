"""The fitted shares of the cells, and the way from them to rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sdv_nogan2.engine.calibration.cell_margins import CellMargin
from sdv_nogan2.engine.calibration.levels import Levels
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.ipf import indicator_matrix, integerise


@dataclass(frozen=True, eq=False)
class Calibration:
    """The share of the population in each *cell*: a combination of the controlled columns' levels."""

    levels: list[Levels]  # the controlled columns, then the class of sample weight if there is one
    controls: list[CellMargin]
    cells: np.ndarray  # (len(levels), cells)
    shares: np.ndarray
    beta: float
    smoothing: float
    converged: bool
    unseen_share: float  # in combinations that no training row has

    def ask(self, binnings: list[Binning], cells: np.ndarray) -> EncodedTable:
        """What to ask of the model for a row in each of these cells."""
        encoded = EncodedTable(binnings, len(cells))
        for one, levels in zip(self.levels, self.cells[:, cells], strict=True):
            encoded.bounds[one.column] = one.bounds[:, levels]
            if len(one.novelties):
                encoded.novel[one.column] = np.maximum(levels - one.n_own, -1)
        return encoded

    def counts(self, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """Whole rows for each cell. One-way counts are held to within 1 first, then the other margins."""
        matrix, loose = self._rounded_margins
        return integerise(self.shares, matrix, n_rows, rng, loose=loose)

    @cached_property
    def _rounded_margins(self) -> tuple[sparse.csc_array, np.ndarray]:
        """Their matrix, and a mark on the entries of several columns. A mean is held by the counts of its levels."""
        margins = []
        for one in self.controls:
            if one.amounts is None:
                margins.append(one)
            else:
                levels = _one_way(one.axes[0], np.arange(len(one.amounts)))
                margins.append(levels if len(one.axes) == 1 else _within_groups(levels, one))
        crossed = [one for one in margins if len(one.axes) > 1]
        cuts = {
            (axis, labels.tobytes()): labels
            for one in crossed
            for axis, labels in zip(one.axes, one.labels, strict=True)
        }
        controls = [*(_one_way(axis, labels) for (axis, _), labels in cuts.items()), *margins]
        loose = np.concatenate([np.full(one.targets.size, len(one.axes) > 1) for one in controls])
        entries = [one.entries(self.cells) for one in controls]
        return indicator_matrix(entries, [one.targets.size for one in controls]), loose


def _one_way(axis: int, labels: np.ndarray) -> CellMargin:
    """A margin of one column, without targets."""
    return CellMargin("", [], [axis], [labels], np.zeros(labels.max() + 1))


def _within_groups(levels: CellMargin, statistic: CellMargin) -> CellMargin:
    """The levels of a statistic's column, crossed with its groups."""
    labels = [*levels.labels, *statistic.labels[1:]]
    return CellMargin("", [], statistic.axes, labels, np.zeros([own.max() + 1 for own in labels]))
