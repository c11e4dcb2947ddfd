"""Subtotals that have names of their own, such as "England" above its regions. Only their amounts tell of them."""

from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.ipf.totals.joining import read_bands
from sdv_nogan2.ipf.totals.labels import read_each
from sdv_nogan2.ipf.totals.words import means_rest

_ROUNDING = 0.01
"""By this share at most, a subtotal may differ from the sum of its parts."""

_PERTURBATION = 3
"""So far may an office move any count, to protect those in it."""

_TELLING_ROWS = 20
"""A sample with so many rows in some labels would have a few in any true category that is as large."""


def named_subtotals(
    names: list[Any], amounts: np.ndarray, column: pd.Series, stated: float
) -> dict[int, list[int]]:
    """The place of each label that the sample lacks and that sums the labels next to it, with their places.

    `amounts` has a row for each of `names`, and a column for each zone or label of other columns. NaN is suppressed.
    `stated` is the sum of the table's "Total" row, or 0.
    """
    counts = column.value_counts()
    held = counts[counts > 0].to_dict()
    meanings = read_each(names, column)
    rows = np.array(
        [sum(held.get(value, 0) for value in one) if isinstance(one, set) else 0 for one in meanings]
    )
    # "0-17" is no subtotal of other ages, whatever its amount.
    bands = read_bands(names) if read_bands(list(held)) else {}
    lacking = [
        place
        for place, one in enumerate(meanings)
        if isinstance(one, set)
        and not rows[place]
        and not means_rest(names[place])
        and names[place] not in bands
    ]
    left = list(range(len(names)))
    subtotals = {}
    # An inner subtotal is smaller, so it is out of the way before an outer one is summed.
    for place in sorted(lacking, key=lambda place: np.nansum(amounts[place])):
        at = left.index(place)
        sides = (left[at + 1 :], left[:at][::-1])
        parts = _parts(amounts, place, sides[0]) or _parts(amounts, place, sides[1])
        others = sides[0] + sides[1]
        is_of_all = len(_parts(amounts, place, others)) == len(others)
        if not parts and (
            is_of_all or (not all(sides) and _is_above_suppressed(amounts, rows, place, others))
        ):
            parts = others
        if rows[parts].sum() >= _TELLING_ROWS:
            subtotals[place] = sorted(parts)
            left.remove(place)
    return {} if _adds_up_as_it_is(amounts, left, stated) else subtotals


def _adds_up_as_it_is(amounts: np.ndarray, cells: list[int], stated: float) -> bool:
    """Whether all the amounts make the "Total", or 100%, and do so better than the `cells` alone."""
    wholes = [stated] if stated > 0 else [1, 100, amounts.shape[1], 100 * amounts.shape[1]]
    return any(
        abs(amounts.sum() - whole) < min(_ROUNDING * whole, abs(amounts[cells].sum() - whole))
        for whole in wholes
    )


def _parts(amounts: np.ndarray, place: int, side: list[int]) -> list[int]:
    """The first two or more of `side` that come nearest to its amounts, where none is suppressed."""
    if len(side) < 2:
        return []
    gaps = np.abs(np.cumsum(amounts[side], axis=0) - amounts[place])[1:]
    wholes = np.where(np.isnan(gaps), 0, amounts[place]).sum(axis=1)
    misses = np.divide(np.nansum(gaps, axis=1), wholes, out=np.full(len(gaps), np.inf), where=wholes > 0)
    best = int(misses.argmin())
    is_rounding = not (
        gaps[best] > (best + 3) * _rounding_error(amounts[side[: best + 2]], amounts[place])
    ).any()
    return side[: best + 2] if misses[best] <= _ROUNDING and is_rounding else []


def _rounding_error(parts: np.ndarray, whole: np.ndarray) -> float:
    """How far each may be from the truth, to judge by the zeros that the parts, or the whole, end in."""
    bases = [10**power for power in range(10)]
    fitting = [base for base in bases for one in (parts, whole) if not (np.nan_to_num(one) % base).any()]
    return max(max(fitting, default=0) / 2, _PERTURBATION)


def _is_above_suppressed(amounts: np.ndarray, rows: np.ndarray, place: int, others: list[int]) -> bool:
    """Whether it is more than all the others, and leaves the suppressed ones near what their `rows` suggest."""
    is_known = ~np.isnan(amounts[others])
    known = np.nansum(amounts[others])
    whole = np.nansum(amounts[place])
    known_rows = rows[others] @ is_known.mean(axis=1)
    is_enough = 2 * whole * known_rows >= known * rows[others].sum()
    return bool(not is_known.all() and whole > known and is_enough)
