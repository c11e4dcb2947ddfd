"""The answer that an analysis gives on one table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from sdv_nogan2.checks.analyses.design import Matrices, ModelDesign
from sdv_nogan2.checks.analyses.solving import (
    curvatures,
    independent_columns,
    inverse_gram,
    least_squares,
    logistic,
    separated_columns,
)
from sdv_nogan2.common.wording import listed
from sdv_nogan2.engine.units import MIN_GROUP, Units

_CONCENTRATED = 0.85
"""A term rests on its few weightiest units if they have this much of its leverage. Four of five equals have 0.8."""

_CONCENTRATED_SLOPE = 0.95
"""The same for a number of many values. A group's term is its members' mean, but a slope is no one's value until the
other units have next to no say in it. Ordinary skewed amounts pass 0.85."""

_MANY_VALUES = 2 * MIN_GROUP
_MOST_NAMED = 8

UNKNOWN = "the rows give no estimate"
SEPARATED = "the outcome is predicted perfectly, so no finite coefficient exists. Compare shares instead"
FEW_OUTCOMES = (
    f"under {MIN_GROUP} of the units concerned have an outcome other than the usual one, and it could be worked out. "
    "Merge small groups"
)
FEW_LEVERS = (
    f"under {MIN_GROUP} units all but decide the coefficient, and it could give them away. "
    "Merge small groups, or take the logarithm of a skewed number"
)


@dataclass(frozen=True, eq=False)
class Estimate:
    """Plain data, with no real row. Each array but the Hessian's has an entry for each of `terms`.

    A sum is scaled to the size of the real table. A term that a table cannot estimate is NaN.
    """

    text: str
    design: ModelDesign
    n_rows: int  # of the real table
    mean_weight: float  # of its rows
    coefficients: np.ndarray
    errors: np.ndarray  # standard errors, clustered by unit (Liang and Zeger, 1986)
    inverse_hessian: np.ndarray  # of the mean loss over all rows; (regressors, regressors)
    obstacles: list[str]  # why a term may be neither held nor shown; empty if it may

    @classmethod
    def fit(
        cls, text: str, design: ModelDesign, real: pd.DataFrame, units: Units, weights: np.ndarray | None
    ) -> "Estimate":
        mean_weight = 1.0 if weights is None else float(np.mean(weights))
        nothing = np.empty(0)
        blank = cls(text, design, len(real), mean_weight, nothing, nothing, nothing, [])
        return blank.refit(real, units, weights)

    @property
    def terms(self) -> list[str]:
        return self.design.terms

    @property
    def is_shared(self) -> np.ndarray:
        """Whether each term rests on several units, and so may be held or shown."""
        return np.array(self.obstacles) == ""

    def omissions(self, fate: str) -> list[str]:
        """A sentence for each obstacle, which names its terms and says that they are `fate`."""
        terms: dict[str, list[str]] = {}
        for term, obstacle in zip(self.terms, self.obstacles, strict=True):
            if obstacle:
                terms.setdefault(obstacle, []).append(term)
        return [
            f"In {self.text!r}, {listed(names, _MOST_NAMED)} {'is' if len(names) == 1 else 'are'} {fate}: {obstacle}."
            for obstacle, names in terms.items()
        ]

    def influence(self, frame: pd.DataFrame, weights: np.ndarray | None = None) -> np.ndarray:
        """How far each row pulls each term from its value here: an array of (rows, terms).

        The mean of a column is about that table's coefficient less this one, and is 0 where the two are equal.
        A row's entries do not depend on the other rows. They are 0 if it has a null, but in a sum, where it
        counts as an amount of 0.
        """
        matrices, row_weights = self._problem(frame, weights)
        return self._influence(matrices, row_weights)

    def refit(
        self, frame: pd.DataFrame, units: Units | None = None, weights: np.ndarray | None = None
    ) -> "Estimate":
        """The same terms, estimated on another table."""
        units = units or Units.single(len(frame))
        matrices, row_weights = self._problem(frame, weights)
        n_regressors = matrices.regressors.shape[1]
        kept = independent_columns(matrices.regressors * np.sqrt(row_weights)[:, None])
        coefficients = np.zeros((n_regressors, matrices.outcomes.shape[1]))
        inverse_hessian = np.zeros((n_regressors, n_regressors))
        if kept:
            solution = self._solve(matrices.regressors[:, kept], matrices.outcomes, row_weights)
            coefficients[kept], inverse_hessian[np.ix_(kept, kept)] = solution
        fitted = replace(self, coefficients=coefficients.T.ravel(), inverse_hessian=inverse_hessian)

        influence = _by_unit(fitted._influence(matrices, row_weights), units) / max(len(frame), 1)
        errors = np.sqrt((influence**2).sum(axis=0) * len(units) / max(len(units) - 1, 1))
        is_estimable = np.tile(np.isin(np.arange(n_regressors), kept), matrices.outcomes.shape[1])
        hindered = {
            UNKNOWN: ~is_estimable,
            SEPARATED: fitted._are_separated(matrices, row_weights),
            FEW_LEVERS: fitted._have_few_levers(matrices, row_weights, units),
            FEW_OUTCOMES: fitted._have_few_outcomes(matrices, row_weights, units),
        }
        return replace(
            fitted,
            coefficients=np.where(is_estimable, fitted.coefficients, np.nan),
            errors=np.where(is_estimable, errors, np.nan),
            obstacles=np.select(list(hindered.values()), list(hindered), "").tolist(),
        )

    def _problem(self, frame: pd.DataFrame, weights: np.ndarray | None) -> tuple[Matrices, np.ndarray]:
        """The matrices, and each row's weight in the fit."""
        matrices = self.design.matrices(frame)
        relative = np.ones(len(frame))
        if weights is not None:
            relative = np.nan_to_num(np.asarray(weights, float)) / self.mean_weight
        if self.design.statistic != "sum":
            return matrices, relative * matrices.is_known
        # A group's sum is the mean of what every row adds to it, times the number of rows.
        scale = relative * self.mean_weight * self.n_rows
        additions = matrices.regressors * matrices.outcomes * scale[:, None]
        ones = np.ones(len(frame))
        return Matrices(additions, ones[:, None], ones > 0), ones

    def _solve(
        self, regressors: np.ndarray, outcomes: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients, and the inverse Hessian."""
        if not self.design.is_logistic:
            return least_squares(regressors, outcomes, weights), inverse_gram(
                regressors, weights / len(weights)
            )
        coefficients = logistic(regressors, outcomes, weights)
        curvature = curvatures(expit(regressors @ coefficients), outcomes)
        return coefficients, inverse_gram(regressors, weights * curvature / len(weights))

    def _influence(self, matrices: Matrices, weights: np.ndarray) -> np.ndarray:
        coefficients = np.nan_to_num(self.coefficients).reshape(matrices.outcomes.shape[1], -1)
        expected = matrices.regressors @ coefficients.T
        if self.design.is_logistic:
            expected = expit(expected)
        residuals = (matrices.outcomes - expected) * weights[:, None]
        levers = matrices.regressors @ self.inverse_hessian
        return (residuals[:, :, None] * levers[:, None, :]).reshape(len(weights), coefficients.size)

    def _are_separated(self, matrices: Matrices, weights: np.ndarray) -> np.ndarray:
        if not self.design.is_logistic:
            return np.zeros(len(self.coefficients), bool)
        return separated_columns(matrices.regressors[weights > 0], self.coefficients)

    def _have_few_levers(self, matrices: Matrices, weights: np.ndarray, units: Units) -> np.ndarray:
        levers = matrices.regressors @ self.inverse_hessian * weights[:, None]
        leverage = np.sort(_by_unit(levers**2, units), axis=0)
        is_slope = [len(pd.unique(regressor)) >= _MANY_VALUES for regressor in matrices.regressors.T]
        most = np.where(is_slope, _CONCENTRATED_SLOPE, _CONCENTRATED) * leverage.sum(axis=0)
        return np.tile(leverage[1 - MIN_GROUP :].sum(axis=0) >= most, matrices.outcomes.shape[1])

    def _have_few_outcomes(self, matrices: Matrices, weights: np.ndarray, units: Units) -> np.ndarray:
        """A mean of zeros and one claim is that claim, and a share of all but one names the one."""
        is_in_term = (matrices.regressors != 0) & (weights > 0)[:, None]
        are_few = []
        for outcome in matrices.outcomes.T:
            holders = [_by_unit(is_in_term * (outcome != usual)[:, None], units) for usual in (0, 1)]
            fewest = np.count_nonzero(holders, axis=1).min(axis=0)
            is_uniform = (fewest == 0) & (not self.design.is_logistic)
            are_few.append((fewest < MIN_GROUP) & ~is_uniform)
        return np.concatenate(are_few)


def _by_unit(matrix: np.ndarray, units: Units) -> np.ndarray:
    """The sum of each unit's rows."""
    if not units.repeat:
        return matrix
    return np.add.reduceat(matrix[units.by_unit].astype(float), units.starts)
