"""Between a controlled column's values and its levels."""

from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.engine.calibration.levels import Levels
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.ipf.totals import MarginLabels
from sdv_nogan2.ipf.totals.labels import members_of

_LEVELS_OF_A_MEAN = 24
_POINTS = (np.arange(4096) + 0.5) / 4096
"""Evenly spaced shares of the rows, at whose quantiles a column is averaged."""


def examples_of(levels: Levels, codec: Codec) -> pd.Series:
    """One value of each level."""
    middles = (levels.borders[:-1] + levels.borders[1:]) / 2
    own = codec.decode(middles).astype(object)
    return pd.Series([*own, *levels.novelties], dtype=object)


def means_of(levels: Levels, codec: Codec) -> pd.Series:
    """The mean of each level of a numeric column; null for the null."""
    if isinstance(codec, CategoryCodec):
        return examples_of(levels, codec)
    edges = codec.marginal.levels(levels.borders)
    shares = edges[:-1, None] + np.diff(edges)[:, None] * _POINTS
    amounts = codec.measure(codec.marginal.quantiles(shares.ravel()))
    own = amounts.reshape(levels.n_own, -1).mean(1)
    return pd.Series([*own, *levels.novelties])


def levels_of(values: pd.Series, levels: Levels, codec: Codec, labellings: list[MarginLabels]) -> np.ndarray:
    """The level of each training value, or -1. A number that was pulled in to other labels goes by its own."""
    placed = levels.of_positions(codec.encode(values))
    if isinstance(codec, CategoryCodec) or not labellings:
        return placed
    examples = examples_of(levels, codec)
    labels = np.array([np.r_[one.index_of(examples), one.index_of(values)] for one in labellings])
    keys = label_columns(labels)
    level_keys, value_keys = np.split(keys, [len(levels)])
    level_with_key = np.full(keys.max() + 1, -1)
    level_with_key[level_keys] = np.arange(len(levels))
    return np.where(level_keys[placed] == value_keys, placed, level_with_key[value_keys])


def make_levels(column: int, codec: Codec, labellings: list[MarginLabels], has_mean: bool = False) -> Levels:
    """The coarsest levels that every labelling respects, then one for each label that the model has no value of."""
    if isinstance(codec, QuantityCodec):
        borders = _borders(codec, labellings, has_mean)
    else:
        borders = np.arange(len(codec.marginal) + 1.0)
    low = borders[:-1]
    high = borders[1:]
    is_one_value = (high - low == 1) & (low % 1 == 0) & ~codec.marginal.is_range[low.astype(np.intp)]
    bounds = np.where(is_one_value, low + 0.5, [low, high])
    levels = Levels(column, borders, bounds, np.empty(0, object))
    for labels in labellings:
        present = [labels.rest, *labels.index_of(examples_of(levels, codec))]
        for missing in np.setdiff1d(np.arange(len(labels)), present):
            levels = _with_novelty(levels, codec, _novel_value(codec, members_of(labels.values[missing])[0]))
    return levels


def _borders(codec: QuantityCodec, labellings: list[MarginLabels], has_mean: bool) -> np.ndarray:
    """The positions at which the null, and each label's range, begins or ends."""
    cuts: list[float] = [0, codec.has_null, len(codec.marginal)]
    for labels in labellings:
        for place, value in enumerate(labels.values):
            if place not in (labels.null, labels.rest):
                cuts.extend(cut for one in members_of(value) for cut in codec.bound(_as_interval(one)))
    if has_mean:
        cuts.extend(_fine_cuts(codec))
    return np.unique(cuts).astype(float)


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
    # A single value cannot be cut, so it gets a border on either side.
    is_range = codec.marginal.is_range[cuts.astype(np.intp)]
    single_values = np.floor(cuts[~is_range])
    return np.r_[cuts[is_range], single_values, single_values + 1]


def _as_interval(value: Any) -> pd.Interval:
    if isinstance(value, pd.Interval):
        return value
    return pd.Interval(value, value, "both")


def _with_novelty(levels: Levels, codec: Codec, value: Any) -> Levels:
    """A further level that writes `value`. The model is asked for the nearest number, or the commonest label."""
    if isinstance(codec, QuantityCodec) and value is not None:
        stand_in = codec.encode(pd.Series([value], name=codec.name))[0]
    else:
        stand_in = codec.marginal.counts.argmax() + 0.5
    bounds = np.c_[levels.bounds, [stand_in, stand_in]]
    novelties = np.append(levels.novelties, np.array([value], object))
    return Levels(levels.column, levels.borders, bounds, novelties)


def _novel_value(codec: Codec, label: Any) -> Any:
    """A value for a label that the model has none for, of the column's own type."""
    if not isinstance(label, pd.Interval):
        return label
    if isinstance(codec, CategoryCodec) and isinstance(codec.labels[-1], pd.Interval):
        return label
    value = _day_inside(label) if isinstance(label.left, pd.Timestamp) else _number_inside(label)
    if isinstance(codec, QuantityCodec):
        return codec.conform(pd.Series([value], dtype=object, name=codec.name)).iloc[0]
    if not isinstance(value, pd.Timestamp) and value == int(value):
        return int(value)
    return value


def _number_inside(span: pd.Interval) -> float:
    """The middle of a range, as a whole number if it can be; or just inside the one end that it has."""
    if span.left == -np.inf:
        return span.right - span.open_right
    if span.right == np.inf:
        return span.left + span.open_left
    whole = np.floor(span.mid)
    return whole if whole in span else span.mid


def _day_inside(span: pd.Interval) -> pd.Timestamp:
    """The middle of a range, as a midnight if it can be; or the midnight just inside the one end that it has."""
    if span.left == pd.Timestamp.min:
        return (span.right - pd.Timedelta(int(span.open_right), "ns")).floor("D")
    if span.right == pd.Timestamp.max:
        return (span.left + pd.Timedelta(int(span.open_left), "ns")).ceil("D")
    midnight = span.mid.floor("D")
    return midnight if midnight in span else span.mid
