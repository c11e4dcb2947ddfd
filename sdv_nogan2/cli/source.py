"""What a command reads: one table, or the tables of a folder or a workbook, with their metadata."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli import foreign_keys
from sdv_nogan2.cli import metadata as metadata_files
from sdv_nogan2.cli.layout import FileLayout
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.options import by_table, read_flat
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import Spelling, TableFile, find_tables
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.schema import Schema, Tables


class Source:
    """Its shape is known before any row is read, so that a mistake in the options is found at once."""

    schema = None  # files declare none

    def __init__(
        self, path: Path, metadata_path: Path | None, reading: dict[str, Any], drop_orphans: bool
    ) -> None:
        self.path = path
        self.reading = reading
        self._metadata_path = metadata_path
        self._drop_orphans = drop_orphans

    @cached_property
    def given(self) -> Described:
        """The user's metadata. Empty if there is none."""
        if self._metadata_path is None:
            return {}
        return metadata_files.load(self._metadata_path)

    @property
    def _given_tables(self) -> dict[str, Described]:
        return self.given.get("tables", {})

    @cached_property
    def files(self) -> dict[str, TableFile]:
        """By table. Empty where the path is itself the table. Metadata chooses among those that there are."""
        described = list(self._given_tables)
        found = {} if self._is_said_to_be_one_table() else find_tables(self.path, described)
        if not described or max(len(described), len(found)) == 1:
            return found
        absent = [name for name in described if name not in found]
        if absent:
            held = f"the tables {list(found)}" if found else "one table"
            raise InputError(
                f"{self._metadata_path} describes {absent}, but {self.path} holds {held}. Give a folder or a "
                "workbook with a file or a sheet of each name. To use one table alone, give its file, or --sheet."
            )
        others = [name for name in found if name not in described]
        if others:
            say(f"Note: Left out, since the metadata lacks them: {', '.join(others)}.")
        return {name: found[name] for name in described}

    def _is_said_to_be_one_table(self) -> bool:
        if self.path.is_dir():
            return self.reading.get("format") == "parquet"
        return bool(self.reading.get("format")) or "sheet" in self.reading

    @property
    def located(self) -> dict[str, TableFile]:
        """`files`, or else the lone table, which has no name."""
        return self.files or {"": TableFile(self.path)}

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self.located.values()]

    @property
    def is_related(self) -> bool:
        return len(self.files) > 1

    @property
    def has_sequences(self) -> bool:
        return not self.is_related and any("sequence_key" in table for table in self._given_tables.values())

    def reading_of(self, file: TableFile) -> dict[str, Any]:
        """The options of `read_table` for one of the files."""
        reading = dict(self.reading)
        if file.sheet is not None:
            reading["sheet"] = file.sheet
        return reading

    def new_layout(self) -> FileLayout:
        """One whose spellings are yet to be learnt, by `read`."""
        spellings = {name: Spelling() for name in self.located}
        return FileLayout(spellings, {name: file.ending for name, file in self.files.items()})

    def read(self, layout: FileLayout | None = None, most_cells: int | None = None) -> tuple[Any, Described]:
        """A DataFrame, or a dict of related ones; and the given metadata, or else one that is detected and shown."""
        if self._drop_orphans and not self.is_related:
            raise click.UsageError(
                f"--drop-orphans is for related tables, and {self.path} is one. Leave it out."
            )
        # A lone table's file need not have the name that the metadata gives it, so they are paired by place.
        given_tables = dict(zip(self.located, self._given_tables.values(), strict=False))
        tables = self._read_tables(given_tables, layout, most_cells)
        if not self.is_related:
            (frame,) = tables.values()
            return frame, self.given or metadata_files.detect_one(frame)

        links = Schema.read(self.given).links if self.given else foreign_keys.links_by_name(tables)
        foreign_keys.match_key_types(tables, links)
        foreign_keys.blank_missing_keys(tables, links)
        metadata = self.given or metadata_files.detect_related(tables)
        if self._drop_orphans:
            foreign_keys.drop_orphans(tables, Schema.read(metadata))
        return tables, metadata

    def read_like(self, described: Mapping[str, Described]) -> Tables:
        """The tables by name, read as copies of those described. They need not agree with them."""
        if len(described) == len(self.located) == 1:
            described = dict(zip(self.located, described.values(), strict=True))
        return self._read_tables(described, None, None)

    def _read_tables(
        self, given_tables: Mapping[str, Described], layout: FileLayout | None, most_cells: int | None
    ) -> Tables:
        text_columns = self._text_columns()
        tables = {}
        for name, file in self.located.items():
            reading = self.reading_of(file)
            reading["text"] = text_columns[name]
            if layout is not None:
                reading["spelling"] = layout.spellings[name]
            if name in given_tables:
                reading = metadata_files.guide_reading(given_tables[name], reading)
            if self.is_related:
                say(f"Reading {name}")  # the notes that follow name only a column
            tables[name] = read_flat(file.path, reading, most_cells)
        return tables

    def _text_columns(self) -> dict[str, list[str]]:
        """Those named by --text, for each table."""
        named: Iterable[str] = self.reading.get("text", ())
        if self.is_related:
            return by_table("--text", named, self.located)
        return {name: list(named) for name in self.located}
