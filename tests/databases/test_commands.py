"""A database in, a database out, by the command."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from sdv_nogan2 import load, read_database
from sdv_nogan2.cli import main
from tests.databases.support import PASSWORD, assert_same_tables, execute, query

SCHEMA = """
CREATE TABLE statuses (id integer PRIMARY KEY, name varchar(9) NOT NULL UNIQUE);
CREATE TABLE clerks (id integer PRIMARY KEY, email varchar(40), boss integer REFERENCES clerks);
CREATE TABLE customers (id integer PRIMARY KEY, email varchar(24) NOT NULL UNIQUE, age integer CHECK (age >= 18));
CREATE TABLE orders (
    id integer PRIMARY KEY, customer integer NOT NULL REFERENCES customers, status integer REFERENCES statuses,
    clerk integer REFERENCES clerks, placed timestamp NOT NULL, total numeric(5, 2) CHECK (total > 0)
);
CREATE TABLE returns (order_id integer REFERENCES orders);
CREATE INDEX by_day ON orders (placed);
CREATE VIEW revenue AS SELECT sum(total) FROM orders;
"""
OBJECTS = "SELECT type, name, sql FROM sqlite_master ORDER BY name"


def shop_script(n_customers=150):
    rng = np.random.default_rng(0)
    days = np.datetime64("2020-01-01") + rng.integers(700, size=4 * n_customers)
    rows = {
        "statuses": [(1, "open"), (2, "paid"), (3, "sent")],
        "clerks": [(1, "ann.lee@shop.org", 1), (2, "bo.ray@shop.org", 1), (3, "cy.fox@shop.org", 1)],
        "customers": [(n, f"p{n}@example.com", int(rng.integers(18, 80))) for n in range(n_customers)],
        "orders": [
            (
                n,
                int(rng.integers(n_customers)),
                1 + n % 3,
                int(rng.integers(1, 4)),
                f"{day} 09:30:00.000",
                total,
            )
            for n, (day, total) in enumerate(
                zip(days, rng.uniform(1, 99, len(days)).round(2).tolist(), strict=True)
            )
        ],
    }
    return SCHEMA + "".join(
        f"INSERT INTO {name} VALUES {', '.join(map(str, some))};" for name, some in rows.items()
    )


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == status, result.output
    assert PASSWORD not in result.output
    return result.output


@pytest.fixture
def shop():
    return execute("shop.sqlite", shop_script())


def test_one_line_gives_a_copy_that_check_passes(shop):
    before = Path(shop).read_bytes()
    said = run("synthesize", shop, "-o", "copy.sqlite")
    assert "lookup: statuses" in said
    assert "masked: clerks" in said
    assert "No faults found" in said
    assert Path(shop).read_bytes() == before
    assert query("copy.sqlite", OBJECTS) == query(shop, OBJECTS)
    assert query("copy.sqlite", "SELECT count(*), min(age) >= 18 FROM customers") == [(150, 1)]
    assert query("copy.sqlite", "SELECT DISTINCT substr(placed, 11) FROM orders") == [(" 09:30:00.000",)]
    emails = "SELECT email FROM customers UNION SELECT email FROM clerks"
    assert not set(query("copy.sqlite", emails)) & set(query(shop, emails))
    run("check", shop, "copy.sqlite")
    assert "customers" in run("check", shop, shop, status=3)


def test_a_saved_model_makes_the_same_database_without_the_source(shop):
    run("synthesize", shop, "-o", "first.db", "--no-check")
    run("fit", shop, "-o", "model.pkl")
    Path(shop).unlink()
    run("sample", "model.pkl", "-o", "second.db")
    assert query("second.db", OBJECTS) == query("first.db", OBJECTS)
    assert_same_tables(read_database("first.db")[0], read_database("second.db")[0])
    assert load("model.pkl").get_roles()["orders"] == "owned"


def test_roles_and_metadata_are_saved_and_given_back(shop):
    run("fit", shop, "-o", "model.pkl", "--save-roles", "roles.json", "--save-metadata", "shop.json")
    roles = json.loads(Path("roles.json").read_text())
    assert (roles["customers"], roles["clerks"]) == ("subject", "masked")
    Path("roles.json").write_text(json.dumps(roles | {"clerks": "kept"}))
    run("synthesize", shop, "-o", "copy.db", "--roles", "roles.json", "--metadata", "shop.json", "--no-check")
    assert query("copy.db", "SELECT id, boss FROM clerks") == query(shop, "SELECT id, boss FROM clerks")
    assert not query("copy.db", "SELECT * FROM clerks WHERE email LIKE '%@shop.org'")


@pytest.mark.parametrize("n_customers", [900, 3000], ids=["all subjects", "some subjects"])
def test_a_fit_on_some_rows_gives_a_copy_of_full_size(n_customers):
    execute("large.db", shop_script(n_customers))
    said = run("synthesize", "large.db", "-o", "copy.db", "--fit-rows", 2000)
    assert f"of {5 * n_customers + 6:,} rows" in said
    assert query("copy.db", "SELECT count(*) FROM customers") == [(n_customers,)]
    assert query("copy.db", "SELECT count(*) FROM orders")[0][0] == pytest.approx(4 * n_customers, rel=0.05)


def test_a_rule_across_tables_is_kept(shop):
    execute(shop, "UPDATE orders SET total = min(total, (SELECT age FROM customers WHERE id = customer))")
    run("synthesize", shop, "-o", "copy.db", "--rule", "orders.total <= customers.age", "--no-check")
    assert query("copy.db", "SELECT min(total <= age) FROM orders JOIN customers c ON c.id = customer") == [
        (1,)
    ]


def test_files_and_databases_give_each_other(shop):
    run("synthesize", shop, "-o", "folder", "--no-check")
    Path("folder/returns.csv").unlink()
    run("synthesize", "folder", "-o", "again.db", "--no-check")
    assert "customers" in [key.parent for key in read_database("again.db")[1].by_name["orders"].foreign_keys]
    run("synthesize", "folder/customers.csv", "-o", "one.db", "--no-check")
    assert [len(frame) for frame in read_database("one.db")[0].values()] == [150]


def test_mistakes_are_refused_before_the_fit(shop):
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE precious (x)")
    assert "not empty" in run("synthesize", shop, "-o", "other.db", status=1)
    assert "would change the input" in run("synthesize", shop, "-o", shop, status=1)
    assert "no rows" in run("synthesize", "other.db", "-o", "new.db", status=1)
    assert "is for files" in run("synthesize", shop, "-o", "new.db", "--encoding", "cp1252", status=2)
    assert "does not apply" in run("fit", shop, "-o", "model.pkl", "--epsilon", 1, status=2)
    assert "does not exist" in run(
        "sample", f"postgresql://ann:{PASSWORD}@localhost/a", "-o", "new.db", status=2
    )
    assert sorted(path.name for path in Path().iterdir()) == ["other.db", "shop.sqlite"]


def test_compare_shows_nothing_of_a_masked_table(shop):
    assert "ok" in run("compare", shop, "-o", "report.html", "-s", "NoGAN2").split()
    assert b"ann.lee" not in Path("report.html").read_bytes()


def test_postgresql_goes_through_the_commands(new_url):
    source = new_url(shop_script())
    copy = new_url()
    run("synthesize", source, "-o", copy, "--scale", 2)
    assert query(copy, "SELECT count(*) FROM customers") == [(300,)]
    assert read_database(copy)[1] == read_database(source)[1]
    run("fit", source, "-o", "model.pkl")
    run("sample", "model.pkl", "-o", new_url("SELECT 1"))
    run("check", source, copy, "--note", "note.html")
    for name in ("model.pkl", "note.html"):
        assert PASSWORD.encode() not in Path(name).read_bytes()
        assert b"ann.lee" not in Path(name).read_bytes()
