"""Counts of rows by bin, coarse enough that no single person shows.

Synthetic rows get the same care as real ones, since a synthesizer under test may be copying.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.evaluation.encoding import Column
from sdv_nogan2.evaluation.marginals import column_groups, shares, total_variation
from sdv_nogan2.evaluation.rows import EncodedRows, inner_range

_MAX_PAIRS_SCREENED = 2000
_LABEL_LENGTH = 18


@dataclass(frozen=True)
class BinnedAxis:
    """Bins of one column: those of the values, then "(other)" for categories, then "(missing)".

    `edges` are the inner edges for numbers and dates, and `kept` the codes of the named categories.
    """

    labels: list[str]
    edges: np.ndarray | None = None
    kept: np.ndarray | None = None

    def place(self, values: np.ndarray) -> np.ndarray:
        """Each value's bin."""
        if self.edges is not None:
            places = np.searchsorted(self.edges, values, side="right")
        else:
            places = pd.Index(self.kept).get_indexer(values)
            places[places < 0] = len(self.labels) - 2
        return np.where(np.isnan(values), len(self.labels) - 1, places)


class Bins(NamedTuple):
    """The labels of the bins that a view shows, and whether they are ranges of numbers or dates."""

    labels: list[str]
    are_ranges: bool


@dataclass(frozen=True)
class ShareView:
    """One or two columns, as shares of rows: the real table's and each synthesizer's.

    Shares of groups under MIN_GROUP units are zero. `errors` is each synthesizer's total variation.
    """

    columns: tuple[int, ...]
    bins: list[Bins]
    real: np.ndarray
    synthetic: dict[str, np.ndarray]
    errors: dict[str, float]


def worst_views(
    columns: list[Column],
    real: EncodedRows,
    synthetic: dict[str, EncodedRows],
    order: int,
    limit: int,
    copied_from: Mapping[str, EncodedRows] | None = None,
) -> list[ShareView]:
    """The `limit` columns (order 1) or pairs (order 2) that some synthesizer gets most wrong, worst first.

    `copied_from` gives the real rows behind each synthesizer that copies. It may pass one person off as many,
    so a group of its rows is shown only if enough of those real units are in it too.
    """
    # Fewer bins for fewer units, or most groups would be too small to show.
    n_bins = int(
        np.clip((len(real.units) / (4 * MIN_GROUP)) ** (1 / order) * order, 5, 30 if order == 1 else 20)
    )
    axes = [
        axis_for(column, real.values[:, place], real.owners.get(place, real.units), n_bins)
        for place, column in enumerate(columns)
    ]
    groups = column_groups(len(columns), order, _MAX_PAIRS_SCREENED, seed=0)
    views = share_views(axes, groups, real, synthetic, copied_from or {})
    views.sort(key=lambda view: -max(view.errors.values()))
    # One bad column spoils all its pairs, so two of them stand for the rest.
    chosen: list[ShareView] = []
    uses: Counter[int] = Counter()
    for candidate in views:
        if candidate.real.any() and all(uses[column] < 2 for column in candidate.columns):
            chosen.append(candidate)
            uses.update(candidate.columns)
    return chosen[:limit]


def share_views(
    axes: list[BinnedAxis],
    groups: Iterable[tuple[int, ...]],
    real: EncodedRows,
    synthetic: dict[str, EncodedRows],
    copied_from: Mapping[str, EncodedRows],
) -> list[ShareView]:
    """A view of each group of columns. The tables are as for `worst_views`."""
    tables = [real, *synthetic.values()]
    sources = [real, *(copied_from.get(label, rows) for label, rows in synthetic.items())]
    binned = {
        rows: [axis.place(rows.values[:, place]).astype(np.int16) for place, axis in enumerate(axes)]
        for rows in {*tables, *sources}
    }

    def view(group: tuple[int, ...]) -> ShareView:
        shape = [len(axes[column].labels) for column in group]
        n_cells = int(np.prod(shape))
        cells = {
            rows: np.ravel_multi_index([bins[column] for column in group], shape)
            for rows, bins in binned.items()
        }
        is_crowd = {
            rows: rows.count_parties(part, n_cells, group).reshape(shape) >= MIN_GROUP
            for rows, part in cells.items()
        }
        exact = [shares(cells[rows], n_cells).reshape(shape) for rows in tables]
        shown = [
            np.where(is_crowd[rows] & is_crowd[source], share, 0)
            for share, rows, source in zip(exact, tables, sources, strict=True)
        ]
        errors = {
            label: total_variation(exact[0], made) for label, made in zip(synthetic, exact[1:], strict=True)
        }
        bins, kept = _without_unused_extras([axes[column] for column in group], np.array(shown))
        return ShareView(group, bins, kept[0], dict(zip(synthetic, kept[1:], strict=True)), errors)

    return [view(group) for group in groups]


def axis_for(column: Column, real: np.ndarray, units: Units, n_bins: int) -> BinnedAxis:
    """About `n_bins` bins, chosen without revealing a rare category or an extreme value."""
    values, units = real[~np.isnan(real)], units.take(~np.isnan(real))
    distinct, codes = np.unique(values, return_inverse=True)
    counts = units.count(codes)
    if column.categories is not None:
        counts[distinct == len(column.categories)] = 0  # pooled labels have no name
    is_few_numbers = column.sdtype == "numerical" and len(distinct) <= n_bins and (counts >= MIN_GROUP).all()
    if column.categories is not None or is_few_numbers and (distinct != distinct.round()).any():
        commonest = np.argsort(-counts, kind="stable")[: min(n_bins, 12) if column.categories else n_bins]
        kept = np.sort(distinct[commonest[counts[commonest] >= MIN_GROUP]])
        names = [column.categories[int(code)] if column.categories else f"{code:g}" for code in kept]
        return BinnedAxis([*(_shorten(str(name)) for name in names), "(other)", "(missing)"], kept=kept)
    if len(units) < 2 * MIN_GROUP:
        return BinnedAxis(["(any)", "(missing)"], edges=np.empty(0))

    # The end bins are open, so the axis stops short of the extremes, at round numbers.
    low, high = inner_range(values, units)
    if column.sdtype == "datetime":
        edges, names = _date_edges(low, high, n_bins)
        if (column.datetime_format or "").startswith(("%H", "%I")):  # a time of day, read as one in 1900
            names = [name.rpartition(" ")[2] for name in names]
    else:
        edges = _round_edges(low, high, n_bins, whole=bool((distinct == distinct.round()).all()))
        names = [_number_label(edge) for edge in edges]
    return BinnedAxis([f"< {names[1]}", *names[1:-1], f"≥ {names[-1]}", "(missing)"], edges=edges[1:])


def _round_edges(low: float, high: float, n_bins: int, whole: bool) -> np.ndarray:
    rough = max((high - low) / n_bins, abs(high) * 1e-12) if high > low else max(abs(high) / 10, 1)
    power = 10.0 ** np.floor(np.log10(rough))
    step = max(power * min((1, 2, 5, 10), key=lambda digit: abs(np.log(digit * power / rough))), whole)
    first = np.floor(low / step)
    multiples = np.arange(first, max(np.floor(high / step), first + 1) + 1)
    # Through text, so that the edge 3 x 0.1 is the 0.3 that the data holds.
    return np.array([float(f"{edge:.15g}") for edge in multiples * step])


def _date_edges(low: float, high: float, n_bins: int) -> tuple[np.ndarray, list[str]]:
    """Edges on whole years, months, days, hours or minutes."""
    ends = np.array([low, high]).astype("datetime64[s]")
    for unit in "YMDhm":
        first, last = ends.astype(f"datetime64[{unit}]").astype(np.int64)
        if last - first >= n_bins / 2:
            break
    dates = _round_edges(first, last, n_bins, whole=True) if last > first else np.array([first, first + 1])
    dates = dates.astype(np.int64).astype(f"datetime64[{unit}]")
    names = np.datetime_as_string(dates.astype("datetime64[m]") if unit == "h" else dates)
    return dates.astype("datetime64[s]").astype(float), [name.replace("T", " ") for name in names]


def _without_unused_extras(axes: list[BinnedAxis], shown: np.ndarray) -> tuple[list[Bins], np.ndarray]:
    """Drop "(other)" and "(missing)" where no table shows them. `shown` is (tables, *bins)."""
    bins = []
    for dimension, axis in enumerate(axes, 1):
        is_used = np.moveaxis(shown, dimension, 0).reshape(len(axis.labels), -1).sum(axis=1) > 0
        is_used[: -1 if axis.edges is not None else -2] = True
        shown = shown.compress(is_used, axis=dimension)
        bins.append(Bins(list(compress(axis.labels, is_used)), axis.edges is not None))
    return bins, shown


def _number_label(edge: float) -> str:
    return f"{edge + 0.0:,.15g}" if abs(edge) >= 10_000 else f"{edge + 0.0:.15g}"


def _shorten(text: str) -> str:
    return text if len(text) <= _LABEL_LENGTH else f"{text[: _LABEL_LENGTH - 1]}…"
