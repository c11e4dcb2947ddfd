"""The databases of web applications: their lists, their own state, and their loose habits."""

import json

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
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
