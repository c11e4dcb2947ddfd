"""Metadata for tables that come from files: loaded, saved, or detected and shown."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.cli.messages import say, say_item, shows_details
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.common.database_schema import DatabaseSchema
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import whole_or_nothing
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.metadata.reading import read_metadata, with_spec_version
from sdv_nogan2.model.related.database_metadata import describe_database
from sdv_nogan2.model.related.detection import detect_tables
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.table_checks import check_size
from sdv_nogan2.sdv_versions import METADATA_VERSION


def load(path: Path) -> Described:
    """Read SDV's JSON, and check it."""
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        return read_metadata(content, METADATA_VERSION)
    except (ValueError, InputError) as error:
        raise InputError(
            f"{path} is not usable SDV metadata. Mend it, or start from what --save-metadata writes.\n{error}"
        ) from None


def save(metadata: Described, path: Path) -> None:
    with whole_or_nothing(path) as temporary:
        temporary.write_text(json.dumps(metadata, indent=2) + "\n", encoding="utf-8")


def guide_reading(table: Described, reading: dict[str, Any]) -> dict[str, Any]:
    """The reading options, with what a table's metadata settles: labels and formatted dates keep their spelling."""
    text = list(reading.get("text", ()))
    labels = []
    quantities = []
    for name, column in table["columns"].items():
        has_text_labels = any(isinstance(value, str) for value in column.get("range_values", ()))
        if has_text_labels or "datetime_format" in column:
            text.append(name)
        elif column["sdtype"] == "numerical":
            quantities.append(name)
        elif column["sdtype"] not in ("datetime", "boolean"):
            labels.append(name)
    return {**reading, "text": text, "labels": labels, "quantities": quantities}


def detect_one(frame: pd.DataFrame) -> Described:
    """Detect the metadata of a lone table, and print it so that a wrong guess is seen."""
    check_size(frame)
    table = detect_table(frame)
    _show_sdtypes(f"Detected in {len(frame.columns):,} columns (override with --metadata):", table)
    return with_spec_version({"tables": {"table": table}}, METADATA_VERSION)


def detect_related(tables: Tables) -> Described:
    """Detect the metadata of related tables, and print it."""
    return _shown(detect_tables(tables), tables)


def describe_declared(tables: Tables, schema: DatabaseSchema) -> Described:
    """The metadata of a database's tables. Relationships are printed only where they had to be detected."""
    metadata = describe_database(tables, schema)
    return _shown(metadata, tables, with_links=not any(table.foreign_keys for table in schema.tables))


def _shown(metadata: Described, tables: Tables, with_links: bool = True) -> Described:
    for name, table in metadata["tables"].items():
        _show_sdtypes(f"Detected in {name}, of {len(tables[name]):,} rows:", table)
    if with_links:
        _show_links(metadata)
    return with_spec_version(metadata, METADATA_VERSION)


def _show_links(metadata: Described) -> None:
    say("Relationships (override with --metadata):")
    linked = set()
    for link in Schema.read(metadata).links:
        say_item(f"{link.child}.{link.foreign_key} -> {link.parent}.{link.primary_key}")
        linked.update([link.parent, link.child])
    alone = [name for name in metadata["tables"] if name not in linked]
    if alone:
        say_item(f"none found for {', '.join(alone)}")


def _show_sdtypes(heading: str, table: Described) -> None:
    if not shows_details():
        return
    say(heading)
    names_by_kind = defaultdict(list)
    for name, column in table["columns"].items():
        kind = column["sdtype"]
        if name == table.get("primary_key"):
            kind += " (primary key)"
        names_by_kind[kind].append(name)
    for kind, names in names_by_kind.items():
        say_item(f"{kind}: {', '.join(names)}")
