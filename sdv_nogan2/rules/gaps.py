"""The gap between two columns as a column of its own, so that a week's stay remains a week."""

import numpy as np

from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.order_statistics import inner_range
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.remainders import add_formula
from sdv_nogan2.rules.training_table import TrainingTable

SECONDS = 86_400

_NARROW = 0.5
"""A gap is modelled if it spreads less than this share of either column. A wider one would blur their marginals."""

_FEWEST_ROWS, _COMMON_SHARE = 10, 0.01


def gaps_between(training: TrainingTable, earlier: int, later: int) -> np.ndarray:
    """NaN for a value that many rows have whatever the other column holds, such as the placeholder 9999-12-31."""
    gaps, codes = training.amounts(later) - training.amounts(earlier), training.codes[later]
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


def narrowness(training: TrainingTable, earlier: int, later: int) -> float:
    """The gap's spread, if it is narrow enough to be modelled; otherwise infinity."""
    gaps = gaps_between(training, earlier, later)
    rows = ~np.isnan(gaps)
    if rows.sum() < _FEWEST_ROWS:
        return np.inf
    parts = [training.amounts(earlier)[rows], training.amounts(later)[rows], gaps[rows]]
    *spreads, gap = (inner_range(part, 0.05) for part in parts)
    return gap if gap < _NARROW * min(spreads) else np.inf


def add_gap(training: TrainingTable, earlier: int, later: int) -> None:
    if not training.may_compute(later) or training.depends_on([earlier], later):
        return
    gaps = gaps_between(training, earlier, later)
    if later in training.dates and np.nan_to_num(gaps % 1).any():
        is_fine = any(training.dates[column].form.tick in ("ms", "us", "ns") for column in (earlier, later))
        add_formula(
            training, later, f"c{earlier} + {{}} / {SECONDS}", gaps * SECONDS, 6 * is_fine, are_seconds=True
        )
    else:
        forms = [training.rulers[column].form for column in (earlier, later)]
        places = [form.decimals if isinstance(form, NumberForm) else 0 for form in forms]
        add_formula(
            training,
            later,
            f"c{earlier} + {{}}",
            gaps,
            None if None in places else max(filter(None, places), default=0),
        )
