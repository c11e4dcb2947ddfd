"""The statistics that a sample is held to."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.holding.regressors import Regressor, read_all


class HeldTargets(Protocol):
    """Statistics that are means over rows. A row's *deviation* in each has a mean of 0 in the real table."""

    @property
    def n_rows(self) -> float:
        """Deviations are scaled so that the real mean's standard error is 1 over the root of this."""

    @property
    def tolerance(self) -> float:
        """In those standard errors. It holds for the root mean square over the statistics."""

    @property
    def most_spare(self) -> float:
        """The units that may be drawn to meet them, for each one that is kept."""

    def deviations(self, encoded: EncodedTable) -> np.ndarray:
        """(rows, statistics), in single precision."""

    def sums(self, encoded: EncodedTable) -> np.ndarray:
        """Of the deviations, over the rows."""

    def slopes(self, encoded: EncodedTable, errors: np.ndarray) -> np.ndarray:
        """The deviations times the `errors`: how much each row adds to them."""


@kernel
def multiply(
    scores: np.ndarray, factors: np.ndarray, means: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """Write (rows, statistics) deviations, from (scores, rows) `scores` and (statistics, 3) `factors`."""
    n_rows = len(out)
    # A few rows at a time, so that both the rows read and the rows written stay in cache.
    for start in range(0, n_rows, 32):
        stop = min(start + 32, n_rows)
        for statistic in range(len(factors)):
            first = scores[factors[statistic, 0]]
            second = scores[factors[statistic, 1]]
            third = scores[factors[statistic, 2]]
            for row in range(start, stop):
                product = first[row] * second[row] * third[row]
                out[row, statistic] = (product - means[statistic]) * scales[statistic]


@kernel
def add_products(scores: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    """Write each statistic's sum of products over the rows."""
    for statistic in range(len(factors)):
        first = scores[factors[statistic, 0]]
        second = scores[factors[statistic, 1]]
        third = scores[factors[statistic, 2]]
        total = 0.0
        for row in range(len(first)):
            total += first[row] * second[row] * third[row]
        out[statistic] = total


@dataclass(frozen=True, eq=False)
class HeldStatistics:
    """Each is the mean of a product of three *scores*, which are linear in a row's regressors.

    One score is a constant 1, so a product may also be of two, or be one alone. The third is 1 or a survey weight.
    """

    regressors: list[Regressor]
    transform: np.ndarray  # (scores, regressors + 1)
    factors: np.ndarray  # (statistics, 3): the scores in each product, the most needed statistic first
    means: np.ndarray
    scales: np.ndarray
    n_rows: float

    @property
    def tolerance(self) -> float:
        return tuning.HELD_TOLERANCE

    @property
    def most_spare(self) -> float:
        return tuning.MOST_SPARE

    def leading(self, n_statistics: int) -> "HeldStatistics":
        chosen = slice(n_statistics)
        return replace(
            self, factors=self.factors[chosen], means=self.means[chosen], scales=self.scales[chosen]
        )

    def scores(self, encoded: EncodedTable) -> np.ndarray:
        return self.transform @ read_all(self.regressors, encoded)

    def deviations(self, encoded: EncodedTable) -> np.ndarray:
        deviations = np.empty((encoded.n_rows, len(self.factors)), np.float32)
        multiply(self.scores(encoded), self.factors, self.means, self.scales, deviations)
        return deviations

    def sums(self, encoded: EncodedTable) -> np.ndarray:
        sums = np.empty(len(self.factors))
        add_products(self.scores(encoded), self.factors, sums)
        return (sums - encoded.n_rows * self.means) * self.scales

    def slopes(self, encoded: EncodedTable, errors: np.ndarray) -> np.ndarray:
        """As a quadratic form in the regressors, which needs no product for each statistic."""
        values = read_all(self.regressors, encoded)
        weights = (errors * self.scales).astype(np.float32)
        first, second, thirds = self.factors.T
        slopes = np.full(encoded.n_rows, -weights @ self.means)
        for third in np.unique(thirds):
            form = (self.transform[first].T * (weights * (thirds == third))) @ self.transform[second]
            slopes += np.einsum("ij,ij->j", form @ values, values) * (self.transform[third] @ values)
        return slopes
