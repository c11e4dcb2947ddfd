"""Counts, sums, means and conditional shares, as linear constraints on the weights of cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sdv_nogan2.ipf.constraints import indicator_matrix
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.solver import Solution, solve

_TOTAL_IMPORTANCE = 1e4
"""Where totals conflict, the sum of the weights is held so many times harder than any other."""

_MOST_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class LinearTotals:
    """Each figure is a weighted sum over cells or, if it is a ratio, such a sum over another: its *base*."""

    sums: sparse.csc_array  # (figures, cells), as are the bases
    bases: sparse.csc_array
    is_ratio: np.ndarray
    figures: Figures

    @classmethod
    def of_entries(
        cls,
        entries: np.ndarray,
        figures: Figures,
        amounts: np.ndarray | None = None,
        groups: np.ndarray | None = None,
    ) -> "LinearTotals":
        """From each cell's entry, or -1, and what it adds there. An entry's base is the weight of its group."""
        size = len(figures)
        members = indicator_matrix([entries], [size])
        sums = members
        if amounts is not None:
            sums = sparse.csc_array((amounts[entries >= 0], members.indices, members.indptr), members.shape)
        if groups is None:
            return cls(sums, sparse.csc_array(members.shape), np.zeros(size, bool), figures)
        grouping = indicator_matrix([groups], [groups.max() + 1])
        return cls(sums, sparse.csc_array(grouping.T @ (grouping @ members)), np.ones(size, bool), figures)

    @classmethod
    def stacked(cls, parts: Sequence["LinearTotals"]) -> "LinearTotals":
        """One below the other."""
        return cls(
            sparse.csc_array(sparse.vstack([part.sums for part in parts], format="csc")),
            sparse.csc_array(sparse.vstack([part.bases for part in parts], format="csc")),
            np.concatenate([part.is_ratio for part in parts]),
            Figures.joined(part.figures for part in parts),
        )

    @property
    def _ratios(self) -> np.ndarray:
        return np.where(self.is_ratio, np.nan_to_num(self.figures.targets), 0)

    @cached_property
    def matrix(self) -> sparse.csc_array:
        """A ratio is met where its sum, less the ratio times its base, is zero."""
        if not self.is_ratio.any():
            return self.sums
        return sparse.csc_array(self.sums - sparse.diags_array(self._ratios) @ self.bases)

    def results(self, weights: np.ndarray) -> np.ndarray:
        """The figures that these weights give. A ratio whose base has no weight is NaN."""
        divisors = np.where(self.is_ratio, self.bases @ weights, 1)
        return self.sums @ weights / np.where(divisors > 0, divisors, np.nan)

    def wanted(self, weights: np.ndarray) -> Figures:
        """What the rows of `matrix` should give, if the bases are as large as `weights` make them."""
        figures = self.figures
        ratios = self._ratios
        moved = Figures(figures.targets - ratios, figures.low - ratios, figures.high - ratios)
        return moved * np.where(self.is_ratio, self.bases @ weights, 1)


class TotalsSolver:
    """Solves for one set of totals, from any seed. A last constraint, held hardest, is the sum of the weights."""

    def __init__(self, totals: LinearTotals, total: Figures) -> None:
        self.totals = totals
        self.total = total
        everyone = indicator_matrix([np.zeros(totals.sums.shape[1], int)], [1])
        self.matrix = sparse.csc_array(sparse.vstack([totals.matrix, everyone], format="csc"))

    def solve(
        self, seed: np.ndarray, beta: float, usable: np.ndarray | None = None, **options: Any
    ) -> Solution:
        """The cells that are not `usable` get no weight. The options are those of `ipf.solve`."""
        total = float(self.total.targets[0])
        solution = self._solve(seed, beta, usable, seed * total / (seed.sum() or 1), options)
        # A ratio's interval is in proportion to its base, which the first solution tells better than the seed.
        figures = self.totals.figures
        has_moved = figures.is_free | ~np.isclose(self.totals.results(solution.weights), figures.targets)
        if (self.totals.is_ratio & has_moved & (figures.low < figures.high)).any():
            for _ in range(_MOST_ROUNDS):
                guess = solution.weights
                solution = self._solve(seed, beta, usable, guess, options)
                if self._has_settled(solution, guess):
                    break
        return solution

    def _has_settled(self, solution: Solution, guess: np.ndarray) -> bool:
        """Whether every ratio is in its interval, or the bases are as they were guessed."""
        totals = self.totals
        results = totals.results(solution.weights)
        is_outside = (results < totals.figures.low) | (results > totals.figures.high)
        if solution.converged and not (is_outside & totals.is_ratio).any():
            return True
        return bool(np.allclose(totals.bases @ solution.weights, totals.bases @ guess, rtol=1e-4))

    def _solve(
        self,
        seed: np.ndarray,
        beta: float,
        usable: np.ndarray | None,
        guess: np.ndarray,
        options: dict[str, Any],
    ) -> Solution:
        wanted = Figures.joined([self.totals.wanted(guess), self.total])
        cells: Any = slice(None)
        matrix = self.matrix
        if usable is not None and not usable.all():
            cells = usable
            matrix = matrix[:, usable]
        found = solve(
            seed[cells],
            matrix,
            wanted.targets,
            beta,
            total=float(self.total.targets[0]),
            intervals=(wanted.low, wanted.high),
            importance=np.r_[np.ones(len(wanted) - 1), _TOTAL_IMPORTANCE],
            **options,
        )
        weights = np.zeros(len(seed))
        weights[cells] = found.weights
        return Solution(weights, found.residuals[:-1], found.converged, found.infeasible, found.iterations)
