"""Conditional requests, on tables whose true conditionals are known."""

import numpy as np
import pandas as pd
import pytest
from sdv.sampling import Condition

from sdv_nogan2 import InputError
from sdv_nogan2.sdv_versions import unwrap
from tests.synthesizers.support import describe, fit, given, people, remaining


def chain_of_normals(rng, n_rows):
    """Each of x, y, z is 0.8 of the one before, and `side` shifts x."""
    side = rng.random(n_rows) < 0.5
    x = rng.normal(size=n_rows)
    y = 0.8 * x + 0.6 * rng.normal(size=n_rows)
    z = 0.8 * y + 0.6 * rng.normal(size=n_rows)
    return pd.DataFrame({"side": side, "x": x + 2 * side, "y": y, "z": z})


@pytest.mark.parametrize("known", ["y", "z"])
def test_a_late_column_shapes_the_earlier_ones(cls, rng, known):
    rows = given(fit(cls, chain_of_normals(rng, 6000)), 4000, **{known: 1.5})
    correlation = {"y": 0.8, "z": 0.64}[known]
    centred = rows.x - 2 * rows.side
    assert (rows[known] == 1.5).all()
    assert centred.mean() == pytest.approx(1.5 * correlation, abs=0.1)
    assert centred.std() == pytest.approx(np.sqrt(1 - correlation**2), abs=0.07)
    assert rows.side.mean() == pytest.approx(0.5, abs=0.07)


def test_a_rare_class(cls, rng):
    frame = people(30_000)
    is_rare = (frame.age > 55) & (frame.group == "b") & (rng.random(30_000) < 0.02)
    frame["kind"] = np.where(is_rare, "rare", rng.choice(list("pqrstu"), 30_000))
    rows = given(fit(cls, frame), 2000, kind="rare")
    assert is_rare.mean() < 0.002 and len(rows) == 2000 and (rows.kind == "rare").all()
    assert (rows.group == "b").mean() > 0.75 and rows.age.mean() > 55
    assert rows.pay.nunique() > 1800


def test_a_rare_class_far_out_in_the_tail(cls, rng):
    frame = people(20_000).assign(kind=np.r_[["rare"] * 20, rng.choice(list("pqrstu"), 19_980)])
    frame.loc[:19, "pay"] += 200_000
    assert (given(fit(cls, frame), 500, kind="rare").pay > 150_000).mean() > 0.6


def test_nulls_and_mostly_null_numbers(cls):
    frame = people(3000)
    frame["prize"] = (frame.pay / 100).round().where(frame.age > 60)
    synthesizer = fit(cls, frame)
    rows = given(synthesizer, 200, bonus=None)
    assert rows.bonus.isna().all() and (rows.group == "c").all() and rows.bonus.dtype == float
    rows = given(synthesizer, 200, prize=820)
    assert (rows.prize == 820).all() and (rows.age > 60).mean() > 0.95 and (rows.group == "b").mean() > 0.9


def test_remaining_columns_come_back_in_order(cls):
    synthesizer, truth = fit(cls, people(4000)), people(2000, seed=1).set_axis(np.arange(2000)[::-1] // 2)
    known = truth[["bonus", "pay"]].assign(pay=truth.pay + 0.001234)
    rows = remaining(synthesizer, known)
    pd.testing.assert_frame_equal(rows[["bonus", "pay"]], known)
    assert (rows.bonus.isna() == (rows.group == "c")).all()
    assert (rows.pay - 1000 * rows.age - 20_000 * (rows.group == "b")).std() < 3800
    assert remaining(synthesizer, known[:0]).shape == (0, 5)


def test_a_known_dependent_restricts_its_determinant(cls, rng):
    zone = rng.zipf(1.3, 2000) % 90
    frame = pd.DataFrame({"zone": zone.astype(str), "borough": (zone % 4).astype(str), "x": rng.random(2000)})
    synthesizer = fit(cls, frame)
    assert (given(synthesizer, 500, borough="3").zone.astype(int) % 4 == 3).all()
    assert (given(synthesizer, 20, zone="6").borough == "2").all()
    filled = unwrap(synthesizer.fill_missing(frame[:300].mask(rng.random((300, 3)) < 0.3)))
    assert (filled.zone.astype(int) % 4 == filled.borough.astype(int)).all()


def test_ranges(cls, rng):
    frame = chain_of_normals(rng, 6000)
    rows = given(fit(cls, frame), 3000, z=pd.Interval(1, np.inf), x=pd.Interval(-0.5, 1.5))
    truth = chain_of_normals(rng, 200_000).query("z > 1 and -0.5 < x <= 1.5")
    assert len(rows.query("z > 1 and -0.5 < x <= 1.5")) == 3000
    assert (rows.mean() - truth.mean()).abs().max() < 0.1


@pytest.mark.parametrize(("closed", "ages"), [("both", {30, 31, 32}), ("left", {30, 31}), ("neither", {31})])
def test_the_ends_of_a_range(cls, closed, ages):
    assert set(given(fit(cls, people()), 300, age=pd.Interval(30, 32, closed)).age) == ages


def test_dates_as_values_and_ranges(cls):
    frame = people().assign(
        day=lambda table: pd.to_datetime(table.pay // 100, unit="D").dt.strftime("%d/%m/%Y")
    )
    synthesizer = fit(cls, frame, describe(frame, day={"sdtype": "datetime", "datetime_format": "%d/%m/%Y"}))
    for day in ("01/02/1971", pd.Timestamp("1971-02-01")):
        rows = given(synthesizer, 20, day=day)
        assert (rows.day == "01/02/1971").all() and rows.pay.between(38_000, 41_500).all()
    month = pd.Interval(pd.Timestamp("1971-03-01"), pd.Timestamp("1971-04-01"), "left")
    assert given(synthesizer, 200, day=month).day.str.endswith("/03/1971").all()


def test_filling_missing_cells(cls, rng):
    synthesizer, truth = fit(cls, chain_of_normals(rng, 6000)), chain_of_normals(rng, 1500)
    holes = truth.astype({"side": object}).mask(rng.random(truth.shape) < 0.3)
    filled = unwrap(synthesizer.fill_missing(holes))
    assert filled.notna().all().all() and filled.side.dtype == bool
    assert ((filled == truth) | holes.isna()).all().all()
    assert (filled.corr() - truth.corr()).abs().max().max() < 0.06


def test_rebalancing(cls):
    rows = unwrap(fit(cls, people()).sample_with_shares(1000, "group", {"a": 1, "b": 1, "c": 2}))
    assert rows.group.value_counts().to_dict() == {"c": 500, "a": 250, "b": 250}
    assert (rows.bonus.isna() == (rows.group == "c")).all()


def test_several_conditions_and_known_pii(cls):
    frame = people(300).assign(id=range(300), email="u@example.org")
    synthesizer = fit(cls, frame, describe(frame, "id", id="id", email="email"))
    conditions = [Condition({"group": "a"}, 3), Condition({"age": 30, "email": "me@example.org"}, 2)]
    rows = unwrap(synthesizer.sample_from_conditions(conditions))
    assert rows.group[:3].tolist() == ["a"] * 3 and rows.email[3:].tolist() == ["me@example.org"] * 2
    assert rows.id.is_unique


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"group": "z"}, "'group' has no category 'z'"),
        ({"grope": "a"}, "'grope'"),
        ({"age": "old"}, "'age' is numerical but holds 'old'"),
        ({"age": None}, "'age' has no nulls"),
        ({"age": pd.Interval(100, 120)}, "'age' has no values in"),
        ({"group": pd.Interval(0, 1)}, "'group' is not numerical"),
    ],
)
def test_bad_conditions(cls, values, message):
    with pytest.raises(InputError, match=message):
        given(fit(cls, people(300)), 5, **values)
