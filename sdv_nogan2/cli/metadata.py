"""Metadata for tables that come from files: loaded, saved, or detected and shown."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.cli.messages import say, say_item
from sdv_nogan2.cli.startup import import_sdv
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import whole_or_nothing
from sdv_nogan2.related.detection import detect_tables
from sdv_nogan2.related.schema import Schema, Tables
from sdv_nogan2.sdv_versions import detect_metadata


def load(path: Path) -> Any:
    """The metadata in SDV's JSON."""
    import_sdv()
    from sdv.metadata import Metadata

    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        if "tables" not in content and "columns" in content:
            content.pop("METADATA_SPEC_VERSION", None)
            content = {"tables": {"table": content}}
        if not content["tables"]:
            raise InputError("it describes no table")
        metadata = Metadata.load_from_dict(content)
        metadata.validate()
    except Exception as error:
        raise InputError(
            f"{path} is not usable SDV metadata ({type(error).__name__}: {error}). Mend it, or start from "
            "what --save-metadata writes."
        ) from error
    return metadata


def save(metadata: Any, path: Path) -> None:
    with whole_or_nothing(path) as temporary:
        temporary.write_text(json.dumps(metadata.to_dict(), indent=2) + "\n", encoding="utf-8")


def guide_reading(table: Any, reading: dict[str, Any]) -> dict[str, Any]:
    """The reading options, with what a table's metadata settles: labels and formatted dates keep their spelling."""
    text, labels, quantities = list(reading.get("text", ())), [], []
    for name, column in table.columns.items():
        if "datetime_format" in column or any(
            isinstance(value, str) for value in column.get("range_values", ())
        ):
            text.append(name)
        elif column["sdtype"] == "numerical":
            quantities.append(name)
        elif column["sdtype"] not in ("datetime", "boolean"):
            labels.append(name)
    return {**reading, "text": text, "labels": labels, "quantities": quantities}


def detect_and_show(data: pd.DataFrame | Tables) -> Any:
    """Detect metadata, and print it so that a wrong guess is seen."""
    import_sdv()
    from sdv.metadata import Metadata

    from sdv_nogan2.synthesizers.validation import check_size

    if isinstance(data, pd.DataFrame):
        check_size(data)
        metadata = detect_metadata(data)
        say(f"Detected in {data.shape[1]:,} columns (override with --metadata):")
        _show_columns(*metadata.tables.values())
        return metadata
    metadata = Metadata.load_from_dict(detect_tables(data))
    for name, table in metadata.tables.items():
        say(f"Detected in {name}, of {len(data[name]):,} rows:")
        _show_columns(table)
    links = Schema.read(metadata.to_dict()).links
    say("Relationships (override with --metadata):")
    for link in links:
        say_item(f"{link.child}.{link.foreign_key} -> {link.parent}.{link.primary_key}")
    if alone := [name for name in data if not any(name in (link.parent, link.child) for link in links)]:
        say_item(f"none found for {', '.join(alone)}")
    return metadata


def _show_columns(table: Any) -> None:
    groups = defaultdict(list)
    for name, column in table.columns.items():
        groups[column["sdtype"] + " (primary key)" * (name == table.primary_key)].append(name)
    for kind, names in groups.items():
        say_item(f"{kind}: {', '.join(names)}")
