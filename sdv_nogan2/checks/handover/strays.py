"""Values that no real row could have: infinities, unknown labels, and numbers far outside the real range."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import gammaln

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.checks.faults.columns import HUGE, ComparedColumn
from sdv_nogan2.checks.faults.contrast import FALSE_ALARMS, Contrast
from sdv_nogan2.checks.faults.impossible import Breach, weigh_breach
from sdv_nogan2.checks.faults.rows import Rows

_ADVICE = "Correct or remove these values. They may be codes for a null, or the result of a division by 0."

_MARGIN = 0.1
"""Of the real range. A value that passes it by less does no harm."""

_TAIL_UNITS = 20
"""The outermost, from which the weight of a tail is told."""

_LIGHTEST_TAIL = 0.25
"""One over Pareto's index. Real columns that look bounded still hold a surprise now and then."""

_GROSS_SPREAD = 2
"""A few wild values matter if they make the standard deviation so many times the real one."""


def stray_values(real: Rows, made: Rows, columns: Sequence[ComparedColumn]) -> Iterator[Fault]:
    if not len(real) or not len(made):
        return
    contrast = Contrast(real, made, is_strict=False, least_size=1)
    for column in columns:
        name = column.name
        if name not in made.cells or real.cells[name].is_null.all():
            continue
        faults = [
            fault
            for breach in _breaches(real, made, column)
            if breach.is_broken.any()
            for fault in weigh_breach(contrast, breach, len(columns))
        ]
        if column.is_quantity and not faults:
            faults += _wild_values(contrast, name, len(columns))
        yield from (fault._replace(advice=_ADVICE) for fault in faults[:1])


def _breaches(real: Rows, made: Rows, column: ComparedColumn) -> Iterator[Breach]:
    name = column.name
    if column.is_quantity:
        low, high = real.distribution(name).distinct[[0, -1]]
        numbers = made.numbers(name)
        if max(-low, high) < HUGE:
            yield Breach((name,), f"{name!r} is infinite", np.abs(numbers) == HUGE, is_certain=True)
        margin = _MARGIN * (high - low or abs(high))
        is_outside = (numbers < low - margin) | (numbers > high + margin)
        yield Breach((name,), f"{name!r} lies well outside the real range", is_outside)
    unlisted = len(column.labels)
    if column.labels and not (real.codes(name) == unlisted).any():
        yield Breach((name,), f"{name!r} has an unknown value", made.codes(name) == unlisted)


def _wild_values(contrast: Contrast, name: str, n_tests: int) -> Iterator[Fault]:
    """Too few to count, but too far out for a tail like the real one."""
    real = contrast.real.numbers(name)
    made = contrast.made.numbers(name)
    if np.isnan(made).all() or not np.nanstd(made) > _GROSS_SPREAD * np.nanstd(real):
        return
    centre = float(np.nanmedian(real))
    real_reaches = _reaches(contrast.real, name, centre)[: _TAIL_UNITS + 1]
    if len(real_reaches) <= _TAIL_UNITS:
        return
    made_reaches = _reaches(contrast.made, name, centre)
    beyond = made_reaches[made_reaches > real_reaches[0]]
    size = _surprise(real_reaches, beyond, contrast.scale) / np.log(n_tests / FALSE_ALARMS)
    if size > 1:
        sentence = f"{name!r} has a few values so far beyond the real ones that they swamp its spread."
        yield Fault("impossible", (name,), float(size), sentence, _ADVICE)


def _reaches(rows: Rows, name: str, centre: float) -> np.ndarray:
    """How far from the centre each unit gets, the farthest first. Those that stay on it are left out."""
    distances = np.nan_to_num(np.abs(rows.numbers(name) - centre))
    reaches = np.maximum.reduceat(distances[rows.units.by_unit], rows.units.starts)
    return -np.sort(-reaches[reaches > 0])


def _surprise(tail: np.ndarray, beyond: np.ndarray, scale: float) -> float:
    """In nats, that a fresh sample gets as far as `beyond`. Both are in falling order.

    The tail is taken to be Pareto's, with the index as uncertain as Hill's estimate (1975) leaves it. The chance
    of j values past a point is at most the expected number of such sets of j.
    """
    n_tail = len(tail) - 1
    weight = max(np.log(tail / tail[-1]).sum(), _LIGHTEST_TAIL * n_tail)
    counts = np.arange(1, len(beyond) + 1)
    log_sets = gammaln(n_tail + counts) - gammaln(n_tail) - gammaln(counts + 1) + counts * np.log(scale)
    log_chances = -n_tail * np.log1p(counts * np.log(beyond / tail[-1]) / weight)
    return float(np.max(-log_sets - log_chances, initial=0))
