"""Say why no weights meet the totals, and what to change."""

from dataclasses import replace

import numpy as np

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.divergence import Bounds
from sdv_nogan2.ipf.raking.problem import KnownTotals, WeightProblem
from sdv_nogan2.ipf.solver import Solution, conflicting
from sdv_nogan2.ipf.totals import Margin
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.coverage import MISSING


def report_failure(problem: WeightProblem, controls: list[KnownTotals], solution: Solution) -> None:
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


def _ratio_needed(controls: list[KnownTotals], design: np.ndarray, bounds: Bounds) -> str:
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


def _kept_nulls(controls: list[KnownTotals]) -> str:
    """A sentence on the share of nulls, which is the one total in a conflict that the user never gave."""
    names = [
        one.name for one in controls if isinstance(one.source, Margin) and MISSING in one.source.entry_names
    ]
    if not names:
        return ""
    return f" The nulls of {some(names)} keep their share; if another total decides it, give None an amount."
