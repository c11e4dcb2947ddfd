"""A database as what a command reads. It does for one what `Source` does for files."""

from collections.abc import Collection, Mapping
from pathlib import Path

from sdv_nogan2.cli import metadata as metadata_files
from sdv_nogan2.cli.layout import FileLayout
from sdv_nogan2.cli.messages import say
from sdv_nogan2.common.database_address import DatabaseAddress
from sdv_nogan2.common.database_schema import DatabaseSchema
from sdv_nogan2.errors import InputError
from sdv_nogan2.files.databases.reading import read_database
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.schema import Tables


class DatabaseSource:
    is_related = True  # even of one table, whose constraints only that model keeps
    has_sequences = False

    def __init__(
        self, address: DatabaseAddress, metadata_path: Path | None, kept: Collection[str], max_rows: int
    ) -> None:
        self.path = address
        self.paths = [address.path] if address.path else []
        self.schema: DatabaseSchema | None = None  # once it is read
        self._metadata_path = metadata_path
        self._kept = kept
        self._max_rows = max_rows

    def new_layout(self) -> FileLayout:
        return FileLayout()

    def read(
        self, layout: FileLayout | None = None, most_cells: int | None = None
    ) -> tuple[Tables, Described]:
        """The tables, or a sample of whole subjects; and the given metadata, or else one that is detected."""
        given = metadata_files.load(self._metadata_path) if self._metadata_path else None
        tables, self.schema = read_database(self.path, max_rows=self._max_rows, keep_tables=self._kept)
        n_read = sum(map(len, tables.values()))
        if not n_read:
            raise InputError(f"{self.path} has no rows. Give a database with some.")
        n_rows = round(sum(len(tables[table.name]) / table.share for table in self.schema.tables))
        if n_read < n_rows:
            say(
                f"Read {n_read:,} of {n_rows:,} rows: a sample of whole subjects, and all that they refer to."
            )
        if layout is not None:
            layout.endings.update(dict.fromkeys(tables, ".csv"))
        if given and given["tables"].keys() != tables.keys():
            raise InputError(
                f"{self._metadata_path} describes {list(given['tables'])}, but {self.path} holds {list(tables)}. "
                "Start from what --save-metadata writes."
            )
        return tables, given or metadata_files.describe_declared(tables, self.schema)

    def read_like(self, described: Mapping[str, Described]) -> Tables:
        """The tables of a copy, faults and all."""
        tables, _ = read_database(self.path, max_rows=self._max_rows, keep_orphans=True)
        return tables
