"""From rows to the matrices of an analysis. A mean by group is a regression on the groups, and so is a share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.checks.analyses.covariates import Covariate
from sdv_nogan2.checks.analyses.syntax import Statistic

NUMBER = -1
"""In place of a level, for a covariate that is a number."""

Regressor = list[tuple[int, int]]
"""The covariates whose product it is, each by its place, and with a level or `NUMBER`."""


class Crossing(NamedTuple):
    """The combinations of some covariates' labels that several units share. A row with any other is left out."""

    covariates: list[int]
    cells: list[tuple[int, ...]]


class Matrices(NamedTuple):
    """A row that is left out has zeros in both."""

    outcomes: np.ndarray  # (rows, outcomes)
    regressors: np.ndarray  # (rows, regressors)
    is_known: np.ndarray


@dataclass(frozen=True)
class ModelDesign:
    """It holds only labels that several units share."""

    statistic: Statistic
    outcome: Covariate
    outcome_levels: list[int]  # each is an outcome of 0 or 1; or just `NUMBER`
    covariates: list[Covariate]
    crossings: list[Crossing]
    regressors: list[Regressor]

    @property
    def is_logistic(self) -> bool:
        return self.statistic == "regression" and self.outcome.levels is not None

    @property
    def terms(self) -> list[str]:
        """The name of each coefficient: every regressor of the first outcome, and then of the next."""
        names = [[self._name(*part) for part in regressor] for regressor in self.regressors]
        if self.statistic == "regression":
            return [":".join(parts) or "Intercept" for parts in names]
        if self.statistic == "share" and self.outcome.levels is not None:
            shares = [_with_level(self.outcome, level) for level in self.outcome_levels]
            return [", ".join([share, *parts]) for share in shares for parts in names]
        return [", ".join(parts) or "all rows" for parts in names]

    def matrices(self, frame: pd.DataFrame) -> Matrices:
        outcome = self.outcome.read(frame)
        values = [covariate.read(frame) for covariate in self.covariates]
        is_known = ~np.isnan(np.sum([outcome, *values], axis=0))
        for crossing in self.crossings:
            cells = pd.MultiIndex.from_arrays([values[place] for place in crossing.covariates])
            is_known &= cells.isin(crossing.cells)
        outcomes = _products([outcome], [[(0, level)] for level in self.outcome_levels], is_known)
        return Matrices(outcomes, _products(values, self.regressors, is_known), is_known)

    def _name(self, place: int, level: int) -> str:
        return _with_level(self.covariates[place], level)


def _with_level(covariate: Covariate, level: int) -> str:
    if level == NUMBER:
        return covariate.text
    return f"{covariate.text}[{covariate.labels[level]}]"


def _products(
    values: Sequence[np.ndarray], regressors: Sequence[Regressor], is_known: np.ndarray
) -> np.ndarray:
    matrix = np.ones((len(is_known), len(regressors)), order="F")
    for column, regressor in enumerate(regressors):
        for place, level in regressor:
            matrix[:, column] *= values[place] if level == NUMBER else values[place] == level
    matrix[~is_known] = 0
    return matrix
