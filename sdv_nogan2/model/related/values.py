"""Tables as plain floats: amounts for numbers and dates, codes for labels, and NaN for a null."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm

Values = dict[str, np.ndarray]
QUANTITIES = ("numerical", "datetime")
SECONDS_IN_A_DAY = 86_400
_MOST_SCORES = 6
_SCORE_CODEC = QuantityCodec.exact(pd.Series(np.arange(-50, 51) / 50), NumberForm(np.dtype(float), 2, False))


class Given(NamedTuple):
    """A column that will be known."""

    values: np.ndarray
    sdtype: str
    holders: np.ndarray | None = None  # whom each value is about, if not the row's own unit
    codec: QuantityCodec | None = None  # one that suits it, which saves fitting another

    @classmethod
    def like(cls, codec: Codec, values: np.ndarray) -> "Given":
        return cls(values, sdtype_of_codec(codec), None, codec if isinstance(codec, QuantityCodec) else None)

    @classmethod
    def of_scores(cls, values: np.ndarray) -> "Given":
        """Means of `scores`, which lie between -1 and 1. A mean of nothing counts as 0."""
        return cls(np.nan_to_num(values), "numerical", None, _SCORE_CODEC)

    def take(self, rows: np.ndarray) -> "Given":
        return self._replace(
            values=self.values[rows], holders=None if self.holders is None else self.holders[rows]
        )


def sdtype_of_codec(codec: Codec) -> str:
    if isinstance(codec, CategoryCodec):
        return "ordinal" if codec.ordered else "categorical"
    return "datetime" if isinstance(codec.form, DateForm) else "numerical"


def to_values(codec: Codec, column: pd.Series) -> np.ndarray:
    """A label that the codec lacks counts as a null."""
    if not isinstance(codec, CategoryCodec):
        return codec.amounts(column)
    return np.where(column.isna(), np.nan, np.floor(codec.encode(column, takes_any_label=True)))


def to_column(codec: Codec, values: np.ndarray) -> pd.Series:
    if isinstance(codec, CategoryCodec):
        return codec.decode(np.nan_to_num(values))
    return codec.decode(np.zeros(len(values)), values)


def scores(codec: Codec, values: np.ndarray) -> np.ndarray:
    """(rows, scores) that can be averaged: an ordered value's rank, or whether a label is each of the commonest.

    They centre on zero, which is also what a null quantity scores.
    """
    marginal = codec.marginal
    if isinstance(codec, CategoryCodec) and codec.ordered:
        return np.nan_to_num(marginal.levels(values + 0.5) - 0.5)[:, None]
    if isinstance(codec, CategoryCodec):
        common = np.argsort(-marginal.counts, kind="stable")[
            : min(_MOST_SCORES, len(marginal) - (len(marginal) < 3))
        ]
        return (np.nan_to_num(values)[:, None] == common) - np.diff(marginal.edges)[common]
    if not len(codec.low):
        return np.zeros((len(values), 1))
    middle = (1 + marginal.edges[int(codec.has_null)]) / 2
    return np.nan_to_num(marginal.levels(codec.locate(values)) - middle)[:, None]


def as_series(name: str, values: np.ndarray, sdtype: str) -> pd.Series:
    """A column for a model to learn from."""
    if sdtype != "datetime":
        return pd.Series(values, name=name)
    # A float of days is a microsecond out at most, so whole milliseconds come back as they were.
    return pd.Series(np.rint(values * SECONDS_IN_A_DAY * 1000).astype("datetime64[ms]"), name=name)


def take(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Row -1 is null."""
    return np.where(rows < 0, np.nan, values[rows]) if len(values) else np.full(len(rows), np.nan)


class Kin(NamedTuple):
    """What is known of a parent table, and each child's row in it."""

    values: Mapping[str, np.ndarray]
    rows: np.ndarray


def gather(kin: Sequence[Kin], names: Collection[str], rows: np.ndarray) -> Values:
    """Those of these columns that the parents have, for some of the children."""
    found: Values = {}
    for values, parents in kin:
        chosen = parents[rows]
        found |= {name: take(column, chosen) for name, column in values.items() if name in names}
    return found


def places_in(sizes: np.ndarray) -> np.ndarray:
    """Each row's place in its family, from 0, where a family's rows come together."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def means_by(parents: np.ndarray, columns: np.ndarray, n_parents: int) -> list[np.ndarray]:
    """For each of the (rows, columns), its mean over each parent's rows; NaN where it has none."""
    counts = np.bincount(parents + 1, minlength=n_parents + 1)[1:]
    sums = (np.bincount(parents + 1, column, n_parents + 1)[1:] for column in columns.T)
    return [one / np.where(counts, counts, np.nan) for one in sums]
