"""The grid on which a column's ticks lie, such as every seventh day, or every multiple of 50."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.engine.units import MIN_GROUP

_WIDEST = 2**62
"""A difference of int64 ticks that is sure not to overflow."""

_SLIP_SHARE = 0.01
"""Of the rows. If more use a decimal place, it belongs to the column."""


class OnGrid(NamedTuple):
    """Each value's tick is `origin + step * steps`."""

    origin: int
    step: int
    steps: np.ndarray  # of each row that is not null


def on_grid(factors: Factors, form: NumberForm | DateForm) -> OnGrid:
    """Count the rows in the longest step that all their ticks share. Floats stay as they are."""
    ticks = factors.ticks(form)
    codes = factors.codes[factors.codes >= 0]
    if ticks.dtype.kind != "i" or not len(ticks) or int(ticks.max()) - int(ticks.min()) >= _WIDEST:
        return OnGrid(0, 1, ticks[codes])
    step = max(_common_step(ticks), form.step)
    return OnGrid(int(ticks[0]) % step, step, (ticks // step)[codes])


def on_usual_grid(factors: Factors, form: NumberForm | DateForm) -> OnGrid:
    """As `on_grid`, without the decimal places that only a few rows use. Those rows are rounded.

    One slip such as 0.0000001 would otherwise give every made-up amount seven decimals, and none a round ending.
    """
    grid = on_grid(factors, form)
    if not isinstance(form, NumberForm) or not form.decimals or form.increment:
        return grid
    ticks = grid.steps * grid.step + grid.origin
    most_slips = min(MIN_GROUP - 1, _SLIP_SHARE * len(ticks))
    step = 1
    while step < 10**form.decimals and np.count_nonzero(ticks % (10 * step)) <= most_slips:
        step *= 10
    if step <= grid.step:
        return grid
    rounded = (ticks + step // 2) // step
    if len(np.unique(rounded)) <= MIN_GROUP:
        return grid  # with so few values, the slips are no exception
    return OnGrid(0, step, rounded)


def _common_step(ticks: np.ndarray) -> int:
    """The greatest common divisor of their differences."""
    if np.gcd.reduce(ticks[:100] - ticks[0]) == 1:
        return 1  # most columns show it at once
    if len(pd.unique(ticks[:1000])) <= MIN_GROUP:
        return 1  # a step between so few values is chance, and would spell those values out
    return int(np.gcd.reduce(ticks - ticks[0]))


def distance(to: np.ndarray, start: np.ndarray) -> np.ndarray:
    """`to` minus `start` as floats: exact between near integers, and without overflow between far ones."""
    rough = np.subtract(to, start, dtype=float)
    return np.where(np.abs(rough) < float(_WIDEST), to - start, rough)
