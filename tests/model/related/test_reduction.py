"""The small parts of the reduction, each against a naive twin or a worked case."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.common.database_schema import ColumnSchema
from sdv_nogan2.model.fitting import fit_table
from sdv_nogan2.model.related.detection import detect_tables
from sdv_nogan2.model.related.matching import apportion_within
from sdv_nogan2.model.related.reduction.reducing import detect_roles
from sdv_nogan2.model.related.reduction.relations import depths_in_tree
from sdv_nogan2.model.related.reduction.sql_conditions import evaluate, in_sqlite
from sdv_nogan2.model.related.reduction.typed_text import TypedText
from sdv_nogan2.model.related.relevance import relevant
from sdv_nogan2.model.related.spells import count_overlaps, take_turns

seeds = st.integers(0, 10**6)


@given(seeds)
def test_depths_are_the_steps_to_a_root(seed):
    rows = np.random.default_rng(seed).integers(-3, 8, 8).clip(-1)

    def depth(row):
        for steps in range(9):
            if rows[row] in (-1, row):
                return steps
            row = rows[row]
        return None

    expected = [depth(row) for row in range(8)]
    found = depths_in_tree(rows)
    assert found is None if None in expected else found.tolist() == expected


@given(seeds)
def test_each_group_shares_out_its_own_children(seed):
    rng = np.random.default_rng(seed)
    groups = np.r_[0, rng.integers(-1, 4, 12)]
    weights = rng.random(13) + 0.1
    children = rng.choice(groups[groups >= 0], 40)
    counts = apportion_within(groups, weights, children, rng)
    for parent, group in enumerate(groups):
        due = np.sum(children == group) * weights[parent] / weights[groups == group].sum()
        assert abs(counts[parent] - due) < 1
    assert counts.sum() == 40


@given(seeds, st.integers(2, 30))
def test_spells_take_turns_within_their_bounds(seed, n_parents):
    rng = np.random.default_rng(seed)
    starts = rng.integers(30, size=40).astype(float)
    ends = starts + rng.integers(1, 6, 40)
    parents = rng.integers(n_parents, size=40)
    bounds = np.arange(n_parents) % 2
    new_parents, new_ends = take_turns(starts, ends, parents, bounds, rng)
    assert count_overlaps(starts, new_ends, new_parents) == 0
    assert (
        (bounds[new_parents] == bounds[parents]).all()
        and (starts <= new_ends).all()
        and (new_ends <= ends).all()
    )


def test_only_columns_that_bear_on_a_target_are_relevant(rng):
    target = rng.normal(size=500)
    candidates = {
        "noise": rng.normal(size=500),
        "bent": target**2,
        "nulls": np.where(target > 1, np.nan, 0.0),
    }
    assert set(relevant(candidates | {"constant": np.ones(500)}, [target])) == {"bent", "nulls"}


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("((price > (0)::numeric))", [1, 0, np.nan]),
        ("(price >= '-2'::integer)", [1, 1, np.nan]),
        (
            "((code)::text = ANY ((ARRAY['a::b'::character varying, 'x'::character varying])::text[]))",
            [1, 0, 1],
        ),
        ("(code <> ALL (ARRAY['x'::text, 'Y1'::text]))", [1, 0, 0]),
        ("((code)::text ~ '^[A-Z]\\d$'::text)", [0, 1, 0]),
        ("(char_length(btrim(code)) > 1)", [1, 1, 0]),
        ("(num_nonnulls(price, code) = 2)", [1, 1, 0]),
        ("(\"due on\" >= '2020-01-02'::date)", [0, 1, 1]),
    ],
)
def test_conditions_of_postgresql_are_evaluated(sql, expected):
    frame = pd.DataFrame({"price": [2.5, -1, None], "code": ["a::b", "Y1", "x"]})
    frame["due on"] = pd.date_range("2020-01-01", periods=3)
    np.testing.assert_array_equal(evaluate(in_sqlite(sql), frame), expected)


@pytest.mark.parametrize(
    ("declared", "text", "written"),
    [
        ("text[]", '{a,"b, \\"c",NULL}', '{"a","b, \\"c",NULL}'),
        ("integer[]", "{}", "{}"),
        ("interval", "3 days 04:05:06", "3 days 4:5:6"),
        ("daterange", "[2020-01-01,2020-02-01)", "[2020-01-01,2020-02-01)"),
        ("point", "(1.5,-2)", "(1.5,-2)"),
    ],
)
def test_typed_text_goes_through_json(declared, text, written):
    typed = TypedText.of(ColumnSchema("cell", "other", declared=declared))
    assert typed.apply(typed.as_documents(pd.Series([text], name="cell")).to_frame()).tolist() == [written]


def test_json_in_one_table_keeps_its_shape_and_none_of_its_people(rng):
    documents = [
        {
            "seats": int(seats),
            "plan": "pro",
            "owner": {"phone": f"555-{n:04}-123"},
            f"person{n}@firm.io": True,
        }
        for n, seats in enumerate(rng.integers(1, 500, 200))
    ]
    made = (
        fit_table(pd.DataFrame({"prefs": list(map(json.dumps, documents))})).sample(200).prefs.map(json.loads)
    )
    table = pd.json_normalize(made)
    assert list(table) == ["seats", "plan", "owner.phone"] and set(table.plan) == {"pro"}
    assert table.seats.dtype.kind == "i" and table.seats.mean() == pytest.approx(250, rel=0.15)
    assert not table["owner.phone"].isin([one["owner"]["phone"] for one in documents]).any()


@pytest.mark.parametrize(
    ("name", "columns", "role"),
    [
        ("statuses", {"label": ["open", "paid", "lost", "held", "void"]}, "lookup"),
        (
            "plans",
            {"label": ["open", "paid", "lost", "held", "void"], "price": [0, 5.5, 9, 20, 99]},
            "lookup",
        ),
        (
            "reviewers",
            {"label": ["Mary Smith", "John Brown", "Anna Weber", "Paul Jones", "Lisa Clark"]},
            "masked",
        ),
        ("reviewers", {"label": ["Mary", "John", "Anna", "Paul", "Lisa"]}, "masked"),
        ("desks", {"label": list("abcde"), "note": [f"ring 020 7946 095{n}" for n in range(5)]}, "masked"),
        ("deals", {"label": list("abcde"), "bonus": [120.5, 990, 3000, 47, 88]}, "masked"),
    ],
)
def test_only_a_list_that_says_nothing_of_anyone_is_a_lookup(name, columns, role):
    orders = pd.DataFrame({"customer_id": np.arange(200) % 50, "list_id": np.arange(200) % 5})
    tables = {"customers": pd.DataFrame({"customer_id": range(50)}), "orders": orders}
    tables[name] = pd.DataFrame({"list_id": range(5), **columns})
    assert detect_roles(tables, detect_tables(tables))[name] == role


def test_a_list_owns_the_series_that_are_about_its_rows():
    stations = pd.DataFrame({"station_id": range(3), "label": ["north", "south", "west"]})
    readings = stations[["station_id"]].merge(
        pd.DataFrame({"day": pd.date_range("2020", periods=40)}), how="cross"
    )
    tables = {"stations": stations, "readings": readings}
    assert detect_roles(tables, detect_tables(tables)) == {"stations": "subject", "readings": "owned"}
