"""A table's rows as arrays, with their units and weights."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults.columns import ComparedColumn
from sdv_nogan2.columns.order_statistics import borders_of_runs
from sdv_nogan2.engine.units import Units

_RUN = 10
"""A large table is thinned in runs of so many rows, so that most rows keep their unit's row before."""


class Distribution(NamedTuple):
    """Of the known values of a quantity."""

    distinct: np.ndarray  # in order
    shares_below: np.ndarray  # of the values before each, and then 1
    ranks: np.ndarray  # each row's mid-rank, from 0 to 1; NaN for a null

    @classmethod
    def of(cls, numbers: np.ndarray, weights: np.ndarray) -> "Distribution":
        known = (~np.isnan(numbers)).nonzero()[0]
        rows = known[numbers[known].argsort()]
        borders = borders_of_runs(numbers[rows])
        starts = borders[:-1]
        masses = np.add.reduceat(weights[rows], starts)
        below = np.zeros(len(borders))
        below[1:] = (masses / masses.sum()).cumsum()
        ranks = np.full(len(numbers), np.nan)
        ranks[rows] = ((below[:-1] + below[1:]) / 2).repeat(borders[1:] - starts)
        return cls(numbers[rows[starts]], below, ranks)

    def share_up_to(self, limits: np.ndarray) -> np.ndarray:
        return self.shares_below[self.distinct.searchsorted(limits, "right")]


class Rows:
    """The real rows or a sample's. Each array has an entry for each row."""

    def __init__(
        self, frame: pd.DataFrame, columns: Sequence[ComparedColumn], units: Units, weights: np.ndarray
    ) -> None:
        self.cells = {column.name: column.read(frame[column.name]) for column in columns}
        self.units = units
        self.weights = weights
        self._distributions: dict[str, Distribution] = {}
        self._n_independent: dict[str, float] = {}

    def __len__(self) -> int:
        return len(self.weights)

    def numbers(self, name: str) -> np.ndarray:
        numbers = self.cells[name].numbers
        assert numbers is not None
        return numbers

    def codes(self, name: str) -> np.ndarray:
        codes = self.cells[name].codes
        assert codes is not None
        return codes

    def distribution(self, name: str) -> Distribution:
        if name not in self._distributions:
            self._distributions[name] = Distribution.of(self.numbers(name), self.weights)
        return self._distributions[name]

    def share(self, is_marked: np.ndarray) -> float:
        return float(self.weights @ is_marked / self.weights.sum())

    def by_unit(self, terms: np.ndarray) -> np.ndarray:
        """The sum of each unit's terms."""
        if self.units.repeat:
            return np.bincount(self.units.of_rows, terms)
        return terms

    def n_independent(self, name: str) -> float:
        """How many independent rows of equal weight would say as much about a column (Kish, 1965)."""
        if name not in self._n_independent:
            effects = [self._design_effect(values) for values in self._aspects(name)]
            self._n_independent[name] = self.n_of_equal_weight / max([1.0, *effects])
        return self._n_independent[name]

    @cached_property
    def n_of_equal_weight(self) -> float:
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    def _aspects(self, name: str) -> list[np.ndarray]:
        """Whatever of a column a unit's rows may have in common."""
        if not self.units.repeat:
            return []
        cells = self.cells[name]
        aspects = [cells.is_null.astype(float)]
        if cells.numbers is not None:
            aspects.append(np.nan_to_num(self.distribution(name).ranks, nan=0.5))
        if cells.codes is not None:
            aspects += [(cells.codes == code).astype(float) for code in range(3)]
        return aspects

    def _design_effect(self, values: np.ndarray) -> float:
        if values.min() == values.max():
            return 1.0
        terms = self.weights * (values - self.share(values))
        sums = self.by_unit(terms)
        return float(sums @ sums / (terms @ terms))


def choose_rows(
    n_rows: int, units: Units | None, weights: np.ndarray | None, most_rows: int
) -> tuple[np.ndarray, Units, np.ndarray]:
    """Marks on up to about `most_rows` of the rows that have a weight; and their units and weights."""
    units = units or Units.single(n_rows)
    weights = np.ones(n_rows) if weights is None else np.asarray(weights, float)
    is_kept = weights > 0
    if n_rows > most_rows:
        run = _RUN if units.repeat else 1
        is_run_kept = np.random.default_rng(0).random(n_rows // run + 1) < most_rows / n_rows
        is_kept[units.by_unit] &= np.repeat(is_run_kept, run)[:n_rows]
    if is_kept.all():
        return is_kept, units, weights
    return is_kept, units.take(is_kept), weights[is_kept]
