"""A view is a column as one function of a term sees it.

In each row a view lights one of its features. A number lights feature 0 with its standard score, and
a null lights feature 1. A category or a bin lights the feature of its level with 1 / sqrt(share), which
makes sums of squared correlations into chi-squared statistics. With one feature a row, a swap costs
the same however many categories there are.
"""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine.moments.settings import BINS, FUNCTIONS, Function, function_name
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.errors import InputError

MOST_LEVELS = 256  # a feature's number is one byte


class ColumnView(NamedTuple):
    """One column, under one function or as indicators of its levels."""

    column: int
    function: Function | None  # None for indicators
    width: int  # number of features
    edges: np.ndarray  # for indicators: upper ends of the intervals; nulls come after the last
    levels: np.ndarray  # for indicators: the feature of each interval, then of the nulls

    @property
    def rank(self) -> int:
        """Features that are free to vary: the indicators of all levels add up to a constant."""
        if self.function is None:
            return max(1, self.width - 1)
        return self.width


class Features(NamedTuple):
    """A table through its views. Rows are contiguous, since a swap reads two whole rows."""

    lit: np.ndarray  # (rows, views) uint8: which feature
    value: np.ndarray  # (rows, views) float64
    means: np.ndarray  # (views, widest) float64; no swap changes them


def make_view(values: np.ndarray, column: int, function: Function | None, most_levels: int) -> ColumnView:
    """The view of a training column; `function` is None for a category."""
    if function is not None and function != BINS:
        width = 2 if np.isnan(values).sum() >= MIN_GROUP else 1  # its score, and perhaps its null
        return ColumnView(column, function, width, np.empty(0), np.empty(0, np.uint8))
    present = np.sort(values[~np.isnan(values)])
    if function is None:
        edges = np.unique(present) + 0.5
    else:
        n_bins = min(most_levels, max(2, round(len(present) ** (1 / 3))))
        edges = _bin_edges(present, n_bins)
    edges = np.append(edges, np.inf)
    counts = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)
    commonest = np.argsort(-counts, kind="stable")
    n_own = min(int((counts >= MIN_GROUP).sum()), most_levels - 1)
    levels = np.zeros(len(counts), np.uint8)
    width = n_own
    if counts[commonest[n_own:]].any():
        # The rarer levels share one more feature.
        levels[:] = n_own
        width += 1
    levels[commonest[:n_own]] = np.arange(n_own)
    return ColumnView(column, None, width, edges, levels)


def _bin_edges(ordered: np.ndarray, n_bins: int) -> np.ndarray:
    """Quantile edges between neighbouring values. A value that fills a bin gets one to itself."""
    distinct, counts = np.unique(ordered, return_counts=True)
    if len(distinct) < 2:
        return np.empty(0)
    below = np.cumsum(counts)[:-1] / len(ordered)
    wanted = np.arange(1, n_bins) / n_bins
    gaps = np.rint(np.interp(wanted, below, np.arange(len(below)))).astype(int)
    is_heavy = counts * n_bins >= len(ordered)
    gaps = np.union1d(gaps, np.flatnonzero(is_heavy[:-1] | is_heavy[1:]))
    return distinct[gaps] / 2 + distinct[gaps + 1] / 2


def compute_features(table: np.ndarray, views: Sequence[ColumnView], names: Sequence[Hashable]) -> Features:
    """Standardise each view on this table itself, so that marginals have no part in the loss."""
    n_rows = len(table)
    index = np.zeros((len(views), n_rows), np.uint8)
    value = np.zeros((len(views), n_rows))
    means = np.zeros((len(views), max((view.width for view in views), default=1)))
    for position, view in enumerate(views):
        values = table[:, view.column]
        if view.function is None:
            index[position] = view.levels[np.searchsorted(view.edges, values)]
            is_indicator = np.ones(n_rows, bool)
        else:
            is_null = np.isnan(values)
            is_indicator = is_null & (view.width > 1)
            index[position] = is_indicator
            if not is_null.all():
                scores = _standard_scores(_apply(view.function, values[~is_null], names[view.column]))
                value[position, ~is_null] = scores / np.sqrt(1 - is_null.mean())
        lit = index[position, is_indicator]
        means[position] = np.sqrt(np.bincount(lit, minlength=means.shape[1]) / n_rows)
        value[position, is_indicator] = 1 / means[position, lit]
    return Features(np.ascontiguousarray(index.T), np.ascontiguousarray(value.T), means)


def _apply(function: Function, values: np.ndarray, name: Hashable) -> np.ndarray:
    """A term's function of a column's values. A user's own may fail, and the error then says where."""
    finite = values[np.isfinite(values)]
    # An infinity has no correlation, so it stands with the nearest finite value.
    values = np.clip(values, finite.min(), finite.max()) if len(finite) else np.sign(values)
    described = f"The function {function_name(function)} of a term"
    transform = FUNCTIONS[function] if isinstance(function, str) else function
    try:
        with np.errstate(all="ignore"):
            result = np.asarray(transform(values), float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{described} failed on column {name!r}: {error}. It must take an array.") from error
    if result.shape != values.shape:
        raise InputError(
            f"{described} gave shape {result.shape} for column {name!r}. Give one number a value."
        )
    if not np.isfinite(result).all():
        bad = values[~np.isfinite(result)][0]
        raise InputError(f"{described} is not finite at {bad} in column {name!r}. Choose one that is.")
    return result


def _standard_scores(values: np.ndarray) -> np.ndarray:
    if values.min() == values.max():
        return np.zeros(len(values))
    # Scaled first, so that the squares of huge values do not overflow.
    values = values / np.abs(values).max()
    values -= values.mean()
    return values / np.sqrt(np.mean(values**2))
