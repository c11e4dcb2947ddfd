import subprocess
import sys

import pytest

from sdv_nogan2 import InputError, read_database, write_database
from sdv_nogan2.common.database_schema import CheckConstraint, ForeignKey, UniqueKey
from tests.databases.support import KILLED_WHILE_LOADING, PASSWORD, assert_same_tables, execute, query

SHOP = r"""
CREATE EXTENSION citext;
CREATE SCHEMA "Sales Dept";
CREATE TYPE mood AS ENUM ('sad', 'it''s 100%');
CREATE DOMAIN percent AS numeric(5, 2) CHECK (VALUE <= 100);
CREATE SEQUENCE invoices;
CREATE TABLE people (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, email citext UNIQUE, code char(4), mood mood NOT NULL,
    share percent, tags text[], born date, seen timestamptz, at time, gap interval, extra jsonb, photo bytea,
    token uuid, is_member bool, cash money, weight real, serial_number numeric(30),
    invoice text DEFAULT 'INV-' || nextval('invoices'), twice int GENERATED ALWAYS AS (2 * id) STORED,
    boss int REFERENCES people, CONSTRAINT light CHECK (weight < 200)
);
CREATE UNIQUE INDEX lowered ON people (mood, lower(code)) INCLUDE (born) WHERE is_member;
CREATE TABLE "Sales Dept"."Or:ders%" (id bigserial, day date, who int, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE recent PARTITION OF "Sales Dept"."Or:ders%" FOR VALUES FROM ('2000-01-01') TO ('2030-01-01');
ALTER TABLE recent ADD FOREIGN KEY (who) REFERENCES people;
CREATE TABLE notes (what text);
CREATE TABLE old_notes () INHERITS (notes);
CREATE TABLE log (id serial);
INSERT INTO people VALUES
    (DEFAULT, E'"a",\n\\.\nç', 'ab', 'sad', 3.5, '{a,"b c"}', 'infinity', '2020-01-02 03:04:05.678+02', '10:00',
    '3 days', '{"a": 1}', '\x00ff', gen_random_uuid(), true, 12.5, 0.1, 100000000000000000000001);
INSERT INTO people (email, mood, born, serial_number, boss)
    VALUES ('', 'it''s 100%', '2001-01-01', 100000000000000000000002, 1);
INSERT INTO recent (day, who) VALUES ('2020-01-01', 2);
INSERT INTO old_notes VALUES (NULL), (''), ('\.');
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.code = 'new'; RETURN new; END $$;
CREATE TRIGGER touched BEFORE INSERT ON people FOR EACH ROW EXECUTE FUNCTION touch();
CREATE VIEW members AS SELECT email FROM people WHERE is_member;
CREATE MATERIALIZED VIEW counted AS SELECT count(*) FROM people;
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER other FOREIGN DATA WRAPPER nowhere OPTIONS (password 'hush');
CREATE USER MAPPING FOR ann SERVER other OPTIONS (password 'hush');
"""
ORDERS = "Sales Dept.Or:ders%"
DATABASES = "SELECT datname FROM pg_database ORDER BY 1"
RELATIONS = "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace"


@pytest.fixture(scope="module")
def source(new_url):
    return new_url(SHOP)


@pytest.fixture(scope="module")
def shop(source):
    return read_database(source)


def test_the_schema_says_what_was_declared(shop):
    tables, schema = shop
    people = schema.by_name["people"]
    lengths = {name: len(frame) for name, frame in tables.items()}
    assert lengths == {ORDERS: 1, "log": 0, "notes": 0, "old_notes": 3, "people": 2}
    assert people.checks[0] == CheckConstraint("(share <= (100)::numeric)", "percent_check")
    assert people.checks[1].name == "light"
    assert set(people.unique_keys) == {UniqueKey(("email",)), UniqueKey(("mood", "code"), "is_member")}
    assert schema.by_name[ORDERS].primary_key == ("id", "day")
    assert schema.by_name[ORDERS].foreign_keys == (ForeignKey(("who",), "people", ("id",)),)
    assert people.column("mood").labels == ("sad", "it's 100%")
    assert (people.column("share").precision, people.column("code").length, people.column("id").bits) == (
        5,
        4,
        32,
    )
    assert tables["people"].loc[0, ["code", "photo", "cash"]].tolist() == ["ab", b"\x00\xff", 12.5]
    assert "hush" not in str(schema)
    assert PASSWORD not in str(schema)


@pytest.mark.parametrize("script", [None, "SELECT 1"], ids=["new", "empty"])
def test_a_copy_has_the_same_values_and_objects(source, shop, new_url, script):
    tables, schema = shop
    copy = new_url(script)
    write_database(tables, copy, schema)
    for table in ("people", "recent", "old_notes", "members", "counted"):
        sql = f"SELECT {table}::text FROM {table}"
        assert query(copy, sql) == query(source, sql)
    assert read_database(copy)[1] == schema
    inserted = query(copy, "INSERT INTO people (mood) VALUES ('sad') RETURNING id, invoice, code")
    assert inserted == [(3, "INV-3", "new ")]
    assert query(copy, "INSERT INTO recent (day) VALUES ('2020-01-01') RETURNING id") == [(2,)]
    assert query(copy, "INSERT INTO log DEFAULT VALUES RETURNING id") == [(1,)]


@pytest.mark.parametrize(
    ("column", "value", "named"),
    [("weight", 300, '"light"'), ("boss", 77, "people_boss_fkey"), ("code", "longer", "in column code")],
)
def test_a_broken_constraint_is_named_and_nothing_is_written(server, shop, new_url, column, value, named):
    tables, schema = shop
    tables = tables | {"people": tables["people"].assign(**{column: value})}
    empty = new_url("SELECT 1")
    before = query(server + "postgres", DATABASES)
    for target in (empty, new_url()):
        with pytest.raises(InputError, match=named) as refusal:
            write_database(tables, target, schema)
        assert PASSWORD not in str(refusal.value)
    assert query(empty, RELATIONS) == []
    assert query(server + "postgres", DATABASES) == before


def test_a_target_with_tables_is_refused(source, shop):
    with pytest.raises(InputError, match="not empty"):
        write_database(shop[0], source, shop[1])


def test_a_killed_load_leaves_the_target_empty(new_url):
    empty = new_url("SELECT 1")
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_LOADING, empty]).returncode == -9
    assert query(empty, RELATIONS) == []


def test_the_source_is_read_only_and_in_one_snapshot(new_url, monkeypatch):
    from sdv_nogan2.files.databases.postgresql.source import PostgresqlSnapshot

    live = new_url("CREATE TABLE a (x int); CREATE TABLE b (x int); INSERT INTO a VALUES (1)")
    scan = PostgresqlSnapshot.scan

    def scan_after_a_write(snapshot, table):
        execute(live, "INSERT INTO b VALUES (2)")
        assert snapshot._connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "on"
        return scan(snapshot, table)

    monkeypatch.setattr(PostgresqlSnapshot, "scan", scan_after_a_write)
    assert read_database(live)[0]["b"].empty


@pytest.mark.parametrize("password", ["hush", "hush%zz", "hush@hush", "hush/hush", "hush hush"])
def test_no_error_holds_the_password(server, password):
    url = server.replace(PASSWORD, password) + "postgres"
    for use in (read_database, lambda target: write_database({}, target)):
        with pytest.raises(InputError) as refusal:
            use(url)
        assert "hush" not in str(refusal.value)
        assert refusal.value.__suppress_context__ or refusal.value.__context__ is None


def test_tables_and_keys_go_from_one_kind_of_database_to_the_other(new_url):
    script = """
        CREATE TABLE stores (id INTEGER PRIMARY KEY, head INT NOT NULL REFERENCES staff, opened DATE);
        CREATE TABLE staff (id INTEGER PRIMARY KEY, store INT REFERENCES stores, name VARCHAR(9) UNIQUE);
        CREATE VIEW names AS SELECT name FROM staff;
        INSERT INTO stores VALUES (1, 5, '2020-01-02'); INSERT INTO staff VALUES (5, 1, 'Ann');
    """
    tables, schema = read_database(execute("stores.db", script))
    url = new_url()
    with pytest.warns(UserWarning, match="no view"):
        write_database(tables, url, schema)
    assert query(url, "INSERT INTO staff (store) VALUES (1) RETURNING id") == [(6,)]
    there, schema_there = read_database(url)
    write_database(there, "back.db", schema_there)
    back, schema_back = read_database("back.db")
    assert_same_tables(tables, back)
    for name, table in schema.by_name.items():
        assert schema_back.by_name[name].foreign_keys == table.foreign_keys
        assert schema_back.by_name[name].unique_keys == table.unique_keys
