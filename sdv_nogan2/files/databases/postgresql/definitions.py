"""The statements that create a database's objects. Only pg_dump knows every kind, and the order they need."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from typing import Any

from psycopg.conninfo import make_conninfo

from sdv_nogan2.common.database_schema import Definition
from sdv_nogan2.errors import InputError

# These belong to one server, or would join the copy to others.
_LEFT_OUT = ("--no-owner", "--no-privileges", "--no-tablespaces", "--no-publications", "--no-subscriptions")
_WITH_SECRETS_OR_ROWS = ("user mapping", "blob", "blob metadata", "large object")
_HEADING = re.compile(r"^--\n-- Name: (.*); Type: (.*?); Schema: .*\n--\n", re.MULTILINE)
_FOOTER = "--\n-- PostgreSQL database dump complete"


def read_definitions(parameters: dict[str, Any], snapshot: str) -> tuple[Definition, ...]:
    """As they were in the exported `snapshot`."""
    before = _split(_dump(parameters, snapshot, "pre-data"), follows_rows=False)
    after = _split(_dump(parameters, snapshot, "post-data"), follows_rows=True)
    return (*before, *after)


def _dump(parameters: dict[str, Any], snapshot: str, section: str) -> str:
    program = shutil.which("pg_dump")
    if program is None:
        raise InputError(
            "Reading PostgreSQL needs pg_dump, which is not on the PATH. Install the server's client programs, "
            "such as Debian's postgresql-client."
        )
    # Any user of the machine can see a program's arguments.
    public = {name: value for name, value in parameters.items() if "password" not in name}
    environment = dict(os.environ)
    if "password" in parameters:
        environment["PGPASSWORD"] = parameters["password"]
    command = [
        program,
        f"--dbname={make_conninfo(**public)}",
        f"--snapshot={snapshot}",
        f"--section={section}",
    ]
    command += ["--no-password", "--encoding=UTF8", *_LEFT_OUT]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    if done.returncode:
        raise InputError(
            f"pg_dump could not read the schema. It must be as new as the server.\n{done.stderr.strip()}"
        )
    return done.stdout


def _split(dump: str, follows_rows: bool) -> Iterator[Definition]:
    _, *parts = _HEADING.split(dump.rpartition(_FOOTER)[0])
    for name, kind, sql in zip(parts[::3], map(str.lower, parts[1::3]), parts[2::3], strict=True):
        if kind == "server":
            # Without its options, a foreign server neither holds a password nor leads to real rows.
            sql = re.sub(r" OPTIONS \(.*\);", ";", sql, flags=re.DOTALL)
        if kind not in _WITH_SECRETS_OR_ROWS:
            yield Definition(kind, name, sql.strip(), follows_rows)
