"""What each kind of database provides for writing."""

from typing import Protocol

import pandas as pd

from sdv_nogan2.common.database_schema import DatabaseSchema, Definition, TableSchema


class Load(Protocol):
    """One transaction on a new or empty database."""

    def define(self, definition: Definition) -> None: ...

    def insert(self, table: TableSchema, rows: pd.DataFrame) -> None:
        """`table` lists only the columns to write."""

    def finish(self, schema: DatabaseSchema) -> None:
        """Whatever must wait for every row and object."""
