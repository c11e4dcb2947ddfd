"""Rules that tie a row to the one before it, to its parent's labels, or to its other parent."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sdv import cag
from sdv.metadata import Metadata

from sdv_nogan2.model.groups import stretches
from sdv_nogan2.model.related.matching import keep_apart
from sdv_nogan2.sdv_versions import unwrap
from tests.model.related import support
from tests.model.related.test_sequential import fitted


def in_families(rng, n_families=100):
    return pd.DataFrame({"patient": np.repeat(np.arange(n_families), rng.integers(1, 9, n_families))})


@pytest.mark.parametrize("are_dates", [False, True])
def test_a_spell_starts_when_the_last_one_stopped(rng, monkeypatch, are_dates):
    real = in_families(rng)
    days = pd.Series(rng.integers(1, 200, len(real)))
    real["stop"] = days.groupby(real.patient).cumsum() + rng.integers(300, size=100)[real.patient]
    real["start"] = real.stop - days
    if are_dates:
        for name in ("start", "stop"):
            real[name] = pd.Timestamp("2020-01-01") + pd.to_timedelta(real[name], "D")
    synthesizer = pickle.loads(pickle.dumps(fitted(real, index="start")))
    assert "start = stop of the row before" in synthesizer.get_rules().Rule.tolist()
    monkeypatch.setattr(stretches, "LONGEST", 12)
    for length in (None, 30):
        made = unwrap(synthesizer.sample_sequences(100, length))
        assert (made.start == made.groupby("patient").stop.shift())[made.patient.duplicated()].all()
        assert (made.start < made.stop).all()


@pytest.mark.parametrize("columns", [["amount"], ["paid_in", "paid_out"], ["opening", "amount"]])
def test_a_balance_adds_up_to_the_cent(rng, columns):
    real = in_families(rng, 200)
    real["amount"] = rng.normal(0, 50, len(real)).round(2)
    real["balance"] = (
        real.groupby("patient").amount.cumsum() + rng.normal(500, 100, 200)[real.patient]
    ).round(2)
    real["opening"] = (real.balance - real.amount).round(2)
    real = real.assign(paid_in=real.amount.clip(0), paid_out=(-real.amount).clip(0))
    made = unwrap(fitted(real[["patient", "balance", *columns]], index=None).sample_sequences(300))
    amounts = made.amount if "amount" in made else made.paid_in - made.paid_out
    assert (made.groupby("patient").balance.diff() - amounts).abs().max() < 0.001
    assert amounts.std() == pytest.approx(50, rel=0.15)


@pytest.fixture
def practice(rng):
    """Each doctor has many patients, so counting patients would make a doctor's room look common."""
    doctors = pd.DataFrame({"doctor_id": np.arange(100, 130), "room": [f"Qz{n * 37}x" for n in range(30)]})
    patients = pd.DataFrame({"patient_id": np.arange(1000, 1400), "age": rng.integers(20, 90, 400)})
    patients["email"] = [f"someone{n}@clinic.test" for n in range(400)]
    visits = pd.DataFrame({"patient_id": rng.choice(patients.patient_id, 1200)})
    visits = visits.assign(
        doctor_id=rng.choice(doctors.doctor_id, 1200), paid=rng.gamma(2, 20, 1200).round(2)
    )
    visits["sent_to"] = visits.patient_id.map(patients.set_index("patient_id").email)
    visits["seen_in"] = visits.doctor_id.map(doctors.set_index("doctor_id").room)
    return {"doctors": doctors, "patients": patients, "visits": visits}


@pytest.mark.parametrize("kept", [[], ["doctors"]])
def test_a_label_that_repeats_a_parents_matches_it_and_stays_withheld(practice, kept):
    saved = pickle.dumps(support.fitted(practice, keep_tables=kept))
    synthesizer = pickle.loads(saved)
    made = synthesizer.sample_scale(1.0)
    joined = made["visits"].merge(made["patients"]).merge(made["doctors"])
    assert list(made["visits"]) == list(practice["visits"]) and len(joined) == len(made["visits"])
    assert (joined.sent_to == joined.email).all() and (joined.seen_in == joined.room).all()
    assert "sent_to = patient_id > email" in synthesizer.get_rules().Rule.tolist()
    assert joined.seen_in.isin(practice["doctors"].room).any() == bool(kept)
    assert any(room.encode() in saved for room in practice["doctors"].room) == bool(kept)


def test_a_constraint_may_name_a_repeated_label(practice):
    practice["visits"]["wing"] = np.where(practice["visits"].doctor_id < 115, "east", "west")
    synthesizer = support.fitted(practice, keep_tables=["doctors"])
    with pytest.warns(UserWarning, match="fit the synthesizer again"):
        synthesizer.add_constraints([cag.FixedCombinations(["seen_in", "wing"], "visits")])
    synthesizer.fit(practice)
    assert synthesizer.sample_scale(1.0)["visits"].groupby("seen_in").wing.nunique().max() == 1


@pytest.mark.parametrize("kept", [[], ["teams"]])
def test_no_team_plays_itself(rng, kept):
    teams = pd.DataFrame({"team_id": np.arange(40), "budget": rng.gamma(2, 9, 40).round(1)})
    home = rng.integers(40, size=800)
    games = pd.DataFrame({"home": home, "away": (home + rng.integers(1, 40, 800)) % 40})
    games["crowd"] = rng.integers(1000, size=800)
    described = support.metadata_of({"teams": teams, "games": games}).to_dict()
    described["tables"]["games"]["columns"] |= {side: {"sdtype": "id"} for side in ("home", "away")}
    link = {"parent_table_name": "teams", "parent_primary_key": "team_id", "child_table_name": "games"}
    described["relationships"] = [link | {"child_foreign_key": side} for side in ("home", "away")]
    synthesizer = support.fitted(
        {"teams": teams, "games": games}, Metadata.load_from_dict(described), keep_tables=kept
    )
    made = synthesizer.sample_scale(1.0)
    assert (made["games"].home != made["games"].away).all()
    assert made["games"].away.isin(made["teams"].team_id).all()


@given(st.integers(0, 1000))
def test_keeping_apart_keeps_counts_and_nulls(seed):
    rng = np.random.default_rng(seed)
    parents, taken = rng.integers(-1, 8, 100), rng.integers(-1, 8, (2, 100))
    parted = keep_apart(parents, taken, 8, rng)
    assert all(one < 0 or one not in taken[:, row] for row, one in enumerate(parted))
    assert sorted(parted) == sorted(parents) and np.array_equal(parted < 0, parents < 0)


def test_a_row_with_no_partner_takes_another_parent(rng):
    assert keep_apart(np.zeros(3, int), np.zeros((1, 3), int), 2, rng).tolist() == [1, 1, 1]


def test_a_key_of_plain_words_is_not_warned_of(rng, recwarn):
    states = ["Ohio", "Texas", "Utah", "Maine", "Iowa", "Idaho", "Nevada", "Oregon"]
    fitted(pd.DataFrame({"state": np.repeat(states, 30), "rain": rng.random(240)}), "state", None, unit=False)
    assert not [one for one in recwarn if "look like plain data" in str(one.message)]


def test_nulls_in_the_sequence_index_are_warned_of(rng):
    real = in_families(rng)
    real["day"] = rng.integers(900, size=len(real)).astype(float)
    real.loc[:2, "day"] = np.nan
    with pytest.warns(UserWarning, match="'day' is null in 3 rows"):
        fitted(real)


@pytest.mark.parametrize("n_unknown", [0, 50])
def test_units_of_a_root_table_stay_whole(rng, n_unknown):
    buyers = rng.integers(150, size=900)
    orders = pd.DataFrame({"order_id": np.arange(900), "customer_id": [f"C{n * 7 + 1000}" for n in buyers]})
    orders["age"], orders["email"] = rng.integers(18, 90, 150)[buyers], [f"u{n}@shop.test" for n in buyers]
    orders.loc[: n_unknown - 1, ["customer_id", "age", "email"]] = None
    lines = pd.DataFrame({"order_id": rng.integers(900, size=2000), "units": rng.integers(1, 30, 2000)})
    synthesizer = pickle.loads(pickle.dumps(support.fitted({"orders": orders, "lines": lines})))
    made = synthesizer.sample_scale(2.0)
    assert list(made) == ["orders", "lines"] and len(made["orders"]) == 1800
    assert made["orders"].customer_id.nunique() == pytest.approx(300, rel=0.05)
    assert made["orders"].customer_id.isna().sum() == 2 * n_unknown
    assert (made["orders"].groupby("customer_id")[["age", "email"]].nunique() == 1).all(axis=None)
    assert made["orders"].customer_id.isin(orders.customer_id.dropna()).mean() < 0.2  # by chance
    assert made["lines"].order_id.isin(made["orders"].order_id).all()
    assert len(synthesizer._sample_rows(7)["orders"]) == 7


def test_a_nullable_foreign_key_stays_whole():
    posts = pd.DataFrame({"user_id": pd.array([None, *range(50)] * 3, "Int64"), "likes": np.arange(153) % 7})
    made = support.fitted({"users": pd.DataFrame({"user_id": range(50)}), "posts": posts}).sample_chunks(1.0)
    keys = next(iter(made))["posts"].user_id
    assert keys.dtype == "Int64" and keys.isna().any()
