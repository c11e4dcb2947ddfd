"""The parts that need no SDV."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.sizes import places_in
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.groups.aggregates import share_out
from sdv_nogan2.model.groups.history import History, Memory
from sdv_nogan2.model.groups.values import to_values
from sdv_nogan2.model.households.drawing import draw_households
from sdv_nogan2.model.related.detection import detect_tables
from sdv_nogan2.model.related.matching import apportion, match, repeats
from sdv_nogan2.model.related.schema import Schema
from sdv_nogan2.model.related.split import split_by_root
from tests.model.related.support import shop


def codec_of(values):
    return fit_codec(pd.Series(values, name="x"), Description(), Units.single(len(values)), Formatting())


def links_of(tables):
    return {tuple(link) for link in Schema.read(detect_tables(tables)).links}


@given(st.lists(st.integers(1, 6), min_size=3, max_size=12), st.booleans())
def test_history_recalled_equals_history_kept_row_by_row(sizes, is_label):
    rng, sizes = np.random.default_rng(len(sizes)), np.array(sizes)
    column = pd.Series(rng.choice(list("abc"), sizes.sum()) if is_label else rng.normal(size=sizes.sum()))
    column = column.mask(rng.random(len(column)) < 0.2)
    values = to_values(codec := codec_of(column), column)
    history, row = History({"x": Memory(codec, False, False, 0)}), 0
    recalled = history.recall({"x": values}, np.arange(len(values)), places_in(sizes))["x"]
    for size in sizes:
        traces = history.start(1)
        for _ in range(size):
            for kept, found in zip(traces["x"], recalled.take([row]), strict=True):
                np.testing.assert_allclose(kept, found, atol=1e-9)
            traces, row = history.advance(traces, {"x": values[[row]]}), row + 1


@given(st.integers(0, 1000), st.floats(0, 0.5))
def test_matching_keeps_every_count_and_grants_wishes_that_can_be(seed, share):
    rng = np.random.default_rng(seed)
    traits, weights = rng.integers(3, size=(2, 60)), rng.random(60)
    counts = apportion(weights, 400, rng)
    assert counts.sum() == 400 and np.abs(counts - weights / weights.sum() * 400).max() < 1
    wishes = traits[:, rng.permutation(np.repeat(np.arange(60), counts))]
    assert (traits[:, match(list(wishes), list(traits), counts, np.arange(400), 0, rng)] == wishes).all()
    families = np.arange(400) // 8
    parents = match([], [], counts, families, share, rng)
    assert (np.bincount(parents, minlength=60) == counts).all()
    assert repeats(families, parents).mean() == pytest.approx(share, abs=0.08)


@given(st.integers(0, 1000))
def test_shared_out_parts_come_to_their_total(seed):
    rng = np.random.default_rng(seed)
    parents, totals = np.sort(rng.integers(20, size=90)), rng.gamma(3, 30, 20).round(2)
    parts = share_out(codec_of(drawn := rng.gamma(2, 9, 90).round(2)), drawn, parents, totals)
    np.testing.assert_allclose(np.bincount(parents, parts)[parents], totals[parents])
    assert (parts >= 0).all()


def test_relationships_are_found_by_names_and_by_codes():
    tables = shop()
    assert links_of(tables) == {
        ("customers", "customer_id", "orders", "customer_id"),
        ("orders", "order_id", "lines", "order_id"),
        ("products", "product_id", "lines", "product_id"),
    }
    customers = tables["customers"].rename(columns={"customer_id": "ref"})
    orders = tables["orders"].rename(columns={"customer_id": "buyer"})
    assert links_of({"people": customers, "orders": orders}) == {("people", "ref", "orders", "buyer")}


def test_small_numbers_and_own_ids_are_no_references(rng):
    companies = pd.DataFrame({"id": np.arange(1, 91), "size": rng.integers(1, 50, 90)})
    staff = pd.DataFrame(
        {"id": np.arange(1, 61), "age": rng.integers(20, 60, 60), "CompanyID": rng.integers(1, 91, 60)}
    )
    assert links_of({"companies": companies, "staff": staff}) == {("companies", "id", "staff", "CompanyID")}


def test_a_split_keeps_each_root_on_one_side():
    tables = shop()
    schema = Schema.read(detect_tables(tables))
    train, held = split_by_root(tables, schema, 0.3)
    assert (len(train["customers"]), len(held["customers"])) == (210, 90)
    assert not train["customers"].customer_id.isin(held["customers"].customer_id).any()
    assert all(len(train[name]) + len(held[name]) == len(tables[name]) for name in ("orders", "lines"))
    assert len(train["products"]) == len(held["products"]) == 60
    assert all((link.rows(side) >= 0).all() for link in schema.links for side in (train, held))


def test_households_come_with_their_persons(rng):
    households = pd.DataFrame({"serial": np.arange(600) * 7, "size": (sizes := rng.integers(1, 5, 600))})
    persons = pd.DataFrame({"serial": households.serial.repeat(sizes).to_numpy()})
    places = persons.groupby("serial").cumcount()
    persons["role"] = np.select([places == 0, places == 1], ["head", "partner"], "child")
    persons["age"] = (
        rng.integers(30, 60, 600).repeat(sizes) + rng.normal(0, 2, len(persons)) - 27 * (places > 1)
    ).round()
    homes, people = draw_households(households, persons, "serial", 900)
    assert len(homes) == 900 and (homes.serial.map(people.serial.value_counts()) == homes["size"]).all()
    assert ((people.role == "head") == ~people.serial.duplicated()).all()
    ages = people[people.role != "child"].pivot_table("age", "serial", "role")
    assert ages["head"].corr(ages.partner) > 0.9
