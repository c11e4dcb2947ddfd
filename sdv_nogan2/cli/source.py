"""What a command reads: one table, or the tables of a folder or a workbook, with their metadata."""

from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any

import click
import pyarrow as pa

from sdv_nogan2.cli import metadata as metadata_files
from sdv_nogan2.cli.layout import Layout
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.options import read_flat
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import Spelling, TableFile, find_tables
from sdv_nogan2.files.cells import are_missing_marks
from sdv_nogan2.model.related.schema import Link, Schema, Tables


class Source:
    """Its shape is known before any row is read, so that a mistake in the options is found at once."""

    def __init__(
        self, path: Path, metadata_path: Path | None, reading: dict[str, Any], drop_orphans: bool
    ) -> None:
        self.path, self._metadata_path, self.reading = path, metadata_path, reading
        self._drop_orphans = drop_orphans

    @cached_property
    def given(self) -> Any:
        return self._metadata_path and metadata_files.load(self._metadata_path)

    @cached_property
    def files(self) -> dict[str, TableFile]:
        """By table. Empty where the path is itself the table. Metadata chooses among those that there are."""
        described = list(self.given["tables"]) if self.given else []
        named_format = self.reading.get("format")
        is_one = named_format == "parquet" if self.path.is_dir() else named_format or "sheet" in self.reading
        found = {} if is_one else find_tables(self.path, described)
        if not described or max(len(described), len(found)) == 1:
            return found
        if absent := [name for name in described if name not in found]:
            held = f"the tables {list(found)}" if found else "one table"
            raise InputError(
                f"{self._metadata_path} describes {absent}, but {self.path} holds {held}. Give a folder or a "
                "workbook with a file or a sheet of each name. To use one table alone, give its file, or --sheet."
            )
        if others := [name for name in found if name not in described]:
            say(f"Note: Left out, since the metadata lacks them: {', '.join(others)}.")
        return {name: found[name] for name in described}

    @property
    def located(self) -> dict[str, TableFile]:
        """`files`, or else the lone table, which has no name."""
        return self.files or {"": TableFile(self.path)}

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self.located.values()]

    def reading_of(self, file: TableFile) -> dict[str, Any]:
        return self.reading | ({} if file.sheet is None else {"sheet": file.sheet})

    @property
    def is_related(self) -> bool:
        return len(self.files) > 1

    @property
    def has_sequences(self) -> bool:
        return bool(
            self.given and not self.is_related and [*self.given["tables"].values()][0].get("sequence_key")
        )

    def new_layout(self) -> Layout:
        """One whose spellings are yet to be learnt, by `read`."""
        spellings = {name: Spelling() for name in self.located}
        return Layout(spellings, {name: file.ending for name, file in self.files.items()})

    def read(self, layout: Layout | None = None, most_cells: int | None = None) -> tuple[Any, Any]:
        """A DataFrame, or a dict of related ones; and the given metadata, or else one that is detected and shown."""
        if self._drop_orphans and not self.is_related:
            raise click.UsageError(
                f"--drop-orphans is for related tables, and {self.path} is one. Leave it out."
            )
        files, texts = self.located, self.reading.get("text", ())
        text_of = by_table("--text", texts, files) if self.is_related else dict.fromkeys(files, texts)
        tables: Tables = {}
        for place, (name, file) in enumerate(files.items()):
            reading = self.reading_of(file) | {
                "text": text_of[name],
                "spelling": layout and layout.spellings[name],
            }
            if self.given:
                reading = metadata_files.guide_reading([*self.given["tables"].values()][place], reading)
            if self.is_related:
                say(f"Reading {name}")  # the notes that follow name only a column
            tables[name] = read_flat(file.path, reading, most_cells)
        links = Schema.read(self.given).links if self.given else _namesakes(tables)
        _match_key_types(tables, links)
        _blank_missing_keys(tables, links)
        data = tables if self.is_related else tables.popitem()[1]
        metadata = self.given or metadata_files.detect_and_show(data)
        if self._drop_orphans:
            _drop_orphans(tables, Schema.read(metadata))
        return data, metadata


def _namesakes(tables: Tables) -> list[Link]:
    pairs = permutations(tables, 2)
    return [
        Link(one, name, other, name) for one, other in pairs for name in tables[one] if name in tables[other]
    ]


def _match_key_types(tables: Tables, links: Iterable[Link]) -> None:
    """Codes such as 099 and 100 are read as text, but as numbers in a table that happens to hold only the latter."""
    for parent, key, child, column in links:
        keys, values = tables[parent].get(key), tables[child].get(column)
        if keys is not None and values is not None and keys.dtype == object and values.dtype.kind in "iu":
            texts = values.astype(object).map(str, "ignore")
            # Not all of them, since some may be orphans.
            if texts.dropna().isin(keys).mean() > 0.5:
                tables[child][column] = texts.where(values.notna(), None)


def _blank_missing_keys(tables: Tables, links: Iterable[Link]) -> None:
    """Among words NA is a word, but among keys that the parent has, and without it, it says that there is none."""
    for parent, key, child, column in links:
        keys, values = tables[parent].get(key), tables[child].get(column)
        if keys is None or values is None or values.dtype != object or not keys.is_unique:
            continue
        is_known = values.isin(keys)
        unknown = pa.array(values[~is_known].dropna().astype(str).unique(), pa.string())
        if is_known.any() and (marks := unknown.filter(are_missing_marks(unknown)).to_pylist()):
            say(f"Note: In {child}.{column}, read {marks} as missing, since {parent} has no such key.")
            tables[child][column] = values.where(~values.isin(marks), None)


def _drop_orphans(tables: Tables, schema: Schema) -> None:
    """In place, and parents first, so that the children of an orphan go with it."""
    for name in schema.order(tables):
        for parent, key, _, column in schema.links_from(name):
            if key not in tables[parent] or column not in tables[name]:
                continue  # the check of the data against its metadata says so
            values = tables[name][column]
            is_orphan = values.notna() & ~values.isin(tables[parent][key])
            if is_orphan.all():
                raise InputError(
                    f"No value of {name}.{column} is among those of {parent}.{key}. Spell the keys alike, or "
                    "remove the relationship from the metadata."
                )
            if is_orphan.any():
                say(f"Note: Left out {is_orphan.sum():,} rows of {name}, whose {column} is not in {parent}.")
                tables[name] = tables[name][~is_orphan].reset_index(drop=True)


def by_table(option: str, columns: Iterable[str], tables: Collection[str]) -> dict[str, list[str]]:
    """Each table's share of the columns that were given as TABLE.COLUMN."""
    shares: dict[str, list[str]] = {name: [] for name in tables}
    for column in columns:
        if not (fitting := [name for name in tables if column.startswith(f"{name}.")]):
            raise click.UsageError(
                f"{option} {column} names no table. Give TABLE.COLUMN, for one of {[*tables]}."
            )
        name = max(fitting, key=len)
        shares[name].append(column.removeprefix(f"{name}."))
    return shares
