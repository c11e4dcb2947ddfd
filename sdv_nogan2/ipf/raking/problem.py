"""Known totals as linear constraints on a sample's weights."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf import Solution, indicator_matrix, solve
from sdv_nogan2.ipf.divergence import Bounds
from sdv_nogan2.ipf.totals import Margin, Statistic

_TOTAL_IMPORTANCE = 1e4
"""Where totals conflict, the sum of the weights is held so many times harder than any other."""


@dataclass(frozen=True, eq=False)
class KnownTotals:
    """A margin or a statistic, as rows of the constraints."""

    name: str
    source: Margin | Statistic
    matrix: sparse.csr_array
    targets: np.ndarray


@dataclass(frozen=True, eq=False)
class WeightProblem:
    """What stays the same whichever controls the weights are to meet."""

    seed: np.ndarray
    total: float
    beta: float
    bounds: Bounds | None

    def solve(self, controls: list[KnownTotals]) -> Solution:
        """The weights that meet `controls`. A first constraint, held hardest, is the total."""
        everyone = sparse.csr_array(np.ones((1, len(self.seed))))
        matrix = sparse.vstack([everyone, *(control.matrix for control in controls)])
        targets = np.concatenate([[self.total], *(control.targets for control in controls)])
        importance = np.r_[_TOTAL_IMPORTANCE, np.ones(len(targets) - 1)]
        return solve(
            self.seed,
            matrix,
            targets,
            self.beta,
            total=self.total,
            importance=importance,
            relative=True,
            bounds=self.bounds,
        )

    def cannot_meet(self, controls: list[KnownTotals]) -> bool:
        """What can be met does not depend on beta, and least squares finds out soonest."""
        return not replace(self, beta=2).solve(controls).converged


def of_margin(margin: Margin, sample: pd.DataFrame) -> KnownTotals:
    matrix = indicator_matrix([margin.entries(sample)], [len(margin.targets)])
    return KnownTotals(margin.name, margin, sparse.csr_array(matrix), margin.targets)


def of_statistic(statistic: Statistic, sample: pd.DataFrame) -> KnownTotals:
    """A mean is met where the known values' differences from it sum to zero."""
    values = statistic.values(sample[statistic.column])
    target = statistic.amount
    if statistic.is_mean:
        values = np.nan_to_num(values - statistic.amount)
        target = 0.0
    return KnownTotals(statistic.name, statistic, sparse.csr_array(values[None]), np.array([target]))


def seed_weights(design: np.ndarray, controls: list[KnownTotals]) -> np.ndarray:
    """The design weights, but none for a row under a total of zero. Refuses a label that is left with no rows."""
    margins = [(control.source, control.matrix) for control in controls if isinstance(control.source, Margin)]
    seed = design
    for margin, matrix in margins:
        has_target = matrix.T @ (margin.targets > 0).astype(float) > 0
        seed = np.where(has_target, seed, 0)
    for margin, matrix in margins:
        _require_rows(margin, matrix @ seed)
    return seed


def _require_rows(margin: Margin, sums: np.ndarray) -> None:
    """Refuse a positive target for an entry whose rows have no weight, which `sums` gives for each."""
    empty = np.flatnonzero((margin.targets > 0) & (sums == 0))
    if len(empty):
        raise InputError(
            f"The totals for {margin.name!r} ask for {margin.entry_names[empty[0]]!r}, but the sample has no such "
            "row that the other totals allow. Merge it with another label, or make new rows with BetaIPFSynthesizer."
        )
