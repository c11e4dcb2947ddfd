"""A column as its distinct values, so that each is parsed, checked and looked up just once."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.numeral_form import NumeralForm
from sdv_nogan2.errors import InputError


@dataclass(frozen=True, eq=False)
class Factors:
    distinct: pd.Series  # in order of appearance, with the column's name and dtype, and no null
    codes: np.ndarray  # each row's place in `distinct`; -1 for a null
    null: Any = None  # how a column of objects spells its first null
    _ticks: dict[Any, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, column: "pd.Series | Factors") -> "Factors":
        if isinstance(column, Factors):
            return column
        values = column.values if isinstance(column.dtype, np.dtype) else column.array
        try:
            codes = pd.factorize(values)[0]
        except (TypeError, NotImplementedError) as error:
            raise InputError(
                f"Column {column.name!r} holds values such as {column.dropna().iloc[0]!r} that cannot be "
                "categories. Convert them to text, or leave the column out."
            ) from error
        # Written backwards, each code is left with its first row. The null's is last.
        firsts = np.full(codes.max(initial=-1) + 2, -1)
        firsts[codes[::-1]] = np.arange(len(codes) - 1, -1, -1)
        distinct = pd.Series(values.take(firsts[:-1]), dtype=column.dtype, name=column.name, copy=False)
        if firsts[-1] >= 0 and column.dtype == object:
            return cls(distinct, codes, null=values[firsts[-1]])
        return cls(distinct, codes)

    def take(self, rows: np.ndarray) -> "Factors":
        """Of some rows. Every distinct value stays, whether or not they hold it."""
        return Factors(self.distinct, self.codes[rows], self.null, self._ticks)

    def under(self, form: NumberForm | DateForm) -> "Factors":
        """With a null in place of each value that the form takes for one, such as "." among numbers."""
        if not isinstance(form, NumeralForm):
            return self
        is_value = ~form.are_missing(self.distinct)
        places = np.where(is_value, np.cumsum(is_value) - 1, -1)
        return Factors(self.distinct[is_value].reset_index(drop=True), self.spread(places, -1))

    def ticks(self, form: NumberForm | DateForm) -> np.ndarray:
        """The tick of each distinct value, which is read only once."""
        if form not in self._ticks:
            self._ticks[form] = form.read(self.distinct)
        return self._ticks[form]

    def spread(self, entries: np.ndarray, for_null: Any) -> np.ndarray:
        """Each row's, from one entry for each distinct value."""
        return np.concatenate((entries, [for_null])).take(self.codes)

    def renumbered(self) -> np.ndarray:
        """Each row's code, from 1 with no gaps among these rows, and 0 for a null."""
        codes = self.codes + 1
        is_used = np.bincount(codes, minlength=1) > 0
        is_used[0] = False
        return is_used.cumsum(dtype=np.int32).take(codes)
