"""What pairs of columns are compared by: ranks, and marks such as "is null" or "is 'north'"."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from sdv_nogan2.checks.faults.columns import MOST_LABELS, ComparedColumn
from sdv_nogan2.checks.faults.rows import Rows
from sdv_nogan2.engine.units import MIN_GROUP

Aspect = Literal["rank", "label", "null", "known", "zero", "positive"]
_PHRASES = {"null": "is null", "known": "is not null", "zero": "is 0", "positive": "is over 0"}


class Feature(NamedTuple):
    column: str
    aspect: Aspect
    code: int = 0  # of a label
    label: Any = None

    def values(self, rows: Rows) -> np.ndarray:
        """From 0 to 1. NaN for a null, unless nulls are what it marks."""
        cells = rows.cells[self.column]
        if self.aspect == "rank":
            return rows.distribution(self.column).ranks
        if self.aspect in ("null", "known"):
            return self.marks(rows).astype(float)
        return np.where(cells.is_null, np.nan, self.marks(rows))

    def marks(self, rows: Rows) -> np.ndarray:
        """Whether each row has it. Not for ranks."""
        if self.aspect == "label":
            return rows.codes(self.column) == self.code
        if self.aspect == "zero":
            return rows.numbers(self.column) == 0
        if self.aspect == "positive":
            return rows.numbers(self.column) > 0
        return rows.cells[self.column].is_null == (self.aspect == "null")

    def __str__(self) -> str:
        if self.aspect == "rank":
            return repr(self.column)
        if self.aspect == "label":
            return f"{self.column!r} is {self.label!r}"
        return f"{self.column!r} {_PHRASES[self.aspect]}"


def values_of(rows: Rows, variables: Sequence[Feature]) -> np.ndarray:
    """A (variables, rows) matrix."""
    return np.array([variable.values(rows) for variable in variables]).reshape(len(variables), len(rows))


def find_marks(real: Rows, column: ComparedColumn) -> list[Feature]:
    """Each is held by several real units, so it may be named."""
    name = column.name
    marks = [Feature(name, "label", code, label) for code, label in enumerate(column.labels[:MOST_LABELS])]
    null = Feature(name, "null")
    if _divides(real, null):
        marks += [null, Feature(name, "known")]
    zero = Feature(name, "zero")
    if column.is_quantity and not column.labels and not column.is_date and _divides(real, zero):
        marks += [zero, Feature(name, "positive")]
    return marks


def find_variables(real: Rows, column: ComparedColumn, marks: Sequence[Feature]) -> list[Feature]:
    """The features whose correlations are compared. None is the mirror image of another."""
    nulls = [mark for mark in marks if mark.aspect == "null"]
    if column.is_quantity and _varies(real, column.name):
        return [Feature(column.name, "rank"), *nulls]
    if column.is_quantity:
        return nulls
    labels = [mark for mark in marks if mark.aspect == "label"]
    if len(labels) == 1 and not _divides(real, labels[0]):
        return nulls
    if len(labels) == 2 and column.shared_share == 1:
        labels = labels[1:]
    return [*labels, *nulls]


def _varies(real: Rows, name: str) -> bool:
    """Whether several units lack the commonest value. Otherwise a correlation describes the few that do."""
    distribution = real.distribution(name)
    if not len(distribution.distinct):
        return False
    commonest = distribution.distinct[np.diff(distribution.shares_below).argmax()]
    is_other = ~real.cells[name].is_null & (real.numbers(name) != commonest)
    return real.units.count_marked(is_other) >= MIN_GROUP


def _divides(real: Rows, mark: Feature) -> bool:
    """Whether several units have it, and several lack it."""
    is_marked = mark.marks(real)
    return min(real.units.count_marked(is_marked), real.units.count_marked(~is_marked)) >= MIN_GROUP
