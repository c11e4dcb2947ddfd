"""Schemas of every shape, from a database and from DataFrames."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sdv.sampling import Condition

from sdv_nogan2 import (
    InputError,
    NoGAN2MultiTableSynthesizer,
    detect_metadata,
    load,
    read_database,
    write_database,
)
from sdv_nogan2.common.database_schema import CheckConstraint, ColumnSchema, DatabaseSchema, TableSchema
from sdv_nogan2.model.related import sampling
from sdv_nogan2.model.related.folders import kept_once
from sdv_nogan2.model.related.reduction.relations import Relation, depths_in_tree
from sdv_nogan2.model.related.spells import count_overlaps
from tests.model.related import databases
from tests.model.related.support import assert_same, fitted, metadata_of


def fit_database(path, **arguments):
    tables, schema = read_database(path)
    synthesizer = NoGAN2MultiTableSynthesizer(schema, **arguments)
    synthesizer.fit(tables)
    return tables, schema, synthesizer


@pytest.fixture(scope="module")
def tracker(tmp_path_factory):
    return fit_database(databases.tracker(tmp_path_factory.mktemp("tracker") / "real.sqlite"))


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    path = databases.hospital(tmp_path_factory.mktemp("hospital") / "real.sqlite")
    return fit_database(path, keep_tables=["drugs"])


def rows_of(tables, child, column, parent):
    return Relation(child, (column,), parent, ("id",)).find_rows(tables)


def assert_loads(tables, schema, path):
    write_database(tables, path, schema)
    with closing(sqlite3.connect(path)) as copy:
        assert copy.execute("PRAGMA foreign_key_check").fetchall() == []
        assert copy.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.parametrize("scale", [0.05, 1, 2])
@pytest.mark.parametrize("database", ["tracker", "hospital"])
def test_a_sample_meets_every_constraint(request, database, scale, tmp_path):
    real, schema, synthesizer = request.getfixturevalue(database)
    sample = synthesizer.sample_scale(scale)
    assert_loads(sample, schema, tmp_path / "copy.sqlite")
    for name, role in synthesizer.get_roles().items():
        if role in ("lookup", "masked", "kept"):
            assert len(sample[name]) == len(real[name])
        elif scale >= 1:
            assert len(sample[name]) == pytest.approx(scale * len(real[name]), rel=0.2)


@pytest.mark.parametrize("database", ["tracker", "hospital"])
def test_chunks_meet_them_together(request, database, tmp_path, monkeypatch):
    _, schema, synthesizer = request.getfixturevalue(database)
    monkeypatch.setattr(sampling, "_CHUNK_ROWS", 1500)
    fixed = [name for name, role in synthesizer.get_roles().items() if role in ("lookup", "masked", "kept")]
    chunks = list(kept_once(synthesizer.sample_chunks(), fixed))
    assert len(chunks) > 1
    whole = {
        name: pd.concat([one[name] for one in chunks if name in one], ignore_index=True) for name in chunks[0]
    }
    assert_loads(whole, schema, tmp_path / "copy.sqlite")


def test_roles(tracker, hospital):
    assert tracker[2].get_roles() == {
        "settings": "lookup", "audit": "kept", "plans": "lookup", "tenants": "subject",
        **dict.fromkeys(["users", "projects", "tasks", "friends", "logins"], "owned"),
    }  # fmt: skip
    assert hospital[2].get_roles() == {
        "wards": "lookup", "doctors": "masked", "payslips": "subject", "addresses": "attribute",
        "patients": "subject", "beds": "subject", "stays": "owned", "vendors": "masked", "drugs": "kept",
        "doses": "owned",
    }  # fmt: skip


def test_circles_and_hierarchies_read_like_the_real_ones(tracker):
    sample = tracker[2].sample_scale()
    users = sample["users"]
    owners = users.take(rows_of(sample, "tenants", "owner_id", "users"))
    assert (owners.tenant_id.to_numpy() == sample["tenants"].id).all()

    managers = rows_of(sample, "users", "manager_id", "users")
    assert depths_in_tree(managers).max() == 1
    assert (managers >= 0).mean() == pytest.approx(tracker[0]["users"].manager_id.notna().mean(), abs=0.06)
    assert (users.tenant_id.to_numpy()[managers] == users.tenant_id)[managers >= 0].all()

    tasks = sample["tasks"].merge(sample["tasks"], left_on="parent_id", right_on="id")
    assert len(tasks) > 200 and (tasks.created_x >= tasks.created_y).all()
    assert sample["tasks"].sort_values("id").created.is_monotonic_increasing


def test_made_up_cells_keep_their_form_and_nothing_real(tracker, tmp_path):
    real, _, synthesizer = tracker
    users = synthesizer.sample_scale()["users"]
    spelt = (users.first_name + "." + users.last_name).str.lower()
    assert (users.email.str.replace(r"\d*@example.com", "", regex=True) == spelt).mean() > 0.97
    assert users.avatar.dropna().map(len).eq(40).all() and users.avatar.notna().mean() == pytest.approx(
        0.5, abs=0.1
    )
    prefs = pd.json_normalize(users.prefs.map(json.loads))
    assert set(prefs.theme) == {"dark", "light"} and prefs["backup.mail"].str.contains("@").all()

    synthesizer.save(tmp_path / "model.pkl")
    saved = (tmp_path / "model.pkl").read_bytes()
    mails = [json.loads(text)["backup"]["mail"] for text in real["users"].prefs]
    secrets = [*mails, *real["users"].id, *real["users"].email, real["users"].password_hash[0], "hunter2"]
    assert not any(secret.encode() in saved for secret in secrets)
    assert not any(avatar in saved for avatar in real["users"].avatar.dropna())
    assert_same(load(tmp_path / "model.pkl").sample_scale(0.2), synthesizer.sample_scale(0.2))


def test_a_kept_catalogue_publishes_nobody(hospital, tmp_path):
    real, _, synthesizer = hospital
    sample = synthesizer.sample_scale()
    public = ["id", "title", "price", "vendor_id"]
    pd.testing.assert_frame_equal(sample["drugs"][public], real["drugs"][public])
    drugs = sample["drugs"].merge(sample["vendors"], left_on="vendor_id", right_on="id")
    assert (drugs.vendor_phone == drugs.phone).all() and not drugs.tried_by.isin(real["patients"].id).any()
    for name, columns in (
        ("vendors", ["contact", "phone"]),
        ("doctors", ["full_name", "email", "born", "salary"]),
    ):
        assert not any(sample[name][column].isin(real[name][column]).any() for column in columns)
    assert sample["payslips"].gross.isin(real["payslips"].gross).mean() < 0.1

    synthesizer.save(tmp_path / "model.pkl")
    saved = (tmp_path / "model.pkl").read_bytes()
    assert not any(
        text.encode() in saved
        for text in (*real["drugs"].buyer, *real["vendors"].phone, *real["doctors"].full_name)
    )


def test_rules_across_two_parents_hold(hospital):
    real, _, synthesizer = hospital
    sample = synthesizer.sample_scale()
    stays = sample["stays"]
    beds = sample["beds"].take(rows_of(sample, "stays", "bed_id", "beds"))
    doctors = sample["doctors"].take(rows_of(sample, "stays", "doctor_id", "doctors"))
    assert (
        count_overlaps(stays.admitted.to_numpy(), stays.discharged.to_numpy(), stays.bed_id.to_numpy()) == 0
    )
    assert (beds.rate.to_numpy() == stays.rate).all()
    assert (beds.ward_id.to_numpy() == doctors.ward_id).mean() > 0.99
    shares = [tables["stays"].doctor_id.value_counts(normalize=True) for tables in (real, sample)]
    assert shares[0].sub(shares[1], fill_value=0).abs().max() < 0.04

    spouses = rows_of(sample, "patients", "spouse_id", "patients")
    married = np.flatnonzero(spouses >= 0)
    assert len(married) == pytest.approx(100, abs=10) and (spouses[spouses[married]] == married).all()


def test_a_constraint_that_cannot_be_met_is_named():
    frame = pd.DataFrame({"id": range(60), "code": [f"{n:06}-{n * 7 % 1000:03}" for n in range(1000, 1060)]})
    check = CheckConstraint(
        "CAST(substr(code, 1, 6) AS INT) * 7 % 1000 = CAST(substr(code, 8) AS INT)", "check_digits"
    )
    table = TableSchema("cards", (ColumnSchema("id", "integer"), ColumnSchema("code")), ("id",))
    checks = (check, CheckConstraint("code < '001060'", "issued"))
    synthesizer = NoGAN2MultiTableSynthesizer(DatabaseSchema((replace(table, checks=checks),)))
    synthesizer.fit({"cards": frame})
    with pytest.raises(InputError, match="table 'cards'.*constraint (check_digits|issued)"):
        synthesizer.sample_scale()


@pytest.fixture(scope="module")
def frames():
    """Nothing is declared: a hierarchy, a circle, a composite key, a key into either of two tables, a lookup."""
    rng = np.random.default_rng(0)
    bosses = [np.nan, *(rng.integers(max(n // 4, 1)) for n in range(1, 200))]
    staff = pd.DataFrame(
        {"staff_id": range(200), "reports_to": bosses, "tier": rng.choice(["new", "old"], 200)}
    )
    staff["hired"] = databases.START + pd.to_timedelta(rng.integers(100, size=200), "D")
    staff["grade_id"] = rng.choice(3, 200, p=[0.1, 0.3, 0.6])
    staff["tags"] = [{"desk": int(desk), "keys": ["a"]} for desk in rng.integers(100, 900, 200)]
    claims = pd.DataFrame({"staff_id": np.repeat(range(200), np.where(staff.tier == "old", 4, 1))})
    claims["claim_id"] = range(len(claims))
    claims["filed"] = databases.START + pd.to_timedelta(rng.integers(100, 300, len(claims)), "D")
    staff["last_claim_id"] = claims.groupby("staff_id").claim_id.last()
    items = pd.DataFrame({"claim_id": np.repeat(claims.claim_id.to_numpy(), 2), "line": [1, 2] * len(claims)})
    queries = items.sample(150, replace=True, random_state=0, ignore_index=True)
    kinds = rng.choice(["Staff", "Claim"], 300)
    notes = pd.DataFrame(
        {"note_id": range(300), "about_type": kinds, "about_id": rng.integers(200, size=300)}
    )
    grades = pd.DataFrame({"grade_id": range(3), "label": ["junior", "middle", "senior"]})
    empty = pd.DataFrame({"staff_id": pd.Series(dtype=int), "why": pd.Series(dtype=object)})
    tables = {"staff": staff, "claims": claims, "items": items, "queries": queries, "notes": notes}
    return tables | {"grades": grades, "leavers": empty}


@pytest.fixture(scope="module")
def of_frames(frames):
    return fitted(frames, detect_metadata(frames), cross_table_rules=["claims.filed > staff.hired"])


def test_keys_that_metadata_cannot_hold_are_detected(frames, of_frames):
    sample = of_frames.sample_scale()
    staff = sample["staff"]
    bosses = Relation("staff", ("reports_to",), "staff", ("staff_id",)).find_rows(sample)
    assert (bosses < 0).sum() == 1 and depths_in_tree(bosses) is not None
    last = staff.merge(sample["claims"], left_on="last_claim_id", right_on="claim_id")
    assert len(last) == len(staff) and (last.staff_id_x == last.staff_id_y).all()
    assert len(sample["queries"].merge(sample["items"])) == len(sample["queries"]) > 100
    about = sample["notes"].groupby("about_type").about_id
    assert about.get_group("Staff").isin(staff.staff_id).all()
    assert about.get_group("Claim").isin(sample["claims"].claim_id).all()
    assert about.size().min() > 100
    assert staff.tags.map(list).tolist() == [["desk", "keys"]] * 200
    assert_same(
        {name: sample[name] for name in ("grades", "leavers")},
        {name: frames[name] for name in ("grades", "leavers")},
    )
    assert staff.grade_id.value_counts().to_dict() == pytest.approx(
        frames["staff"].grade_id.value_counts().to_dict(), abs=1
    )


def test_conditions_give_root_rows_and_their_descendants(frames, of_frames):
    sample = of_frames.sample_from_conditions([Condition({"tier": "old", "grade_id": 0}, 40)])
    assert sample["staff"][["tier", "grade_id"]].to_numpy().tolist() == [["old", 0]] * 40
    assert len(sample["claims"]) == pytest.approx(160, rel=0.1)

    known = frames["staff"].head(30).assign(hired=databases.START + pd.Timedelta(250, "D"))
    sample = of_frames.sample_remaining_columns(known, "staff")
    stated = known.columns.drop("last_claim_id")
    pd.testing.assert_frame_equal(sample["staff"][stated], known[stated])
    claims = sample["claims"].merge(sample["staff"])
    assert len(claims) == len(sample["claims"]) > 30 and (claims.filed > claims.hired).all()

    with pytest.raises(InputError, match="root tables.*'staff'"):
        of_frames.sample_remaining_columns(frames["claims"], "claims")
    with pytest.raises(InputError, match="no category 'ancient'"):
        of_frames.sample_remaining_columns(pd.DataFrame({"tier": ["ancient"]}))
    with pytest.raises(InputError, match=r"UNIQUE \(staff_id\)"):
        of_frames.sample_remaining_columns(pd.DataFrame({"staff_id": [1, 1]}), "staff")


def test_roles_can_be_given_back(frames):
    tables = {"staff": frames["staff"][["staff_id", "grade_id"]], "grades": frames["grades"]}
    with pytest.warns(UserWarning, match="just 3 rows of 'grades'"):
        synthesizer = fitted(tables, roles={"grades": "subject"})
    assert synthesizer.get_roles() == {"staff": "owned", "grades": "subject"}
    sample = synthesizer.sample_scale(2)
    assert len(sample["grades"]) == 6 and len(sample["staff"]) == pytest.approx(400, rel=0.15)
    with pytest.raises(InputError, match="'grades' has the role 'public'. Choose from"):
        NoGAN2MultiTableSynthesizer(metadata_of(tables), roles={"grades": "public"})


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ("claims.filed", "no rule across tables"),
        ("claims.paid > staff.hired", "'claims.paid', which is no column"),
        ("claims.filed < staff.hired", "100% of the real rows break"),
        ("claims.filed > staff.tier", "two numbers, or two dates"),
        ("notes.about_type = grades.label", "cannot be kept"),
    ],
)
def test_a_bad_rule_across_tables_is_refused(frames, rule, fault):
    with pytest.raises(InputError, match=fault):
        fitted(frames, cross_table_rules=[rule])


def test_a_key_that_nearly_always_repeats_an_ancestors_keeps_its_rate(rng):
    members = pd.DataFrame({"member_id": range(100)})
    loans = pd.DataFrame({"loan_id": range(500), "member_id": rng.integers(100, size=500)})
    payers = np.where(rng.random(500) < 0.93, loans.member_id, rng.integers(100, size=500))
    tables = {"members": members, "loans": loans, "fines": loans.assign(member_id=payers)[:450]}

    def rate(**arguments):
        sample = fitted(tables, **arguments).sample_scale(2)
        both = sample["fines"].merge(sample["loans"], on="loan_id")
        return (both.member_id_x == both.member_id_y).mean()

    assert rate() == pytest.approx(0.93, abs=0.04)
    assert rate(cross_table_rules=["fines.member_id = loans.member_id"]) == 1
