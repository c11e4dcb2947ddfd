"""Tables as plain floats: amounts for numbers and dates, codes for labels, and NaN for a null."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.engine.encoded_table import EncodedTable

Values = dict[str, np.ndarray]
QUANTITIES = ("numerical", "datetime")
SECONDS_IN_A_DAY = 86_400
_MOST_SCORES = 6
_SCORE_CODEC = QuantityCodec.exact(pd.Series(np.arange(-50, 51) / 50), NumberForm(np.dtype(float), 2, False))


class Given(NamedTuple):
    """A column that will be known when rows are drawn."""

    values: np.ndarray
    sdtype: str
    holders: np.ndarray | None = None  # whom each value is about, if not the row's own unit
    codec: QuantityCodec | None = None  # one that suits it, which saves fitting another
    is_only_predictor: bool = False  # if so, no rule is sought for it

    @classmethod
    def like(cls, codec: Codec, values: np.ndarray) -> "Given":
        if isinstance(codec, QuantityCodec):
            return cls(values, sdtype_of_codec(codec), codec=codec)
        return cls(values, sdtype_of_codec(codec))

    @classmethod
    def of_scores(cls, values: np.ndarray) -> "Given":
        """Means of `scores`, which lie between -1 and 1. A mean of nothing counts as 0."""
        return cls(np.nan_to_num(values), "numerical", codec=_SCORE_CODEC, is_only_predictor=True)

    def take(self, rows: np.ndarray) -> "Given":
        holders = None if self.holders is None else self.holders[rows]
        return self._replace(values=self.values[rows], holders=holders)

    @property
    def varies(self) -> bool:
        first = np.broadcast_to(self.values[:1], self.values.shape)
        return not np.array_equal(self.values, first, equal_nan=True)


def sdtype_of_codec(codec: Codec) -> str:
    if isinstance(codec, CategoryCodec):
        return "ordinal" if codec.ordered else "categorical"
    return "datetime" if isinstance(codec.form, DateForm) else "numerical"


def holds_numbers(codec: Codec) -> bool:
    """Whether its values can be added up. Labels that are numbers can be, and dates cannot."""
    return codec.is_number and sdtype_of_codec(codec) != "datetime"


def to_values(codec: Codec, column: pd.Series) -> np.ndarray:
    """A label that the codec lacks counts as a null."""
    if isinstance(codec, QuantityCodec):
        return codec.amounts(column)
    codes = np.floor(codec.encode(column, takes_any_label=True))
    return np.where(column.isna(), np.nan, codes)


def to_column(codec: Codec, values: np.ndarray) -> pd.Series:
    if isinstance(codec, CategoryCodec):
        return codec.decode(np.nan_to_num(values))
    return codec.decode(np.zeros(len(values)), values)


def from_encoded(encoded: EncodedTable, column: int, codec: Codec) -> np.ndarray:
    """The values of settled cells."""
    if isinstance(codec, QuantityCodec):
        return encoded.amounts(column, codec)
    codes = np.floor(encoded.settled(column))
    return np.where(codes < codec.has_null, np.nan, codes)


def to_amounts(codec: Codec, values: np.ndarray) -> np.ndarray:
    """For labels that are numbers, those numbers in place of their codes."""
    if isinstance(codec, QuantityCodec):
        return values
    return np.where(np.isnan(values), np.nan, codec.measure(np.fmax(values, 0)))


def from_amounts(codec: Codec, amounts: np.ndarray) -> np.ndarray:
    """The nearest values that the column can be written with."""
    if isinstance(codec, QuantityCodec):
        return codec.snap(amounts)
    return np.floor(codec.locate(amounts))


def translate(values: np.ndarray, source: Codec, target: Codec) -> np.ndarray:
    """One column's values as another column would hold them."""
    if source.is_number and target.is_number:
        return from_amounts(target, to_amounts(source, values))
    return np.where(np.isnan(values), np.nan, to_values(target, to_column(source, values)))


def to_ticks(codec: Codec, values: np.ndarray) -> np.ndarray:
    """For values with no null. A month is one tick whatever its length, and so is a label."""
    return values if isinstance(codec, CategoryCodec) else codec.form.ticks(values)


def moved(codec: Codec, values: np.ndarray, n_ticks: np.ndarray | float) -> np.ndarray:
    """So many of the column's ticks further on. Labels stop at the last one."""
    if isinstance(codec, CategoryCodec):
        return np.clip(values + n_ticks, codec.has_null, len(codec.labels) - 1)
    ticks = codec.form.ticks(np.nan_to_num(values))
    ticks = ticks + np.asarray(n_ticks).astype(ticks.dtype)
    return np.where(np.isnan(values), np.nan, codec.form.amounts(ticks))


def scores(codec: Codec, values: np.ndarray) -> np.ndarray:
    """(rows, scores) that can be averaged: an ordered value's rank, or whether a label is each of the commonest.

    They centre on zero, which is also what a null quantity scores.
    """
    if isinstance(codec, CategoryCodec):
        return _scores_of_labels(codec, values)
    if not len(codec.low):
        return np.zeros((len(values), 1))
    marginal = codec.marginal
    middle = (1 + marginal.edges[int(codec.has_null)]) / 2
    return np.nan_to_num(marginal.levels(codec.locate(values)) - middle)[:, None]


def _scores_of_labels(codec: CategoryCodec, codes: np.ndarray) -> np.ndarray:
    marginal = codec.marginal
    if codec.ordered:
        return np.nan_to_num(marginal.levels(codes + 0.5) - 0.5)[:, None]
    # Of two labels, one tells all.
    n_scores = len(marginal) - 1 if len(marginal) < 3 else min(len(marginal), _MOST_SCORES)
    common = np.argsort(-marginal.counts, kind="stable")[:n_scores]
    return (np.nan_to_num(codes)[:, None] == common) - np.diff(marginal.edges)[common]


def as_series(name: str, values: np.ndarray, sdtype: str) -> pd.Series:
    """A column for a model to learn from."""
    if sdtype != "datetime":
        return pd.Series(values, name=name)
    # A float of days is a microsecond out at most, so whole milliseconds come back as they were.
    milliseconds = np.rint(values * SECONDS_IN_A_DAY * 1000)
    return pd.Series(milliseconds.astype("datetime64[ms]"), name=name)
