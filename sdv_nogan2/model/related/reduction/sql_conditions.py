"""Test rows against a condition in SQL, as SQLite or PostgreSQL writes it. An SQLite in memory does the work."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd

_LITERAL = re.compile(r"('(?:[^']|'')*')")
_TYPE = r"(?:character varying|double precision|time(?:stamp)? with(?:out)? time zone|[\w.\"]+)"
_POSTGRESQL = [
    (rf"::{_TYPE}(?:\(\d+(?:,\d+)?\))?(?:\[\])?", ""),
    (r"= ANY (\(+)ARRAY\[([^\]]*)\](\)+)", r"IN \1\2\3"),
    (r"<> ALL (\(+)ARRAY\[([^\]]*)\](\)+)", r"NOT IN \1\2\3"),
    (r"IN \(\(([^()]*)\)\)", r"IN (\1)"),
    (r" !~~\*? ", " NOT LIKE "),
    (r" ~~\*? ", " LIKE "),
    (r" !~ ", " NOT REGEXP "),
    (r" ~ ", " REGEXP "),
    (r" ~\* ", " MATCH "),
    (r"\b(?:char|character|octet)_length\(", "length("),
    (r"\bbtrim\(|\bTRIM\(BOTH FROM ", "trim("),
    (r"\bnow\(\)", "CURRENT_TIMESTAMP"),
    (r"\bIS NOT DISTINCT FROM\b", "IS"),
    (r"\bIS DISTINCT FROM\b", "IS NOT"),
]
_FUNCTIONS: dict[str, Any] = {
    "regexp": lambda pattern, text: None if text is None else bool(re.search(pattern, str(text))),
    "match": lambda pattern, text: (
        None if text is None else bool(re.search(pattern, str(text), re.IGNORECASE))
    ),
    "num_nonnulls": lambda *values: sum(value is not None for value in values),
    "num_nulls": lambda *values: sum(value is None for value in values),
}


def columns_in(sql: str, columns: Sequence[str]) -> list[str]:
    code = _LITERAL.sub("", sql)
    return [name for name in columns if re.search(rf"(?i)(?<!\w){re.escape(name)}(?![\w(])", code)]


def in_sqlite(sql: str) -> str:
    """PostgreSQL's commoner idioms in SQLite's words. What is in quotes stays as it is."""
    # PostgreSQL prints a negative number as text with a cast.
    parts = _LITERAL.split(
        re.sub(r"'(-?[\d.]+)'::(?=integer|bigint|smallint|numeric|real|double)", r"(\1)::", sql)
    )
    literals = iter(parts[1::2])
    code = "\0".join(parts[::2])
    for pattern, replacement in _POSTGRESQL:
        code = re.sub(pattern, replacement, code)
    return re.sub("\0", lambda _: next(literals), code)


def evaluate(sql: str, frame: pd.DataFrame) -> np.ndarray:
    """For each row 1 or 0, or NaN where SQL gives a null. Raises `sqlite3.Error` if SQLite cannot read it."""
    names = columns_in(sql, list(frame))
    if not names or not len(frame):
        return np.ones(len(frame))
    combinations = pd.factorize(pd.util.hash_pandas_object(frame[names], index=False))[0]
    distinct = frame[names].take(np.unique(combinations, return_index=True)[1])
    headings = ", ".join(f"{_quoted(name)} {_affinity(distinct[name])}" for name in names)
    with closing(sqlite3.connect(":memory:")) as connection:
        for name, function in _FUNCTIONS.items():
            connection.create_function(name, -1, function)
        connection.execute(f"CREATE TABLE tested ({headings})")
        cells = zip(*(_cells(distinct[name]) for name in names), strict=True)
        connection.executemany(f"INSERT INTO tested VALUES ({', '.join('?' * len(names))})", cells)
        answers = connection.execute(f"SELECT NOT NOT ({sql}\n) FROM tested ORDER BY _rowid_").fetchall()
    return np.array(answers, float)[combinations, 0]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _affinity(values: pd.Series) -> str:
    return "TEXT" if pd.api.types.infer_dtype(values) == "string" else "NUMERIC"


def _cells(values: pd.Series) -> list[Any]:
    if values.dtype.kind == "M":
        values = values.dt.tz_localize(None).astype(str).where(values.notna())
    return values.to_numpy(object, na_value=None).tolist()
