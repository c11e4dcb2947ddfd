"""A large database is read as a sample of whole subjects."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import read_database, write_database
from tests.databases.support import assert_same_tables

SCHEMA = """
CREATE TABLE statuses (id INTEGER PRIMARY KEY);
CREATE TABLE customers (id INTEGER PRIMARY KEY, sponsor INT REFERENCES customers);
CREATE TABLE products (id INTEGER PRIMARY KEY);
CREATE TABLE offers (product INT NOT NULL REFERENCES products, size INT, PRIMARY KEY (product, size));
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer INT REFERENCES customers, status INT NOT NULL REFERENCES statuses,
    gift_for INT REFERENCES customers
);
CREATE TABLE lines (
    "order" INT NOT NULL REFERENCES orders, product INT NOT NULL, size INT NOT NULL,
    FOREIGN KEY (product, size) REFERENCES offers
);
"""


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    rng = np.random.default_rng(0)
    customers = pd.DataFrame({"id": range(6000), "sponsor": [None, *(np.arange(5999) // 100)]})
    orders = pd.DataFrame({"id": range(15_000), "customer": rng.integers(6000, size=15_000), "status": 1})
    orders["customer"] = orders["customer"].mask(orders["id"] % 10 == 0)
    orders["gift_for"] = rng.integers(6000, size=15_000)
    lines = pd.DataFrame(
        rng.integers([15_000, 5000, 2], size=(60_000, 3)), columns=["order", "product", "size"]
    )
    tables = {
        "statuses": pd.DataFrame({"id": [1, 2, 3]}),
        "customers": customers,
        "products": pd.DataFrame({"id": range(5000)}),
        "offers": pd.DataFrame({"product": np.arange(10_000) // 2, "size": np.arange(10_000) % 2}),
        "orders": orders,
        "lines": lines,
    }
    path = tmp_path_factory.mktemp("large") / "shop.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(SCHEMA)
        for name, frame in tables.items():
            frame.to_sql(name, connection, if_exists="append", index=False)
    return path, tables


def test_subjects_come_whole_with_all_that_they_refer_to(large):
    path, real = large
    tables, schema = read_database(path, max_rows=20_000)
    assert sum(map(len, tables.values())) == pytest.approx(20_000, rel=0.15)
    for child, key, parent in [
        ("orders", "customer", "customers"),
        ("lines", "order", "orders"),
        ("offers", "product", "products"),
    ]:
        assert tables[child][key].count() == real[child][key].isin(tables[parent]["id"]).sum()
    assert tables["orders"]["customer"].isna().mean() == pytest.approx(0.1, abs=0.03)
    assert tables["customers"]["sponsor"].isna().sum() == 1
    assert len(tables["lines"].drop_duplicates().merge(real["lines"].drop_duplicates())) == len(
        tables["lines"].drop_duplicates()
    )
    for table in schema.tables:
        assert len(tables[table.name]) / table.share == pytest.approx(len(real[table.name]))
    assert schema.by_name["statuses"].share == 1
    write_database(tables, "sample.db", schema)  # which enforces every key


def test_a_kept_table_is_whole(large):
    path, real = large
    tables, _ = read_database(path, max_rows=10_000, keep_tables=["offers"])
    assert (len(tables["offers"]), len(tables["products"])) == (10_000, 5000)
    assert len(tables["lines"]) < 10_000


def test_postgresql_gives_a_sample_too(large, new_url):
    tables, schema = read_database(large[0])
    url = new_url()
    write_database(tables, url, schema)
    sample, sample_schema = read_database(url, max_rows=20_000)
    assert sum(map(len, sample.values())) == pytest.approx(20_000, rel=0.15)
    copy = new_url()
    write_database(sample, copy, sample_schema)
    assert_same_tables(sample, read_database(copy)[0])
