"""Nobody comes out of a table whose people have several rows."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sdv import cag

from sdv_nogan2 import BetaIPFSynthesizer, InputError, NoGAN2Synthesizer, load
from sdv_nogan2.sdv_versions import unwrap, wrap
from tests.columns.people.tables import FACTS, accounts, shared
from tests.sdv_detection import detected_by_sdv
from tests.synthesizers.support import Rejecting, describe, fit, given, people, remaining, sample, twin

NAMING = ["c0", "c1", "c2", "c3"]
TOTALS = {
    "plan": {"basic": 5, "family": 1, "plus": 2, "student": 1, "trial": 1},
    "channel": {"card": 8, "cash": 1, "transfer": 1},
}
SETTINGS = {
    "counts": (NoGAN2Synthesizer, {}),
    "bold": (NoGAN2Synthesizer, {"privacy": 0}),
    "moments": (NoGAN2Synthesizer, {"loss": "moments"}),
    "own totals": (BetaIPFSynthesizer, {}),
    "totals": (BetaIPFSynthesizer, {"marginals": TOTALS}),
}


@pytest.fixture(scope="module")
def real():
    return accounts(locale="fr_FR")


def assert_nobody_in(rows, real):
    assert not rows[NAMING].isin({name: real[name].tolist() for name in NAMING}).any(axis=None)
    assert shared(real, rows, ["birthday", "income"]) == 0


@pytest.mark.parametrize("setting", SETTINGS)
def test_whole_made_up_people(real, setting, tmp_path):
    cls, options = SETTINGS[setting]
    synthesizer = fit(cls, real, **options)
    rows = sample(synthesizer, len(real))
    assert_nobody_in(rows, real)
    pd.testing.assert_series_equal(rows.dtypes, real.dtypes)
    assert rows.c0.str.fullmatch(r"KD-\d{7}").all() and rows.c3.str.contains("@example").all()
    assert (rows.groupby("c0")[[*NAMING, *FACTS]].nunique() == 1).all(axis=None)
    assert rows.c0.nunique() == pytest.approx(500, rel=0.03)
    assert ks_2samp(rows.c0.value_counts(), real.c0.value_counts()).statistic < 0.04
    assert rows.groupby("c0").channel.nunique().max() == 3
    # The paper's loss also pulls towards the chance cross-tables of other people than these.
    slack = 0.15 if setting == "moments" else 0.06
    assert rows.paid.corr(rows.income, "spearman") == pytest.approx(
        real.paid.corr(real.income, "spearman"), abs=slack
    )
    assert_nobody_in(given(synthesizer, 500, plan="plus"), real)

    synthesizer.save(tmp_path / "model.pkl")
    saved = (tmp_path / "model.pkl").read_bytes()
    assert not [
        value for value in real[NAMING].drop_duplicates().to_numpy().ravel() if value.encode() in saved
    ]
    pd.testing.assert_frame_equal(sample(load(tmp_path / "model.pkl"), 99), later := sample(synthesizer, 99))
    assert not later.c0.isin(rows.c0).any()


def test_totals_are_met_by_whole_people(real):
    rows = twin(BetaIPFSynthesizer, real, 2000, marginals=TOTALS)
    assert rows.plan.value_counts().basic == 1000 and rows.channel.value_counts().card == 1600


@pytest.mark.parametrize("how", ["detected", "category", "combinations"])
def test_no_other_object_carries_names_into_the_saved_file(real, how, tmp_path):
    frame = real.astype(dict.fromkeys(NAMING, "category")) if how == "category" else real
    metadata = detected_by_sdv(frame) if how == "detected" else describe(frame)
    constraints = [cag.FixedCombinations(["c1", "plan"])] if how == "combinations" else None
    synthesizer = fit(NoGAN2Synthesizer, frame, metadata, constraints)
    synthesizer.validate(wrap(frame, "table"))
    synthesizer.save(tmp_path / "model.pkl")
    saved = (tmp_path / "model.pkl").read_bytes()
    assert not [
        value for value in real[NAMING].drop_duplicates().to_numpy().ravel() if value.encode() in saved
    ]
    assert_nobody_in(rows := sample(synthesizer, 500), real)
    assert rows.c1.dtype == ("category" if how == "category" else object)


def test_any_size_of_sample_and_any_threads(cls, real):
    synthesizer = fit(cls, real, n_jobs=1)
    assert [len(sample(synthesizer, n_rows)) for n_rows in (0, 1, 7, 300)] == [0, 1, 7, 300]
    one, two = (twin(cls, real, 140_000, n_jobs=n_jobs) for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)
    assert one.c0.nunique() == pytest.approx(140_000 * 500 / len(real), rel=0.02)
    assert (one.groupby("c0").income.nunique() == 1).all()


def test_a_heavy_user_is_one_person(cls, real):
    heavy = real.iloc[[0] * 2000].assign(income=7_654_321.0, paid=np.linspace(90_000, 99_000, 2000).round(2))
    rows = twin(cls, pd.concat([real, heavy], ignore_index=True))
    assert rows.income.max() < real.income.max() and rows.paid.max() <= real.paid.max()
    assert rows.c0.value_counts().max() <= 20
    assert rows.birthday.value_counts().max() < 60


def test_a_persons_own_level_is_not_learnt(cls, rng):
    """Each person's readings are nearly constant, and have nothing to do with their birthday or income."""
    frame = accounts(200, 0)[["c0", "birthday", "income"]].assign(level=rng.normal(size=200))
    frame = frame.loc[frame.index.repeat(30)].assign(
        reading=lambda rows: rows.pop("level") + rng.normal(0, 0.1, 6000)
    )
    synthesizer = fit(cls, frame)
    guesses = remaining(synthesizer, frame[["birthday", "income"]].reset_index(drop=True)).reading
    assert abs(np.corrcoef(guesses, frame.reading)[0, 1]) < 0.1


def test_effects_within_few_large_units_are_learnt(cls, rng):
    frame = pd.DataFrame({"who": np.repeat([f"s{n}" for n in range(12)], 300), "dose": rng.random(3600)})
    frame["response"] = np.sin(6 * frame.dose) + rng.normal(0, 0.2, 3600)
    rows = twin(cls, frame, unit="who")
    assert (rows.response - np.sin(6 * rows.dose)).std() < 0.25
    assert rows.who.value_counts().tolist() == [300] * 12


def test_ids_keep_their_nulls_and_their_groups(cls, real, rng):
    frame = real[["c0", "channel", "paid"]].copy()
    frame["order"] = pd.factorize(frame.c0 + rng.integers(3, size=len(frame)).astype(str))[0] + 1
    frame["store_id"] = rng.choice(["S-11", "S-12", "S-13"], len(frame), p=[0.6, 0.3, 0.1])
    frame["slip"] = np.where(frame.channel == "card", frame.index + 500_000, np.nan)
    frame["paid"] += 1000 * (frame.store_id == "S-13")
    synthesizer = fit(cls, frame, describe(frame, c0="id", order="id", store_id="id", slip="id"))
    rows = sample(synthesizer, len(frame))
    for name in ("c0", "order", "store_id", "slip"):
        assert not rows[name].dropna().isin(frame[name]).any()
        assert rows[name].nunique() == pytest.approx(frame[name].nunique(), rel=0.06)
    assert (rows.groupby("order").c0.nunique() == 1).all()
    assert (rows.slip.notna() == (rows.channel == "card")).all()
    assert np.allclose(rows.store_id.value_counts(), frame.store_id.value_counts(), atol=4)
    assert given(synthesizer, 50, store_id=rows.store_id.value_counts().index[-1]).paid.median() > 1000
    assert (given(synthesizer, 20, slip=None).channel != "card").all()
    with pytest.raises(InputError, match="'store_id' has no label 'S-13'.*public_columns"):
        given(synthesizer, 5, store_id="S-13")


def test_the_facts_of_other_people_in_the_row(cls, real):
    advisers = accounts(25, 0, seed=5)[["c1", "birthday", "income"]].add_prefix("their ")
    frame = real.join(advisers.iloc[np.arange(len(real)) % 25].reset_index(drop=True))
    rows = twin(cls, frame)
    assert rows["their c1"].nunique() == 25
    assert not rows[advisers.columns].isin(advisers.to_dict("list")).any(axis=None)
    assert_nobody_in(rows, real)


@pytest.mark.parametrize("rules", [None, ["pay = round(rate * hours, 2)"]])
def test_a_formula_holds_with_another_partys_made_up_figure(real, rng, rules):
    carers = accounts(60, 0, seed=5)[["c1", "birthday"]].add_prefix("their ")
    carers["rate"] = rng.uniform(12, 90, 60).round(2)
    frame = real[["c0", "income"]].join(carers.iloc[np.arange(len(real)) % 60].reset_index(drop=True))
    frame["hours"] = rng.integers(2, 40, len(frame))
    frame["pay"] = (frame.rate * frame.hours).round(2)
    frame["tax"] = (frame.pay * 0.2).round(2)
    rows = twin(NoGAN2Synthesizer, frame, rules=rules)
    assert rows.rate.drop_duplicates().isin(frame.rate).sum() <= 3
    np.testing.assert_allclose(rows.pay, rows.rate * rows.hours, atol=0.011)
    assert np.isclose(rows.tax, rows.pay * 0.2, atol=0.011).mean() > 0.995


def test_rare_notes_are_made_up_and_the_users_own_come_back(cls, rng):
    frame = people(1000)
    frame["notes"] = np.where(
        frame.group == "a", [f"rang back about case {n} today" for n in range(1000)], "none"
    )
    synthesizer = fit(cls, frame)
    rows = sample(synthesizer, 1000)
    assert ((rows.notes == "none") == (rows.group != "a")).all()
    assert set(rows.notes) & set(frame.notes) == {"none"} and rows.notes.nunique() > 400
    answer = remaining(synthesizer, pd.DataFrame({"notes": ["anything else", "none"] * 20}))
    assert answer.notes.tolist() == ["anything else", "none"] * 20
    assert (answer.group == "a").tolist() == [True, False] * 20
    assert unwrap(synthesizer.fill_missing(frame)).notes.equals(frame.notes)


def test_a_lookup_passes_on_only_what_several_share(cls, rng):
    item = np.r_[rng.integers(40, size=2000), 40]
    prices = np.r_[rng.uniform(1, 50, 40).round(2), 987.65]
    frame = pd.DataFrame(
        {
            "k": [f"kind {n}" for n in item],
            "price": prices[item],
            "shelf": np.where(item < 40, item % 4, 9).astype(str),
        }
    )
    synthesizer = fit(cls, frame)
    rows = sample(synthesizer, 2001)
    assert set(rows.k) == set(frame.k) and set(rows.shelf) == set(frame.shelf)
    assert shared(frame, rows, ["k", "price"]) == shared(frame, rows, ["k", "shelf"]) == 40
    assert rows.price.max() < 50
    assert unwrap(synthesizer.fill_missing(frame)).equals(frame)
    assert shared(frame, twin(cls, frame, public_columns=["price", "shelf"]), ["k", "price", "shelf"]) == 41


def test_a_rare_label_of_a_person_stays(cls, real):
    first = real.c0.isin(real.c0.unique()[:8])
    frame = real.assign(
        plan=real.plan.mask(first, "old " + (pd.factorize(real.c0)[0] % 8).astype(str).astype(object))
    )
    assert set(twin(cls, frame).plan) == set(frame.plan)


def test_public_columns_keep_their_values(cls, real):
    frame = real[["c0", "c1", "paid"]]
    rows = twin(cls, frame, metadata=describe(frame, c0="id"), public_columns=["c0", "c1"])
    assert set(rows.c0) == set(frame.c0) and set(rows.c1) == set(frame.c1)
    with pytest.raises(InputError, match="public_columns names 'zone'"):
        cls(describe(frame), public_columns=["zone"])


class Cheap(Rejecting):
    def is_valid(self, data):
        return {"table": (data["table"].paid * 100).round() % 7 > 0}


@pytest.mark.parametrize("setting", ["counts", "moments", "totals"])
def test_a_row_that_is_drawn_again_stays_with_its_person(real, setting):
    cls, options = SETTINGS[setting]
    frame = real[(real.paid * 100).round() % 7 > 0]
    rows = sample(fit(cls, frame, constraints=[Cheap()], **options), 1000)
    assert len(rows) == 1000 and (rows.groupby("c0")[FACTS].nunique() == 1).all(axis=None)


def test_a_table_of_nothing_but_a_repeated_id(cls, real):
    rows = twin(cls, real[["c0"]], metadata=describe(real[["c0"]], c0="id"))
    assert rows.c0.nunique() == pytest.approx(500, rel=0.03) and not rows.c0.isin(real.c0).any()


@pytest.mark.parametrize("n_rows", [1, 2, 3, 4])
def test_a_tiny_table_gives_no_number_back(cls, n_rows):
    frame = pd.DataFrame({"pay": [52_345.67, 61_111.19, 48_765.43, 90_123.45][:n_rows]})
    assert not twin(cls, frame, 50).pay.isin(frame.pay).any()


def test_a_rare_number_between_common_ones_does_not_appear(cls):
    frame = pd.DataFrame({"fee": [10.0] * 200 + [17.31] + [25.0] * 200})
    assert set(twin(cls, frame).fee) == {10, 25}


def test_the_summary_says_what_was_done(cls, real):
    frame = real.assign(tier=real.plan.str.upper().str[0], row=range(len(real)))
    summary = fit(cls, frame, describe(frame, "row", row="id")).get_column_summary()
    treatments = summary.set_index("Column").Treatment
    assert treatments.index.tolist() == frame.columns.tolist()
    assert treatments.groupby(treatments).groups["made up"].tolist() == [*NAMING, "row"]
    assert treatments[["plan", "tier", "income"]].tolist() == ["labels kept", "fixed by a rule", "modelled"]
    assert summary.attrs["unit"].startswith("500 units")
    assert "the same on all of a unit's rows" in summary.set_index("Column").Reason["birthday"]


def test_parquet_parts_agree_on_a_sparse_id(cls, real, tmp_path):
    frame = real.assign(slip=[f"S{n:06}" if n < 6 else None for n in range(len(real))])
    fit(cls, frame, describe(frame, slip="id")).sample_to_file(tmp_path / "parts", 5)
    assert str(pd.read_parquet(tmp_path / "parts", dtype_backend="pyarrow").slip.dtype).endswith(
        "string[pyarrow]"
    )


def test_durations_and_decimals_held_as_categories_are_smoothed(cls, rng):
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta(rng.integers(10**6, size=400), "s"),
            "owed": [Decimal(int(cents)).scaleb(-2) for cents in rng.integers(10**6, size=400)],
        }
    )
    rows = twin(cls, frame)
    assert rows.wait.dtype == frame.wait.dtype and {one.as_tuple().exponent for one in rows.owed} == {-2}
    assert rows.isin(frame.to_dict("list")).mean().max() < 0.02
    assert (rows.wait.dt.microseconds == 0).all() and rows.wait.mean() / frame.wait.mean() == pytest.approx(
        1, abs=0.03
    )


def test_a_products_price_holds_once_two_have_bought_it(cls, rng):
    item = rng.zipf(1.3, 3000) % 300
    frame = pd.DataFrame(
        {"product": [f"no. {n}" for n in item], "price": rng.uniform(1, 90, 300).round(2)[item]}
    )
    rows, sold = twin(cls, frame), frame["product"].value_counts()
    is_right = rows.price == rows["product"].map(frame.groupby("product").price.first())
    assert set(rows["product"]) == set(sold.index)
    assert (
        is_right[rows["product"].map(sold) > 1].all()
        and is_right[rows["product"].map(sold) == 1].mean() < 0.1
    )


def test_numbers_held_as_text_keep_their_distribution(cls, rng):
    level = rng.lognormal(2, 0.7, 800).round(3)
    rows = twin(cls, pd.DataFrame({"level": np.where(rng.random(800) < 0.2, ".", level.astype(str))}))
    assert ks_2samp(rows.level[rows.level != "."].astype(float), level).statistic < 0.06


def test_three_people_come_out_as_three_others(cls, rng):
    frame = accounts(3, 0).loc[np.arange(3).repeat(100)].assign(paid=rng.random(300)).reset_index(drop=True)
    rows = twin(cls, frame, metadata=describe(frame, birthday="categorical"))
    assert rows.c1.value_counts().tolist() == [100] * 3
    assert not rows[[*NAMING, "birthday", "income"]].isin(frame.to_dict("list")).any(axis=None)
