"""Effects that moved: how two columns go together when the rest are held equal, as a regression would tell it.

In a large table a clear effect may be a small correlation, so these are weighed against their own size.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sdv_nogan2.checks.faults.contrast import Contrast
from sdv_nogan2.checks.faults.correlations import Paired, weigh_change
from sdv_nogan2.checks.faults.fault import Fault
from sdv_nogan2.checks.faults.features import Feature, values_of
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
    """Each of some variables of one table on all the others. `values` are (variables, rows), standardised."""

    def __init__(self, rows: Rows, values: np.ndarray) -> None:
        self._rows = rows
        self._values = values
        self._precision = np.linalg.inv(_covariances(rows, values) + _RIDGE * np.eye(len(values)))

    def partial_correlations(self) -> np.ndarray:
        scales = np.sqrt(np.diag(self._precision))
        return -self._precision / np.outer(scales, scales)

    def residuals(self, pair: Sequence[int]) -> Paired:
        """What the rest leave unexplained of two variables."""
        own = self._precision[pair]
        mixtures = np.linalg.solve(own[:, pair], own)
        first, second = mixtures @ self._values
        return Paired(first, second, self._rows.weights, self._rows.units.of_rows)


def moved_effects(contrast: Contrast, variables: Sequence[Feature], n_tests: int) -> Iterator[Fault]:
    """None in a table with too few rows for a regression on all these variables."""
    real_values = standardise(contrast.real, variables)
    places = _distinct(_covariances(contrast.real, real_values))
    variables = [variables[place] for place in places]
    n_rows = min(len(contrast.real), len(contrast.made))
    if len(variables) < 2 or n_rows < _ROWS_FOR_EACH_VARIABLE * len(variables):
        return
    real = Regressions(contrast.real, real_values[places])
    made = Regressions(contrast.made, standardise(contrast.made, variables))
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


def _distinct(covariances: np.ndarray) -> list[int]:
    """The places of the variables that no earlier ones restate, as they do the last of a column's labels."""
    unexplained = covariances.copy()
    distinct = []
    for place, own in enumerate(unexplained):
        if own[place] >= _LEAST_NEWS:
            distinct.append(place)
            unexplained -= own[:, None] * (own / own[place])
    return distinct


def standardise(rows: Rows, variables: Sequence[Feature]) -> np.ndarray:
    """A (variables, rows) matrix. A null counts as the mean, and a variable that never varies is all 0."""
    matrix = values_of(rows, variables)
    is_null = np.isnan(matrix)
    varies = np.fmin.reduce(matrix, axis=1) < np.fmax.reduce(matrix, axis=1)
    matrix[is_null] = 0
    masses = np.where(varies, ~is_null @ rows.weights, 1)
    matrix -= (matrix @ rows.weights / masses)[:, None]
    matrix[is_null] = 0
    variances = np.square(matrix) @ rows.weights / rows.weights.sum()
    matrix /= np.sqrt(np.where(varies, variances, np.inf))[:, None]
    return matrix


def _covariances(rows: Rows, standardised: np.ndarray) -> np.ndarray:
    return (standardised * rows.weights) @ standardised.T / rows.weights.sum()
