"""Connections, and errors that hold no password."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
import sqlalchemy as sa
from psycopg.conninfo import conninfo_to_dict

from sdv_nogan2.common.database_address import DatabaseAddress
from sdv_nogan2.errors import InputError

# Rows travel as text, so their spelling must not depend on how the server or the user is set up.
_SETTINGS = """
    SET client_encoding = 'UTF8'; SET DateStyle = 'ISO'; SET IntervalStyle = 'postgres'; SET TimeZone = 'UTC';
    SET bytea_output = 'hex'; SET extra_float_digits = 3; SET standard_conforming_strings = on; SET row_security = off;
    SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET check_function_bodies = off
"""
_ESCAPE_ADVICE = (
    "In a password, write @ as %40, / as %2F, % as %25 and a space as %20; or give it in PGPASSWORD."
)


def parameters_of(address: DatabaseAddress) -> dict[str, Any]:
    """As libpq reads the URL. Its own complaints would quote the password."""
    try:
        parameters = conninfo_to_dict(f"postgresql://{address.location}")
    except psycopg.Error:
        raise InputError(f"The URL of {address} cannot be read. {_ESCAPE_ADVICE}") from None
    # Part of such a password would be taken for the host, the port or the database, and errors name those.
    if any("@" in str(parameters.get(name, "")) for name in ("host", "port", "dbname")):
        raise InputError(f"The URL of {address} has an @ after its user and password. {_ESCAPE_ADVICE}")
    return parameters


def connect(parameters: dict[str, Any], **options: Any) -> sa.Connection:
    """With SQLAlchemy's execution `options`."""

    def open_driver() -> psycopg.Connection:
        driver = psycopg.connect(**parameters)
        driver.execute(_SETTINGS)
        driver.commit()
        return driver

    engine = sa.create_engine("postgresql+psycopg://", creator=open_driver, poolclass=sa.NullPool)
    return engine.connect().execution_options(**options)


def driver_of(connection: sa.Connection) -> Any:
    """psycopg's own connection, for COPY and for statements in which % and : mean themselves."""
    return connection.connection.driver_connection


@contextmanager
def plain_errors(action: str) -> Iterator[None]:
    """Raise the server's complaint after the `action`, such as "Cannot read ..."."""
    try:
        yield
    except (sa.exc.DBAPIError, psycopg.Error) as error:
        raise InputError(f"{action}: {_complaint(getattr(error, 'orig', error))}") from None


def _complaint(error: Any) -> str:
    complaint = error.diag.message_primary or " ".join(str(error).split())
    if column := re.search(r"^COPY .*?, line \d+, (column .*?):", error.diag.context or "", re.MULTILINE):
        complaint += f", in {column[1]}"
    return f"{complaint.rstrip('.')}."
