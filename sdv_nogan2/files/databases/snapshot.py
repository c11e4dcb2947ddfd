"""What each kind of database provides for reading."""

from collections.abc import Iterator
from typing import Protocol

import pandas as pd

from sdv_nogan2.common.database_schema import ColumnSchema, DatabaseSchema, TableSchema

BATCH_ROWS = 50_000


class Snapshot(Protocol):
    """A database as it stood at one moment. Nothing can be written through it."""

    schema: DatabaseSchema

    def count(self, table: TableSchema) -> int: ...

    def scan(self, table: TableSchema) -> Iterator[pd.DataFrame]:
        """Every row, in at least one batch, with its values as they are stored."""

    def typed(self, stored: pd.Series, column: ColumnSchema) -> tuple[pd.Series, ColumnSchema]:
        """Stored values under their dtype, and the column with what they show of it."""
