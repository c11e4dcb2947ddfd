"""Known totals as linear constraints on a sample's weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.ipf import Solution
from sdv_nogan2.ipf.divergence import Bounds
from sdv_nogan2.ipf.linear import LinearTotals, TotalsSolver
from sdv_nogan2.ipf.totals import Margin, Marginals, Statistic


class RowKinds(NamedTuple):
    """Rows that count alike towards every total. Raking multiplies their weights by one factor."""

    of_rows: np.ndarray
    examples: pd.DataFrame  # a row of each kind

    @classmethod
    def find(cls, sample: pd.DataFrame, totals: Marginals) -> "RowKinds":
        margins = [*totals.margins, *(statistic.by for statistic in totals.statistics)]
        cuts = {id(labels): labels for margin in margins for labels in margin.labels}.values()
        codes = [labels.index_of(sample[labels.column]) for labels in cuts]
        codes += [pd.factorize(sample[statistic.column])[0] for statistic in totals.statistics]
        kinds = np.zeros(len(sample), np.int64)
        for own in codes:
            kinds = pd.factorize(kinds * (own.max() + 2) + own + 1)[0]
        rows = np.empty(kinds.max() + 1, np.int64)
        rows[kinds] = np.arange(len(sample))
        columns = [
            *(labels.column for labels in cuts),
            *(statistic.column for statistic in totals.statistics),
        ]
        return cls(kinds, sample[list(dict.fromkeys(columns))].iloc[rows])

    def sums(self, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.of_rows, weights, len(self.examples))


@dataclass(frozen=True, eq=False)
class KnownTotals:
    """A margin or a statistic, over the kinds of row."""

    name: str
    margin: Margin
    linear: LinearTotals
    is_statistic: bool = False

    @classmethod
    def of_margin(cls, margin: Margin, examples: pd.DataFrame) -> "KnownTotals":
        linear = LinearTotals.of_entries(margin.entries(examples), margin.figures, groups=margin.groups)
        return cls(margin.name, margin, linear)

    @classmethod
    def of_statistic(cls, statistic: Statistic, examples: pd.DataFrame) -> "KnownTotals":
        """A mean is the ratio of a sum to the weight of the rows that have a value."""
        values = statistic.values(examples[statistic.column])
        entries = np.where(np.isnan(values), -1, statistic.by.entries(examples))
        figures = statistic.by.figures
        groups = np.arange(len(figures)) if statistic.is_mean else None
        return cls(
            statistic.name, statistic.by, LinearTotals.of_entries(entries, figures, values, groups), True
        )


@dataclass(frozen=True, eq=False)
class WeightProblem:
    """Weights for the kinds of row."""

    kinds: RowKinds
    design: np.ndarray  # of each kind
    totals: Marginals
    beta: float
    bounds: Bounds | None

    @cached_property
    def controls(self) -> list[KnownTotals]:
        examples = self.kinds.examples
        controls = [KnownTotals.of_margin(margin, examples) for margin in self.totals.margins]
        return controls + [KnownTotals.of_statistic(one, examples) for one in self.totals.statistics]

    @cached_property
    def is_usable(self) -> np.ndarray:
        """Marks the kinds that are under no total of zero."""
        is_usable = np.ones(len(self.design), bool)
        for control in self.controls[: len(self.totals.margins)]:
            figures = control.margin.figures
            is_zero = (figures.targets == 0) | (figures.high == 0)
            is_usable &= control.linear.sums.T @ is_zero.astype(float) == 0
        return is_usable

    @property
    def seed(self) -> np.ndarray:
        """The design weights of the usable kinds, scaled to the total."""
        seed = self.design * self.is_usable
        return seed * (self.totals.total / (seed.sum() or 1))

    def solver(self, controls: list[KnownTotals]) -> TotalsSolver:
        return TotalsSolver(LinearTotals.stacked([one.linear for one in controls]), self.totals.total_figure)

    def solve(self) -> Solution:
        """Kinds under a total of zero get weight only if that was rounded, and nothing else will do."""
        solver = self.solver(self.controls)
        solution = solver.solve(self.seed, self.beta, relative=True, bounds=self.bounds)
        if solution.converged or self.is_usable.all():
            return solution
        with_zeros = solver.solve(self.design, self.beta, relative=True, bounds=self.bounds)
        return with_zeros if with_zeros.converged else solution

    def cannot_meet(self, controls: list[KnownTotals], bounds: Bounds | None) -> bool:
        """What can be met does not depend on beta, and least squares finds out soonest."""
        return not self.solver(controls).solve(self.seed, 2, relative=True, bounds=bounds).converged

    def with_margins(self, margins: list[Margin]) -> "WeightProblem":
        return replace(self, totals=self.totals._replace(margins=margins))
