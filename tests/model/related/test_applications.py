"""The databases of web applications: their lists, their own state, and their loose habits."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata, read_database, write_database
from sdv_nogan2.model.related.reduction.odd_dates import read_odd_dates
from sdv_nogan2.model.related.reduction.reducing import detect_roles

WORDS = ["alpha", "beta", "gamma", "delta", "omega", "sigma"]
LOGINS = [f"{word}{number}x" for word in ("jkowal", "mtanak") for number in range(60)]
NAMES = ["Mary Smith", "John Brown", "Anna Weber", "Paul Jones", "Lisa Clark", "Cory Logan"]


def copy_of(tables, tmp_path, **arguments):
    """The roles, a sample, and the bytes of the saved model."""
    synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(tables), **arguments)
    synthesizer.fit(tables)
    synthesizer.save(tmp_path / "model.pkl")
    return synthesizer.get_roles(), synthesizer.sample_scale(), (tmp_path / "model.pkl").read_bytes()


def with_users(name, columns):
    users = pd.DataFrame({"user_id": range(120), "username": LOGINS, "list_id": np.arange(120) % 6})
    return {"users": users, name: pd.DataFrame({"list_id": range(6), "label": WORDS, **columns})}


@pytest.mark.parametrize(
    ("name", "column", "cells", "secret", "role"),
    [
        ("statuses", "created_by", ["okafor"] * 6, "okafor", "lookup"),
        ("statuses", "signature", LOGINS[:2] * 3, LOGINS[0], "masked"),
        ("sources", "dsn", [f"postgres://app:tiger@db/{word}" for word in WORDS], "tiger", "lookup"),
        ("hooks", "url", [f"https://x.example/{n}a7f09c1be44d0a9b3c2e81" for n in range(6)], "a7f09c1b", "lookup"),
        ("gateways", "config", [json.dumps({"password": "hunter2"})] * 6, "hunter2", "lookup"),
        ("wards", "notes", ["Open daily"] * 5 + ["Ask for ann@lee.example"], "ann@lee", "lookup"),
        ("teams", "pin", [481516, 902341, 771204, 135791, 660218, 319754], "902341", "lookup"),
        ("offices", "responsible", NAMES, "Cory Logan", "kept"),
        ("offices", "emergency", [f"Call {name} on (798) 555-0142" for name in NAMES], "555-0142", "kept"),
        ("shops", "door_code", ["4815a"] * 6, "4815a", "kept"),
    ],
)  # fmt: skip
def test_a_copied_list_keeps_its_labels_and_no_secret(name, column, cells, secret, role, tmp_path):
    tables = with_users(name, {column: cells})
    roles, sample, saved = copy_of(tables, tmp_path, keep_tables=[name] if role == "kept" else [])
    assert roles[name] == role
    assert secret not in sample[name].to_csv() and secret.encode() not in saved
    assert role == "masked" or sample[name].label.tolist() == WORDS
    assert sample[name][column].dtype == tables[name][column].dtype


def test_an_applications_own_state_is_copied_without_its_secrets(tmp_path):
    shown = {"siteurl": "https://blog.example", "db_version": "57155", "users_can_register": "1"}
    hidden = {"mailserver_pass": "sunshine", "relay": "Tr0ub4dor&3", "editor": "Mary Smith"}
    settings = shown | hidden
    tables = with_users("statuses", {}) | {
        "schema_migrations": pd.DataFrame({"version": [f"202101{day:02}093015" for day in range(1, 32)]}),
        "alembic_version": pd.DataFrame({"version_num": ["1975ea83b712"]}),
        "auth_permission": pd.DataFrame({"codename": [f"add_{word}" for word in WORDS], "name": WORDS}),
        "wp_options": pd.DataFrame({"option_name": list(settings), "option_value": list(settings.values())}),
    }
    _, sample, saved = copy_of(tables, tmp_path)
    for name in ("schema_migrations", "alembic_version", "auth_permission"):
        pd.testing.assert_frame_equal(sample[name], tables[name])
    made = dict(sample["wp_options"].to_numpy())
    assert made.keys() == settings.keys() and made.items() & settings.items() == shown.items()
    assert not any(value.encode() in saved for value in hidden.values())


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("migrations", {"migration_id": LOGINS[:40], "origin": "Peru", "age": range(40)}),
        ("migrations", {"name": NAMES}),
        ("settings", {"name": WORDS, "value": "dark", "member": range(6)}),
        ("permissions", {"username": LOGINS[:40], "action": "read"}),
    ],
)
def test_peoples_migrations_and_settings_are_no_applications_state(name, columns):
    tables = with_users("statuses", {}) | {name: pd.DataFrame(columns)}
    assert detect_roles(tables, detect_metadata(tables).to_dict())[name] != "lookup"


def copy_database(folder, statements, tables):
    with closing(sqlite3.connect(folder / "real.db")) as real:
        real.executescript(statements)
        for name, columns in tables.items():
            pd.DataFrame(columns).to_sql(name, real, if_exists="append", index=False)
    real_tables, schema = read_database(folder / "real.db")
    synthesizer = NoGAN2MultiTableSynthesizer(schema)
    synthesizer.fit(real_tables)
    sample = synthesizer.sample_scale()
    write_database(sample, folder / "copy.db", schema)
    synthesizer.save(folder / "model.pkl")
    return sample


@pytest.fixture(scope="module")
def blog(tmp_path_factory):
    """It declares no foreign key."""
    rng = np.random.default_rng(0)
    users = np.arange(1, 121)
    dates = (pd.Timestamp("2021") + pd.to_timedelta(rng.integers(10**7, size=300), "s")).astype(str)
    phones = [f"(798) 555-{number:04}" for number in users * 37]
    meta = {"rich_editing": ["true"] * 120, "billing_phone": phones, "password": ["welcome"] * 120}
    statements = """
        CREATE TABLE wp_users (ID integer PRIMARY KEY, login text, ssn int, avatar blob);
        CREATE TABLE wp_usermeta (umeta_id integer PRIMARY KEY, user_id int, meta_key text, meta_value text);
        CREATE TABLE wp_posts (ID integer PRIMARY KEY, post_author int NOT NULL, published datetime NOT NULL);
        CREATE TABLE wp_comments (comment_ID integer PRIMARY KEY, comment_post_ID int, user_id int NOT NULL);
    """
    tables = {
        "wp_users": {
            "ID": users,
            "login": LOGINS,
            "ssn": rng.integers(10**8, 10**9, 120),
            "avatar": [b"%PDF-" + rng.bytes(20) for _ in users],
        },
        "wp_usermeta": {
            "user_id": np.tile(users, 3),
            "meta_key": np.repeat(list(meta), 120),
            "meta_value": np.concatenate(list(meta.values())),
        },
        "wp_posts": {
            "post_author": rng.choice(users, 300),
            "published": np.where(np.arange(300) % 5, dates, "0000-00-00 00:00:00"),
        },
        "wp_comments": {
            "comment_post_ID": rng.integers(1, 301, 500),
            "user_id": rng.choice(users, 500) * (np.arange(500) % 4 > 0),
        },
    }
    return copy_database(tmp_path_factory.mktemp("blog"), statements, tables), phones


def test_undeclared_keys_hold_and_zero_stays_no_one(blog):
    sample, _ = blog
    users = sample["wp_users"].ID
    comments = sample["wp_comments"]
    assert (
        sample["wp_usermeta"].user_id.isin(users).all() and sample["wp_posts"].post_author.isin(users).all()
    )
    assert comments.comment_post_ID.isin(sample["wp_posts"].ID).all()
    assert comments.user_id.isin([0, *users]).all() and comments.user_id.dtype == np.int64
    assert (comments.user_id == 0).mean() == pytest.approx(0.25, abs=0.06)


def test_each_key_has_values_of_its_own_kind(blog):
    sample, phones = blog
    values = sample["wp_usermeta"].pivot(index="user_id", columns="meta_key", values="meta_value")
    assert (values.rich_editing == "true").all() and not (values.password == "welcome").any()
    assert values.billing_phone.str.count(r"\d").ge(10).all() and not values.billing_phone.isin(phones).any()


def test_dates_stay_dates_among_placeholders(blog):
    published = blog[0]["wp_posts"].published
    is_zero = published == "0000-00-00 00:00:00"
    assert is_zero.mean() == pytest.approx(0.2, abs=0.05)
    assert pd.to_datetime(published[~is_zero]).between("2020-12-15", "2021-05-15").all()


def test_made_up_numbers_and_files_keep_their_type(blog):
    users = blog[0]["wp_users"]
    assert users.ssn.dtype == np.int64 and all(one.startswith(b"%PDF-") for one in users.avatar)


@pytest.mark.parametrize(
    ("odd", "read", "placeholders"),
    [
        ("", None, ("",)),
        ("ask Ann", None, (None,)),
        ("2021-02-30", None, (None,)),
        ("20210305", "2021-03-05", (None,)),
    ],
)
def test_one_odd_cell_among_dates(odd, read, placeholders):
    dates, pattern, found = read_odd_dates(pd.Series([odd, *(f"2021-01-{day}" for day in range(10, 30))]))
    assert (pattern, found.placeholders, dates[1]) == ("%Y-%m-%d", placeholders, "2021-01-10")
    assert dates[0] == read if read else pd.isna(dates[0])


def test_rows_are_numbered_within_a_parent_that_does_not_own_them(tmp_path, rng):
    accounts = np.sort(rng.integers(60, size=600))
    statements = """
        CREATE TABLE accounts (id integer PRIMARY KEY);
        CREATE TABLE users (id integer PRIMARY KEY, account_id int REFERENCES accounts);
        CREATE TABLE tickets (
            account_id int REFERENCES accounts, user_id int REFERENCES users, number int, UNIQUE (account_id, number)
        );
        CREATE TABLE versions (item_type text, item_id int);
    """
    tables = {
        "accounts": {"id": range(60)},
        "users": {"id": range(180), "account_id": np.arange(180) // 3},
        "tickets": {
            "account_id": accounts,
            "user_id": 3 * accounts + rng.integers(3, size=600),
            "number": pd.Series(accounts).groupby(accounts).cumcount() + 1,
        },
        "versions": {"item_type": "User", "item_id": rng.integers(180, size=200)},
    }
    sample = copy_database(tmp_path, statements, tables)
    numbers = sample["tickets"].groupby("account_id").number
    assert (numbers.min() == 1).all() and (numbers.max() == numbers.size()).all()
    assert sample["versions"].item_id.isin(sample["users"].id).all()


def test_the_parts_of_a_full_key_stay_in_their_ranges(tmp_path, rng):
    hours = pd.MultiIndex.from_product([[2013], range(1, 11), range(24)], names=["year", "day", "hour"])
    statement = (
        "CREATE TABLE weather (year int, day int, hour int, warmth real, PRIMARY KEY (year, day, hour))"
    )
    real = hours.to_frame(index=False).assign(warmth=rng.normal(size=240).round(1))
    weather = copy_database(tmp_path, statement, {"weather": real})["weather"]
    assert len(weather) == 240 and weather.day.between(1, 10).all() and weather.hour.between(0, 23).all()
    assert (weather.year == 2013).mean() > 0.95


@pytest.mark.parametrize("has_owners", [False, True])
def test_secrets_and_logins_that_many_rows_share_are_made_up(has_owners, tmp_path, rng):
    jobs = pd.DataFrame({"created_by": "okafor", "signature": LOGINS[:3] * 100, "pin": 48151623})
    jobs["dsn"] = [f"pg://app:tiger@db/{row % 8}" for row in range(300)]
    jobs["config"] = [json.dumps({"password": "hunter2", "url": dsn}) for dsn in jobs.dsn]
    jobs["hours"] = rng.gamma(4, 5, 300).round(1)
    if has_owners:
        jobs["user_id"] = rng.integers(120, size=300)
    _, sample, saved = copy_of(with_users("statuses", {}) | {"jobs": jobs}, tmp_path)
    for secret in ("okafor", LOGINS[0], "48151623", "tiger", "hunter2"):
        assert secret not in sample["jobs"].to_csv() and secret.encode() not in saved
    assert len(sample["jobs"]) == pytest.approx(300, abs=30) and sample["jobs"].signature.nunique() == 3
    assert sample["jobs"].hours.std() == pytest.approx(jobs.hours.std(), rel=0.2)
