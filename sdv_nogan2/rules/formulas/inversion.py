"""Find, row by row, the input for which an expression takes a given value. It need not be one that algebra solves."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.common.expressions import Expression
from sdv_nogan2.rules.formulas.algebra import Amounts, evaluate

_STRAIGHT = 1e-3
"""The bend, as a share of the rise, up to which a curve is taken for a line."""

_BISECTIONS = 56
"""Enough to reach the last digit of a float."""

_REACH = 16
"""Bisection looks this many times past the input's range, but keeps its sign."""


class PartialFunction(NamedTuple):
    """An expression as a function of one input, with the others as each row has them."""

    expression: Expression
    column: int
    extent: tuple[float, float]  # of that input
    others: Amounts

    def at(self, values: np.ndarray) -> np.ndarray:
        return evaluate(self.expression, {**self.others, self.column: values})

    def directions(self, n_rows: int) -> np.ndarray:
        """1 where it rises from one end of the extent to the other, -1 where it falls, and 0 where it is level."""
        first, last = (self.at(np.full(n_rows, end)) for end in self.extent)
        return np.sign(last - first)

    def inverse(self, targets: np.ndarray) -> np.ndarray:
        """The input that gives each target, or NaN."""
        values, is_bent = self._interpolate(targets)
        rows = np.flatnonzero(is_bent)
        if len(rows):
            others = {column: amounts.take(rows) for column, amounts in self.others.items()}
            values[rows] = self._replace(others=others)._bisect(targets[rows])
        return values

    def inverse_if_linear(self, targets: np.ndarray) -> np.ndarray:
        """As `inverse`, but NaN wherever the curve is no line."""
        return self._interpolate(targets)[0]

    def _interpolate(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse in the rows where the curve is a line, and the rows that need a search."""
        low, high = self.extent
        trials = low + (high - low or 1) * np.array([0.25, 0.5, 0.75])
        first, middle, last = (self.at(np.full(len(targets), trial)) for trial in trials)
        with np.errstate(all="ignore"):
            is_linear = np.abs(first + last - 2 * middle) <= _STRAIGHT * np.abs(last - first)
            values = trials[0] + (targets - first) / (last - first) * (trials[2] - trials[0])
        is_bent = ~is_linear & ~np.isnan(targets + last)
        return np.where(np.isfinite(values) & is_linear, values, np.nan), is_bent

    def _bisect(self, targets: np.ndarray) -> np.ndarray:
        least, greatest = self.extent
        low = np.full(len(targets), min(least / _REACH, least * _REACH))
        high = np.full(len(targets), max(greatest / _REACH, greatest * _REACH))
        rises = self.at(high) > self.at((low + high) / 2)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            found = self.at(middle)
            is_past = np.where(rises, found >= targets, found <= targets)
            low = np.where(is_past, low, middle)
            high = np.where(is_past, middle, high)
        return np.where(np.isclose(self.at(high), targets, rtol=1e-6), high, np.nan)
