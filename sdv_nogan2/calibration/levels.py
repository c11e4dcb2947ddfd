"""The levels of a controlled column: the coarsest cut of its values that every margin's labels respect."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.nogan2.counts.domains import label_columns
from sdv_nogan2.totals import Labels


@dataclass(frozen=True, eq=False)
class Levels:
    """The model's own levels come first. After them come any that only the totals know of."""

    column: int
    borders: np.ndarray  # (own levels + 1,) positions
    bounds: np.ndarray  # (2, levels) what to ask of the model; for a novel level, a stand-in
    novelties: np.ndarray  # objects: the value to write for each novel level

    def __len__(self) -> int:
        return self.bounds.shape[1]

    @property
    def n_own(self) -> int:
        return len(self.borders) - 1

    def of_positions(self, positions: np.ndarray) -> np.ndarray:
        return np.clip(np.searchsorted(self.borders, positions, "right") - 1, 0, self.n_own - 1)

    def examples(self, codec: Codec) -> pd.Series:
        """One value of each level."""
        own = codec.decode((self.borders[:-1] + self.borders[1:]) / 2).astype(object)
        return pd.Series([*own, *self.novelties], dtype=object)

    def of_values(self, codec: Codec, values: pd.Series, labellings: list[Labels]) -> np.ndarray:
        """The level of each training value, or -1. A number goes by its labels, since extremes were pulled in."""
        if isinstance(codec, CategoryCodec):
            return codec.encode(values).astype(np.intp)
        examples = self.examples(codec)
        keys = label_columns(
            np.array([np.r_[one.index_of(examples), one.index_of(values)] for one in labellings])
        )
        levels = np.full(keys.max() + 1, -1)
        levels[keys[: len(self)]] = np.arange(len(self))
        return levels[keys[len(self) :]]


def make_levels(column: int, codec: Codec, labellings: list[Labels]) -> Levels:
    marginal = codec.marginal
    borders = np.arange(len(marginal) + 1.0)
    if isinstance(codec, QuantityCodec):
        intervals = [
            _as_interval(value) for labels in labellings for value in labels.values if value is not None
        ]
        borders = np.unique(
            [0, codec.has_null, len(marginal), *(end for one in intervals for end in codec.bound(one))]
        ).astype(float)
    low, high = borders[:-1], borders[1:]
    is_one_value = (high - low == 1) & (low % 1 == 0) & ~marginal.is_range[low.astype(np.intp)]
    levels = Levels(column, borders, np.where(is_one_value, low + 0.5, [low, high]), np.empty(0, object))
    for labels in labellings:
        for missing in np.setdiff1d(np.arange(len(labels)), labels.index_of(levels.examples(codec))):
            value = _novel_value(codec, labels.values[missing])
            stand_in = marginal.counts.argmax() + 0.5
            if isinstance(codec, QuantityCodec) and value is not None:
                stand_in = codec.encode(pd.Series([value], name=codec.name))[0]
            novelties = np.append(levels.novelties, np.array([value], object))
            levels = Levels(column, borders, np.c_[levels.bounds, [stand_in, stand_in]], novelties)
    return levels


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
