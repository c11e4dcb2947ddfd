"""Neighbouring tables: each exact answer moves by no more than is claimed, and only noisy answers reach the model."""

import datetime
import pickle
import warnings
from decimal import Decimal
from functools import cache
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sdv import cag
from sdv.metadata import Metadata

from sdv_nogan2 import DPNoGAN2Synthesizer
from sdv_nogan2.model.private.budget import Budget
from sdv_nogan2.model.private.curator import Curator
from sdv_nogan2.model.private.dtypes import by_metadata
from sdv_nogan2.model.private.fields import LabelField, QuantityField
from sdv_nogan2.model.private.schemes import Axis, BinScheme
from tests.synthesizers.support import describe, fit, sample

ODD_CELLS = st.one_of(
    st.sampled_from(
        [None, pd.NA, pd.NaT, True, 1, 1.0, -0.0, 10**400, "", "a", "a\0b", "\ud800", b"a", [1], {}]
    ),
    st.sampled_from(
        [Decimal("sNaN"), 1j, "1e999", "2021-03-04T05:06+07:00", "9999-12-31", datetime.date.min]
    ),
    st.floats(),
    st.text(max_size=3),
)


def visits(n_rows=1200):
    rng = np.random.default_rng(0)
    ward, days = rng.choice(["a", "b", "c"], n_rows), rng.integers(0, 700, n_rows)
    cost = (rng.gamma(4, 20, n_rows) + 100 * (ward == "a")).round(2)
    came = pd.Timestamp("2021-01-01") + pd.to_timedelta(days, unit="D")
    frame = pd.DataFrame({"person": rng.integers(0, 600, n_rows), "ward": ward, "cost": cost, "came": came})
    frame = frame.assign(left=(came + pd.Timedelta(days=9)).strftime("%d/%m/%Y"), fee=cost.astype(object))
    frame["card"] = np.where(days % 3, "a card", None)
    return frame.assign(drug=pd.Categorical(rng.choice(["x", "y"], n_rows)), site=ward, team=days % 2)


SDTYPES = {"left": {"sdtype": "datetime", "datetime_format": "%d/%m/%Y"}, "fee": "numerical", "person": "id"}
SDTYPES["card"] = "credit_card_number"
OPTIONS = {
    "learnt": {"unit": "person"},
    "given": {"unit": "person", "max_rows_per_unit": 3, "domain": {"ward": ["a", "b"], "cost": (0, 300)}},
    "rows": {"unit": False},
}


def watched_fit(frame, options, answers=None):
    """Each call to a mechanism, and everything that leaves the fit. `answers` replace the mechanisms' own."""
    calls = []

    def watching(name):
        def call(budget, what, exact, sensitivity, *costs, real=getattr(Budget, name)):  # noqa: B008
            answer = real(budget, what, exact, sensitivity, *costs)
            answer = answer if answers is None else answers[len(calls)]
            calls.append((name, exact, sensitivity, pickle.loads(pickle.dumps(answer))))
            return pickle.loads(pickle.dumps(answer))

        return call

    spies = {name: watching(name) for name in ("noisy", "noisy_max", "above_threshold")}
    with mock.patch.multiple(Budget, **spies), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        constraints, metadata = [cag.FixedCombinations(["site", "drug"])], describe(visits(), **SDTYPES)
        synthesizer = fit(DPNoGAN2Synthesizer, frame, metadata, constraints, epsilon=8, **OPTIONS[options])
    payload = synthesizer.__reduce__()[-1]
    del payload["info"]  # an id, and today's date
    said = [
        str(one.message)
        for one in caught
        if one.category is UserWarning or issubclass(one.category, RuntimeWarning)
    ]
    return calls, (pickle.dumps(payload), said, synthesizer.get_column_summary().to_csv())


@cache
def first_fit(options):
    return watched_fit(visits(), options)[0]


@cache
def replayed(options):
    return watched_fit(visits(), options, [call[-1] for call in first_fit(options)])[1]


def check_neighbour(frame, options):
    calls, outputs = watched_fit(frame, options, [call[-1] for call in first_fit(options)])
    assert {call[0] for call in calls} == {"noisy", "noisy_max", "above_threshold"}
    for (name, before, claimed, _), (_, after, *_) in zip(first_fit(options), calls, strict=True):
        if name == "above_threshold":
            moves = np.array([before.get(key, 0) - after.get(key, 0) for key in {*before, *after}])
            assert np.abs(moves).max() <= 1 and np.count_nonzero(moves) <= claimed
        else:
            assert np.linalg.norm(before - after, 2 if name == "noisy" else np.inf) <= claimed
    assert outputs == replayed(options)


@pytest.mark.parametrize("options", OPTIONS)
@settings(max_examples=4)
@given(data=st.data())
def test_adding_a_unit_shows_only_through_the_noisy_answers(options, data):
    n_rows, frame = 1 if options == "rows" else data.draw(st.integers(1, 9)), visits()

    def cells(strategy, dtype=object):
        return pd.Series(data.draw(st.lists(strategy, min_size=n_rows, max_size=n_rows)), dtype=dtype)

    unit = pd.DataFrame({name: cells(ODD_CELLS) for name in ("ward", "left", "fee", "site", "card")})
    unit = unit.assign(person=-1, cost=cells(st.floats(), float), drug="secret")
    unit["team"] = cells(st.integers(-(2**63), 2**63 - 1), "int64")
    unit["came"] = cells(st.sampled_from([pd.NaT, pd.Timestamp.min, pd.Timestamp.max]), "datetime64[ns]")
    place = data.draw(st.sampled_from([0, 700]))
    columns = {
        name: pd.Series(
            np.insert(np.asarray(column), place, unit[name].to_numpy()), dtype=np.asarray(column).dtype
        )
        for name, column in frame.items()
    }
    check_neighbour(pd.DataFrame(columns).astype({"drug": "category"}), options)


@pytest.mark.parametrize("options", ["learnt", "given"])
def test_removing_the_largest_unit_shows_only_through_the_noisy_answers(options):
    frame = visits()
    check_neighbour(frame[frame["person"] != frame["person"].mode()[0]], options)


def test_with_the_answers_replayed_even_a_table_of_no_rows_gives_the_same_model():
    answers = [call[-1] for call in first_fit("learnt")]
    assert watched_fit(visits()[:0], "learnt", answers)[1] == replayed("learnt")


class Exact:
    """A budget that adds no noise."""

    def noisy(self, what, counts, *_):
        return counts

    above_threshold = noisy


@pytest.mark.parametrize("pattern", [None, "%Y-%m-%d", "numbers"])
@given(
    cells=st.lists(ODD_CELLS | st.sampled_from(["2021-03-04", "2021-03-04 05:06", "03/04/2021"]), max_size=8)
)
def test_a_cell_is_read_the_same_whatever_the_other_cells_hold(pattern, cells):
    fields = [
        QuantityField("x", np.dtype(object), pattern != "numbers", pattern),
        LabelField(("x",), (object,)),
    ]
    bins = BinScheme(0, np.r_[-1e9, 0, 1, 2, 1614816000 + 3600.0 * np.arange(-9, 9)])

    def counts(cells):
        curator = Curator(pd.DataFrame({"x": pd.Series(cells, dtype=object)}), fields, [], Exact())
        return curator.count("", (Axis.whole(0, bins),), 1), curator.common_labels(1, 0, 1, 0)

    (together, labels), apart = counts(cells), [counts([cell]) for cell in cells]
    assert (together == sum(one for one, _ in apart)).all()
    assert labels == {label: sum(one.get(label, 0) for _, one in apart) for _, own in apart for label in own}


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([pd.Timestamp.min, pd.Timestamp.max, None])
        .dt.tz_localize("UTC")
        .dt.tz_convert("Asia/Tokyo"),
        pd.Series(np.array([2**62, -(2**62), "NaT"], "M8[s]")),
        pd.Series(np.array([2**62, -(2**62), "NaT"], "M8[s]")).dt.tz_localize("UTC").dt.tz_convert("CET"),
        pd.Series(np.array([2**62, -(2**62), "NaT"], "m8[s]")),
        pd.Series([datetime.date.min, datetime.date.max, None], dtype="date32[pyarrow]"),
        pd.Series([2**62, -(2**62), None], dtype="timestamp[us, tz=CET][pyarrow]"),
        pd.Series([np.inf, -0.0, np.nan], dtype="float16"),
        pd.Series([np.inf, 1e308, None], dtype="double[pyarrow]"),
        pd.Series([2**64 - 1, 0, None], dtype="UInt64"),
        pd.Series([True, False, None], dtype="boolean"),
        pd.Series(["", "\0", None], dtype="string[pyarrow]"),
    ],
    ids=lambda column: str(column.dtype),
)
@pytest.mark.filterwarnings("error")
def test_no_value_that_a_dtype_can_hold_raises_or_warns(column):
    fields = [QuantityField("x", column.dtype, column.dtype.kind == "M"), LabelField(("x",), (column.dtype,))]
    curator = Curator(column.to_frame("x"), fields, [], Exact())
    assert curator.count("", (Axis.whole(0, BinScheme(1, np.arange(3.0))),), 1).sum() == 3
    assert curator.count_grids(0, [1, 0.1, 0], 1).sum() <= 2
    assert sum(curator.common_labels(1, 0, 1, 0).values()) == 3


@pytest.mark.parametrize("decimal", ".,")
@given(
    cells=st.lists(
        st.none()
        | st.text("0123456789.,-+e ()'İı", max_size=6)
        | st.sampled_from(
            ["inf", "İnf", "1e999", "1.", "9" * 19, "9" * 400, "9007199254740993", "1e" + "9" * 30]
        ),
        max_size=6,
    )
)
def test_a_number_in_a_file_is_read_the_same_whatever_the_other_cells_hold(decimal, cells):
    def read(cells):
        frame = pd.DataFrame({"x": pd.Series(cells, dtype=object)})
        return by_metadata(frame, {"x": {"sdtype": "numerical"}}, decimal)["x"].astype(float).tolist()

    np.testing.assert_array_equal(read(cells), [read([cell])[0] for cell in cells])


@given(units=st.lists(st.sampled_from([0, 1, 2, None]), max_size=40), bound=st.integers(1, 9))
def test_a_unit_keeps_as_many_rows_as_the_bound_allows(units, bound):
    frame = pd.DataFrame({"unit": pd.Series(units, dtype=float)})
    curator = Curator(frame, [], ["unit"], Exact())
    curator.keep_at_most(bound)
    n_named = sum(min(units.count(unit), bound) for unit in (0, 1, 2))
    assert curator.count("", (), 1) == [n_named + units.count(None)]


@pytest.mark.parametrize("n_moved", [1, 4])
def test_a_lone_label_passes_the_threshold_no_more_often_than_delta_allows(n_moved):
    lone = dict.fromkeys(range(20_000), 1)
    passed = Budget(1000, 0.5, 0.25).above_threshold("", lone, n_moved, n_moved / 8, 0.0063 * n_moved)
    assert 0 < len(passed) / len(lone) < 0.0063


def test_the_noise_is_as_wide_as_the_ledger_says_and_cannot_be_overspent():
    budget = Budget(1, 1e-9)
    noise = budget.noisy("", np.zeros(20_000), 3, 0.01)
    assert noise.std() == pytest.approx(3 / np.sqrt(0.02), rel=0.04)
    assert budget.ledger[-1].rho == pytest.approx(0.01)
    chosen = [Budget(1, 1e-9).noisy_max("", np.array([0, 10]), 1, 0.005) for _ in range(600)]
    assert np.mean(chosen) == pytest.approx(np.e / (1 + np.e), abs=0.1)
    with pytest.raises(RuntimeError, match="overspend"):
        budget.noisy("", np.zeros(1), 1, 0.01)


@pytest.mark.filterwarnings("ignore:Too few", "ignore:Many rows", "ignore:This fit")
@pytest.mark.parametrize(("n_rows", "epsilon"), [(0, 1), (1, 1), (1200, 0.001), (1200, 1), (1200, 10)])
def test_the_ledger_sums_to_the_budget(n_rows, epsilon):
    frame = visits()[:n_rows]
    synthesizer = fit(
        DPNoGAN2Synthesizer, frame, describe(frame, **SDTYPES), epsilon=epsilon, delta=1e-8, unit="person"
    )
    ledger = synthesizer.get_privacy_ledger()
    rho, alphas = ledger["Rho"].sum(), 1 + np.logspace(-3, 7, 20_000)
    assert ledger.attrs["rho"] * (1 - 1e-6) < rho <= ledger.attrs["rho"]
    assert 1e-8 * (1 - 1e-6) < ledger["Delta"].sum() <= 1e-8
    # The conversion of Canonne, Kamath and Steinke (2020).
    logs = (alphas - 1) * (alphas * rho - epsilon) + alphas * np.log1p(-1 / alphas) - np.log(alphas - 1)
    assert np.exp(logs.min()) == pytest.approx(ledger["Delta"][0], rel=0.01)
    assert len(sample(synthesizer, 5)) == 5


def test_no_seed_reaches_the_noise():
    frame = visits()[["cost", "ward"]]
    first, second = (fit(DPNoGAN2Synthesizer, frame, epsilon=5, random_state=1) for _ in range(2))
    rows = sample(first, 200)
    first.reset_sampling()
    assert rows.equals(sample(first, 200)) and not rows.equals(sample(second, 200))


def test_nothing_that_detection_or_a_dtype_took_from_the_rows_is_kept(tmp_path):
    frame = visits(4321)[["ward", "cost", "drug"]].astype({"drug": object})
    frame.loc[7] = ["Okonkwo", 987654.321, "Zolgensma"]
    frame = frame.astype({"drug": "category"})
    metadata = Metadata.detect_from_dataframes({"table": frame.astype({"drug": object})})
    with mock.patch.object(DPNoGAN2Synthesizer, "_log") as log:
        synthesizer = fit(DPNoGAN2Synthesizer, frame, metadata, epsilon=1)
    synthesizer.save(tmp_path / "model.pkl")
    shown = (tmp_path / "model.pkl").read_bytes() + str(synthesizer.get_metadata()).encode()
    assert not any(secret in shown for secret in (b"Okonkwo", b"Zolgensma", b"987654", b"decimal_places"))
    assert not log.called
    assert sample(synthesizer, 5000)["drug"].cat.categories.tolist() == ["x", "y"]
