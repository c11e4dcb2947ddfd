"""What an expression leaves unexplained in each row, its *remainder*: an amount to add, or a rate to multiply by."""

from typing import NamedTuple

import numpy as np

NEIGHBOURS = 6
"""On each side of a value, from which its density is estimated."""


class Baseline(NamedTuple):
    """An expression's value in each row, and how a remainder joins it."""

    values: np.ndarray
    is_factor: bool = False

    def amounts(self, remainders: np.ndarray | float) -> np.ndarray:
        if self.is_factor:
            return self.values * remainders
        return self.values + remainders

    def remainders(self, amounts: np.ndarray) -> np.ndarray:
        """Those that give these amounts. Not finite where none does."""
        if not self.is_factor:
            return amounts - self.values
        with np.errstate(all="ignore"):
            return amounts / self.values

    @property
    def slopes(self) -> np.ndarray:
        """How far each amount moves with its remainder."""
        if self.is_factor:
            return np.abs(self.values)
        return np.ones(len(self.values))

    def take(self, rows: np.ndarray) -> "Baseline":
        return Baseline(self.values[rows], self.is_factor)

    def matches(self, remainders: np.ndarray, amounts: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
        """(remainders, rows): where each gives the amount."""
        return np.abs(self.amounts(remainders[:, None]) - amounts) <= tolerance

    def chances(self, amounts: np.ndarray, step: float) -> np.ndarray:
        """Of each amount, if the remainder had a distribution of its own. NaN where there is no remainder."""
        remainders = self.remainders(amounts)
        rows = np.isfinite(remainders)
        chances = np.full(len(amounts), np.nan)
        if np.count_nonzero(rows) > 1:
            with np.errstate(over="ignore"):
                chances[rows] = _densities(remainders[rows], step / self.slopes[rows])
        return chances


def own_chances(amounts: np.ndarray, step: float) -> np.ndarray:
    """Of each amount, with no rule."""
    return Baseline(np.zeros(len(amounts))).chances(amounts, step)


def _densities(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The chance of falling within a step of each value, by its nearest neighbours on either side."""
    order = values.argsort()
    ordered = values[order]
    steps = steps[order]
    low = ordered.searchsorted(ordered - steps / 2)
    high = ordered.searchsorted(ordered + steps / 2, "right") - 1
    first = np.maximum(low - NEIGHBOURS, 0)
    last = np.minimum(high + NEIGHBOURS, len(values) - 1)
    smooth = (last - first) * steps / (ordered[last] - ordered[first] + steps)
    chances = np.empty(len(values))
    chances[order] = np.maximum(np.maximum(high - low, smooth), 1e-12) / len(values)
    return chances
