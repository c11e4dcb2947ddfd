"""Say why no weights meet the totals, and what to change."""

import numpy as np

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.divergence import Bounds
from sdv_nogan2.ipf.raking.problem import KnownTotals, WeightProblem
from sdv_nogan2.ipf.solver import Solution, conflicting
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.words import MISSING


def report_failure(problem: WeightProblem, solution: Solution, tolerance: float) -> None:
    """Name the totals that conflict. With bounds that is an error, unless the totals only disagree a little."""
    controls = problem.controls
    bounds = problem.bounds
    if not solution.infeasible and not problem.cannot_meet(controls, bounds):
        warn_user("Raking did not converge. Bring beta nearer to 1.")
        return
    places = conflicting(
        len(controls), lambda kept: problem.cannot_meet([controls[one] for one in kept], bounds)
    )
    culprits = [controls[place] for place in places]
    names = some(dict.fromkeys(control.name for control in culprits), 20)
    if bounds is not None and not problem.cannot_meet(culprits, None):
        raise InputError(
            f"No weights within {bounds[0]:g} to {bounds[1]:g} times the design weights meet the totals for {names}. "
            f"{_ratio_needed(culprits, problem.seed, bounds)}"
            "Widen the bounds, merge small labels, or leave one of these totals out."
        )
    conflict = f"No weights meet the totals for {names} together.{_kept_nulls(culprits)}"
    if bounds is not None and not all(_is_near(control, solution.weights, tolerance) for control in controls):
        raise InputError(f"{conflict} Wider bounds would not help. Correct one of them, or leave it out.")
    warn_user(f"{conflict} These come nearest, and the fit has the residuals.")


def _is_near(control: KnownTotals, weights: np.ndarray, tolerance: float) -> bool:
    results = control.linear.results(weights)
    return not (np.abs(control.margin.figures.excess(results)) > tolerance * np.abs(results)).any()


def _ratio_needed(controls: list[KnownTotals], design: np.ndarray, bounds: Bounds) -> str:
    """A sentence on a label that is out of the bounds by itself, if there is one."""
    low, high = bounds
    for control in controls:
        margin = control.margin
        if control.is_statistic or margin.groups is not None:
            continue
        sums = control.linear.sums @ design
        targets = np.where(margin.figures.is_free, sums - margin.figures.excess(sums), margin.targets)
        for label, target, given in zip(margin.entry_names, targets, sums, strict=True):
            if target and given and not low <= target / given <= high:
                return f"{label!r} of {margin.name!r} needs {target / given:.3g} times its weight. "
    return ""


def _kept_nulls(controls: list[KnownTotals]) -> str:
    """A sentence on the share of nulls, which is the one total in a conflict that the user never gave."""
    names = [one.name for one in controls if MISSING in one.margin.entry_names]
    if not names:
        return ""
    return f" The nulls of {some(names)} keep their share; if another total decides it, give None an amount."
