"""One factor of an analysis, computed for any table in the way that it was for the real one."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.checks.analyses.syntax import read_factor
from sdv_nogan2.checks.faults.columns import as_floats, category_codes
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.reading import Reading, read_values
from sdv_nogan2.common.expressions import UNREADABLE, Expression, Operation
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.errors import InputError

OTHER = "(other)"
_SECONDS_A_DAY = 86_400
_TESTS_OF_NULLS = ("isna", "isnull", "notna", "notnull")


@dataclass(frozen=True)
class Covariate:
    """Numbers, or labels. Dates count in days."""

    text: str
    readings: dict[str, Reading]  # of the columns that it names
    levels: list[Any] | None = None  # the labels that several units share; None for numbers
    has_other: bool = False  # the remaining labels are one further level, and not nulls

    @classmethod
    def learn(cls, text: str, real: pd.DataFrame, units: Units, as_labels: bool = False) -> "Covariate":
        tree, is_marked = read_factor(text)
        readings = {name: _reading(column_of(real, name)) for name in tree.variables}
        covariate = cls(text, readings)
        values, is_known = covariate._evaluate(real)
        if not is_known.any():
            raise InputError(f"{text!r} is null in every row. Leave it out of the analysis.")
        if as_labels or is_marked or values.dtype.kind not in "fb":
            return covariate._with_levels(values.where(is_known), units)
        if n_lost := int(np.sum(is_known & ~np.isfinite(values.to_numpy(float)))):
            raise InputError(
                f"{text!r} is not a finite number in {n_lost:,} real rows. "
                "For the logarithm of an amount that may be 0, write log1p."
            )
        return covariate

    @property
    def labels(self) -> list[Any]:
        """A name for each code."""
        return [*(self.levels or []), *[OTHER] * self.has_other]

    def read(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's number, or the code of its label. NaN if it has none."""
        values, is_known = self._evaluate(frame)
        if self.levels is None:
            numbers = values.to_numpy(float)
            return np.where(is_known & np.isfinite(numbers), numbers, np.nan)
        codes = category_codes(values, self.levels)
        return np.where(is_known & (codes < len(self.labels)), codes, np.nan)

    def _evaluate(self, frame: pd.DataFrame) -> tuple[pd.Series, np.ndarray]:
        """The values, and whether the columns that they come from are known."""
        tree, _ = read_factor(self.text)
        columns = {name: _values(column_of(frame, name), reading) for name, reading in self.readings.items()}
        is_known = np.ones(len(frame), bool)
        for name in _needed(tree):
            is_known &= columns[name].notna().to_numpy()
        if isinstance(tree, Operation):
            columns = {name: pd.Series(np.asarray(column)) for name, column in columns.items()}
        try:
            with np.errstate(all="ignore"):
                return pd.Series(tree.evaluate(columns), pd.RangeIndex(len(frame))), is_known
        except UNREADABLE:
            # The error's own words may quote a real value.
            raise InputError(
                f"{self.text!r} cannot be computed. Do arithmetic on numbers only, compare labels with == or "
                "!=, and put each comparison in brackets."
            ) from None

    def _with_levels(self, values: pd.Series, units: Units) -> "Covariate":
        codes, distinct = pd.factorize(values)
        is_shared = units.count(codes + 1, len(distinct) + 1)[1:] >= MIN_GROUP
        if not is_shared.any():
            raise InputError(
                f"No value of {self.text!r} is shared by {MIN_GROUP} units, so it cannot serve as labels. "
                "Leave it out of the analysis, or use fewer groups."
            )
        shared = distinct[is_shared]
        if isinstance(shared, pd.CategoricalIndex):
            levels = shared.sort_values().tolist()
        else:
            levels = sorted(map(_plain, shared.tolist()), key=_numbers_before_text)
        is_rare = np.append(~is_shared, False)[codes]
        return replace(self, levels=levels, has_other=units.count_marked(is_rare) >= MIN_GROUP)


def column_of(frame: pd.DataFrame, name: str) -> pd.Series:
    """Headings that are not text are named by their text."""
    names = [str(heading) for heading in frame.columns]
    if name not in names:
        nearest = get_close_matches(name, names, n=3, cutoff=0)
        raise InputError(
            f"An analysis names {name!r}, which is not a column. The nearest are {nearest}. "
            "Put a name with spaces or signs between backticks."
        )
    return frame.iloc[:, names.index(name)].reset_index(drop=True)


def _reading(column: pd.Series) -> Reading:
    if column.dtype.kind in "iuf":
        return Reading("number")
    if isinstance(column.dtype, pd.CategoricalDtype) or column.isna().all():
        return Reading("label")
    return read_values(column.dropna().drop_duplicates())


def _values(column: pd.Series, reading: Reading) -> pd.Series:
    if reading.sdtype == "categorical":
        return column if isinstance(column.dtype, pd.CategoricalDtype) else _as_objects(column)
    numbers = as_floats(column, Description.of(reading))
    if reading.kind == "date" or column.dtype.kind == "m":
        numbers = numbers / _SECONDS_A_DAY
    return pd.Series(numbers)


def _as_objects(column: pd.Series) -> pd.Series:
    return pd.Series(column.to_numpy(object, na_value=np.nan), dtype=object)


def _needed(tree: Expression) -> set[str]:
    """The columns in which a null leaves the value unknown."""
    if not isinstance(tree, Operation):
        return set(tree.variables)
    if tree.operator in _TESTS_OF_NULLS:
        return set()
    return set().union(*map(_needed, tree.operands))


def _plain(label: Any) -> Any:
    if isinstance(label, float) and label.is_integer():
        return int(label)
    return label


def _numbers_before_text(label: Any) -> tuple[int, Any]:
    if isinstance(label, Real):
        return 0, label
    return 1, str(label)
