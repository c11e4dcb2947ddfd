"""Whole units from rows that must each stay in a cell of the totals.

The rows are drawn one by one. Those that are most alike then become a unit, and take one member's constant columns.
"""

import numpy as np

from sdv_nogan2.calibration.calibrated import Calibrated
from sdv_nogan2.nogan2.counts.domains import label_columns
from sdv_nogan2.nogan2.marginal import Positions
from sdv_nogan2.synthesizers.table_model import TableModel


def _kinds(model: TableModel, calibrated: Calibrated, cells: np.ndarray) -> np.ndarray:
    """A label for each row, shared by those that agree on every controlled column that is constant in a unit."""
    assert model.grouping is not None
    is_constant = [levels.column in model.grouping.columns for levels in calibrated.levels]
    return label_columns(calibrated.cells[is_constant][:, cells])


def lay_out(
    model: TableModel, calibrated: Calibrated, cells: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The cells in a new order, and the sizes of the units that they then make, one after another."""
    assert model.grouping is not None
    kinds = _kinds(model, calibrated, cells)
    sizes = np.concatenate([model.grouping.split(n_rows, model.n_rows, rng) for n_rows in np.bincount(kinds)])
    turns = rng.permutation(len(sizes))
    rows = np.argsort(kinds, kind="stable")[np.argsort(np.repeat(turns, sizes), kind="stable")]
    return cells[rows], sizes[np.argsort(turns)]


def regroup(
    model: TableModel, calibrated: Calibrated, cells: np.ndarray, sizes: np.ndarray, drawn: Positions
) -> tuple[np.ndarray, Positions]:
    """For what `lay_out` gave, and a row `drawn` in each cell: each row's new cell, and its unit's positions."""
    assert model.grouping is not None
    kinds, units = _kinds(model, calibrated, cells), np.repeat(np.arange(len(sizes)), sizes)
    places = np.lexsort((units, sizes[units], kinds))
    alike = np.lexsort([*(drawn[column].astype(np.intp) for column in model.grouping.columns[::-1]), kinds])
    sources = np.empty(len(cells), np.intp)
    sources[places] = alike
    middles = sources[np.cumsum(sizes) - 1 - sizes // 2]
    shared = {column: drawn[column][middles] for column in model.grouping.columns} | model.locate_sizes(sizes)
    return cells[sources], {column: values[units] for column, values in shared.items()}
