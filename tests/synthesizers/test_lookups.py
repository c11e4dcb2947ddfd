"""Lookups, bands and calendar columns hold wherever their columns are present, whatever else is null."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer, detect_metadata, load

N_ROWS = 3000
FARES = np.random.default_rng(1).integers(5, 15, (12, 8)) ** 2 + 0.5


def days(rng):
    return pd.Series(pd.Timestamp("1990-01-01") + pd.to_timedelta(rng.integers(7300, size=N_ROWS), "D"))


def label(prefix, numbers):
    return prefix + numbers.astype(int).astype(str)


def number(labels):
    return labels.str[1:].astype(int)


# For each kind: the columns that are drawn, and how each of the others follows from some of them.
KINDS = {
    "lookup": (
        lambda rng: {"town": label("t", pd.Series(rng.integers(60, size=N_ROWS)))},
        {
            "county": (["town"], lambda t: label("c", number(t.town) // 3)),
            "state": (["county"], lambda t: label("s", number(t.county) % 5)),
            "tax": (["town"], lambda t: number(t.town) * 7 % 23 + 0.25),
        },
    ),
    "band": (
        lambda rng: {"age": rng.uniform(0, 79.9, N_ROWS).round(1)},
        {"group": (["age"], lambda t: label("g", t.age // 20))},
    ),
    "two keys": (
        lambda rng: {
            "origin": label("o", pd.Series(rng.integers(12, size=N_ROWS))),
            "goal": label("g", pd.Series(rng.integers(8, size=N_ROWS))),
        },
        {"fare": (["origin", "goal"], lambda t: FARES[number(t.origin), number(t.goal)])},
    ),
    "calendar": (
        lambda rng: {"date": days(rng)},
        {
            "year": (["date"], lambda t: t.date.dt.year),
            "month": (["date"], lambda t: t.date.dt.month),
            "day": (["date"], lambda t: t.date.dt.day),
            "weekday": (["date"], lambda t: t.date.dt.day_name()),
        },
    ),
    "timestamp": (
        lambda rng: {"time": days(rng) + pd.to_timedelta(rng.integers(86400, size=N_ROWS), "s")},
        {
            "hour": (["time"], lambda t: t.time.dt.hour),
            "weekday": (["time"], lambda t: t.time.dt.day_name()),
        },
    ),
}


def table(kind, null_share=0.0, columns=None):
    rng, (draw, followers) = np.random.default_rng(0), KINDS[kind]
    real = pd.DataFrame(draw(rng)).assign(**{name: follow for name, (_, follow) in followers.items()})
    for name in columns or list(real):
        real[name] = real[name].mask(rng.random(N_ROWS) < null_share)
    return real.assign(amount=rng.gamma(3, 10, N_ROWS).round(2))


def fitted(real, kind=NoGAN2Synthesizer):
    synthesizer = kind(detect_metadata(real), random_state=0)
    synthesizer.fit(real)
    return synthesizer


def assert_kept(kind, rows):
    for name, (keys, follow) in KINDS[kind][1].items():
        present = rows.dropna(subset=[*keys, name])
        assert len(present) > len(rows) / 3
        assert (present[name] == follow(present)).mean() == 1, name


def assert_same_nulls(real, rows):
    np.testing.assert_allclose(rows.isna().mean(), real.isna().mean(), rtol=0.25, atol=0.002)


@pytest.mark.parametrize("null_share", [0.002, 0.01, 0.15])
@pytest.mark.parametrize("kind", KINDS)
def test_rules_and_shares_of_nulls_are_kept(kind, null_share):
    synthesizer = fitted(real := table(kind, null_share))
    rows = synthesizer.sample(N_ROWS)["table"]
    assert_kept(kind, rows)
    assert_same_nulls(real, rows)
    for name in KINDS[kind][1]:
        assert synthesizer.get_rules().Rule.str.match(f"{name} (follows from|is a band of)").any()


@pytest.mark.parametrize("side", [0, -1])
@pytest.mark.parametrize("kind", KINDS)
def test_nulls_on_one_side_only(kind, side):
    real = table(kind, 0.05, [table(kind).columns[:-1][side]])
    rows = fitted(real).sample(N_ROWS)["table"]
    assert_kept(kind, rows)
    assert_same_nulls(real, rows)


@pytest.mark.parametrize("kind", KINDS)
def test_they_hold_after_loading_and_in_filled_cells(kind, tmp_path):
    fitted(table(kind, 0.03)).save(tmp_path / "model")
    synthesizer, name = load(tmp_path / "model"), [*KINDS[kind][1]][-1]
    assert_kept(kind, synthesizer.sample(500)["table"])
    filled = synthesizer.fill_missing(table(kind, 0.5, [name]).head(400))["table"]
    assert filled.notna().all(axis=None)
    assert_kept(kind, filled)


@pytest.mark.parametrize("kind", KINDS)
def test_they_hold_under_a_condition_on_the_dependent(kind):
    name = [*KINDS[kind][1]][-1]
    synthesizer = fitted(table(kind, 0.03))
    assert_kept(kind, synthesizer.sample_remaining_columns(table(kind)[[name]].head(400))["table"])


@pytest.mark.parametrize("kind", KINDS)
def test_holes_keep_their_share_under_a_condition_on_the_keys(kind):
    real = table(kind, 0.05)
    keys = [name for name in real.columns[:-1] if name not in KINDS[kind][1]]
    synthesizer = fitted(real)
    rows = synthesizer.sample_remaining_columns(synthesizer.sample(N_ROWS)["table"][keys].dropna())["table"]
    assert_kept(kind, rows)
    assert_same_nulls(real.drop(columns=keys), rows.drop(columns=keys))


@pytest.mark.parametrize("kind", KINDS)
def test_beta_ipf_keeps_them(kind):
    assert_kept(kind, fitted(table(kind, 0.03), BetaIPFSynthesizer).sample(1000)["table"])


@pytest.mark.parametrize("kind", ["lookup", "band", "two keys"])
def test_holes_keep_their_relation_to_other_columns(kind):
    real, name = table(kind), [*KINDS[kind][1]][-1]
    real["channel"] = np.random.default_rng(2).choice(["shop", "web"], N_ROWS, p=[0.8, 0.2])
    real[name] = real[name].mask(real.channel == "web")
    rows = (synthesizer := fitted(real)).sample(N_ROWS)["table"]
    assert_kept(kind, rows)
    assert (rows[name].isna() == (rows.channel == "web")).mean() > 0.98
    assert_kept(kind, synthesizer.fill_missing(real.head(300))["table"])


@pytest.mark.parametrize("null_share", [0, 0.01])
def test_a_few_slips_do_not_hide_a_calendar_column(null_share):
    real = table("calendar", null_share)
    real.loc[:2, ["month", "day"]] = [6, 31]
    synthesizer = fitted(real)
    assert_kept("calendar", synthesizer.sample(N_ROWS)["table"])
    assert "formula" not in set(synthesizer.get_rules().Kind)


@pytest.mark.parametrize("null_share", [0, 0.02])
def test_a_date_is_filled_from_its_parts_when_those_bear_on_other_columns(null_share):
    real, rng = table("calendar"), np.random.default_rng(3)
    real["amount"] += 20 * (real.date.dt.weekday > 4) + 3 * real.month + 40 * real.day.isin([1, 15])
    gaps = real.head(400).mask(rng.random((400, real.shape[1])) < 0.15)
    synthesizer = fitted(real.mask(rng.random(real.shape) < null_share))
    assert_kept("calendar", synthesizer.sample(N_ROWS)["table"])
    filled = synthesizer.fill_missing(gaps)["table"]
    is_spelt = gaps.date.isna() & gaps[["year", "month", "day"]].notna().all(axis=1)
    assert (filled.date == real.date.head(400))[is_spelt].mean() > 0.9


def test_the_year_of_the_week_is_not_taken_for_a_year_with_slips():
    date = days(np.random.default_rng(0))
    rows = fitted(pd.DataFrame({"date": date, "year": date.dt.isocalendar().year.astype(int)}))
    rows = rows.sample(N_ROWS)["table"]
    assert (rows.year == rows.date.dt.isocalendar().year).all()


def test_keys_with_only_rare_values_add_no_nulls():
    rng = np.random.default_rng(0)
    models = pd.Series(np.r_[rng.integers(80, size=N_ROWS - 150), 80 + np.arange(150) // 3])
    seats = (models * 3 % 40 + 10).where(models < 80, models * 3) + 50 * (rng.random(N_ROWS) < 0.03)
    real = pd.DataFrame(
        {"model": label("m", models) + " jet", "seats": seats.mask(rng.random(N_ROWS) < 0.005)}
    )
    synthesizer = fitted(real)
    assert synthesizer.get_rules().Rule.str.startswith("seats follows from model").any()
    assert_same_nulls(real, synthesizer.sample(N_ROWS)["table"])


def test_a_date_that_no_row_had_follows_its_neighbour():
    date = days(np.random.default_rng(0))
    real = pd.DataFrame({"date": date, "era": label("e", (date - date.min()).dt.days // 500)})
    real.loc[real.date.duplicated(keep=False).idxmax(), "era"] = "other"
    rows = fitted(real).sample(N_ROWS)["table"]
    assert (rows.era == label("e", (rows.date - date.min()).dt.days // 500)).mean() > 0.97


def test_a_value_that_few_units_hold_is_not_passed_on():
    real = table("lookup", 0.02)
    real.loc[0, ["town", "county", "state", "tax"]] = ["t99", "c0", "s0", 777.25]
    real.loc[1, ["town", "tax"]] = [None, 555.25]
    synthesizer = fitted(real)
    assert synthesizer.get_rules().Rule.str.startswith("tax follows from town").any()
    assert synthesizer.sample(20_000)["table"].tax.max() < 23
