"""Metadata for a table that comes from a file: loaded, saved, or detected and shown."""

import json
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.startup import import_sdv
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import whole_or_nothing
from sdv_nogan2.sdv_versions import detect_metadata


def load(path: Path) -> Any:
    """The metadata of one table, from SDV's JSON."""
    import_sdv()
    from sdv.metadata import Metadata

    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        if "tables" not in content and "columns" in content:
            content.pop("METADATA_SPEC_VERSION", None)
            content = {"tables": {"table": content}}
        if len(content["tables"]) != 1:
            raise InputError(f"it describes the tables {list(content['tables'])}, not exactly one")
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


def guide_reading(metadata: Any, reading: dict[str, Any]) -> dict[str, Any]:
    """The reading options, with what the metadata settles: labels and formatted dates keep their spelling."""
    (table,) = metadata.tables.values()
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


def detect_and_show(frame: pd.DataFrame) -> Any:
    """Detect metadata, and print it so that a wrong guess is seen."""
    import_sdv()
    from sdv_nogan2.synthesizers.validation import check_size

    check_size(frame)
    metadata = detect_metadata(frame)
    (table,) = metadata.tables.values()
    groups = defaultdict(list)
    for name, column in table.columns.items():
        groups[column["sdtype"] + " (primary key)" * (name == table.primary_key)].append(name)
    say(f"Detected in {frame.shape[1]:,} columns (override with --metadata):")
    for kind, names in groups.items():
        say(textwrap.fill(f"{kind}: {', '.join(names)}", 100, initial_indent="  ", subsequent_indent="    "))
    return metadata
