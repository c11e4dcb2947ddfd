"""`rake`, and its result."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.arguments import check_between
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.divergence import read_bounds
from sdv_nogan2.ipf.raking.conflicts import report_failure
from sdv_nogan2.ipf.raking.problem import KnownTotals, WeightProblem, of_margin, of_statistic, seed_weights
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.ipf.totals import Margin, Statistic, parse_marginals
from sdv_nogan2.ipf.totals.amounts import read_weights
from sdv_nogan2.ipf.totals.checks import require_table


@dataclass(frozen=True, eq=False)
class Raking:
    """What `rake` returns.

    Attributes:
        weights: A Series under the data's own index. It sums to the total of the counts or, if every total is a
            share, to that of the design weights.
        fit: For each `margin` and `label`: the amount `given`, the reconciled `target`, the sample's figure
            `before` raking, the `result` and its `residual`.
        converged: Whether every total is met.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import rake
        >>> survey = pd.DataFrame({"sex": ["F", "M", "M", "M"]})
        >>> raked = rake(survey, {"sex": {"F": 60, "M": 60}})
        >>> raked.converged, round(raked.effective_sample_size, 2)
        (True, 3.0)
    """

    weights: pd.Series
    fit: pd.DataFrame
    converged: bool

    @property
    def effective_sample_size(self) -> float:
        """The size of an unweighted sample that is as precise, by Kish's formula (Σw)² / Σw²."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())

    @property
    def design_effect(self) -> float:
        """The factor by which unequal weights raise a variance: the weighted rows over their effective size."""
        return np.count_nonzero(self.weights) / self.effective_sample_size


def rake(
    data: pd.DataFrame,
    marginals: Any,
    weight: Any = None,
    bounds: tuple[float | None, float | None] | None = None,
    beta: float = 1.0,
    *,
    total_tolerance: float = TOTAL_TOLERANCE,
) -> Raking:
    """The weights nearest to the design weights that meet the totals.

    Args:
        data: The sample.
        marginals: The totals, as `BetaIPFSynthesizer` takes them.
        weight: The design weights: a column's name, or a number for each row. By default they are equal.
        bounds: The least and greatest ratio of a weight to its design weight, once those are scaled to the total.
            A row under a total of zero still gets no weight.
        beta: 1 is raking, and 2 linear calibration, held at or above zero.
        total_tolerance: How far, as a share, the margins' totals may differ.

    Returns:
        A `Raking`. Where totals conflict it has the nearest weights, and there is a warning.

    Raises:
        InputError: If no row has a label with a positive total, or no weights within `bounds` meet the totals.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import rake
        >>> survey = pd.DataFrame({"sex": ["F", "M", "M", "M"]})
        >>> rake(survey, {"sex": {"F": 60, "M": 60}}).weights.round(3).tolist()
        [60.0, 20.0, 20.0, 20.0]
    """
    require_table(data, "data")
    check_between("beta", beta, 0, np.inf)
    check_between("total_tolerance", total_tolerance, 0, np.inf)
    limits = read_bounds(bounds)
    if weight is None:
        weight = np.ones(len(data))
    design = read_weights(data, weight, "weight")
    is_live = design > 0
    sample = data[is_live]
    margins, statistics, total, _ = parse_marginals(marginals, sample, total_tolerance, design[is_live])
    controls = [of_margin(margin, sample) for margin in margins]
    controls += [of_statistic(statistic, sample) for statistic in statistics]
    if not controls:
        raise InputError("There are no totals. Give some, such as {'sex': {'F': 510, 'M': 490}}.")

    problem = WeightProblem(seed_weights(design[is_live], controls), total, beta, limits)
    solution = problem.solve(controls)
    if not solution.converged:
        report_failure(problem, controls, solution)
    weights = np.zeros(len(data))
    weights[is_live] = solution.weights
    before = design[is_live] * (total / design.sum())
    fit = pd.concat([_fit(one, sample, before, solution.weights) for one in controls], ignore_index=True)
    fit["residual"] = fit["result"] - fit["target"]
    return Raking(pd.Series(weights, data.index, name="weight"), fit, solution.converged)


def _fit(control: KnownTotals, sample: pd.DataFrame, before: np.ndarray, after: np.ndarray) -> pd.DataFrame:
    """The control's rows of `Raking.fit`, from the weights before and after."""
    source = control.source
    columns: dict[str, Any] = {"margin": control.name}
    if isinstance(source, Margin):
        columns |= {"label": source.entry_names, "given": source.given, "target": source.targets}
        columns |= {"before": control.matrix @ before, "result": control.matrix @ after}
    else:
        column = sample[source.column]
        columns |= {"label": [""], "given": source.amount, "target": source.amount}
        columns |= {"before": _weighted(source, column, before), "result": _weighted(source, column, after)}
    return pd.DataFrame(columns)


def _weighted(statistic: Statistic, column: pd.Series, weights: np.ndarray) -> float:
    """The column's mean or sum under these weights."""
    values = statistic.values(column)
    weighted_sum = np.nansum(values * weights)
    if statistic.is_mean:
        return weighted_sum / (weights @ ~np.isnan(values))
    return weighted_sum
