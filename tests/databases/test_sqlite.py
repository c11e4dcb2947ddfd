import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from sdv_nogan2 import DatabaseSchema, InputError, read_database, write_database
from sdv_nogan2.common.database_schema import CheckConstraint, ForeignKey, UniqueKey
from sdv_nogan2.files.databases.sqlite.source import SqliteSnapshot
from tests.databases.support import KILLED_WHILE_LOADING, execute, query

SHOP = """
PRAGMA user_version = 7;
CREATE TABLE people (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- check (nothing)
    email VARCHAR(20) NOT NULL UNIQUE ON CONFLICT IGNORE,
    age INT CONSTRAINT [of age] CHECK (age >= (18)),
    note DEFAULT 'check (this)',
    is_member BOOLEAN, born DATE, seen DATETIME, left_on DATE, stamp TIMESTAMP, photo BLOB, fee DECIMAL(5, 2),
    boss REFERENCES PEOPLE, twice INT AS (2 * id)
);
CREATE UNIQUE INDEX lowered ON people (lower("email"), age) WHERE age > 20;
CREATE TABLE "order ""lines""; %s :a?" (
    who INT, "the line" INT, PRIMARY KEY ("the line", who), FOREIGN KEY (who) REFERENCES people (ID)
) WITHOUT ROWID;
CREATE TABLE log (what TEXT);
CREATE VIRTUAL TABLE search USING fts5(email, content='people', content_rowid='id');
CREATE VIEW members AS SELECT email FROM people WHERE is_member;
INSERT INTO people VALUES
    (4, 'ann@example.com', 30, 5, 1, '1990-02-03', '2020-01-02T03:04:05.600Z', '9999-12-31', 17000000, x'00ff', 2.5, 9),
    (9, 'bo@example.com', NULL, '', 0, NULL, '2021-01-02T03:04:05.000Z', '2020-01-01', 17000001, NULL, 3, NULL),
    (11, 'çé@example.com', 19, '007', NULL, '1990-02-04', NULL, NULL, NULL, x'', NULL, 9);
INSERT INTO "order ""lines""; %s :a?" VALUES (4, 1), (4, 9007199254740993);
CREATE TRIGGER logged AFTER INSERT ON people BEGIN INSERT INTO log VALUES (new.email); END;
"""
LINES = 'order "lines"; %s :a?'


@pytest.fixture
def shop():
    return read_database(execute("shop #1?.sqlite", SHOP))


def test_the_schema_says_what_was_declared(shop):
    tables, schema = shop
    people = schema.by_name["people"]
    assert list(tables) == ["people", LINES, "log"]
    assert people.checks == (CheckConstraint("age >= (18)", "of age"),)
    assert people.unique_keys == (UniqueKey(("email",)), UniqueKey(("email", "age"), "age > 20"))
    assert people.foreign_keys == (ForeignKey(("boss",), "people", ("id",)),)
    assert schema.by_name[LINES].primary_key == ("the line", "who")
    assert schema.by_name[LINES].foreign_keys == (ForeignKey(("who",), "people", ("id",)),)
    assert (people.column("email").length, people.column("email").not_null) == (20, True)
    assert (people.column("fee").precision, people.column("fee").scale) == (5, 2)
    assert people.column("twice").is_generated
    assert "".join(dtype.kind for dtype in tables["people"].dtypes) == "iOiObMMMiOfii"
    assert DatabaseSchema.from_dict(json.loads(json.dumps(schema.to_dict()))) == schema


def test_a_copy_stores_the_same_values_and_objects(shop):
    tables, schema = shop
    assert write_database(tables, "copy.db", schema) == {"people": 3, LINES: 2, "log": 0}
    for sql in (
        "SELECT type, name, sql FROM sqlite_master ORDER BY name",
        "SELECT *, typeof(fee), typeof(note) FROM people",
        'SELECT * FROM "order ""lines""; %s :a?"',
        "SELECT * FROM log",
        "SELECT * FROM sqlite_sequence",
        "PRAGMA user_version",
    ):
        assert query("copy.db", sql) == query("shop #1?.sqlite", sql)
    assert query("copy.db", "SELECT rowid FROM search WHERE search MATCH 'bo'") == [(9,)]
    execute("copy.db", "INSERT INTO people (email) VALUES ('new')")
    assert query("copy.db", "SELECT id FROM people JOIN log ON what = email") == [(12,)]


@pytest.mark.parametrize(
    ("column", "value", "named"),
    [
        ("age", 3, "CHECK constraint failed: of age"),
        ("email", "bo@example.com", "UNIQUE constraint failed: people.email"),
        ("email", None, "NOT NULL constraint failed: people.email"),
        ("boss", 77, r"FOREIGN KEY constraint failed: people\(boss\)"),
        ("height", 2, "no column 'height'"),
    ],
)
def test_a_broken_constraint_is_named_and_nothing_is_written(shop, column, value, named):
    tables, schema = shop
    tables["people"].loc[0, column] = value
    with pytest.raises(InputError, match=named):
        write_database(tables, "copy.db", schema)
    assert [path.name for path in Path().iterdir()] == ["shop #1?.sqlite"]


def test_the_target_must_be_new_or_empty(shop):
    tables, schema = shop
    Path("notes.db").write_text("Not a database, and not to be lost.")
    Path("deleted.db-wal").write_text("pages")
    for target, reason in [
        ("shop #1?.sqlite", "not empty"),
        ("notes.db", "not a database"),
        ("deleted.db", "-wal"),
    ]:
        with pytest.raises(InputError, match=reason):
            write_database(tables, target, schema)
    assert Path("notes.db").read_text().endswith("lost.")
    Path("empty.db").touch()
    assert write_database(tables, "empty.db", schema)["people"] == 3


def test_a_killed_load_leaves_no_target():
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_LOADING, "towns.db"]).returncode == -9
    assert not Path("towns.db").exists()


def test_rows_written_meanwhile_are_not_seen(monkeypatch):
    execute(
        "live.db",
        "PRAGMA journal_mode = WAL; CREATE TABLE a (x); CREATE TABLE b (x); INSERT INTO a VALUES (1)",
    )
    scan = SqliteSnapshot.scan

    def scan_after_a_write(snapshot, table):
        with closing(sqlite3.connect("live.db")) as other, other:
            other.execute("INSERT INTO b VALUES (2)")
        return scan(snapshot, table)

    monkeypatch.setattr(SqliteSnapshot, "scan", scan_after_a_write)
    assert read_database("live.db")[0]["b"].empty


def test_what_cannot_be_read_is_a_plain_error():
    Path("text.db").write_text("a,b\n" * 50)
    for source, reason in [("absent.db", "no file"), ("text.db", "not a database")]:
        with pytest.raises(InputError, match=reason):
            read_database(source)
    assert not Path("absent.db").exists()


def test_frames_need_no_schema_and_may_come_in_chunks():
    frame = pd.DataFrame(
        {"day": pd.to_datetime(["2020-01-02", None]), "n": pd.array([1, None]), 3: [{"a": 1}, None]}
    )
    assert write_database(({"t": frame} for _ in range(2)), "t.db") == {"t": 4}
    assert query("t.db", "SELECT * FROM t") == 2 * [("2020-01-02", 1, '{"a": 1}'), (None, None, None)]


def test_keys_that_name_no_row_are_mended():
    script = """
        CREATE TABLE lines (sale INT NOT NULL REFERENCES sales);
        CREATE TABLE lands (code TEXT COLLATE NOCASE PRIMARY KEY);
        CREATE TABLE shops (id INTEGER PRIMARY KEY, land REFERENCES lands);
        CREATE TABLE sales (id INTEGER PRIMARY KEY, shop TEXT NOT NULL REFERENCES shops);
        INSERT INTO lands VALUES ('UK'); INSERT INTO shops VALUES (1, 'uk'), (2, 'Atlantis');
        INSERT INTO sales VALUES (1, 1), (2, 3); INSERT INTO lines VALUES (1), (2), (2);
    """
    execute("loose.db", script)
    with pytest.warns(UserWarning) as warnings:
        tables, schema = read_database("loose.db")
    assert [str(warning.message) for warning in warnings] == [
        "In 1 rows, shops(land) names no row of lands. It is read as null there.",
        "In 1 rows, sales(shop) names no row of shops. Those rows are left out.",
        "In 2 rows, lines(sale) names no row of sales. Those rows are left out.",
    ]
    assert tables["shops"]["land"].tolist() == ["UK", None]
    write_database(tables, "copy.db", schema)
    assert query("copy.db", "SELECT * FROM sales JOIN lines") == [(1, "1", 1)]
    assert len(read_database("loose.db", keep_orphans=True)[0]["lines"]) == 3


def test_a_reference_that_sqlite_could_not_enforce_is_kept_if_the_rows_allow():
    script = """
        CREATE TABLE towns (name, land);
        CREATE TABLE trips (town REFERENCES towns (name), land REFERENCES towns (land), car REFERENCES gone (id));
        INSERT INTO towns VALUES ('Bath', 'UK'), ('Ely', 'UK'); INSERT INTO trips VALUES ('Ely', 'UK', 7);
    """
    with pytest.warns(UserWarning, match=r"trips\((land|car)\) .* read as a plain column"):
        tables, schema = read_database(execute("loose.db", script))
    assert schema.by_name["trips"].foreign_keys == (ForeignKey(("town",), "towns", ("name",)),)
    assert write_database(tables, "copy.db", schema) == {"towns": 2, "trips": 1}
    with pytest.raises(InputError, match=r"trips\(town\)"):
        write_database(tables | {"towns": tables["towns"].head(1)}, "other.db", schema)


def test_a_progress_bar_counts_the_rows(shop, capsys):
    write_database(shop[0], "copy.db", shop[1], verbose=True)
    assert "Writing: 5" in capsys.readouterr().err
