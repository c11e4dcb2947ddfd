"""Totals that are the mean or the sum of a numeric column, named as in "mean(income)"."""

import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.amounts import as_numbers
from sdv_nogan2.ipf.totals.checks import require_columns, some

_NAME = re.compile(r"\s*(?P<function>mean|sum)\s*\((?P<argument>.+)\)\s*", re.IGNORECASE)


class Statistic(NamedTuple):
    """The mean or the sum of a numeric column."""

    is_mean: bool
    column: Hashable
    amount: float

    @property
    def name(self) -> str:
        function = "mean" if self.is_mean else "sum"
        return f"{function}({self.column})"

    def values(self, column: pd.Series) -> np.ndarray:
        """What each row adds. A null is NaN for a mean, which leaves it out, and adds nothing to a sum."""
        values = pd.to_numeric(column.astype(object), errors="coerce").astype("float64").to_numpy()
        is_bad = ~np.isfinite(values) & column.notna().to_numpy()
        if is_bad.any() or np.isnan(values).all():
            held = some(column[is_bad][:3]) or "only nulls"
            raise InputError(
                f"{self.name} needs finite numbers, but the column holds {held}. Give totals for its labels."
            )
        return values if self.is_mean else np.nan_to_num(values)

    def require_reachable(self, column: pd.Series, total: float) -> None:
        """Refuse an amount that no `total` rows with the values of `column` could give."""
        values = self.values(column)
        low = np.nanmin(values)
        high = np.nanmax(values)
        remedy = "Check its unit"
        if not self.is_mean:
            low *= total
            high *= total
            remedy += f", or give counts, since the rows number {total:,.10g} in all"
        if not low <= self.amount <= high:
            raise InputError(
                f"{self.name} is {self.amount:,.10g}, but the sample's values can only give {low:,.10g} to "
                f"{high:,.10g}. {remedy}."
            )


def function_named(name: Any) -> str | None:
    """For a name such as `Mean(income)` or `sum(income)`, "mean" or "sum". None for any other."""
    if isinstance(name, str) and (found := _NAME.fullmatch(name)):
        return found["function"].lower()
    return None


def read_statistic(name: str, amount: Any, known: pd.Index) -> Statistic:
    """From a name that `function_named` accepts. `known` holds the sample's column names."""
    found = _NAME.fullmatch(name)
    assert found is not None
    argument = re.sub(r"^`([^`]*)`$", r"\1", found["argument"].strip())
    column = {str(column): column for column in known}.get(argument, argument)
    require_columns((column,), known)
    number = as_numbers(pd.Series([amount], [name], object), "The total", signed=True)[0]
    return Statistic(function_named(name) == "mean", column, float(number))
