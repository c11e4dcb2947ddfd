"""Lookups on ranges of a number, as an age group is of an age, or an hour of a time of day."""

from collections.abc import Iterable

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.engine.dependence import is_shared, measure_dependence
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.helpers import add_marker
from sdv_nogan2.rules.lookups.keys import NO_ENTRY, BandKey
from sdv_nogan2.rules.lookups.rule import OPEN, Lookup
from sdv_nogan2.rules.lookups.tabulation import covers_enough, is_one_value, tabulate
from sdv_nogan2.rules.training_table import TrainingTable

_GLANCE_ROWS = 200
_MOST_BANDS = 120

_ROUND_NUMBERS = [size * 10.0**power for power in range(12, -9, -1) for size in (5, 1)]
_ROUND_SECONDS = [3600.0, 900.0, 60.0]


def find_bands(training: TrainingTable, sources: Iterable[int]) -> None:
    rulers = training.rulers
    sizes = training.codes[: training.n_own].max(1, initial=0)
    for source in sources:
        if source not in rulers or not _has_many_values(rulers[source]):
            continue
        for dependent in _may_be_bands(training, source, sizes):
            if training.may_give([source], dependent):
                _add_lookup(training, source, dependent)


def _has_many_values(ruler: QuantityCodec) -> bool:
    """On a number with few, a band is an exact lookup."""
    return bool(ruler.marginal.is_range.any()) or len(ruler.low) > _MOST_BANDS


def _may_be_bands(training: TrainingTable, source: int, sizes: np.ndarray) -> list[int]:
    """The columns that change seldom along the source, in the first rows. `sizes` are their numbers of values."""
    amounts = training.amounts(source)
    # Several rows must share each band.
    columns = np.flatnonzero(sizes <= min(_MOST_BANDS, len(amounts) // MIN_GROUP + 1))
    sizes = sizes[columns]
    rows = np.flatnonzero(~np.isnan(amounts))[:_GLANCE_ROWS]
    codes = training.codes[columns[:, None], rows[np.argsort(amounts[rows], kind="stable")]]
    n_changes = np.count_nonzero(np.diff(codes), 1)
    may_follow = (n_changes > 0) & (n_changes <= sizes)
    for place in np.flatnonzero(~codes.all(1) & (sizes > 1)).tolist():
        present = codes[place][codes[place] > 0]
        may_follow[place] |= (
            0 < np.count_nonzero(present[1:] != present[:-1]) < min(sizes[place], len(present) / 2)
        )
    return columns[may_follow].tolist()


def _add_lookup(training: TrainingTable, source: int, dependent: int) -> None:
    amounts = training.amounts(source)
    values = training.codes[dependent]
    has_amount = ~np.isnan(amounts)
    rows = _rows_in_bands(amounts, values)
    key = _key_of(source, training.rulers[source], amounts[rows], values[rows])
    if key is None:
        return
    bands = key.bands_of(amounts)
    units = training.units.take(rows)
    if not measure_dependence(bands[rows], values[rows], units).holds():
        return
    # A band of a few units would say where their values lie, and a range is no one value.
    segments = training.positions[dependent].astype(np.intp)
    if (
        not is_shared(values[rows], units).all()
        or training.codecs[dependent].marginal.is_range[segments[rows]].any()
    ):
        return
    is_open = not is_one_value(segments[~has_amount])
    if is_open:
        if not covers_enough(has_amount, values):
            return
        bands[~has_amount] = NO_ENTRY

    table = tabulate(bands, key.n_bands + 1, values, training.units).with_neighbours()
    entries = table.segments(segments)
    if is_open:
        entries[-1] = OPEN
    marker = add_marker(training, dependent, table.is_hole)
    training.rules.append(Lookup(key, dependent, entries, marker=marker))


def _rows_in_bands(amounts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Those with an amount, in its order. Nulls are left out as holes, unless they make a band of their own."""
    rows = np.argsort(amounts)[: np.count_nonzero(~np.isnan(amounts))]
    is_null = values[rows] == 0
    if is_null.sum() >= MIN_GROUP and _has_one_run_of_each(values[rows]):
        return rows
    return rows[~is_null]


def _has_one_run_of_each(values: np.ndarray) -> bool:
    return bool(np.count_nonzero(np.diff(values)) < np.count_nonzero(np.bincount(values)))


def _key_of(source: int, ruler: QuantityCodec, amounts: np.ndarray, values: np.ndarray) -> BandKey | None:
    """None unless each value has one stretch of the ascending amounts to itself."""
    firsts = np.flatnonzero(np.diff(values)) + 1
    if not _has_one_run_of_each(values) or (amounts[firsts] == amounts[firsts - 1]).any():
        return None
    return BandKey(
        source, ruler, np.array([_start(amounts[first - 1], amounts[first], ruler) for first in firsts])
    )


def _start(below: float, first: float, ruler: QuantityCodec) -> float:
    """Where a band begins: at the roundest number above `below`, or just past it, up to `first`."""
    periods = _ROUND_NUMBERS
    if getattr(ruler.form, "clock", "") == "seconds":
        periods = _ROUND_SECONDS + periods
    slack = ruler.resolution / 2
    for period in periods:
        border = float(np.floor((first + slack) / period) * period)
        if border >= below - slack and period >= ruler.resolution:
            if border <= below + slack:
                border += ruler.resolution
            return border - slack / 1000
    return (below + first) / 2
