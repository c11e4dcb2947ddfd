"""Survey weights that meet known totals: raking, and its kin in the beta divergence."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sdv_nogan2.common.arguments import check_between
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf import Solution, indicator_matrix, solve
from sdv_nogan2.ipf.divergence import Bounds, read_bounds
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.ipf.solver import conflicting
from sdv_nogan2.ipf.totals import Margin, Statistic, parse_marginals
from sdv_nogan2.ipf.totals.coverage import MISSING
from sdv_nogan2.ipf.totals.forms import read_weights, require_table, some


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
    design = read_weights(data, np.ones(len(data)) if weight is None else weight, "weight")
    sample, is_live = data[design > 0], design > 0
    margins, statistics, total, _ = parse_marginals(marginals, sample, total_tolerance, design[is_live])
    controls = [_of_margin(one, sample) for one in margins] + [
        _of_statistic(one, sample) for one in statistics
    ]
    if not controls:
        raise InputError("There are no totals. Give some, such as {'sex': {'F': 510, 'M': 490}}.")
    seed = design[is_live]
    for control in controls[: len(margins)]:
        seed = seed * (control.matrix.T @ (control.targets > 0).astype(float) > 0)
    for margin, control in zip(margins, controls, strict=False):
        _require_rows(margin, control.matrix @ seed)

    solution = _solve(controls, seed, total, beta, limits)
    if not solution.converged:
        _report_failure(controls, solution, (seed, total, beta, limits))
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
    values = np.nan_to_num(statistic.values(sample[statistic.column]) - statistic.amount * statistic.is_mean)
    target = np.array([0 if statistic.is_mean else statistic.amount], float)
    return _Control(statistic.name, statistic, sparse.csr_array(values[None]), target)


def _require_rows(margin: Margin, sums: np.ndarray) -> None:
    if len(empty := np.flatnonzero((margin.targets > 0) & (sums == 0))):
        raise InputError(
            f"The totals for {margin.name!r} ask for {margin.entry_names[empty[0]]!r}, but the sample has no such "
            "row that the other totals allow. Merge it with another label, or make new rows with BetaIPFSynthesizer."
        )


def _solve(
    controls: list[_Control], seed: np.ndarray, total: float, beta: float, bounds: Bounds | None
) -> Solution:
    """A first constraint, held hardest, is the total."""
    matrix = sparse.vstack([sparse.csr_array(np.ones((1, len(seed)))), *(one.matrix for one in controls)])
    targets = np.concatenate([[total], *(one.targets for one in controls)])
    importance = np.r_[1e4, np.ones(len(targets) - 1)]
    return solve(
        seed, matrix, targets, beta, total=total, importance=importance, relative=True, bounds=bounds
    )


def _report_failure(
    controls: list[_Control], solution: Solution, problem: tuple[np.ndarray, float, float, Bounds | None]
) -> None:
    seed, total, _, bounds = problem

    def is_infeasible(kept: list[int], bounds: Bounds | None = bounds) -> bool:
        # What can be met does not depend on beta, and least squares finds out soonest.
        return not _solve([controls[place] for place in kept], seed, total, 2, bounds).converged

    if not solution.infeasible and not is_infeasible(list(range(len(controls)))):
        warnings.warn("Raking did not converge. Bring beta nearer to 1.", stacklevel=3)
        return
    places = conflicting(len(controls), is_infeasible)
    culprits = [controls[place] for place in places]
    names = some([control.name for control in culprits], 20)
    if bounds and not is_infeasible(list(places), None):
        raise InputError(
            f"No weights within {bounds[0]:g} to {bounds[1]:g} times the design weights meet the totals for {names}. "
            f"{_ratio_needed(culprits, seed * total / seed.sum(), bounds)}"
            "Widen the bounds, merge small labels, or leave one of these totals out."
        )
    conflict = f"No weights meet the totals for {names} together.{_kept_nulls(culprits)}"
    if bounds:
        raise InputError(f"{conflict} Wider bounds would not help. Correct one of them, or leave it out.")
    warnings.warn(f"{conflict} These come nearest, and the fit has the residuals.", stacklevel=3)


def _ratio_needed(controls: list[_Control], design: np.ndarray, bounds: Bounds) -> str:
    """A sentence on a label that is out of the bounds by itself, if there is one."""
    for control in controls:
        if isinstance(margin := control.source, Margin):
            for label, target, given in zip(
                margin.entry_names, margin.targets, control.matrix @ design, strict=True
            ):
                if target and not bounds[0] <= target / given <= bounds[1]:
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
    source = control.source
    if isinstance(source, Margin):
        stated = source.entry_names, source.given, source.targets
        figures = [control.matrix @ weights for weights in (before, after)]
    else:
        stated, values = (
            ([""], np.array([source.amount]), np.array([source.amount])),
            source.values(sample[source.column]),
        )
        figures = [
            np.nansum(values * weights) / (weights @ ~np.isnan(values) if source.is_mean else 1)
            for weights in (before, after)
        ]
    names = "margin", "label", "given", "target", "before", "result"
    return pd.DataFrame(dict(zip(names, (control.name, *stated, *figures), strict=True)))
