"""The gap between two columns as a column of its own, so that a week's stay remains a week."""

import numpy as np

from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.order_statistics import inner_range
from sdv_nogan2.nogan2.units import MIN_GROUP
from sdv_nogan2.rules.draft import Draft
from sdv_nogan2.rules.remainders import add_formula

SECONDS = 86_400

_NARROW = 0.5
"""A gap is modelled if it spreads less than this share of either column. A wider one would blur their marginals."""

_FEWEST_ROWS, _COMMON_SHARE = 10, 0.01


def gaps_between(draft: Draft, earlier: int, later: int) -> np.ndarray:
    """NaN for a value that many rows have whatever the other column holds, such as the placeholder 9999-12-31."""
    gaps, codes = draft.amounts(later) - draft.amounts(earlier), draft.codes[later]
    counts = np.bincount(codes[~np.isnan(gaps)], minlength=codes.max(initial=0) + 1)
    is_common = (counts > max(_COMMON_SHARE * len(codes), MIN_GROUP)) & (counts > 20 * np.median(counts))
    if (is_rest := ~np.isnan(gaps) & ~is_common[codes]).any():
        for code in np.flatnonzero(is_common):
            if (
                np.nanstd(gaps[codes == code]) > 3 * gaps[is_rest].std()
                or not gaps[is_rest].min() <= np.nanmedian(gaps[codes == code]) <= gaps[is_rest].max()
            ):
                gaps[codes == code] = np.nan
    return gaps


def narrowness(draft: Draft, earlier: int, later: int) -> float:
    """The gap's spread, if it is narrow enough to be modelled; otherwise infinity."""
    gaps = gaps_between(draft, earlier, later)
    rows = ~np.isnan(gaps)
    if rows.sum() < _FEWEST_ROWS:
        return np.inf
    parts = [draft.amounts(earlier)[rows], draft.amounts(later)[rows], gaps[rows]]
    *spreads, gap = (inner_range(part, 0.05) for part in parts)
    return gap if gap < _NARROW * min(spreads) else np.inf


def add_gap(draft: Draft, earlier: int, later: int) -> None:
    if not draft.may_compute(later) or draft.depends_on([earlier], later):
        return
    gaps = gaps_between(draft, earlier, later)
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
