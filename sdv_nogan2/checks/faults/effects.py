"""Effects that moved: how two columns go together when the rest are held equal, as a regression would tell it.

In a large table a clear effect may be a small correlation, so these are weighed against their own size.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sdv_nogan2.checks.faults.contrast import Contrast
from sdv_nogan2.checks.faults.correlations import Paired, weigh_change
from sdv_nogan2.checks.faults.fault import Fault
from sdv_nogan2.checks.faults.features import Feature
from sdv_nogan2.checks.faults.relations import ADVICE, describe_change
from sdv_nogan2.checks.faults.rows import Rows

GROSS_PART = 0.5
"""A partial correlation must move by this part of itself to matter."""

_LEAST_CHANGE = 0.05
"""And by this much, however many rows there are."""

_LEAST_NEWS = 0.1
"""Of a variable's variance, the part that earlier ones must leave. A wage has no effect beside its logarithm."""

_ROWS_FOR_EACH_VARIABLE = 10
_MOST_SUSPECTS = 50
_RIDGE = 1e-6


class Regressions:
    """Each of some variables of one table on all the others. A null counts as the mean."""

    def __init__(self, rows: Rows, variables: Sequence[Feature]) -> None:
        self._rows = rows
        self._values = _standardised(rows, variables)
        self._precision = np.linalg.inv(_covariances(rows, self._values) + _RIDGE * np.eye(len(variables)))

    def partial_correlations(self) -> np.ndarray:
        scales = np.sqrt(np.diag(self._precision))
        return -self._precision / np.outer(scales, scales)

    def residuals(self, pair: Sequence[int]) -> Paired:
        """What the rest leave unexplained of two variables."""
        mixtures = np.linalg.solve(self._precision[np.ix_(pair, pair)], self._precision[pair])
        first, second = mixtures @ self._values
        return Paired(first, second, self._rows.weights, self._rows.units.of_rows)


def moved_effects(contrast: Contrast, variables: Sequence[Feature], n_tests: int) -> Iterator[Fault]:
    """None in a table with too few rows for a regression on all these variables."""
    variables = _distinct(contrast.real, variables)
    n_rows = min(len(contrast.real), len(contrast.made))
    if len(variables) < 2 or n_rows < _ROWS_FOR_EACH_VARIABLE * len(variables):
        return
    real = Regressions(contrast.real, variables)
    made = Regressions(contrast.made, variables)
    real_correlations = real.partial_correlations()
    gaps = np.abs(made.partial_correlations() - real_correlations)
    limits = np.maximum(GROSS_PART * np.abs(real_correlations), _LEAST_CHANGE)
    names = np.array([variable.column for variable in variables])
    is_suspect = np.triu(gaps > limits * contrast.least_size) & (names[:, None] != names)
    for pair in np.argwhere(is_suspect)[np.argsort(-gaps[is_suspect])[:_MOST_SUSPECTS]].tolist():
        first, second = pair
        limit = float(limits[first, second])
        change = weigh_change(contrast, real.residuals(pair), made.residuals(pair), limit, n_tests)
        if change.size > contrast.least_size:
            words = describe_change(variables[first], variables[second], change)
            columns = variables[first].column, variables[second].column
            yield Fault("relation", columns, change.size, f"With the rest held equal, the {words}.", ADVICE)


def _distinct(real: Rows, variables: Sequence[Feature]) -> list[Feature]:
    """Without those that earlier ones restate, such as the last of a column's labels."""
    unexplained = _covariances(real, _standardised(real, variables))
    distinct = []
    for place, variable in enumerate(variables):
        variance = unexplained[place, place]
        if variance >= _LEAST_NEWS:
            distinct.append(variable)
            unexplained -= np.outer(unexplained[place], unexplained[place]) / variance
    return distinct


def _standardised(rows: Rows, variables: Sequence[Feature]) -> np.ndarray:
    """A (variables, rows) matrix. One that never varies is all 0."""
    matrix = np.zeros((len(variables), len(rows)))
    for standardised, variable in zip(matrix, variables, strict=True):
        values = variable.values(rows)
        is_known = ~np.isnan(values)
        known = values[is_known]
        if len(known) and known.min() < known.max():
            standardised[is_known] = known - np.average(known, weights=rows.weights[is_known])
            standardised /= np.sqrt(np.average(standardised**2, weights=rows.weights))
    return matrix


def _covariances(rows: Rows, standardised: np.ndarray) -> np.ndarray:
    return (standardised * rows.weights) @ standardised.T / rows.weights.sum()
