"""Awkward tables, and what each must give."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import InputError, NoGAN2Synthesizer
from tests.synthesizers.support import describe, fit, people, sample, twin


@pytest.mark.parametrize("n_rows", [7, 1500, 3333])
def test_null_rule_holds_in_every_row(cls, n_rows):
    rows = twin(cls, people(), n_rows)
    assert (rows.bonus.isna() == (rows.group == "c")).all()


def test_null_rule_holds_when_the_group_has_more_values_than_the_number(cls, rng):
    group = rng.choice([f"g{i}" for i in range(12)], 2000)
    frame = pd.DataFrame(
        {"g": group, "x": np.where(np.isin(group, ["g0", "g1"]), np.nan, rng.integers(3, size=2000))}
    )
    rows = twin(cls, frame, 5001)
    assert (rows.x.isna() == rows.g.isin(["g0", "g1"])).all()


def test_mostly_null_column_has_no_spike(cls, rng):
    frame = pd.DataFrame(
        {
            "x": np.where(rng.random(3000) < 0.9, np.nan, rng.normal(size=3000)),
            "g": rng.choice(list("ab"), 3000),
        }
    )
    rows = twin(cls, frame)
    assert abs(rows.x.isna().sum() - frame.x.isna().sum()) <= 4
    assert rows.x.value_counts().max() <= 3
    assert rows.x.std() == pytest.approx(frame.x.std(), rel=0.05)


def test_exact_zeros_keep_their_share(cls, rng):
    frame = pd.DataFrame(
        {"x": np.where(rng.random(3000) < 0.7, 0, rng.lognormal(size=3000)), "y": rng.random(3000)}
    )
    rows = twin(cls, frame)
    assert (rows.x == 0).sum() == (frame.x == 0).sum()
    assert rows.x.min() == 0


@pytest.mark.parametrize(("privacy", "slack"), [(0.5, 6), (1, 1)])
def test_every_category_count_is_kept(cls, rng, privacy, slack):
    frame = people(2000).assign(
        rare=rng.choice(list("xyz"), 2000, p=[0.98, 0.01, 0.01]),
        many=rng.zipf(1.5, 2000).clip(max=400).astype(str),
    )
    rows = twin(cls, frame, privacy=privacy)
    for name in ("group", "member", "rare", "many"):
        counts = frame[name].value_counts()
        errors = rows[name].value_counts().sub(counts, fill_value=0).abs()
        assert errors.max() <= slack
        assert errors.where(counts < 4, 0).max() <= 1


@pytest.mark.parametrize("sdtype", ["categorical", "numerical"])
def test_integer_steps_are_kept(cls, rng, sdtype):
    frame = pd.DataFrame({"x": (rng.integers(50, size=200) * 10).astype("int32"), "y": rng.random(200)})
    rows = twin(cls, frame, 1000, describe(frame, x=sdtype))
    assert rows.x.dtype == "int32"
    assert set(rows.x) <= set(range(0, 500, 10))


def test_a_determined_column_holds_for_rare_values_too(cls, rng):
    zone = np.r_[rng.zipf(1.3, 2000) % 150]
    frame = pd.DataFrame(
        {
            "borough": (zone % 5).astype(str),
            "zone": zone.astype(str),
            "code": zone * 3 + 1,
            "x": rng.random(2000),
        }
    )
    rows = twin(cls, frame, 4321)
    assert (frame.zone.value_counts() == 1).any()
    assert set(rows.iloc[:, :2].value_counts().index) == set(frame.iloc[:, :2].value_counts().index)
    # A zone's code is as rare as the zone, so it is not passed on where one row holds it.
    is_common = rows.zone.map(frame.zone.value_counts()) > 1
    assert (rows.code == rows.zone.astype(int) * 3 + 1)[is_common].all()
    public = twin(cls, frame, 4321, public_columns=["code"])
    assert set(public.iloc[:, :3].value_counts().index) == set(frame.iloc[:, :3].value_counts().index)


def test_two_columns_that_determine_a_third_agree_on_it(cls, rng):
    state = rng.integers(4, size=2000)
    frame = pd.DataFrame(
        {
            "state": state,
            "city": state * 10 + rng.integers(6, size=2000),
            "stop": state * 20 + rng.integers(9, size=2000),
        }
    ).astype(str)
    rows = twin(cls, frame, 3000).astype(int)
    assert (rows.city // 10 == rows.state).all() and (rows.stop // 20 == rows.state).all()


@pytest.mark.parametrize("n_noise", [3, 40])
def test_exclusive_or_among_noise(cls, rng, n_noise):
    frame = pd.DataFrame(rng.random((2000, n_noise + 2)) < 0.5).add_prefix("c")
    frame.insert(1, "y", frame.c0 ^ frame.c2)
    rows = twin(cls, frame)
    assert (rows.y == rows.c0 ^ rows.c2).all()


@pytest.mark.parametrize("shape", ["normal", "lognormal"])
def test_a_total_stays_close_to_its_parts(cls, rng, shape):
    frame = pd.DataFrame(getattr(rng, shape)(size=(3000, 3)) * [10, 20, 5], columns=list("abc")).round(2)
    frame["total"] = frame.sum(axis=1).round(2)
    rows = twin(cls, frame.assign(g=rng.choice(list("xy"), 3000)))
    errors = (rows.a + rows.b + rows.c - rows.total).abs() / frame.total.std()
    # The total's own largest values are withheld, and a heavy-tailed part can all but reach them alone.
    assert (errors > 0.05).sum() <= (shape == "lognormal") and errors.max() < 0.2


@pytest.mark.parametrize("top", [5, 100])
def test_a_total_of_whole_numbers_and_zeros_is_exact(cls, rng, top):
    frame = pd.DataFrame(
        rng.integers(top, size=(3000, 3)) * (rng.random((3000, 3)) < 0.6), columns=list("abc")
    )
    rows = twin(cls, frame.assign(total=frame.sum(axis=1)))
    errors = (rows.a + rows.b + rows.c - rows.total).abs()
    assert (errors > 0.02 * top).sum() <= 1


def test_a_rule_on_a_threshold(cls, rng):
    age = rng.integers(5, 90, 3000)
    frame = pd.DataFrame(
        {
            "age": age,
            "pay": np.where(age < 18, np.nan, rng.random(3000)),
            "job": np.where(age < 18, "none", rng.choice(list("abc"), 3000)),
        }
    )
    rows = twin(cls, frame)
    assert ((rows.age < 18) == rows.pay.isna()).all() and ((rows.age < 18) == (rows.job == "none")).all()


def test_a_rule_is_learnt_from_sixty_rows(cls):
    rows = twin(cls, people(60), 2000)
    assert (rows.bonus.isna() == (rows.group == "c")).all()


def test_a_count_that_is_nearly_always_zero_keeps_its_marginal(cls, rng):
    frame = people(4000).assign(
        wait=lambda table: rng.integers(1, 12, 4000) * (rng.random(4000) < table.age / 1200)
    )
    assert abs((twin(cls, frame).wait == 0).sum() - (frame.wait == 0).sum()) <= 4


def test_dtypes_come_back(cls, rng):
    def gappy(values, dtype):
        return pd.Series(values).astype(dtype).mask(rng.random(300) < 0.2)

    words, numbers = rng.choice(list("abc"), 300), rng.integers(100, size=300)
    frame = pd.DataFrame(
        {
            "level": pd.Categorical(words, categories=list("cbaz"), ordered=True),
            **{
                dtype: gappy(numbers, dtype)
                for dtype in ("Int64", "UInt8", "Float32", "int32[pyarrow]", "float32")
            },
            "double": gappy(numbers / 8, "double[pyarrow]"),
            **{dtype: gappy(words, dtype) for dtype in ("string", "string[pyarrow]", "category")},
            **{dtype: gappy(numbers > 50, dtype) for dtype in ("boolean", "bool[pyarrow]")},
            "stamp": gappy(pd.to_datetime(numbers, unit="D"), "timestamp[ms][pyarrow]"),
            "seconds": gappy(pd.to_datetime(rng.permutation(numbers), unit="h"), "datetime64[s]"),
            "span": pd.to_timedelta(rng.integers(4, size=300), unit="h"),
            "band": pd.cut(numbers, [-1, 30, 100]),
        }
    )
    rows = twin(cls, frame)
    pd.testing.assert_series_equal(rows.dtypes, frame.dtypes)
    assert "z" not in set(rows.level)
    assert (rows.isna().sum() - frame.isna().sum()).abs().max() <= 4


def test_huge_integers_and_nanoseconds_stay_distinct(cls, rng):
    offsets = rng.permutation(5000)[:500]
    frame = pd.DataFrame(
        {
            "big": 2**60 + offsets,
            "stamp": pd.Timestamp("2024-01-01") + pd.to_timedelta(offsets, "ns"),
            "few": 2**60 + offsets % 7,
        }
    )
    rows = twin(cls, frame)
    assert rows.big.nunique() > 480 and rows.stamp.nunique() > 480
    assert rows.big.between(frame.big.min(), frame.big.max()).all()
    assert set(rows.few) == set(frame.few)


def test_dates_keep_their_form(cls, rng):
    days = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=300), "D"))
    frame = pd.DataFrame(
        {
            "zoned": (days + pd.to_timedelta(rng.integers(1000, size=300), "min"))
            .dt.tz_localize("UTC")
            .dt.tz_convert("Europe/Paris"),
            "text": days.dt.strftime("%d/%m/%Y").mask(rng.random(300) < 0.1),
            "guessed": days.dt.strftime("%d.%m.%Y"),
            "offset": days.dt.strftime("%Y-%m-%d 09:30:00+02:00"),
            "date": days.dt.date,
            "number": days.dt.strftime("%Y%m%d").astype(int),
            "month": days.dt.to_period("M").dt.start_time,
            "weekday": days + pd.offsets.BDay(),
        }
    )
    formats = {"text": "%d/%m/%Y", "number": "%Y%m%d", "offset": "%Y-%m-%d %H:%M:%S%z"}
    described = {name: {"sdtype": "datetime", "datetime_format": one} for name, one in formats.items()}
    rows = twin(cls, frame, metadata=describe(frame, date="datetime", guessed="datetime", **described))
    pd.testing.assert_series_equal(rows.dtypes, frame.dtypes)
    assert pd.to_datetime(rows.text, format="%d/%m/%Y").dropna().between(days.min(), days.max()).all()
    assert pd.to_datetime(rows.guessed, format="%d.%m.%Y").between(days.min(), days.max()).all()
    assert pd.to_datetime(rows.number.astype(str)).between(days.min(), days.max()).all()
    assert rows.offset.str.endswith("09:30:00+02:00").all()
    assert {type(value) for value in rows.date} == {datetime.date}
    assert (rows.month.dt.day == 1).all() and (rows.weekday.dt.dayofweek < 5).all()


def test_object_columns_of_numbers(cls):
    frame = pd.DataFrame(
        {"x": [1, 2.5, None, 4] * 25, "whole": [1, None, 3, 4] * 25, "mixed": [1, "a", None, 2.5] * 25},
        dtype=object,
    )
    frame["money"] = [Decimal("1.10"), Decimal("2.20")] * 50
    rows = twin(cls, frame, metadata=describe(frame, x="numerical", whole="numerical"))
    for name in frame:
        assert rows[name].dtype == object
        assert set(rows[name]) == set(frame[name])


def test_infinity_names_its_column(cls):
    with pytest.raises(InputError, match="'ratio' holds inf"):
        fit(cls, pd.DataFrame({"ratio": [1.0, np.inf, 2.0]}))


@pytest.mark.parametrize("loss", ["counts", "moments", None])
@pytest.mark.parametrize(
    "columns",
    [
        {
            "same": [5] * 30,
            "word": ["a"] * 30,
            "none": [np.nan] * 30,
            "nothing": [None] * 30,
            "never": [pd.NaT] * 30,
        },
        {"x": np.linspace(0, 1, 40)},
        {"x": [1.5, 2.5], "g": ["a", "b"]},
        {"g": ["a"]},
    ],
    ids=["constants", "one column", "two rows", "one row"],
)
def test_degenerate_tables(columns, loss):
    from sdv_nogan2 import BetaIPFSynthesizer

    frame = pd.DataFrame(columns)
    rows = twin(NoGAN2Synthesizer, frame, 9, loss=loss) if loss else twin(BetaIPFSynthesizer, frame, 9)
    assert len(rows) == 9
    pd.testing.assert_series_equal(rows.dtypes, frame.dtypes)
    pd.testing.assert_series_equal(rows.isna().all(), frame.isna().all())


def test_only_ids_and_pii(cls):
    frame = pd.DataFrame({"id": range(20), "email": [f"u{i}@example.org" for i in range(20)]})
    rows = twin(cls, frame, 50, describe(frame, "id", id="id", email="email"))
    assert rows.id.is_unique and rows.email.str.contains("@").all()
    assert not set(rows.email) & set(frame.email)


def test_labels_and_index_of_the_callers_frame(cls):
    frame = people(200).set_axis([3, 1, 4, 15, 9], axis=1).set_axis([7, 7, 2, 5] * 50)
    before = frame.copy()
    rows = twin(cls, frame)
    pd.testing.assert_frame_equal(frame, before)
    assert rows.columns.tolist() == [3, 1, 4, 15, 9]
    assert rows.index.equals(pd.RangeIndex(200))


def test_all_distinct_strings(cls, rng):
    frame = pd.DataFrame({"name": [f"n{i}" for i in range(20_000)], "x": np.arange(20_000.0)})
    rows = twin(cls, frame)
    assert rows.name.is_unique
    assert abs(np.corrcoef(rows.name.str[1:].astype(int), rows.x)[0, 1]) < 0.03


def test_more_columns_than_rows(cls, rng):
    frame = pd.DataFrame(rng.normal(size=(100, 150))).add_prefix("c")
    frame["c149"] = frame.c3 + rng.normal(0, 0.1, 100)
    assert twin(cls, frame).corr().loc["c3", "c149"] > 0.95


@pytest.mark.parametrize("null_share", [0, 0.15])
def test_a_rule_survives_typing_errors_and_gaps(cls, rng, null_share):
    zone = (rng.random(8000) ** 2 * 1500).astype(int)
    state = np.where(rng.random(8000) < 0.005, rng.integers(12, size=8000), zone % 12)
    frame = pd.DataFrame({"zone": zone.astype(str), "state": state.astype(str)})
    frame = frame.mask(rng.random(frame.shape) < null_share).assign(x=rng.normal(state % 3))
    rows = twin(cls, frame)
    # The rule gives each state, and chance decides which of them the gaps hide.
    assert (rows.state.value_counts() - frame.state.value_counts()).abs().max() <= (30 if null_share else 10)
    rows = rows.dropna()
    assert (rows.zone.astype(int) % 12 == rows.state.astype(int)).mean() > 0.98


def test_many_common_categories_keep_their_effect(cls, rng):
    stop = rng.integers(800, size=24_000)
    frame = pd.DataFrame(
        {"stop": stop.astype(str), "sales": rng.normal(size=800)[stop] + rng.normal(0, 0.3, len(stop))}
    )
    means = [table.groupby("stop").sales.mean() for table in (frame, twin(cls, frame))]
    assert means[0].corr(means[1]) > 0.9


def test_a_hundred_categories_keep_their_share_of_a_numbers_variance(cls, rng):
    kinds = rng.integers(100, size=3000)
    prices = rng.normal(size=100)[kinds] + rng.normal(0, 0.5, 3000)
    frame = pd.DataFrame({"kind": [f"k{kind}" for kind in kinds], "price": prices.round(3)})

    def explained(table):
        return table.groupby("kind").price.transform("mean").var() / table.price.var()

    assert explained(twin(cls, frame)) == pytest.approx(explained(frame), abs=0.05)


def test_clusters_get_no_rows_between_them(cls, rng):
    is_high = rng.random(2000) < 0.4
    frame = pd.DataFrame({"high": is_high, "x": rng.random(2000) + 100 * is_high})
    rows = twin(cls, frame, 3000)
    assert not rows.x.between(2, 99).any()
    assert ((rows.x > 50) == rows.high).mean() > 0.998


def test_range_and_rounding_switches(cls, rng):
    frame = pd.DataFrame({"x": rng.normal(size=500).round(2), "size": rng.exponential(size=500).round(2)})
    rows = twin(cls, frame, 5000)
    assert rows.x.between(frame.x.min(), frame.x.max()).all() and rows.x.round(2).equals(rows.x)
    free = sample(fit(cls, frame, enforce_min_max_values=False, enforce_rounding=False), 20_000)
    assert free.x.max() > frame.x.max() and free.x.min() < frame.x.min()
    assert free["size"].min() >= 0 and not free.x.round(2).equals(free.x)
