"""What holds in the real rows holds in samples, with nothing declared: under conditions and totals too."""

import datetime
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from sdv_nogan2 import BetaIPFSynthesizer, InputError, NoGAN2Synthesizer, detect_metadata
from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.common.expressions import Variable
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import Units
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.sdv_versions import unwrap
from tests.synthesizers.support import describe, fit, given, remaining, sample, twin


def dates(rng, n_rows, start="2021-01-01", span=900):
    return pd.Series(pd.Timestamp(start) + pd.to_timedelta(rng.integers(span, size=n_rows), "D"))


def sales(rng, n_rows=1500):
    return pd.DataFrame(
        {
            "region": rng.choice(list("nsew"), n_rows),
            "price": rng.gamma(3, 15, n_rows).round(2),
            "units": rng.integers(1, 9, n_rows),
            "fee": rng.gamma(2, 3, n_rows).round(2),
            "discount": rng.choice([0, 0.1, 0.25], n_rows),
        }
    )


def rules_of(synthesizer):
    return synthesizer.get_rules().set_index("Rule").Share


FORMULAS = {
    "difference": lambda t: t.price - t.fee,
    "discounted": lambda t: t.price * t.units * (1 - t.discount),
    "ratio": lambda t: t.price / t.units,
    "conversion": lambda t: t.price * 1.8 + 32,
    "pounds": lambda t: t.price / 0.45359237,
    "share": lambda t: 100 * t.fee / (t.fee + t.price),
    "cap": lambda t: np.minimum(t.price * t.units, 300),
    "rate by group": lambda t: t.price * t.region.map({"n": 0.07, "s": 0.19, "e": 0.2, "w": 0.055}),
}


@pytest.mark.parametrize("kind", FORMULAS)
def test_formulas_hold_to_the_last_digit(rng, kind):
    frame = sales(rng)
    rows = twin(NoGAN2Synthesizer, frame.assign(result=FORMULAS[kind](frame).round(2)))
    assert ((rows.result - FORMULAS[kind](rows)).abs() < 0.0101).mean() > 0.995


def test_chained_formulas_hold_under_conditions_filling_and_saving(cls, rng):
    frame = sales(rng).drop(columns="discount").eval("net = price * units").eval("gross = net + fee").round(2)
    synthesizer = pickle.loads(pickle.dumps(fit(cls, frame)))
    holes = frame[:300].mask(rng.random((300, frame.shape[1])) < 0.1)
    ranged = given(synthesizer, 200, gross=pd.Interval(400, 450))
    for rows, least in (
        (sample(synthesizer, 1500), 1),
        (given(synthesizer, 200, units=3, region="n"), 1),
        (remaining(synthesizer, frame[["net"]][:200]), 0.97),
        (ranged, 0.99),
        (unwrap(synthesizer.fill_missing(holes)), 0.97),
    ):
        errors = np.maximum(
            (rows.net - rows.price * rows.units).abs(), (rows.gross - rows.net - rows.fee).abs()
        )
        assert (errors < 0.0051).mean() >= least
    assert ranged.gross.between(400, 450).all() and ranged.gross.nunique() > 150
    assert synthesizer.get_column_summary().set_index("Column").Treatment["gross"] == "fixed by a rule"


def test_totals_on_a_computed_column(rng):
    frame = sales(rng).eval("total = price * units").round(2)
    rows = sample(fit(BetaIPFSynthesizer, frame, marginals={"total": {"<100": 0.2, "100+": 0.8}}), 1000)
    assert (rows.total < 100).sum() == 200
    assert ((rows.total - rows.price * rows.units).abs() < 0.0051).mean() > 0.99


def test_a_rule_of_one_group_keeps_its_rate(cls, rng):
    frame = sales(rng)
    frame["paid"] = frame.price.where(frame.region == "n", (frame.price * rng.random(len(frame))).round(2))
    synthesizer = fit(cls, frame)
    rows = sample(synthesizer, len(frame))
    assert ((rows.paid == rows.price) == (rows.region == "n")).mean() > 0.99
    assert rules_of(synthesizer)["paid = price"] == pytest.approx((frame.region == "n").mean(), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_no_formula_is_found_in_noise(seed):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(800, 1))
    frame = pd.DataFrame(np.exp(shared + rng.normal(size=(800, 12))) * np.geomspace(1, 1000, 12)).round(1)
    assert "formula" not in set(fit(NoGAN2Synthesizer, frame.add_prefix("x")).get_rules().Kind)


@pytest.mark.parametrize("function", [np.log, np.log1p, np.log10, np.sqrt])
def test_logarithms_and_roots(rng, function):
    frame = sales(rng, 600)
    rows = twin(NoGAN2Synthesizer, frame.assign(scaled=function(frame.price).round(4)))
    assert (rows.scaled - function(rows.price)).abs().max() < 5.1e-5


def test_a_rounded_ratio_follows_from_its_parts(rng):
    tries = rng.integers(20, 600, 900)
    frame = pd.DataFrame({"tries": tries, "hits": rng.binomial(tries, 0.25)})
    rows = twin(NoGAN2Synthesizer, frame.assign(average=(frame.hits / frame.tries).round(3)))
    assert (rows.average - rows.hits / rows.tries).abs().max() < 0.00051


def test_a_centred_score_follows_from_the_score(rng):
    score = rng.binomial(30, 0.7, 900) / 2
    rows = twin(
        NoGAN2Synthesizer, pd.DataFrame({"score": score, "centred": (score - 10.4876543219).round(6)})
    )
    assert (rows.score - rows.centred - 10.4876543219).abs().max() < 1e-6


def test_computed_values_stay_in_range_and_in_order(cls, rng):
    revenue = rng.lognormal(6, 1.5, 200).round() + 5
    frame = pd.DataFrame({"revenue": revenue, "profit": (revenue * rng.uniform(-0.2, 0.3, 200)).round()})
    frame["margin"] = (100 * frame.profit / frame.revenue).round(4)
    frame["kind"] = rng.choice(list("abc"), 200)
    rows = twin(cls, frame, 4000)
    assert rows.margin.between(frame.margin.min(), frame.margin.max()).all()
    assert np.allclose(rows.margin, 100 * rows.profit / rows.revenue, atol=1e-4)
    assert (rows.kind.value_counts() - 20 * frame.kind.value_counts()).abs().max() <= 20 * 2


def test_a_factor_of_either_sign_sets_no_limit():
    frame = pd.DataFrame(
        {
            "rate": np.linspace(-2, 3, 50),
            "size": np.linspace(-5, 900, 50),
            "product": np.linspace(-9, 900, 50),
        }
    )
    codecs = [fit_codec(frame[name], Description(), Units.single(50), Formatting()) for name in frame]
    formula, encoded = (
        Formula(2, Variable(0) * Variable(1), dict(enumerate(codecs)), remainder=0),
        EncodedTable([], 3),
    )
    assert not formula.limits(1, encoded, lambda column: None).exclude(np.array([-4.0, 1, 800])).any()


def test_a_handful_of_timestamps_are_not_lost():
    at = pd.Series(
        pd.to_datetime(["2021-03-01 08:10", "2022-07-19 13:47", "2023-01-05 21:02", "2024-10-30 02:33"])
    )
    assert twin(NoGAN2Synthesizer, pd.DataFrame({"at": at}, range(12)))["at"].notna().sum() == 4


def test_years_are_no_times_of_day(rng):
    day = dates(rng, 1000, "2001-01-01", 9000)
    rows = twin(NoGAN2Synthesizer, pd.DataFrame({"day": day, "year": day.dt.year}))
    assert (rows.year == rows.day.dt.year).all()


def test_a_gap_from_a_date_that_is_often_missing(rng):
    start = pd.Series(pd.date_range("2020-01-01", periods=50))
    rows = twin(NoGAN2Synthesizer, pd.DataFrame({"start": start[:25], "end": start + pd.Timedelta(days=3)}))
    assert rows.start.isna().sum() == 25 and rows.end.notna().all()


def test_a_close_fit_that_rounding_sharpens_is_no_formula(rng):
    frame = pd.DataFrame({"months": rng.integers(1, 40, 3000), "monthly": rng.uniform(20, 99, 3000).round(2)})
    frame["total"] = (frame.months * frame.monthly * rng.normal(1, 0.03, 3000)).round(2)
    assert "formula" not in set(fit(NoGAN2Synthesizer, frame).get_rules().Kind)


def test_what_one_person_always_pays_is_no_rule(rng):
    frame = sales(rng).assign(who=rng.integers(1000, 1300, 1500))
    frame["paid"] = (frame.price + np.where(frame.who < 1003, 77.77, rng.gamma(2, 20, 1500))).round(2)
    few = frame[frame.who < 1003]
    frame = pd.concat([frame, *(few.assign(price=few.price + n, paid=few.paid + n) for n in range(1, 9))])
    synthesizer = fit(NoGAN2Synthesizer, frame, describe(frame, who="id"))
    rows = sample(synthesizer, 5000)
    assert not rules_of(synthesizer).index.str.contains("77.77").any()
    assert np.isclose(rows.paid - rows.price, 77.77).mean() < 0.002


def test_a_declared_rule(cls, rng):
    frame = sales(rng, 600).rename(columns={"fee": "flat fee"})
    frame["due"] = (np.sqrt(frame.price) * np.where(frame.region == "n", 3, 2) + frame["flat fee"]).round(2)
    rule = "due = sqrt(price) * (3 if region == 'n' else 2) + `flat fee`"
    synthesizer = fit(cls, frame, rules=[rule])
    for rows in (sample(synthesizer, 600), given(synthesizer, 50, due=20.0)):
        expected = np.sqrt(rows.price) * np.where(rows.region == "n", 3, 2) + rows["flat fee"]
        assert (rows.due - expected).abs().max() < 0.0051
    assert rules_of(synthesizer)[rule.replace("`", "")] == 1
    frame.loc[17, "due"] += 1
    with pytest.raises(InputError, match=r"fails in 1 of 600 rows, such as row 17 \(due = "):
        fit(cls, frame, rules=[rule])


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("price * units", "does not begin with a column"),
        ("fee = prise * 2", "'prise', which is not a column"),
        ("fee = fee + 1", "from other columns"),
        ("region = price", "no number or date"),
        ("fee = open(price)", "not allowed"),
    ],
)
def test_bad_rules(rng, rule, message):
    with pytest.raises(InputError, match=message):
        fit(NoGAN2Synthesizer, sales(rng, 100), rules=[rule])


def shifts(rng, n_rows=3000):
    """Shop a is shut on Sundays. All open from 8 to 20 in slots of 20 minutes, and take more at weekends."""
    day, shop = dates(rng, n_rows), rng.choice(list("abc"), n_rows)
    at = (day + pd.to_timedelta(8 * 60 + 20 * rng.integers(36, size=n_rows), "min")).dt.tz_localize(
        "Europe/Oslo"
    )
    frame = pd.DataFrame(
        {"shop": shop, "at": at, "takings": rng.normal(50, 5, n_rows) + 30 * (day.dt.weekday > 4)}
    )
    return frame[(shop != "a") | (day.dt.weekday < 6)].reset_index(drop=True)


def test_local_time_and_the_weekday_hold_under_conditions(cls, rng):
    synthesizer = fit(cls, shifts(rng))
    march = pd.Interval(*(pd.Timestamp(day, tz="Europe/Oslo") for day in ("2022-03-01", "2022-04-01")))
    in_march = given(synthesizer, 400, at=march)
    for rows in (sample(synthesizer, 3000), given(synthesizer, 400, shop="a"), in_march):
        at = rows["at"].dt
        assert at.hour.between(8, 19).all() and (at.minute % 20 == 0).all()
        assert ((rows.shop == "a") & (at.weekday == 6)).mean() < 0.005
        assert rows.takings.groupby(at.weekday > 4).mean().diff().iloc[-1] == pytest.approx(30, abs=3)
    assert (in_march["at"].dt.month == 3).all() and in_march["at"].dt.day.nunique() > 25


def test_month_ends_and_seasons(rng):
    day = dates(rng, 1200, "2005-01-01", 6000)
    day = day.mask(rng.random(1200) < 0.3, day + pd.offsets.MonthEnd(0))
    rows = twin(
        NoGAN2Synthesizer,
        pd.DataFrame({"day": day, "heat": rng.normal(size=1200) + 4 * day.dt.month.isin([6, 7, 8])}),
    )
    assert rows.day.dt.is_month_end.mean() == pytest.approx(day.dt.is_month_end.mean(), abs=0.02)
    assert rows.heat.groupby(rows.day.dt.month.isin([6, 7, 8])).mean().diff().iloc[-1] == pytest.approx(
        4, abs=0.5
    )


def test_columns_that_follow_from_dates(cls, rng):
    def derived(table):
        arrival = table.arrival.dt
        nights = (table.departure.dt.normalize() - arrival.normalize()).dt.days
        return table.assign(year=arrival.year, weekday=arrival.day_name(), hour=arrival.hour, nights=nights)

    day = dates(rng, 1500)
    frame = pd.DataFrame({"arrival": day + pd.to_timedelta(rng.integers(14 * 3600, 23 * 3600, 1500), "s")})
    frame["departure"] = (
        day
        + pd.to_timedelta(rng.choice([1, 2, 7, 14], 1500), "D")
        + pd.to_timedelta(rng.integers(7 * 3600, 11 * 3600, 1500), "s")
    )
    rows = twin(cls, derived(frame))
    pd.testing.assert_frame_equal(rows, derived(rows))
    assert rows.nights.isin([1, 2, 7, 14]).all() and rows.departure.dt.hour.between(7, 10).all()


def test_the_minute_beside_a_timestamp(rng):
    at = dates(rng, 1500) + pd.to_timedelta(rng.integers(86_400, size=1500), "s")
    rows = twin(NoGAN2Synthesizer, pd.DataFrame({"at": at, "minute": at.dt.minute}))
    assert (rows.minute == rows["at"].dt.minute).all()


def test_age_on_the_day_of_the_export(rng):
    def age(born):
        return 2024 - born.dt.year - (born.dt.strftime("%m%d") > "0517")

    born = dates(rng, 2000, "1940-01-01", 22_000)
    rows = twin(NoGAN2Synthesizer, pd.DataFrame({"born": born, "age": age(born)}))
    assert (rows.age == age(rows.born)).mean() > 0.99


def test_clock_times_written_as_numbers(rng):
    def written(minutes):
        return minutes // 60 * 100 + minutes % 60

    due, delay = rng.integers(300, 1300, 1500), rng.poisson(20, 1500)
    rows = twin(
        NoGAN2Synthesizer, pd.DataFrame({"due": written(due), "delay": delay, "left": written(due + delay)})
    )
    assert (rows.left == written(rows.due // 100 * 60 + rows.due % 100 + rows.delay)).all()


def test_a_placeholder_date_keeps_its_share(rng):
    start = dates(rng, 1000)
    end = (
        (start + pd.to_timedelta(rng.choice([30, 90], 1000), "D"))
        .astype(str)
        .mask(rng.random(1000) < 0.3, "9999-12-31")
    )
    frame, column = (
        pd.DataFrame({"start": start.astype(str), "end": end}),
        {"sdtype": "datetime", "datetime_format": "%Y-%m-%d"},
    )
    rows = twin(NoGAN2Synthesizer, frame, metadata=describe(frame, start=column, end=column))
    assert abs((rows.end == "9999-12-31").sum() - (end == "9999-12-31").sum()) <= 1
    ended = rows[rows.end < "9"].apply(pd.to_datetime)
    assert (ended.end - ended.start).dt.days.isin([30, 90]).all()


def test_endings_keep_their_shares(cls, rng):
    step = rng.choice([1, 100, 1000], 2500, p=[0.2, 0.3, 0.5])
    frame = pd.DataFrame({"income": (rng.lognormal(12, 0.6, 2500) // step * step).astype(int)})
    frame["tag"] = np.floor(rng.lognormal(5, 1, 2500)) + rng.choice([0.99, 0.49], 2500, p=[0.7, 0.3])
    synthesizer = fit(cls, frame)
    for rows in (sample(synthesizer, 2500), given(synthesizer, 2500, income=pd.Interval(0, 10**7))):
        for period in (100, 1000):
            assert (rows.income % period == 0).mean() == pytest.approx(
                (frame.income % period == 0).mean(), abs=0.04
            )
        assert (rows.tag * 100 % 100).round().value_counts(normalize=True).to_dict() == pytest.approx(
            (frame.tag * 100 % 100).round().value_counts(normalize=True).to_dict(), abs=0.03
        )


def test_rare_numeric_codes_become_no_new_ones(rng):
    codes = rng.choice(np.arange(1000, 9999), 60, replace=False)
    frame = pd.DataFrame(
        {
            "code": codes[(rng.random(3000) ** 3 * 60).astype(int)],
            "answer": np.r_[rng.integers(1, 6, 2992), [-9] * 4, 98, 99, 99, 99],
        }
    )
    rows = twin(NoGAN2Synthesizer, frame, 9000)
    assert set(rows.code) <= set(frame.code) and set(rows.answer) <= set(frame.answer)


@pytest.mark.parametrize("public_columns", [[], ["pay"]], ids=["protected", "public"])
def test_a_value_that_two_columns_fix(cls, rng, public_columns):
    """No sum of terms gives this pay, so it could be that of the one person in each grade and step."""
    grade = rng.integers(15, size=4000)
    step = rng.integers(8, size=4000)
    pay = rng.integers(20_000, 90_000, (15, 8)) // 10 + 3000 * np.arange(15)[:, None]
    frame = pd.DataFrame({"grade": grade.astype(str), "step": step.astype(str), "pay": pay[grade, step]})
    synthesizer = fit(cls, frame, public_columns=public_columns)
    rows = sample(synthesizer, 4000)
    asked = [given(synthesizer, 50, step="3"), given(synthesizer, 50, pay=rows.pay[0])]
    cells = pd.concat([rows, *asked]).drop_duplicates()
    assert not cells.duplicated(["grade", "step"]).any()
    is_real = cells.pay == pay[cells.grade.astype(int), cells.step.astype(int)]
    if public_columns:
        assert is_real.all()
    else:
        assert is_real.mean() < 0.05


def test_columns_that_are_unique_together(cls, rng):
    frame = pd.MultiIndex.from_product(
        [list("abcdefghij"), pd.date_range("2020-01-06", periods=120, freq="7D")], names=["shop", "week"]
    ).to_frame(index=False)
    synthesizer = fit(cls, frame.assign(takings=rng.gamma(9, 100, 1200).round(2)), unit=False)
    assert "no two rows have the same week and shop" in rules_of(synthesizer)
    for n_rows in (700, 1200):
        assert not sample(synthesizer, n_rows).duplicated(["shop", "week"]).any()
    with pytest.warns(UserWarning, match="week and shop"):
        sample(synthesizer, 1500)


def test_places_stay_in_their_district_and_out_of_the_lake(cls, rng):
    def district(table):
        return (np.arctan2(table.lat - 46, table.lon - 7) // (np.pi / 4)).astype(int).astype(str)

    angle, radius = rng.uniform(0, 2 * np.pi, 3000), rng.uniform(0.08, 0.1, 3000)
    frame = pd.DataFrame({"lat": 46 + radius * np.sin(angle), "lon": 7 + radius * np.cos(angle)}).round(5)
    synthesizer = fit(cls, frame.assign(district=district(frame)))
    assert "lat and lon are one place" in rules_of(synthesizer)
    for rows in (sample(synthesizer, 3000), given(synthesizer, 300, district="1")):
        assert (np.hypot(rows.lat - 46, rows.lon - 7) < 0.075).mean() < 0.005
        assert (rows.district == district(rows)).mean() > 0.96
        assert len(rows.merge(frame)) <= 3


@pytest.mark.parametrize(("shift", "is_a_place"), [(0, False), (40, True)])
def test_rates_that_cluster_are_no_place(rng, shift, is_a_place):
    centres = rng.uniform(0.2, 3, (40, 2))[rng.integers(40, size=2000)]
    frame = pd.DataFrame(shift + centres + rng.normal(0, 0.02, (2000, 2)), columns=["a", "b"]).round(5)
    assert ("a and b are one place" in rules_of(fit(NoGAN2Synthesizer, frame, unit=False))) == is_a_place


def test_modest_effects_keep_their_size(rng):
    frame = pd.DataFrame(rng.normal(size=(2000, 20)).round(2)).add_prefix("x")
    frame["left"] = rng.random(2000) < 1 / (1 + np.exp(1 - 0.3 * frame.iloc[:, :4].sum(axis=1)))
    sizes = [
        LogisticRegression(C=1e6).fit(one.iloc[:, :4], one.left).coef_.sum()
        for one in (frame, twin(NoGAN2Synthesizer, frame, 8000))
    ]
    assert sizes[1] == pytest.approx(sizes[0], rel=0.12)


@pytest.mark.parametrize("ascending", [True, False])
def test_a_table_sorted_by_time_comes_back_sorted(cls, rng, ascending):
    frame = shifts(rng, 400).sort_values("at", ascending=ascending)
    at = twin(cls, frame)["at"]
    assert at.is_monotonic_increasing if ascending else at.is_monotonic_decreasing
    assert not twin(cls, frame.sample(frac=1, random_state=0))["at"].is_monotonic_increasing


def test_the_papers_loss_keeps_each_correlation(rng):
    months = np.minimum(rng.geometric(0.025, 3000), 72)
    monthly = np.where(rng.random(3000) < 0.25, rng.normal(20, 1, 3000), rng.normal(80, 18, 3000)).round(2)
    frame = pd.DataFrame(
        {
            "months": months,
            "monthly": monthly,
            "total": (months * monthly * rng.normal(1, 0.03, 3000)).round(2),
        }
    )
    frame["plan"] = np.where(months + rng.normal(0, 15, 3000) > 40, "long", "short")
    rows = twin(NoGAN2Synthesizer, frame, loss="moments")
    assert (rows.corr(numeric_only=True) - frame.corr(numeric_only=True)).abs().max().max() < 0.01


@pytest.mark.parametrize("unit", ["min", "ms"])
def test_times_of_day_come_back_as_times(rng, unit):
    stamps = pd.Series(pd.to_datetime(rng.uniform(8, 18, 400), unit="h")).dt.floor(unit)
    frame = pd.DataFrame({"at": stamps.dt.time.mask(stamps.index < 40, None)})
    made = twin(NoGAN2Synthesizer, frame, metadata=detect_metadata(frame))["at"].dropna()
    assert len(made) == 360 and made.between(datetime.time(8), datetime.time(18)).all()
