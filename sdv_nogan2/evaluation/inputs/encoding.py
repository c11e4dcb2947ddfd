"""Tables as float matrices, with one coding shared by real and synthetic rows."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults.columns import category_codes
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.numerals import read_amounts
from sdv_nogan2.common.datetimes import parse, zone_of
from sdv_nogan2.common.periods import period_starts
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.inputs.schema import TableMetadata, check_columns, scored_columns

# Infinities become this, so that differences and interpolations between values stay finite.
_HUGE = 1e150
# Up to this many periods, such as "2020Q1", are scored as categories.
_FEW_PERIODS = 20


@dataclass(frozen=True)
class ScoredColumn:
    """One column and its coding. A category's code is its place in `categories`."""

    name: str
    sdtype: str
    categories: list[Any] | None = None
    datetime_format: str | None = None
    zone: tzinfo | None = None
    # For numbers or periods that are held as text.
    read_labels: Callable[[np.ndarray], np.ndarray] | None = None

    @property
    def holds_numbers(self) -> bool:
        """Whether its values are numbers. Those of categories may be: a quantity of 1 to 5 is often taken for one."""
        if self.categories is None:
            return self.sdtype == "numerical"
        return all(isinstance(label, Real) for label in self.categories)

    def encode(self, values: pd.Series, role: str) -> np.ndarray:
        """A float for each value. `role` names the table in errors."""
        if self.categories is not None:
            return category_codes(values, self.categories)
        if self.read_labels is not None:
            places, labels = pd.factorize(values.astype(object))
            numbers = self.read_labels(np.asarray(labels))
            return np.append(numbers, np.nan)[places]  # a null's place is -1
        if self.sdtype == "datetime":
            return _as_seconds(values, self.datetime_format, role)
        return as_numbers(values, role)

    def decode(self, encoded: np.ndarray) -> pd.Series:
        """Numbers, timestamps or labels. A label that is not one of `categories` is null."""
        if self.categories is not None:
            return pd.Series(self.categories).reindex(encoded).reset_index(drop=True)
        if self.sdtype == "datetime":
            return self.stamps(encoded)
        return pd.Series(encoded)

    def numbers(self, encoded: np.ndarray) -> np.ndarray:
        """The values of a column that `holds_numbers`."""
        return self.decode(encoded).to_numpy(float, na_value=np.nan).clip(-_HUGE, _HUGE)

    def stamps(self, encoded: np.ndarray) -> pd.Series:
        """The values of a column of dates, in the real column's time zone."""
        stamps = pd.Series(np.round(encoded * 1e6).astype("datetime64[us]"))
        if self.zone is None:
            return stamps
        return stamps.dt.tz_localize("UTC").dt.tz_convert(self.zone)

    def pool(self, values: pd.Series, stand_in: Any) -> pd.Series:
        """`values`, with `stand_in` for each label that is not one of `categories`."""
        kept = self.categories or []
        if isinstance(values.dtype, pd.CategoricalDtype):
            values = values.astype(object)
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
        description: TableMetadata,
        pooled: Mapping[str, pd.Index] | None = None,
    ) -> None:
        pooled = pooled or {}
        self.columns = [
            _learn_column(real, name, Description.read(metadata), pooled.get(name, []))
            for name, metadata in scored_columns(description).items()
        ]
        self.names = [column.name for column in self.columns]
        self.is_category = np.array([column.categories is not None for column in self.columns])

    def encode(self, frame: pd.DataFrame, role: str) -> np.ndarray:
        """The matrix, in column-major order. `role` names the table in errors."""
        check_columns(frame, self.names, role)
        matrix = np.empty((len(frame), len(self.columns)), order="F")
        for place, column in enumerate(self.columns):
            matrix[:, place] = column.encode(frame[column.name], role)
        return np.clip(matrix, -_HUGE, _HUGE, out=matrix)


def places_of_sdtype(columns: list[ScoredColumn], sdtype: str) -> list[int]:
    """The places of the columns that are scored as this sdtype."""
    return [place for place, column in enumerate(columns) if column.sdtype == sdtype]


def nulls_lowest(matrix: np.ndarray) -> np.ndarray:
    """A copy in which a null is an ordinary value, far below every other."""
    return np.where(np.isnan(matrix), -(_HUGE**2), matrix)


def restore_precision(values: np.ndarray, real: np.ndarray) -> np.ndarray:
    """Undo a column's trip through float32, which would hide copies and alone give its rows away."""
    with np.errstate(over="ignore"):
        if _fits_float32(real) or not _fits_float32(values):
            return values
        known = np.unique(real)
        rounded = known.astype(np.float32)
    places = np.searchsorted(rounded, values).clip(max=len(known) - 1)
    return np.where(rounded[places] == values, known[places], values)


def as_numbers(values: pd.Series, role: str) -> np.ndarray:
    """Floats, with durations in seconds. `role` names the table in errors."""
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    elif values.dtype.kind not in "iufb":
        parsed = pd.to_numeric(values.astype(object), errors="coerce")
        _check_parsed(values, parsed, "number", role)
        values = parsed
    return values.to_numpy(float, na_value=np.nan)


def _learn_column(
    real: list[pd.DataFrame], name: str, description: Description, pooled: Collection[Any]
) -> ScoredColumn:
    sdtype = str(description.sdtype)
    if sdtype == "datetime":
        zone = zone_of(real[0][name], description.datetime_format)
        return ScoredColumn(name, sdtype, datetime_format=description.datetime_format, zone=zone)
    if description.decimal_mark:
        read = partial(read_amounts, decimal_mark=description.decimal_mark)
        return ScoredColumn(name, sdtype, read_labels=read)
    if sdtype == "numerical":
        return ScoredColumn(name, sdtype)

    categories = _sorted_categories(real, name, pooled)
    starts = period_starts(categories) if len(categories) > _FEW_PERIODS else None
    if starts is None:
        return ScoredColumn(name, sdtype, categories)
    # As categories, the periods of the holdout would be as far from their neighbours as from any other.
    years = pd.Series(starts, pd.Index(categories, dtype=object))
    return ScoredColumn(name, "numerical", read_labels=partial(_look_up, years))


def _look_up(numbers: pd.Series, labels: np.ndarray) -> np.ndarray:
    return numbers.reindex(labels).to_numpy()


def _sorted_categories(tables: list[pd.DataFrame], name: str, pooled: Collection[Any]) -> list[Any]:
    """The labels that are not `pooled`: in their dtype's order if it has one, or else numbers and then text."""
    parts = [table[name].dropna().drop_duplicates() for table in tables if name in table.columns]
    filled_parts = [part for part in parts if len(part)]
    labels = pd.concat(filled_parts or parts[:1]).drop_duplicates()
    labels = labels[~labels.isin(pooled)]
    if isinstance(labels.dtype, pd.CategoricalDtype) and labels.dtype.ordered:
        return labels.sort_values().tolist()
    return sorted(labels.tolist(), key=_numbers_before_text)


def _numbers_before_text(label: Any) -> tuple[int, Any]:
    if isinstance(label, Real):
        return 0, label
    return 1, str(label)


def _fits_float32(values: np.ndarray) -> bool:
    return np.array_equal(values.astype(np.float32), values, equal_nan=True)


def _as_seconds(values: pd.Series, datetime_format: str | None, role: str) -> np.ndarray:
    parsed = parse(values, datetime_format)
    _check_parsed(values, parsed, "date", role)
    stamps = parsed.dt.tz_localize(None).to_numpy("datetime64[us]")
    return (stamps - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _check_parsed(values: pd.Series, parsed: pd.Series, kind: str, role: str) -> None:
    """Refuse a value that parsing has turned into a null."""
    unreadable = values[parsed.isna().to_numpy() & values.notna().to_numpy()]
    if len(unreadable):
        raise InputError(
            f"Column {values.name!r} of the {role} table holds {unreadable.iloc[0]!r}, not a {kind}. "
            "Correct the value, or the column's entry in the metadata."
        )
