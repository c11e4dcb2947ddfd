"""Survey weights that meet known totals: raking, and its kin in the beta divergence."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sdv_nogan2.common.arguments import check_between
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf import Solution, indicator_matrix, solve
from sdv_nogan2.ipf.divergence import Bounds, read_bounds
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.ipf.solver import conflicting
from sdv_nogan2.ipf.totals import Margin, Statistic, parse_marginals
from sdv_nogan2.ipf.totals.amounts import read_weights
from sdv_nogan2.ipf.totals.checks import require_table, some
from sdv_nogan2.ipf.totals.coverage import MISSING

_TOTAL_IMPORTANCE = 1e4
"""Where totals conflict, the sum of the weights is held so many times harder than any other."""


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


@dataclass(frozen=True, eq=False)
class _Control:
    """A margin or a statistic, as rows of the constraints."""

    name: str
    source: Margin | Statistic
    matrix: sparse.csr_array
    targets: np.ndarray


@dataclass(frozen=True, eq=False)
class _WeightProblem:
    """What stays the same whichever controls the weights are to meet."""

    seed: np.ndarray
    total: float
    beta: float
    bounds: Bounds | None

    def solve(self, controls: list[_Control]) -> Solution:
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

    def cannot_meet(self, controls: list[_Control]) -> bool:
        """What can be met does not depend on beta, and least squares finds out soonest."""
        return not replace(self, beta=2).solve(controls).converged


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
    of_margins = [_of_margin(margin, sample) for margin in margins]
    controls = of_margins + [_of_statistic(statistic, sample) for statistic in statistics]
    if not controls:
        raise InputError("There are no totals. Give some, such as {'sex': {'F': 510, 'M': 490}}.")

    seed = design[is_live]
    for control in of_margins:
        has_target = control.matrix.T @ (control.targets > 0).astype(float) > 0
        seed = np.where(has_target, seed, 0)
    for margin, control in zip(margins, of_margins, strict=True):
        _require_rows(margin, control.matrix @ seed)

    problem = _WeightProblem(seed, total, beta, limits)
    solution = problem.solve(controls)
    if not solution.converged:
        _report_failure(problem, controls, solution)
    weights = np.zeros(len(data))
    weights[is_live] = solution.weights
    before = design[is_live] * (total / design.sum())
    fit = pd.concat([_fit(one, sample, before, solution.weights) for one in controls], ignore_index=True)
    fit["residual"] = fit["result"] - fit["target"]
    return Raking(pd.Series(weights, data.index, name="weight"), fit, solution.converged)


def _of_margin(margin: Margin, sample: pd.DataFrame) -> _Control:
    matrix = indicator_matrix([margin.entries(sample)], [len(margin.targets)])
    return _Control(margin.name, margin, sparse.csr_array(matrix), margin.targets)


def _of_statistic(statistic: Statistic, sample: pd.DataFrame) -> _Control:
    """A mean is met where the known values' differences from it sum to zero."""
    values = statistic.values(sample[statistic.column])
    target = statistic.amount
    if statistic.is_mean:
        values = np.nan_to_num(values - statistic.amount)
        target = 0.0
    return _Control(statistic.name, statistic, sparse.csr_array(values[None]), np.array([target]))


def _require_rows(margin: Margin, sums: np.ndarray) -> None:
    """Refuse a positive target for an entry whose rows have no weight, which `sums` gives for each."""
    empty = np.flatnonzero((margin.targets > 0) & (sums == 0))
    if len(empty):
        raise InputError(
            f"The totals for {margin.name!r} ask for {margin.entry_names[empty[0]]!r}, but the sample has no such "
            "row that the other totals allow. Merge it with another label, or make new rows with BetaIPFSynthesizer."
        )


def _report_failure(problem: _WeightProblem, controls: list[_Control], solution: Solution) -> None:
    """Name the totals that conflict: in an error if there are bounds, and otherwise in a warning."""
    if not solution.infeasible and not problem.cannot_meet(controls):
        warn_user("Raking did not converge. Bring beta nearer to 1.")
        return
    places = conflicting(len(controls), lambda kept: problem.cannot_meet([controls[place] for place in kept]))
    culprits = [controls[place] for place in places]
    names = some([control.name for control in culprits], 20)
    conflict = f"No weights meet the totals for {names} together.{_kept_nulls(culprits)}"
    if problem.bounds is None:
        warn_user(f"{conflict} These come nearest, and the fit has the residuals.")
        return
    if replace(problem, bounds=None).cannot_meet(culprits):
        raise InputError(f"{conflict} Wider bounds would not help. Correct one of them, or leave it out.")
    low, high = problem.bounds
    design = problem.seed * problem.total / problem.seed.sum()
    raise InputError(
        f"No weights within {low:g} to {high:g} times the design weights meet the totals for {names}. "
        f"{_ratio_needed(culprits, design, problem.bounds)}"
        "Widen the bounds, merge small labels, or leave one of these totals out."
    )


def _ratio_needed(controls: list[_Control], design: np.ndarray, bounds: Bounds) -> str:
    """A sentence on a label that is out of the bounds by itself, if there is one."""
    low, high = bounds
    for control in controls:
        margin = control.source
        if not isinstance(margin, Margin):
            continue
        sums = control.matrix @ design
        for label, target, given in zip(margin.entry_names, margin.targets, sums, strict=True):
            if target and not low <= target / given <= high:
                return f"{label!r} of {margin.name!r} needs {target / given:.3g} times its weight. "
    return ""


def _kept_nulls(controls: list[_Control]) -> str:
    """A sentence on the share of nulls, which is the one total in a conflict that the user never gave."""
    names = [
        one.name for one in controls if isinstance(one.source, Margin) and MISSING in one.source.entry_names
    ]
    if not names:
        return ""
    return f" The nulls of {some(names)} keep their share; if another total decides it, give None an amount."


def _fit(control: _Control, sample: pd.DataFrame, before: np.ndarray, after: np.ndarray) -> pd.DataFrame:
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
