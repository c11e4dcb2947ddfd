"""`rake`."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.arguments import check_between, check_whole
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf import Solution
from sdv_nogan2.ipf.divergence import read_bounds
from sdv_nogan2.ipf.raking.conflicts import report_failure
from sdv_nogan2.ipf.raking.problem import KnownTotals, RowKinds, WeightProblem
from sdv_nogan2.ipf.raking.replicates import rake_again, read_replicates
from sdv_nogan2.ipf.raking.result import Raking
from sdv_nogan2.ipf.raking.thin_cells import in_the_way, merge_thin_cells, require_rows, with_fewer_than
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.ipf.totals import parse_marginals
from sdv_nogan2.ipf.totals.amounts import read_weights
from sdv_nogan2.ipf.totals.checks import require_table, some
from sdv_nogan2.ipf.totals.merging import warn_of_mergers


def rake(
    data: pd.DataFrame,
    marginals: Any,
    weight: Any = None,
    bounds: tuple[float | None, float | None] | None = None,
    beta: float = 1.0,
    *,
    total_tolerance: float = TOTAL_TOLERANCE,
    min_rows: int = 1,
    replicates: Any = None,
    replicate_scale: float | str | None = None,
    strata: Hashable | None = None,
    clusters: Hashable | None = None,
    random_state: int | None = 0,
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
        min_rows: A cell with fewer rows is merged with its neighbour, with a warning.
        replicates: For standard errors. The survey's replicate weights, as a list of columns, a regular expression
            for their names, or a table. Or the number of bootstrap replicates to make: 200 if there are `strata`
            or `clusters`.
        replicate_scale: How the survey's own replicates were made: "bootstrap", "brr", "jackknife" or
            "successive-difference". Or the number by which their squared deviations are multiplied.
        strata: The column of strata, for the replicates that are made.
        clusters: The column of primary sampling units. By default each row is one.
        random_state: Fixes the replicates that are made. None draws a new seed.

    Returns:
        A `Raking`. Where totals conflict it has the nearest weights, and there is a warning.

    Raises:
        InputError: If no weights within `bounds` meet the totals.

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
    check_whole("min_rows", min_rows, 1)
    limits = read_bounds(bounds)
    if weight is None:
        weight = np.ones(len(data))
    design = read_weights(data, weight, "weight")
    replicated = read_replicates(data, design, replicates, replicate_scale, (strata, clusters), random_state)
    is_live = design > 0
    live: Any = slice(None) if is_live.all() else is_live
    sample = data[live]
    totals = parse_marginals(marginals, sample, total_tolerance, design[live])
    if not totals.margins and not totals.statistics:
        raise InputError("There are no totals. Give some, such as {'sex': {'F': 510, 'M': 490}}.")

    kinds = RowKinds.find(sample, totals)
    problem, solution = _solve(WeightProblem(kinds, kinds.sums(design[live]), totals, beta, limits), min_rows)
    if not solution.converged:
        report_failure(problem, solution, total_tolerance)
    weights = np.zeros(len(data))
    weights[live] = design[live] * (solution.weights / problem.design)[kinds.of_rows]
    fit = _fit(problem, solution.weights)
    raked = pd.Series(weights, data.index, name="weight")
    if replicated is None:
        return Raking(raked, fit, solution.converged)
    replicated.weights[:, live] = rake_again(problem, solution.weights, replicated.weights[:, live])
    again = pd.DataFrame(replicated.weights.T, data.index, replicated.names, copy=False)
    return Raking(raked, fit, solution.converged, again, replicated.scale)


def _solve(problem: WeightProblem, min_rows: int) -> tuple[WeightProblem, Solution]:
    """The problem with its thin cells merged, and its solution. More are merged only if that meets the totals."""
    problem, mergers = merge_thin_cells(problem, with_fewer_than(min_rows))
    require_rows(problem)
    solution = problem.solve()
    if not solution.converged:
        coarser, further = merge_thin_cells(problem, in_the_way)
        if further and (better := coarser.solve()).converged:
            warn_of_mergers(mergers + further)
            return coarser, better
    warn_of_mergers(mergers)
    return problem, solution


def _fit(problem: WeightProblem, weights: np.ndarray) -> pd.DataFrame:
    """`Raking.fit`, from the weights of the kinds."""
    before = problem.design * (problem.totals.total / problem.design.sum())
    fit = pd.concat([_fit_of(one, before, weights) for one in problem.controls], ignore_index=True)
    lacking = fit[fit["result"].isna() & fit["target"].notna()]
    if len(lacking):
        labels = some(lacking["label"] + " of " + lacking["margin"])
        warn_user(f"No row with any weight is in the groups of {labels}, so those totals are not used.")
    return fit


def _fit_of(control: KnownTotals, before: np.ndarray, after: np.ndarray) -> pd.DataFrame:
    margin = control.margin
    figures = margin.figures
    results = control.linear.results(after)
    columns: dict[str, Any] = {"margin": control.name, "label": margin.entry_names, "given": margin.given}
    columns |= {"target": figures.targets, "low": figures.low, "high": figures.high}
    columns |= {
        "before": control.linear.results(before),
        "result": results,
        "residual": figures.residuals(results),
    }
    return pd.DataFrame(columns)
