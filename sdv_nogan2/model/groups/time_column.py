"""Find the column that puts a unit's rows in order of time."""

from collections.abc import Mapping

import numpy as np

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.model.groups.copies import NEARLY_ALL
from sdv_nogan2.model.groups.values import Values, sdtype_of_codec

_FEWEST_STEPS = 20

EVEN = 0.6
"""The share of a column's steps that are the same, if it is to count as even."""

_EVEN_UNORDERED = 0.9
"""Labels that have no order are laid out well only where units skip few of them."""


def time_columns(values: Values, codecs: Mapping[str, Codec], units: np.ndarray) -> list[str]:
    """The likeliest first: a column that came sorted within units, or a date, or one that counts up in even steps.

    Labels can be only the last of these, as a panel's few years are, or a survey's waves.
    """
    order = np.argsort(units, kind="stable")
    are_siblings = np.diff(units[order]) == 0
    merits = {}
    for name, codec in codecs.items():
        steps = np.diff(values[name][order])[are_siblings]
        is_date = sdtype_of_codec(codec) == "datetime"
        if np.isnan(values[name]).any() or np.count_nonzero(steps) < (1 if is_date else _FEWEST_STEPS):
            continue
        is_sorted = np.sum(steps < 0) <= (1 - NEARLY_ALL) * np.sum(steps > 0)
        # A number that merely never falls, as a legal age limit, often stays the same.
        always_moves = np.mean(steps != 0) >= NEARLY_ALL
        is_quantity = not isinstance(codec, CategoryCodec)
        if (is_quantity and (is_sorted or is_date)) or (
            always_moves and _counts_up(values[name], codec, units)
        ):
            merits[name] = (is_sorted and is_date, is_sorted, is_date, always_moves, is_quantity)
    return sorted(merits, key=merits.__getitem__, reverse=True)


def _counts_up(values: np.ndarray, codec: Codec, units: np.ndarray) -> bool:
    """Whether next to no unit has a value twice, and most steps between its sorted values are the same."""
    order = np.lexsort((values, units))
    steps = np.diff(values[order])[np.diff(units[order]) == 0]
    is_unordered = isinstance(codec, CategoryCodec) and not (codec.ordered or codec.is_number)
    evenness = np.mean(steps == np.median(steps))
    return bool(np.mean(steps != 0) >= NEARLY_ALL and evenness >= (_EVEN_UNORDERED if is_unordered else EVEN))
