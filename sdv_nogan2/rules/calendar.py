"""Weekdays, seasons and month ends: their shares, their effect on other columns, and columns that spell them out."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import xlogy

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.order_statistics import inner_range
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.date_parts import parts_of, parts_of_segments
from sdv_nogan2.rules.lookups import OPEN, LabelKey, Lookup
from sdv_nogan2.rules.lookups.dates import add_calendar_lookup, codec_of_days, find_calendar_columns
from sdv_nogan2.rules.lookups.exact import implied_table
from sdv_nogan2.rules.training_table import TrainingTable

_CYCLES = {"weekday": 7, "month": 730, "part of the month": 90}
"""The parts of a date that come round again, each with the fewest days in which that shows."""

_EVIDENCE = 4.5
"""Standard deviations by which a chi-squared must exceed chance."""

_SEARCH_ROWS = 12_000

_N_LEVELS = 6
"""Into which another column is cut, to see whether a cycle bears on it."""

_FEW_DATES = 100
_SCATTERED = 0.1  # of the ticks between the first date and the last


def find_calendar_rules(training: TrainingTable, date: int, is_drawn: bool) -> None:
    """For a column of whole days. One that is computed from another has no use for weights or helpers."""
    days = training.amounts(date)
    spelt_out = find_calendar_columns(training, days)
    spelt_out = {column: one for column, one in spelt_out.items() if training.may_give([date], column)}
    if not is_drawn and not spelt_out:
        return
    codec = training.dates[date].tick_by_tick()
    if codec is None:
        return

    rows = np.flatnonzero(~np.isnan(days))
    cycles = _cycles_in(days[rows]) if is_drawn else {}
    counts = _weighted_counts(codec, cycles, training.units.take(rows))
    telling = []
    if not _are_few_and_scattered(codec, days[rows]):
        telling = [name for name, part in cycles.items() if _bears_on_others(training, rows, part)]
    if not spelt_out and not telling and (counts == codec.counts).all():
        return

    training.recode(date, codec.with_counts(counts))
    for name in telling:
        _add_cycle(training, date, name, pd.Series(cycles[name], rows, float))
    for column, (part, _) in spelt_out.items():
        add_calendar_lookup(training, date, column, part)
    _link_cycles(training, date)


def _cycles_in(days: np.ndarray) -> dict[str, np.ndarray]:
    """Each cycle that these days span enough to show, and its value on each."""
    span = inner_range(days, 0.05)
    parts = parts_of(days)
    return {name: parts[name] for name, least in _CYCLES.items() if span >= least}


def _are_few_and_scattered(codec: QuantityCodec, days: np.ndarray) -> bool:
    """Such dates are told apart by their parts, which would then stand between them and other columns."""
    ticks = np.unique(codec.form.ticks(days))
    return bool(len(ticks) <= _FEW_DATES and len(ticks) < _SCATTERED * np.ptp(ticks))


def _weighted_counts(codec: QuantityCodec, cycles: dict[str, np.ndarray], units: Units) -> np.ndarray:
    """The rows on each of the codec's days, with the real shares of each cycle's values."""
    own = parts_of_segments(codec)
    counts = codec.counts
    for name, part in cycles.items():
        counts = counts * _weights(part, units, own[name], counts)[own[name]]
    return counts


def _weights(real: np.ndarray, units: Units, own: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Observed over expected rows for each value of a part, or ones where chance explains the difference."""
    size = max(real.max(), own.max()) + 1
    observed = np.bincount(real, minlength=size)
    expected = np.bincount(own, counts, size) * len(real) / counts.sum() + 1e-9
    holders = units.count(real, size)
    deviance = 2 * np.sum(xlogy(observed, observed / np.maximum(expected, 0.5))) * holders.sum() / len(real)
    if deviance < _beyond_chance(size):
        return np.ones(size)
    # The values that few units have share one weight, which then tells of none of them.
    is_rare = holders < MIN_GROUP
    return np.where(is_rare, observed[is_rare].sum() / (expected[is_rare].sum() or 1), observed / expected)


def _beyond_chance(freedom: int) -> float:
    """For a chi-squared with these degrees of freedom."""
    return freedom + _EVIDENCE * float(np.sqrt(2 * freedom))


def _bears_on_others(training: TrainingTable, rows: np.ndarray, part: np.ndarray) -> bool:
    """By a G-test against each column that is no date. `part` has a value for each of the `rows`."""
    rows = rows[:_SEARCH_ROWS]
    part = pd.factorize(part[: len(rows)])[0]
    dates = training.dates
    for column in range(len(training.columns)):
        if column in dates:
            continue
        levels = training.codecs[column].marginal.levels(training.positions[column][rows])
        groups = pd.factorize((levels * _N_LEVELS).astype(np.intp))[0]
        n_groups = groups.max() + 1
        table = np.bincount(part * n_groups + groups, minlength=(part.max() + 1) * n_groups).reshape(
            -1, n_groups
        )
        expected = np.outer(table.sum(1), table.sum(0)) / len(rows)
        freedom = part.max() * groups.max()
        # With few degrees of freedom the tail is longer than a normal's.
        if freedom and 2 * xlogy(table, table / expected).sum() > _beyond_chance(freedom) + 4:
            return True
    return False


def _add_cycle(training: TrainingTable, date: int, name: str, real: pd.Series) -> None:
    """A helper that is drawn before the date. `real` has its values, indexed by the rows that have a date."""
    days = training.dates[date]
    own = pd.Series(parts_of_segments(days)[name], name=f"{name} of {days.name}")
    codec = codec_of_days(own, NumberForm(np.dtype(float), 0, False), days, days.n_nulls)
    helper = training.add(real.reindex(range(len(training.rows))).rename(own.name), codec)
    segments = codec.encode(pd.Series([*[np.nan] * days.has_null, *own]))
    training.rules.append(Lookup(LabelKey(date), helper, segments.astype(np.intp), leads=True))


def _link_cycles(training: TrainingTable, date: int) -> None:
    """A hidden weekday is drawn before its date, so a weekday that is given must settle it."""
    lookups = [rule for rule in training.rules if isinstance(rule, Lookup) and rule.key == LabelKey(date)]
    for shown, hidden in product(lookups, repeat=2):
        if hidden.leads and not shown.leads:
            table = implied_table(shown, hidden, training)
            if (table != OPEN).any():
                training.rules.append(Lookup(LabelKey(shown.dependent), hidden.dependent, table, leads=True))
