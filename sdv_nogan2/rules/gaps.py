"""The gap between two columns as a column of its own, so that a week's stay remains a week."""

import numpy as np

from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.rules.draft import Draft
from sdv_nogan2.rules.remainders import add_formula

SECONDS = 86_400

_NARROW = 0.5
"""A gap is modelled if it spreads less than this share of either column. A wider one would blur their marginals."""

_FEWEST_ROWS = 10


def is_narrow(earlier: np.ndarray, later: np.ndarray) -> bool:
    both = np.array([earlier, later, later - earlier])[:, ~np.isnan(later - earlier)]
    if both.shape[1] < _FEWEST_ROWS:
        return False
    # By quantiles, since a placeholder such as 9999-12-31 is no part of the spread.
    *spreads, gap = np.ptp(np.quantile(both, [0.15, 0.85], axis=1), axis=0)
    return bool(gap < _NARROW * min(spreads))


def add_gap(draft: Draft, earlier: int, later: int) -> None:
    if not draft.may_compute(later) or draft.depends_on([earlier], later):
        return
    gaps, ruler = draft.amounts(later) - draft.amounts(earlier), draft.rulers[later]
    # A value that many rows have whatever the other column holds, such as a placeholder, is no gap away from it.
    is_own = ~ruler.marginal.is_range & (np.diff(ruler.marginal.edges) > 0.01) & (len(ruler.low) > 100)
    for segment in np.flatnonzero(is_own):
        rows = draft.positions[later].astype(np.intp) == segment
        if np.nanstd(np.r_[gaps[rows], 0]) and np.nanstd(np.r_[gaps[rows]]) > 3 * np.nanstd(
            np.r_[gaps[~rows], 0]
        ):
            gaps[rows] = np.nan
    if later in draft.dates and np.nan_to_num(gaps % 1).any():
        is_fine = any(draft.dates[column].form.tick in ("ms", "us", "ns") for column in (earlier, later))
        add_formula(
            draft, later, f"c{earlier} + {{}} / {SECONDS}", gaps * SECONDS, 6 * is_fine, are_seconds=True
        )
    else:
        forms = [draft.rulers[column].form for column in (earlier, later)]
        places = [form.decimals if isinstance(form, NumberForm) else 0 for form in forms]
        add_formula(
            draft,
            later,
            f"c{earlier} + {{}}",
            gaps,
            None if None in places else max(filter(None, places), default=0),
        )
