"""Weekdays, seasons and month ends: their shares, their effect on other columns, and columns that spell them out."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import xlogy

from sdv_nogan2.columns.codecs import CategoryCodec, QuantityCodec
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.order_statistics import inner_range, neighbours
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.dependents import LEAST_COVERED, OPEN, add_marker
from sdv_nogan2.rules.lookups import Lookup, implied_table
from sdv_nogan2.rules.training_table import TrainingTable

_HEAD_ROWS, _FIRST_PAIRS = 3000, 64
_EVIDENCE = 4.5
"""Standard deviations by which a chi-squared must exceed chance."""

_LEAST_REPEATS = 20
_FEW_DATES, _SCATTERED = 100, 0.1
_MOST_SLIPS = 0.01
"""Real calendar columns have slips, such as 31 June. They may differ this often, relative to chance."""

_CYCLES = {"weekday": 7, "month": 730, "part of the month": 90}
"""The parts of a date that come round again, each with the fewest days in which that shows."""


def parts_of(days: np.ndarray) -> dict[str, np.ndarray]:
    """Of whole days since 1970, from the coarsest part to the finest."""
    codes, distinct = pd.factorize(days.astype(np.int64))
    dates = distinct.view("M8[D]")
    months, weekdays = dates.astype("M8[M]"), (distinct + 3) % 7
    years, month = np.divmod(months.view(np.int64), 12)
    day, is_last = (dates - months).astype(np.int64) + 1, (dates + 1).astype("M8[M]") != months
    thursdays = dates - weekdays + 3
    parts = {
        "part of the month": np.select([day == 1, day == 15, is_last], [1, 2, 3], 0),
        "quarter": month // 3 + 1,
        "weekday": weekdays,
        "year": years + 1970,
        "year of the week": thursdays.astype("M8[Y]").view(np.int64) + 1970,
        "month": month + 1,
        "day of the month": day,
        "week": (thursdays - thursdays.astype("M8[Y]")).astype(np.int64) // 7 + 1,
        "year and month": months.view(np.int64),
        "day of the year": (dates - dates.astype("M8[Y]")).astype(np.int64) + 1,
    }
    return {name: part[codes] for name, part in parts.items()}


def _followers(training: TrainingTable, days: np.ndarray) -> dict[int, tuple[str, float]]:
    """The table's own columns that one part of these days determines: that part, and how often they slip."""
    rows = np.flatnonzero(~np.isnan(days))[:_HEAD_ROWS]
    codes, units = training.codes[: training.n_own].take(rows, 1), training.units.of_rows[rows]
    is_wanted = codes.max(1, initial=0) > 1
    is_wanted[[column for column in training.dates if column < training.n_own]] = False
    found: dict[int, tuple[str, float]] = {}
    for name, part in parts_of(days[rows]).items():
        later, earlier = neighbours(part)
        later, earlier = (one[units[later] != units[earlier]] for one in (later, earlier))
        n_differing, n_pairs = _compare(codes[:, later[:_FIRST_PAIRS]], codes[:, earlier[:_FIRST_PAIRS]])
        for column in np.flatnonzero(is_wanted & (n_differing <= n_pairs // 12)).tolist():
            own = codes[column]
            (differing, pairs), counts = _compare(own[later], own[earlier]), np.bincount(own)[1:]
            if min(pairs, 2 * (counts.sum() - counts.max())) < _LEAST_REPEATS:
                continue
            slips = differing / pairs / (1 - np.sum((counts / counts.sum()) ** 2))
            # A finer part has fewer slips by chance, but the two kinds of year are rivals.
            is_rival = name == "year of the week" and found.get(column, ("", 0))[1] > slips
            if slips <= _MOST_SLIPS and (column not in found or is_rival):
                found[column] = name, slips
    return found


def _compare(later: np.ndarray, earlier: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Along the last axis, how many pairs of codes without a null differ, and how many there are."""
    are_present = (later > 0) & (earlier > 0)
    return (are_present & (later != earlier)).sum(-1), are_present.sum(-1)


def count_calendar_columns(training: TrainingTable, days: np.ndarray) -> float:
    """One with slips counts for a little less."""
    return sum(1 - slips for _, slips in _followers(training, days).values())


def find_calendar_rules(training: TrainingTable, column: int, is_drawn: bool) -> None:
    """For a column of whole days. One that is computed from another has no use for weights or helpers."""
    days = training.amounts(column)
    followers = [(j, name) for j, (name, _) in _followers(training, days).items() if training.may_compute(j)]
    if not is_drawn and not followers or (codec := training.dates[column].tick_by_tick()) is None:
        return
    present = ~np.isnan(days)
    real, own = (
        parts_of(days[present]),
        parts_of(codec.measure(np.arange(len(codec.low)) + codec.has_null + 0.5)),
    )
    span = inner_range(days[present], 0.05)
    cycles = [name for name, least in _CYCLES.items() if is_drawn and span >= least]
    counts = codec.counts
    for name in cycles:
        counts = counts * _weights(training, present, real[name], own[name], counts)[own[name]]
    # A few scattered dates are told apart by their parts, which would then stand between them and other columns.
    ticks = np.unique(codec.form.ticks(days[present]))
    is_scattered = len(ticks) <= _FEW_DATES and len(ticks) < _SCATTERED * np.ptp(ticks)
    telling = [
        name
        for name in cycles
        if not is_scattered and _bears_on_others(training, present, real[name], column)
    ]
    if not (followers or telling or (counts != codec.counts).any()):
        return
    own = {name: part[counts > 0] for name, part in own.items()}
    training.recode(column, codec := codec.with_counts(counts))
    for name in telling:
        values = pd.Series(np.full(len(days), np.nan), name=f"{name} of {codec.name}")
        values[present] = real[name]
        helper = training.add(
            values,
            _codec_of(
                pd.Series(own[name], name=values.name),
                NumberForm(np.dtype(float), 0, False),
                codec,
                codec.n_nulls,
            ),
        )
        table = training.codecs[helper].encode(pd.Series([*[np.nan] * codec.has_null, *own[name]]))
        training.rules.append(Lookup(column, helper, table.astype(np.intp), least=1, leads=True))
    for follower, name in followers:
        _add_follower(training, column, follower, pd.Series(real[name], np.flatnonzero(present)), own[name])
    # A hidden weekday is drawn before its date, so a weekday that is given must settle it.
    lookups = [rule for rule in training.rules if isinstance(rule, Lookup) and rule.determinant == column]
    for shown, hidden in product(lookups, repeat=2):
        if (
            hidden.leads
            and not shown.leads
            and (table := implied_table(shown, hidden, training)).max() != OPEN
        ):
            training.rules.append(Lookup(shown.dependent, hidden.dependent, table, least=1, leads=True))


def _codec_of(values: pd.Series, form: NumberForm, days: QuantityCodec, n_nulls: int) -> QuantityCodec:
    """For a number that has these values on each of the days."""
    codec = replace(QuantityCodec.exact(values, form), n_nulls=n_nulls)
    counts = np.bincount(codec.encode(values).astype(np.intp) - codec.has_null, days.counts)
    return replace(codec, counts=counts * (1 + (days.n_nulls - n_nulls) / counts.sum()))


def _add_follower(
    training: TrainingTable, column: int, follower: int, real: pd.Series, own: np.ndarray
) -> None:
    """A part that no row had takes its neighbour's label or, if the column is that part, its own number."""
    days, codec, codes = training.dates[column], training.codecs[follower], training.codes[follower]
    is_open = np.delete(codes, real.index).any()
    real = real[codes[real.index] > 0]
    rows, parts = real.index.to_numpy(), real.to_numpy()
    pairs = label_columns(np.array([parts - parts.min(), codes[rows]]))
    votes = np.bincount(pairs)[pairs]
    ranked = np.lexsort((-votes, parts))
    winners = ranked[np.unique(parts[ranked], return_index=True)[1]]
    n_kept = votes[winners].sum()
    if n_kept < max((1 - _MOST_SLIPS) * len(rows), LEAST_COVERED * np.count_nonzero(codes)):
        return
    witnesses = rows[winners]
    spelt = training.values[follower].iloc[
        witnesses[np.searchsorted(parts[winners], own).clip(max=len(winners) - 1)]
    ]
    if not isinstance(codec, CategoryCodec) and isinstance(codec.form, NumberForm):
        shifts = training.amounts(follower)[witnesses] - parts[winners]
        shift = np.median(shifts)
        if votes[winners] @ (shifts == shift) >= (1 - _MOST_SLIPS) * len(rows) and not codec.form.clock:
            spelt = pd.Series(own + shift, name=codec.name)
        elif training.units.count(codes)[codes[witnesses]].min() < MIN_GROUP:
            return
        training.recode(follower, codec := _codec_of(spelt, codec.form, days, codec.n_nulls))
    table = np.r_[[OPEN if is_open else 0] * days.has_null, codec.encode(spelt)]
    is_hole = (codes == 0) & (is_open | ~np.isnan(training.amounts(column)))
    marker = add_marker(training, follower, is_hole)
    training.rules.append(Lookup(column, follower, table.astype(np.intp), least=1, marker=marker))


def _weights(
    training: TrainingTable, present: np.ndarray, real: np.ndarray, own: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Observed over expected rows for each value of a part, or ones where chance explains the difference."""
    size = max(real.max(), own.max()) + 1
    observed = np.bincount(real, minlength=size)
    expected = np.bincount(own, counts, size) * len(real) / counts.sum() + 1e-9
    holders = training.units.take(present).count(real, size)
    deviance = 2 * np.sum(xlogy(observed, observed / np.maximum(expected, 0.5))) * holders.sum() / len(real)
    if deviance < size + _EVIDENCE * np.sqrt(2 * size):
        return np.ones(size)
    is_rare = holders < MIN_GROUP
    return np.where(is_rare, observed[is_rare].sum() / (expected[is_rare].sum() or 1), observed / expected)


def _bears_on_others(training: TrainingTable, present: np.ndarray, part: np.ndarray, column: int) -> bool:
    rows = np.flatnonzero(present)[: 4 * _HEAD_ROWS]
    part, dates = pd.factorize(part[: len(rows)])[0], training.dates
    for other, positions in training.positions.items():
        if other in dates or other >= len(training.columns) or part.max() == 0:
            continue
        levels = training.codecs[other].marginal.levels(positions[rows])
        groups = pd.factorize((levels * 6).astype(np.intp))[0]
        table = np.bincount(part * 7 + groups, minlength=(part.max() + 1) * 7).reshape(-1, 7)[
            :, : groups.max() + 1
        ]
        expected = np.outer(table.sum(1), table.sum(0)) / len(rows)
        freedom = part.max() * groups.max()
        if (
            freedom
            and 2 * xlogy(table, table / expected).sum() > freedom + _EVIDENCE * np.sqrt(2 * freedom) + 4
        ):
            return True
    return False
