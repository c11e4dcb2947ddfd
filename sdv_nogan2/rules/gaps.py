"""The gap between two columns as a column of its own, so that a week's stay remains a week."""

from dataclasses import replace

import numpy as np

from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.order_statistics import inner_range
from sdv_nogan2.common.expressions import Expression, Variable
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.formulas.adding import add_remainder, make_formula
from sdv_nogan2.rules.formulas.rule import SECONDS_IN_A_DAY
from sdv_nogan2.rules.training_table import TrainingTable

_NARROW = 0.5
"""A gap is modelled if it spreads less than this share of either column. A wider one would blur their marginals."""

_COMMON_SHARE = 0.01
"""Of the rows, that a placeholder must have."""


def narrowness(training: TrainingTable, earlier: int, later: int) -> float:
    """The gap's spread, if it is narrow enough to be modelled; otherwise infinity."""
    gaps = _gaps_between(training, earlier, later)
    rows = ~np.isnan(gaps)
    if rows.sum() < 2 * MIN_GROUP:
        return np.inf
    spread = inner_range(gaps[rows], 0.05)
    own_spreads = [inner_range(training.amounts(column)[rows], 0.05) for column in (earlier, later)]
    if spread < _NARROW * min(own_spreads):
        return spread
    if later in training.dates and _usual_gap(training, gaps) is not None:
        return spread
    return np.inf


def _usual_gap(training: TrainingTable, gaps: np.ndarray) -> float | None:
    """The one that most rows have, if there is such, as when a follow-up ends on the day of a death."""
    known = gaps[~np.isnan(gaps)]
    middle = float(np.median(known))
    is_usual = gaps == middle
    if 2 * is_usual.sum() > len(known) and training.units.count_marked(is_usual) >= MIN_GROUP:
        return middle
    return None


def add_gap(training: TrainingTable, earlier: int, later: int) -> None:
    if not training.may_give([earlier], later):
        return
    gaps = _gaps_between(training, earlier, later)
    is_in_seconds = later in training.dates and np.nan_to_num(gaps % 1).any()
    if is_in_seconds:
        is_fine = any(training.dates[column].form.tick in ("ms", "us", "ns") for column in (earlier, later))
        remainder = add_remainder(training, later, gaps * SECONDS_IN_A_DAY, 6 * is_fine, clock="seconds")
    else:
        remainder = add_remainder(
            training,
            later,
            gaps,
            _most_decimals(training, [earlier, later]),
            name=f"({training.names[later]} - {training.names[earlier]})",
        )
    if remainder is None:
        return
    gap: Expression = remainder / SECONDS_IN_A_DAY if is_in_seconds else remainder
    formula = make_formula(training, later, Variable(earlier) + gap, remainder)
    if formula.is_gap and not is_in_seconds and (usual := _usual_gap(training, gaps)) is not None:
        share = np.count_nonzero(gaps == usual) / np.count_nonzero(~np.isnan(training.amounts(later)))
        formula = replace(formula, share=float(share), piles=[usual])
    training.rules.append(formula)


def _most_decimals(training: TrainingTable, columns: list[int]) -> int | None:
    """None if one of them is not rounded. Dates are whole days."""
    most = 0
    for column in columns:
        form = training.rulers[column].form
        if isinstance(form, NumberForm):
            if form.decimals is None:
                return None
            most = max(most, form.decimals)
    return most


def _gaps_between(training: TrainingTable, earlier: int, later: int) -> np.ndarray:
    """NaN for a value that many rows have whatever the other column holds, such as the placeholder 9999-12-31."""
    gaps = training.amounts(later) - training.amounts(earlier)
    codes = training.codes[later]
    counts = np.bincount(codes[~np.isnan(gaps)], minlength=codes.max(initial=0) + 1)
    is_common = counts > max(_COMMON_SHARE * len(codes), MIN_GROUP, 20 * np.median(counts))
    usual = gaps[~np.isnan(gaps) & ~is_common[codes]]
    if not len(usual):
        return gaps
    for code in np.flatnonzero(is_common):
        own = gaps[codes == code]
        if np.nanstd(own) > 3 * usual.std() or not usual.min() <= np.nanmedian(own) <= usual.max():
            gaps[codes == code] = np.nan
    return gaps
