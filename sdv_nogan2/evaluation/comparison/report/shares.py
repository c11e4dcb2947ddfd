"""Shares of rows by bin, coarse enough that no single person shows.

Synthetic rows get the same care as real ones, since a synthesizer under test may be copying.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.evaluation.comparison.report.bins import UNITS_PER_BIN, BinnedAxis, axis_for
from sdv_nogan2.evaluation.fidelity.marginals import column_groups, shares, total_variation
from sdv_nogan2.evaluation.inputs.encoding import ScoredColumn
from sdv_nogan2.evaluation.inputs.rows import EncodedRows

_MAX_PAIRS_SCREENED = 2000
_MIN_BINS = 5
_MAX_BINS_BY_ORDER = {1: 30, 2: 20}
# One bad column spoils all its pairs, so this many of them stand for the rest.
_MAX_VIEWS_OF_A_COLUMN = 2


@dataclass(frozen=True)
class PlottedTables:
    """The `real` holdout, and by label the `synthetic` rows that are drawn beside it.

    `copied_from` gives the real rows behind each synthesizer that copies. It may pass one person off as many,
    so a group of its rows is shown only if enough of those real units are in it too.
    """

    real: EncodedRows
    synthetic: Mapping[str, EncodedRows]
    copied_from: Mapping[str, EncodedRows] = field(default_factory=dict)

    def distinct(self) -> set[EncodedRows]:
        """Each table once, though the training half may have several roles."""
        return {self.real, *self.synthetic.values(), *self.copied_from.values()}

    def converted(self, convert: Callable[[EncodedRows], EncodedRows]) -> "PlottedTables":
        """With every table converted in the same way."""
        results = {rows: convert(rows) for rows in self.distinct()}
        synthetic = {label: results[rows] for label, rows in self.synthetic.items()}
        copied_from = {label: results[rows] for label, rows in self.copied_from.items()}
        return PlottedTables(results[self.real], synthetic, copied_from)


class ShownBins(NamedTuple):
    """The labels of the bins that a view shows, and whether they are ranges of numbers or dates."""

    labels: list[str]
    are_ranges: bool


@dataclass(frozen=True)
class ShareView:
    """One or two columns, as shares of rows: the real table's and each synthesizer's.

    Shares of groups under MIN_GROUP units are zero. `errors` is each synthesizer's total variation.
    """

    columns: tuple[int, ...]
    bins: list[ShownBins]
    real: np.ndarray
    synthetic: dict[str, np.ndarray]
    errors: dict[str, float]

    @property
    def worst_error(self) -> float:
        """That of the synthesizer that gets it most wrong."""
        return max(self.errors.values())


def worst_views(
    columns: list[ScoredColumn], tables: PlottedTables, order: int, limit: int
) -> list[ShareView]:
    """The `limit` columns (order 1) or pairs (order 2) that some synthesizer gets most wrong, worst first."""
    real = tables.real
    n_bins = _count_bins(len(real.units), order)
    axes = [
        axis_for(column, real.values[:, place], real.parties_of(place), n_bins)
        for place, column in enumerate(columns)
    ]
    groups = column_groups(len(columns), order, _MAX_PAIRS_SCREENED, seed=0)
    views = share_views(axes, groups, tables)

    chosen = []
    uses: Counter[int] = Counter()
    for view in sorted(views, key=lambda view: -view.worst_error):
        if view.real.any() and all(uses[column] < _MAX_VIEWS_OF_A_COLUMN for column in view.columns):
            chosen.append(view)
            uses.update(view.columns)
    return chosen[:limit]


def share_views(
    axes: list[BinnedAxis], groups: Iterable[tuple[int, ...]], tables: PlottedTables
) -> list[ShareView]:
    """A view of each group of columns. `axes` has one for each column of the tables."""
    binned = {
        rows: [axis.place(rows.values[:, place]).astype(np.int16) for place, axis in enumerate(axes)]
        for rows in tables.distinct()
    }
    return [_view_of(group, [axes[column] for column in group], tables, binned) for group in groups]


def _count_bins(n_units: int, order: int) -> int:
    """The bins along each of `order` axes: fewer for fewer units. A pair gets more cells, since many stay empty."""
    n_bins = (n_units / UNITS_PER_BIN) ** (1 / order) * order
    return int(np.clip(n_bins, _MIN_BINS, _MAX_BINS_BY_ORDER[order]))


def _view_of(
    group: tuple[int, ...],
    axes: list[BinnedAxis],
    tables: PlottedTables,
    binned: Mapping[EncodedRows, list[np.ndarray]],
) -> ShareView:
    """`axes` are those of the group, and `binned` has each table's bins in every column."""
    shape = [len(axis.labels) for axis in axes]
    n_cells = int(np.prod(shape))
    exact = {}
    is_crowd = {}
    for rows, bins in binned.items():
        cells = np.ravel_multi_index([bins[column] for column in group], shape)
        exact[rows] = shares(cells, n_cells).reshape(shape)
        is_crowd[rows] = rows.count_parties(cells, n_cells, group).reshape(shape) >= MIN_GROUP

    shown = [np.where(is_crowd[tables.real], exact[tables.real], 0)]
    errors = {}
    for label, rows in tables.synthetic.items():
        source = tables.copied_from.get(label, rows)
        shown.append(np.where(is_crowd[rows] & is_crowd[source], exact[rows], 0))
        errors[label] = total_variation(exact[tables.real], exact[rows])

    shown_bins, (real, *synthetic) = _without_unused_extras(axes, np.array(shown))
    return ShareView(group, shown_bins, real, dict(zip(tables.synthetic, synthetic, strict=True)), errors)


def _without_unused_extras(axes: list[BinnedAxis], shown: np.ndarray) -> tuple[list[ShownBins], np.ndarray]:
    """Drop "(other)" and "(missing)" where no table shows them. `shown` is (tables, *bins)."""
    bins = []
    for dimension, axis in enumerate(axes, 1):
        by_bin = np.moveaxis(shown, dimension, 0).reshape(len(axis.labels), -1)
        is_used = by_bin.sum(axis=1) > 0
        is_used[: axis.n_value_bins] = True
        shown = shown.compress(is_used, axis=dimension)
        bins.append(ShownBins(list(compress(axis.labels, is_used)), axis.has_ranges))
    return bins, shown
