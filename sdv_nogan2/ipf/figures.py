"""A total is an interval, most often with a published figure inside it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Figures:
    """Totals, in arrays of one shape. A second axis, if there is one, runs over zones.

    A target is met exactly if it can be, and otherwise moves within its interval. A total whose target is NaN,
    such as a suppressed cell, is *free*: anywhere in its interval is as good as anywhere else.
    """

    targets: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def exact(cls, targets: Any) -> "Figures":
        """These targets, with no room to move."""
        targets = np.asarray(targets, dtype=np.float64)
        return cls(targets, targets, targets)

    @classmethod
    def free(cls, shape: Any) -> "Figures":
        """Counts of which nothing is known."""
        return cls(np.full(shape, np.nan), np.zeros(shape), np.full(shape, np.inf))

    @classmethod
    def joined(cls, parts: Iterable["Figures"], join: Any = np.concatenate) -> "Figures":
        """The parts end to end, or as another function such as `np.stack` joins them."""
        arrays = zip(*((part.targets, part.low, part.high) for part in parts), strict=True)
        return cls(*map(join, arrays))

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, places: Any) -> "Figures":
        return Figures(self.targets[places], self.low[places], self.high[places])

    def __mul__(self, factors: Any) -> "Figures":
        """In other units. The factors are not negative, and a zero leaves nothing even of an open end."""
        is_kept = np.asarray(factors) > 0
        return Figures(
            *(np.where(is_kept, ends, 0) * factors for ends in (self.targets, self.low, self.high))
        )

    @property
    def is_free(self) -> np.ndarray:
        return np.isnan(self.targets)

    @property
    def least(self) -> np.ndarray:
        """Each target, or the low end of a free total."""
        return np.where(self.is_free, self.low, self.targets)

    def where(self, is_kept: np.ndarray, others: "Figures") -> "Figures":
        """With `others` in place of those that are not kept."""
        return Figures.joined([self, others], lambda pair: np.where(is_kept, *pair))

    def total(self) -> "Figures":
        """Their sum, which is free if one of them is. It keeps the first axis, with length 1."""
        return Figures(*(ends.sum(axis=0, keepdims=True) for ends in (self.targets, self.low, self.high)))

    def summed(self, groups: np.ndarray, n_groups: int) -> "Figures":
        """The sum of each group. A total of group -1 is in none."""
        places = np.flatnonzero(groups >= 0)
        members = sparse.csr_array((np.ones(len(places)), (groups[places], places)), (n_groups, len(groups)))
        return Figures(members @ self.targets, members @ self.low, members @ self.high)

    def aimed_at(self, targets: np.ndarray) -> "Figures":
        """With other targets. An interval grows to take in its own."""
        return Figures(targets, np.fmin(self.low, targets), np.fmax(self.high, targets))

    def reaching(self, low: np.ndarray, high: np.ndarray) -> "Figures":
        """With intervals that reach at least so far. NaN changes nothing."""
        return Figures(self.targets, np.fmin(self.low, low), np.fmax(self.high, high))

    def give_or_take(self, errors: np.ndarray | float) -> "Figures":
        """With intervals that reach at least so far on either side of each target, though not across zero."""
        low = self.targets - errors
        return self.reaching(np.where(self.targets >= 0, np.maximum(low, 0), low), self.targets + errors)

    def held(self) -> "Figures":
        """With no room to move, but for those that are free."""
        return self.where(self.is_free, Figures.exact(self.targets))

    def excess(self, results: np.ndarray) -> np.ndarray:
        """How far each result lies above its interval or, if negative, below it."""
        return results - np.clip(results, self.low, self.high)

    def residuals(self, results: np.ndarray) -> np.ndarray:
        """Each result less its target or, where that is free, less the nearest point of its interval."""
        return np.where(self.is_free, self.excess(results), results - self.targets)
