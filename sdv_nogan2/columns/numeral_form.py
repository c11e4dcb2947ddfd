"""Numbers among markers as ticks, and back to the text that they came as.

A bound that no number passes, such as "<0.1" below them all, is the tick just beyond its limit, and so keeps its
place in the order. Any other marker is a null to the model.
"""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.numerals import are_usual_markers, read_amounts, read_censored, read_numbers
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.errors import InputError
from sdv_nogan2.files.spelling import numbers as spelling

_N_EXAMPLES = 300


@dataclass(frozen=True, eq=False)
class NumeralForm(NumberForm):
    """How a column of text spells its numbers, and what else it holds."""

    decimal_mark: str = "."
    # For `spelling.numbers.write`. None where the column held true numbers among its markers.
    style: dict[str, Any] | None = None
    markers: dict[Any, int] = field(default_factory=dict)  # the rows of each that is a null; None is one
    bounds: dict[str, float] = field(default_factory=dict)  # the amount of each that is not

    @classmethod
    def of_column(
        cls, distinct: pd.Series, codes: np.ndarray, decimal_mark: str, units: Units
    ) -> "NumeralForm":
        """`codes` give each row's place in `distinct`, and -1 for a null."""
        labels = distinct.to_numpy(object)
        numbers = read_numbers(labels, decimal_mark)
        is_number = ~np.isnan(numbers)
        plain = NumberForm.learn(pd.Series(numbers[is_number]), rounding=True)
        style = _learn_style(labels[is_number], decimal_mark)

        # A rare word among the numbers may be a note about someone.
        places = np.flatnonzero(~is_number)
        n_holders = units.count(codes + 1, len(labels) + 1)[1:]
        places = places[(n_holders[places] >= MIN_GROUP) | are_usual_markers(labels[places])]
        n_rows = np.bincount(codes + 1, minlength=len(labels) + 1)
        by_spelling = sorted(places, key=lambda place: str(labels[place]))
        markers = {labels[place]: int(n_rows[place + 1]) for place in by_spelling}
        bounds = _outer_bounds(markers, numbers[is_number], decimal_mark, plain.decimals)
        markers = {marker: count for marker, count in markers.items() if marker not in bounds}
        if n_rows[0] or not markers:
            markers[None] = max(int(n_rows[0]), 1)
        form = cls(distinct.dtype, plain.decimals, plain.decimals == 0)
        return replace(form, decimal_mark=decimal_mark, style=style, markers=markers, bounds=bounds)

    def are_missing(self, column: pd.Series) -> np.ndarray:
        """Which of some values, none of them null, the model takes for nulls."""
        return np.isnan(self._numbers(column))

    def read(self, column: pd.Series) -> np.ndarray:
        return self.ticks(self.exact(column))

    def exact(self, column: pd.Series) -> np.ndarray:
        numbers = self._numbers(column)
        if np.isnan(numbers).any():
            raise InputError(
                f"Column {column.name!r} holds numbers, and {column[np.isnan(numbers)].iloc[0]!r} is none. Give one."
            )
        return numbers

    def _numbers(self, column: pd.Series) -> np.ndarray:
        if column.dtype.kind in "iuf":
            return column.to_numpy(float)
        labels = column.to_numpy(object)
        numbers = read_numbers(labels, self.decimal_mark)
        for bound, amount in self.bounds.items():
            numbers[labels == bound] = amount
        return numbers

    def conform(self, column: pd.Series) -> pd.Series:
        """A user's values, with any true numbers spelled as the column spells them."""
        values = column.to_numpy(object, copy=True)
        is_number = np.array([pd.api.types.is_number(value) and not pd.isna(value) for value in values], bool)
        if self.style is not None:
            values[is_number] = self._spell(values[is_number].astype(float))
        return self._as_column(values)

    def write(self, ticks: np.ndarray, is_null: np.ndarray) -> pd.Series:
        amounts = self.amounts(ticks)
        if self.style is not None:
            values = self._spell(amounts)
        elif self.holds_integers:
            values = ticks.astype(object)
        else:
            values = amounts.astype(object)
        for bound, tick in zip(self.bounds, self.ticks(np.array([*self.bounds.values()])), strict=True):
            censored = read_censored(bound)
            if censored and censored.is_below:
                values[ticks <= tick] = bound
            else:
                values[ticks >= tick] = bound
        values[is_null] = self._deal_markers(int(is_null.sum()), zlib.crc32(ticks.tobytes()))
        return self._as_column(values)

    def _spell(self, amounts: np.ndarray) -> np.ndarray:
        texts = spelling.write(pa.array(amounts, pa.float64()), **self.style or {})
        return texts.to_numpy(zero_copy_only=False, writable=True)

    def _deal_markers(self, n_rows: int, seed: int) -> np.ndarray:
        """Each marker in its share, to within a row, in random order."""
        rng = np.random.default_rng(seed)
        edges = np.cumsum([*self.markers.values()])
        levels = (rng.permutation(n_rows) + rng.random()) / max(n_rows, 1)
        return np.array([*self.markers], object)[np.searchsorted(edges, levels * edges[-1])]

    def _as_column(self, values: np.ndarray) -> pd.Series:
        is_text = isinstance(self.dtype, pd.StringDtype | pd.ArrowDtype)
        return pd.Series(values, dtype=self.dtype if is_text else object)


def _learn_style(numbers: np.ndarray, decimal_mark: str) -> dict[str, Any] | None:
    """How these labels are spelled; None if most are true numbers, and not text."""
    texts = [label.strip() for label in numbers if isinstance(label, str)]
    if 2 * len(texts) <= len(numbers):
        return None
    # The longest shows the thousands, if any does.
    return spelling.learn([*texts[:_N_EXAMPLES], max(texts, key=len)], decimal_mark)


def _outer_bounds(
    markers: dict[Any, int], numbers: np.ndarray, decimal_mark: str, decimals: int | None
) -> dict[str, float]:
    """The commonest bound below all the numbers and the commonest above, each with the amount that stands for it.

    Protecting the extremes would lose a rare one, which is therefore left to be a marker like any other.
    """
    found: dict[bool, tuple[str, float]] = {}
    for marker in sorted(markers, key=markers.__getitem__):
        censored = read_censored(marker)
        if censored is None or markers[marker] < MIN_GROUP or not len(numbers):
            continue
        limit = read_amounts([marker], decimal_mark)[0]
        # With the sign turned, a bound above the numbers is one below them.
        sign = 1 if censored.is_below else -1
        if sign * limit <= (sign * numbers).min():
            found[censored.is_below] = (marker, sign * _tick_below(sign * limit, decimals))
    return dict(found.values())


def _tick_below(limit: float, decimals: int | None) -> float:
    if decimals is None:
        return float(np.nextafter(limit, -np.inf))
    return float((np.ceil(np.round(limit * 10**decimals, 6)) - 1) / 10**decimals)
