"""Metadata for tables that come from files: loaded, saved, or detected and shown."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.bare.checks import check_size
from sdv_nogan2.cli.messages import say, say_item
from sdv_nogan2.cli.startup import import_quickly
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import whole_or_nothing
from sdv_nogan2.model.related.detection import detect_tables
from sdv_nogan2.model.related.schema import Schema, Tables

Described = dict[str, Any]
"""Metadata, or one table's, in the layout of SDV's JSON. The commands import SDV only where they must."""


def for_sdv(metadata: Described) -> Any:
    """As SDV's own object."""
    import_quickly("sdv")
    from sdv.metadata import Metadata

    return Metadata.load_from_dict(metadata)


def load(path: Path) -> Described:
    """The metadata in SDV's JSON, which SDV checks."""
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        if "tables" not in content and "columns" in content:
            content.pop("METADATA_SPEC_VERSION", None)
            content = {"tables": {"table": content}}
        if not content["tables"]:
            raise InputError("it describes no table")
        metadata = for_sdv(content)
        metadata.validate()
    except Exception as error:
        raise InputError(
            f"{path} is not usable SDV metadata ({type(error).__name__}: {error}). Mend it, or start from "
            "what --save-metadata writes."
        ) from error
    return metadata.to_dict()


def save(metadata: Described, path: Path) -> None:
    with whole_or_nothing(path) as temporary:
        temporary.write_text(json.dumps(for_sdv(metadata).to_dict(), indent=2) + "\n", encoding="utf-8")


def guide_reading(table: Described, reading: dict[str, Any]) -> dict[str, Any]:
    """The reading options, with what a table's metadata settles: labels and formatted dates keep their spelling."""
    text, labels, quantities = list(reading.get("text", ())), [], []
    for name, column in table["columns"].items():
        if "datetime_format" in column or any(
            isinstance(value, str) for value in column.get("range_values", ())
        ):
            text.append(name)
        elif column["sdtype"] == "numerical":
            quantities.append(name)
        elif column["sdtype"] not in ("datetime", "boolean"):
            labels.append(name)
    return {**reading, "text": text, "labels": labels, "quantities": quantities}


def detect_and_show(data: pd.DataFrame | Tables) -> Described:
    """Detect metadata, and print it so that a wrong guess is seen."""
    if isinstance(data, pd.DataFrame):
        check_size(data)
        table = detect_table(data)
        say(f"Detected in {data.shape[1]:,} columns (override with --metadata):")
        _show_columns(table)
        return {"tables": {"table": table}}
    metadata = detect_tables(data)
    for name, table in metadata["tables"].items():
        say(f"Detected in {name}, of {len(data[name]):,} rows:")
        _show_columns(table)
    links = Schema.read(metadata).links
    say("Relationships (override with --metadata):")
    for link in links:
        say_item(f"{link.child}.{link.foreign_key} -> {link.parent}.{link.primary_key}")
    if alone := [name for name in data if not any(name in (link.parent, link.child) for link in links)]:
        say_item(f"none found for {', '.join(alone)}")
    return metadata


def _show_columns(table: Described) -> None:
    groups = defaultdict(list)
    for name, column in table["columns"].items():
        groups[column["sdtype"] + " (primary key)" * (name == table.get("primary_key"))].append(name)
    for kind, names in groups.items():
        say_item(f"{kind}: {', '.join(names)}")
