"""Subtotals that have names of their own, such as "England" above its regions. Only their amounts tell of them."""

from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.ipf.totals.labels import read_each
from sdv_nogan2.ipf.totals.words import means_rest

_ROUNDING = 0.01
"""By this share, a subtotal may differ from the sum of its parts."""

_TELLING_ROWS = 20
"""A sample with so many rows in some labels would have a few in any true category that is as large."""


def named_subtotals(names: list[Any], amounts: np.ndarray, column: pd.Series) -> dict[int, list[int]]:
    """The place of each label that the sample lacks and that sums the labels next to it, with their places.

    `amounts` has a row for each of `names`, and a column for each zone or label of other columns. NaN is suppressed.
    """
    counts = column.value_counts()
    held = counts[counts > 0].to_dict()
    meanings = read_each(names, column)
    rows = np.array(
        [sum(held.get(value, 0) for value in one) if isinstance(one, set) else 0 for one in meanings]
    )
    lacking = [
        place
        for place, one in enumerate(meanings)
        if isinstance(one, set) and not rows[place] and not means_rest(names[place])
    ]
    left = list(range(len(names)))
    subtotals = {}
    # An inner subtotal is smaller, so it is out of the way before an outer one is summed.
    for place in sorted(lacking, key=lambda place: np.nansum(amounts[place])):
        at = left.index(place)
        sides = (left[at + 1 :], left[:at][::-1])
        parts = _parts(amounts, place, sides[0]) or _parts(amounts, place, sides[1])
        if not parts and not all(sides) and _is_above_suppressed(amounts, place, sides[0] + sides[1]):
            parts = sides[0] + sides[1]
        if rows[parts].sum() >= _TELLING_ROWS:
            subtotals[place] = sorted(parts)
            left.remove(place)
    return subtotals


def _parts(amounts: np.ndarray, place: int, side: list[int]) -> list[int]:
    """The first two or more of `side` that come nearest to its amounts, where none is suppressed."""
    if len(side) < 2:
        return []
    gaps = np.abs(np.cumsum(amounts[side], axis=0) - amounts[place])[1:]
    wholes = np.where(np.isnan(gaps), 0, amounts[place]).sum(axis=1)
    misses = np.divide(np.nansum(gaps, axis=1), wholes, out=np.full(len(gaps), np.inf), where=wholes > 0)
    return side[: int(misses.argmin()) + 2] if misses.min() <= _ROUNDING else []


def _is_above_suppressed(amounts: np.ndarray, place: int, others: list[int]) -> bool:
    """Whether it is more than all the others, of which some are suppressed."""
    return bool(np.isnan(amounts[others]).any() and np.nansum(amounts[place]) > np.nansum(amounts[others]))
