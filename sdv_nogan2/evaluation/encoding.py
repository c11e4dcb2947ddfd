"""Tables as float matrices, with one coding shared by real and synthetic rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.numerals import read_amounts
from sdv_nogan2.common.datetimes import parse, zone_of
from sdv_nogan2.common.periods import period_starts
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.schema import check_columns, scored_columns

# Infinities become this, so that differences and interpolations between values stay finite.
_HUGE = 1e150
DAY = 86_400
_FEW_PERIODS = 20


@dataclass(frozen=True)
class Column:
    """One scored column. A category's code is its place in `categories`."""

    name: str
    sdtype: str
    categories: list[Any] | None
    datetime_format: str | None
    zone: tzinfo | None = None
    read_labels: Callable[[np.ndarray], np.ndarray] | None = (
        None  # for numbers or periods that are held as text
    )

    @property
    def holds_numbers(self) -> bool:
        """Categories may: a quantity of 1 to 5 is often taken for one."""
        if self.categories is None:
            return self.sdtype == "numerical"
        return all(isinstance(label, Real) for label in self.categories)

    def numbers(self, encoded: np.ndarray) -> np.ndarray:
        """The values of a column that `holds_numbers`."""
        return self.decode(encoded).to_numpy(float, na_value=np.nan).clip(-_HUGE, _HUGE)

    def stamps(self, encoded: np.ndarray) -> pd.Series:
        """The values of a column of dates, in the real column's time zone."""
        stamps = pd.Series(np.round(encoded * 1e6).astype("datetime64[us]"))
        return stamps if self.zone is None else stamps.dt.tz_localize("UTC").dt.tz_convert(self.zone)

    def decode(self, encoded: np.ndarray) -> pd.Series:
        """Numbers, timestamps or labels. A label that is not one of `categories` is null."""
        if self.categories is not None:
            return pd.Series(self.categories).reindex(encoded).reset_index(drop=True)
        return self.stamps(encoded) if self.sdtype == "datetime" else pd.Series(encoded)

    def pool(self, values: pd.Series, stand_in: Any) -> pd.Series:
        """`values`, with `stand_in` for each label that is not one of `categories`."""
        kept = self.categories or []
        values = values.astype(object) if isinstance(values.dtype, pd.CategoricalDtype) else values
        is_pooled = category_codes(values, kept) == len(kept)
        try:
            return values.mask(is_pooled, stand_in)
        except TypeError:  # a synthesizer changed the column's type, which the diagnostic will say
            return values.astype(object).mask(is_pooled, stand_in)


class Encoder:
    """Turns a table into a (rows, columns) float matrix.

    Numbers stay as they are, dates become seconds since 1970, and a null is NaN. Categories that the
    real rows lack share one code, after all the others, with those that `pooled` lists for their column.
    """

    def __init__(
        self,
        real: list[pd.DataFrame],
        description: dict[str, Any],
        pooled: Mapping[str, pd.Index] | None = None,
    ) -> None:
        pooled = pooled or {}
        self.columns = [
            _learn_column(real, name, column, pooled.get(name, []))
            for name, column in scored_columns(description).items()
        ]
        self.names = [column.name for column in self.columns]
        self.is_category = np.array([column.categories is not None for column in self.columns])

    def encode(self, frame: pd.DataFrame, role: str) -> np.ndarray:
        """The matrix, in column-major order. `role` names the table in errors."""
        check_columns(frame, self.names, role)
        matrix = np.empty((len(frame), len(self.columns)), order="F")
        for place, column in enumerate(self.columns):
            values = frame[column.name]
            if column.categories is not None:
                matrix[:, place] = category_codes(values, column.categories)
            elif column.read_labels is not None:
                codes, labels = pd.factorize(values.astype(object))
                matrix[:, place] = np.append(column.read_labels(np.asarray(labels)), np.nan)[codes]
            elif column.sdtype == "datetime":
                matrix[:, place] = _seconds(values, column.datetime_format, role)
            else:
                matrix[:, place] = as_numbers(values, role)
        return np.clip(matrix, -_HUGE, _HUGE, out=matrix)


def _learn_column(real: list[pd.DataFrame], name: str, description: Mapping[str, Any], pooled: Any) -> Column:
    sdtype = description["sdtype"]
    pattern = description.get("datetime_format")
    if sdtype == "datetime":
        return Column(name, sdtype, None, pattern, zone_of(real[0][name], pattern))
    if mark := description.get("decimal_mark"):
        return Column(name, sdtype, None, None, read_labels=partial(read_amounts, decimal_mark=mark))
    if sdtype == "numerical":
        return Column(name, sdtype, None, pattern)
    categories = _sorted_categories(real, name, pooled)
    starts = period_starts(categories) if len(categories) > _FEW_PERIODS else None
    if starts is not None:
        # As categories, those of the holdout would be as far from their neighbours as from any other.
        years = pd.Series(starts, pd.Index(categories, dtype=object))
        return Column(name, "numerical", None, None, read_labels=partial(_look_up, years))
    return Column(name, sdtype, categories, pattern)


def _look_up(numbers: pd.Series, labels: np.ndarray) -> np.ndarray:
    return numbers.reindex(labels).to_numpy()


def nulls_lowest(matrix: np.ndarray) -> np.ndarray:
    """A copy in which a null is an ordinary value, far below every other."""
    return np.where(np.isnan(matrix), -(_HUGE**2), matrix)


def at_most(rows: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """All the rows, or a random `limit` of them."""
    if len(rows) <= limit:
        return rows
    return rows[np.random.default_rng(seed).choice(len(rows), limit, replace=False)]


def restore_precision(values: np.ndarray, real: np.ndarray) -> np.ndarray:
    """Undo a column's trip through float32, which would hide copies and alone give its rows away."""
    with np.errstate(over="ignore"):
        went_through, was_exact = (
            np.array_equal(v.astype(np.float32), v, equal_nan=True) for v in (values, real)
        )
        if was_exact or not went_through:
            return values
        known = np.unique(real)
        rounded = known.astype(np.float32)
    places = np.searchsorted(rounded, values).clip(max=len(known) - 1)
    return np.where(rounded[places] == values, known[places], values)


def _sorted_categories(tables: list[pd.DataFrame], name: str, pooled: Any) -> list[Any]:
    present = [table[name].dropna().drop_duplicates() for table in tables if name in table.columns]
    values = pd.concat([part for part in present if len(part)] or present[:1]).drop_duplicates()
    values = values[~values.isin(pooled)]
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        return values.sort_values().tolist()
    return sorted(
        values.tolist(), key=lambda value: (0, value) if isinstance(value, Real) else (1, str(value))
    )


def category_codes(values: pd.Series, categories: list[Any]) -> np.ndarray:
    """Each value's place in `categories`; their number for any other value, and NaN for a null."""
    # Also matched as text, because a trip through a file turns 1 into "1" and True into "True".
    code_of = {str(category): code for code, category in enumerate(categories)}
    code_of |= {category: code for code, category in enumerate(categories)}
    places, distinct = pd.factorize(values)
    codes = [code_of.get(value, code_of.get(str(value), len(categories))) for value in distinct]
    return np.array([*codes, np.nan])[places]


def as_numbers(values: pd.Series, role: str) -> np.ndarray:
    """Floats, with durations in seconds. `role` names the table in errors."""
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    elif values.dtype.kind not in "iufb":
        values = _all_parsed(values, pd.to_numeric(values.astype(object), errors="coerce"), "number", role)
    return values.to_numpy(float, na_value=np.nan)


def _seconds(values: pd.Series, datetime_format: str | None, role: str) -> np.ndarray:
    dates = _all_parsed(values, parse(values, datetime_format), "date", role).dt.tz_localize(None)
    return (dates.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _all_parsed(values: pd.Series, parsed: pd.Series, kind: str, role: str) -> pd.Series:
    unreadable = values[parsed.isna().to_numpy() & values.notna().to_numpy()]
    if len(unreadable):
        raise InputError(
            f"Column {values.name!r} of the {role} table holds {unreadable.iloc[0]!r}, not a {kind}. "
            "Correct the value, or the column's entry in the metadata."
        )
    return parsed
