"""Between a controlled column's values and its levels."""

from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.engine.calibration.levels import Levels
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.ipf.totals import MarginLabels

_LEVELS_OF_A_MEAN = 24
_POINTS = (np.arange(4096) + 0.5) / 4096


def examples_of(levels: Levels, codec: Codec) -> pd.Series:
    """One value of each level."""
    own = codec.decode((levels.borders[:-1] + levels.borders[1:]) / 2).astype(object)
    return pd.Series([*own, *levels.novelties], dtype=object)


def means_of(levels: Levels, codec: Codec) -> pd.Series:
    """The mean of each level of a numeric column; null for the null."""
    if isinstance(codec, CategoryCodec):
        return examples_of(levels, codec)
    edges = codec.marginal.levels(levels.borders)
    positions = codec.marginal.quantiles((edges[:-1, None] + np.diff(edges)[:, None] * _POINTS).ravel())
    return pd.Series([*codec.measure(positions).reshape(levels.n_own, -1).mean(1), *levels.novelties])


def levels_of(values: pd.Series, levels: Levels, codec: Codec, labellings: list[MarginLabels]) -> np.ndarray:
    """The level of each training value, or -1. A number that was pulled in to other labels goes by its own."""
    placed = levels.of_positions(codec.encode(values))
    if isinstance(codec, CategoryCodec) or not labellings:
        return placed
    examples = examples_of(levels, codec)
    keys = label_columns(
        np.array([np.r_[one.index_of(examples), one.index_of(values)] for one in labellings])
    )
    found = np.full(keys.max() + 1, -1)
    found[keys[: len(levels)]] = np.arange(len(levels))
    return np.where(keys[placed] == keys[len(levels) :], placed, found[keys[len(levels) :]])


def make_levels(column: int, codec: Codec, labellings: list[MarginLabels], has_mean: bool = False) -> Levels:
    marginal = codec.marginal
    borders = np.arange(len(marginal) + 1.0)
    if isinstance(codec, QuantityCodec):
        intervals = [
            _as_interval(value)
            for labels in labellings
            for place, value in enumerate(labels.values)
            if place not in (labels.null, labels.rest)
        ]
        cuts = [
            *(end for one in intervals for end in codec.bound(one)),
            *(_fine_cuts(codec) if has_mean else ()),
        ]
        borders = np.unique([0, codec.has_null, len(marginal), *cuts]).astype(float)
    low, high = borders[:-1], borders[1:]
    is_one_value = (high - low == 1) & (low % 1 == 0) & ~marginal.is_range[low.astype(np.intp)]
    levels = Levels(column, borders, np.where(is_one_value, low + 0.5, [low, high]), np.empty(0, object))
    for labels in labellings:
        present = [labels.rest, *labels.index_of(examples_of(levels, codec))]
        for missing in np.setdiff1d(np.arange(len(labels)), present):
            value = _novel_value(codec, labels.values[missing])
            stand_in = marginal.counts.argmax() + 0.5
            if isinstance(codec, QuantityCodec) and value is not None:
                stand_in = codec.encode(pd.Series([value], name=codec.name))[0]
            novelties = np.append(levels.novelties, np.array([value], object))
            levels = Levels(column, borders, np.c_[levels.bounds, [stand_in, stand_in]], novelties)
    return levels


def _fine_cuts(codec: QuantityCodec) -> np.ndarray:
    """Borders halfway between equal shares of the rows and of the spread, so that a level nearly fixes its mean."""
    positions = codec.marginal.quantiles(_POINTS)
    positions = positions[positions >= codec.has_null]
    if not len(positions):
        return positions
    amounts = codec.measure(positions)
    spread = np.abs(amounts - np.median(amounts)) ** 2 + 1e-300
    progress = np.cumsum(1 / len(spread) + spread / spread.sum()) / 2
    cuts = positions[np.searchsorted(progress, np.arange(1, _LEVELS_OF_A_MEAN) / _LEVELS_OF_A_MEAN)]
    is_range = codec.marginal.is_range[cuts.astype(np.intp)]
    return np.r_[cuts[is_range], np.floor(cuts[~is_range]), np.floor(cuts[~is_range]) + 1]


def _as_interval(value: Any) -> pd.Interval:
    return value if isinstance(value, pd.Interval) else pd.Interval(value, value, "both")


def _novel_value(codec: Codec, value: Any) -> Any:
    """A value for a label that the model has none for: the middle of a range, or just inside an open one."""
    if (
        not isinstance(value, pd.Interval)
        or isinstance(codec, CategoryCodec)
        and isinstance(codec.labels[-1], pd.Interval)
    ):
        return value
    is_date = isinstance(value.left, pd.Timestamp)
    endless = (pd.Timestamp.min, pd.Timestamp.max) if is_date else (-np.inf, np.inf)
    step = pd.Timedelta(days=1) if is_date else 1
    if value.left == endless[0]:
        value = value.right - step * value.open_right
    elif value.right == endless[1]:
        value = value.left + step * value.open_left
    else:
        whole = value.mid.floor("D") if is_date else np.floor(value.mid)
        value = whole if whole in value else value.mid
    if isinstance(codec, QuantityCodec) and not (isinstance(codec.form, DateForm) and codec.form.zone):
        return codec.conform(pd.Series([value], dtype=object, name=codec.name)).iloc[0]
    return int(value) if not is_date and value == int(value) else value
