"""Amounts that add up to something else. A tail can do that while every quantile looks right."""

from collections.abc import Iterator, Sequence

import numpy as np

from sdv_nogan2.checks.faults.columns import HUGE, ComparedColumn
from sdv_nogan2.checks.faults.contrast import Contrast
from sdv_nogan2.checks.faults.fault import Fault
from sdv_nogan2.checks.faults.rows import Rows
from sdv_nogan2.engine.units import MIN_GROUP

GROSS_CHANGE = 0.1
"""A total must move by this part of itself to matter."""

_ADVICE = "Do not quote these totals or means. To hold one, name it in preserve, like 'mean(income)'."

_FARTHEST = 10
"""A value over so many times the greatest real one is wild, and may not pass for a heavy tail."""


def find_amounts(real: Rows, columns: Sequence[ComparedColumn]) -> list[str]:
    """The quantities whose total is the sum of enough units to show."""
    amounts = []
    for column in columns:
        if not column.is_quantity or column.is_date:
            continue
        distinct = real.distribution(column.name).distinct
        n_holders = real.units.count_marked(np.abs(real.numbers(column.name)) > 0)
        if n_holders >= MIN_GROUP and len(distinct) > MIN_GROUP:
            amounts.append(column.name)
    return amounts


def moved_totals(contrast: Contrast, amounts: Sequence[str]) -> Iterator[Fault]:
    """Totals are compared as means, since the tables may differ in size."""
    for name in amounts:
        real = contrast.real.numbers(name)
        made = contrast.made.numbers(name)
        if np.isnan(made).all():
            continue
        real_mean = _mean(contrast.real, real)
        gap = _mean(contrast.made, made) - real_mean
        # Gains and losses may cancel, and a tenth of what is left would then be nothing.
        yardstick = max(abs(real_mean), _mean(contrast.real, np.abs(real)) / 2)
        size = abs(gap) / yardstick / GROSS_CHANGE
        if size <= contrast.least_size:
            continue
        farthest = _FARTHEST * np.nanmax(np.abs(real))
        tamed = made.clip(-farthest, farthest)
        error = contrast.error(_influence(contrast.real, real), _influence(contrast.made, tamed))
        critical = contrast.critical(len(amounts), len(contrast.real.units) - 1)
        size = min(size, abs(gap) / error / critical)
        if size > contrast.least_size:
            yield Fault("total", (name,), size, _sentence(name, real_mean, gap, yardstick), _ADVICE)


def _sentence(name: str, real_mean: float, gap: float, yardstick: float) -> str:
    if abs(gap) > HUGE**0.5:
        return f"The mean of {name!r} is infinite in one of the tables."
    if real_mean < yardstick:
        return f"The mean of {name!r} is {_rough(real_mean + gap)}, and {_rough(real_mean)} in the real rows."
    change = gap / real_mean
    if change > 1:
        return f"The mean of {name!r} is {_rough(1 + change)} times the real one."
    direction = "high" if change > 0 else "low"
    return f"The mean of {name!r} is {abs(change):.0%} too {direction}."


def _rough(number: float) -> str:
    return f"{float(f'{number:.2g}'):g}"


def _mean(rows: Rows, numbers: np.ndarray) -> float:
    is_known = ~np.isnan(numbers)
    return float(numbers[is_known] @ rows.weights[is_known] / (rows.weights @ is_known))


def _influence(rows: Rows, numbers: np.ndarray) -> np.ndarray:
    """Of each unit, on the mean."""
    weights = rows.weights * ~np.isnan(numbers)
    return rows.by_unit(weights * np.nan_to_num(numbers - _mean(rows, numbers))) / weights.sum()
