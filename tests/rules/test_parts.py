"""The pieces that rules are made of, against naive twins."""

from collections import Counter

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.checks.rule_audit import Audit
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.endings import Endings
from sdv_nogan2.columns.segments import Segments
from sdv_nogan2.common.expressions import Variable
from sdv_nogan2.engine.counts.empty_cells import weigh_empty_cells
from sdv_nogan2.engine.units import Units
from sdv_nogan2.rules.date_parts import parts_of
from sdv_nogan2.rules.formulas.proposals import Terms, count_results, from_functions
from sdv_nogan2.rules.uniqueness import spread_out

seeds = st.integers(0, 2**32)


@given(seeds, st.integers(1, 3))
def test_spreading_moves_only_the_rows_that_have_no_room(seed, room):
    rng = np.random.default_rng(seed)
    groups, before = rng.integers(6, size=40), rng.integers(4, size=40) * 2
    after = before.copy()
    spread_out(np.argsort(groups, kind="stable"), groups, after, 7, room)
    for group in range(6):
        old, new = (values[groups == group] for values in (before, after))
        had, has = (sum(max(count - room, 0) for count in Counter(one).values()) for one in (old, new))
        assert has == max(len(old) - 7 * room, 0) and (old != new).sum() == had - has


@given(seeds)
def test_stretching_is_a_running_sum_and_shrinking_undoes_it(seed):
    rng = np.random.default_rng(seed)
    weights = rng.gamma(0.5, 1, (3, 10)) + 0.01
    weights /= weights.mean(1, keepdims=True)
    endings, ticks = Endings(np.array([0, 137]), weights), np.arange(-50, 300)
    places = endings.stretch(np.r_[ticks, 300])
    np.testing.assert_allclose(
        np.diff(places), weights[np.searchsorted([0, 137], ticks, "right"), ticks % 10], atol=1e-9
    )
    assert (endings.shrink((places[1:] + places[:-1]) / 2) == ticks).all()


def test_calendar_parts_are_those_of_pandas():
    days = np.arange(-800.0, 3000)
    parts, dates = parts_of(days), pd.to_datetime(days, unit="D")
    expected = {"year": dates.year, "month": dates.month, "quarter": dates.quarter, "weekday": dates.weekday}
    expected |= {
        "day of the month": dates.day,
        "day of the year": dates.dayofyear,
        "week": dates.isocalendar().week,
    }
    assert all(parts[name].tolist() == values.tolist() for name, values in expected.items())
    assert ((parts["part of the month"] == 3) == dates.is_month_end).all()


def test_an_audit_counts_the_rows_that_keep_a_rule():
    frame = (
        pd.DataFrame(np.random.default_rng(0).gamma(2, 30, (400, 2)).round(2), columns=["a", "b"])
        .eval("c = a + b")
        .round(2)
    )
    audit = Audit(frame, dict.fromkeys("abc", Description("numerical")), Units.single(400))
    shares = audit.shares(frame.assign(c=frame.c + (frame.index < 100))).share
    assert shares.filter(like=" = ").tolist() == [0.75] and shares["a < c"] == 1


@given(seeds)
def test_results_are_counted_as_by_broadcasting(seed):
    rng = np.random.default_rng(seed)
    parts, target = rng.choice([-4, -1, 1, 2, 3, 6, np.nan], (4, 30)), rng.choice([-2, 1, 2, 3, np.nan], 30)
    for counts, operation in zip(
        count_results(parts, target, 0.3), (np.add, np.subtract, np.multiply, np.divide), strict=True
    ):
        naive = (np.abs(operation(parts[:, None], parts) - target) <= 0.3).sum(2)
        assert counts.tolist() == (naive * (1 - np.eye(4))).tolist()


@given(seeds)
def test_the_shares_of_endings_are_those_of_every_tick(seed):
    rng = np.random.default_rng(seed)
    weights = rng.gamma(0.5, 1, (3, 10)) + 0.01
    endings = Endings(np.array([0, 137]), weights / weights.mean(1, keepdims=True))
    cuts = np.sort(rng.choice(np.arange(-150, 500), 12, replace=False))
    segments, naive = Segments(cuts[::2], cuts[1::2] - 1, rng.random(6)), np.zeros((3, 100))
    for low, high, count in zip(*segments, strict=True):
        ticks = np.arange(low, high + 1)
        bands = np.searchsorted(endings.borders, ticks, "right")
        own = endings.weights[bands, ticks % 10]
        np.add.at(naive, (bands, ticks % 100), count * own / own.sum())
    np.testing.assert_allclose(endings.shares(segments, 100), naive / naive.sum(), atol=1e-9)


@given(seeds)
def test_empty_cells_are_weighed_as_by_whole_margins(seed):
    rng = np.random.default_rng(seed)
    table = rng.choice([0, 1, 3, 40, 200], (6, 4), p=[0.5, 0.05, 0.15, 0.2, 0.1])
    is_common_code, is_common_bin = table.sum(1, keepdims=True) >= 5, table.sum(0) >= 5
    missed = (table == 0) * is_common_code * np.outer(table.sum(1), table.sum(0)) / table.sum()

    def is_closed(axis):
        n_seen, n_once, evidence = (one.sum(axis, keepdims=True) for one in (table > 0, table == 1, missed))
        return (n_once == 0) & (evidence >= np.where(n_seen == 1, 15, 45))

    is_safe = is_common_bin | ((table > 0).sum(1, keepdims=True) == 1)
    excluded = (missed >= 45) | (missed > 0) & is_safe & (is_closed(1) | is_closed(0) & is_common_bin)
    weighed = weigh_empty_cells(table, table.sum(1), table.sum(0))
    np.testing.assert_allclose(weighed[0], missed)
    assert (weighed[1] == excluded).all()


def test_a_function_on_a_short_scale_must_round_to_its_result():
    rng = np.random.default_rng(0)
    terms = Terms([Variable(1)], rng.uniform(1, 400, (1, 300)))
    logs = np.log(terms.values[0])

    def proposed(target, tolerance):
        return [one.expression.describe() for one in from_functions(target, terms, tolerance)]

    assert "log(1)" in proposed(logs.round(), 0.5001)
    assert proposed(rng.integers(1, 8, 300).astype(float), 0.5001) == []
    # On a long scale, the input may have been rounded afterwards.
    assert "log(1)" in proposed((logs + rng.choice([-0.001, 0.001], 300)).round(3), 0.0005)
