import sqlite3
from contextlib import closing

import pandas as pd

PASSWORD = "s3same"


def execute(place, script):
    if "://" not in place:
        with closing(sqlite3.connect(place)) as connection:
            connection.executescript(script)
        return place
    import psycopg

    with psycopg.connect(place, autocommit=True) as connection:
        connection.execute(script)
    return place


def query(place, sql):
    """The rows. Nothing is committed."""
    if "://" not in place:
        with closing(sqlite3.connect(place)) as connection:
            return connection.execute(sql).fetchall()
    import psycopg

    with closing(psycopg.connect(place)) as connection:
        return connection.execute(sql).fetchall()


def assert_same_tables(tables, others):
    assert tables.keys() == others.keys()
    for name, frame in tables.items():
        pd.testing.assert_frame_equal(frame, others[name])


KILLED_WHILE_LOADING = """
import os, sys
import pandas as pd
from sdv_nogan2 import write_database

def chunks():
    yield {"towns": pd.DataFrame({"name": ["Bath"]})}
    os.kill(os.getpid(), 9)

write_database(chunks(), sys.argv[1])
"""
