"""Metadata for a table that comes from a file: loaded, or detected and shown."""

import json
import re
import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.cli.messages import say
from sdv_nogan2.errors import InputError
from sdv_nogan2.sdv_versions import detect_metadata

MODELLED_SDTYPES = ("numerical", "datetime", "boolean", "categorical", "ordinal")
# Few enough values, each shared by several rows, describe groups and not people.
_MOST_CODES = 10
_ROWS_PER_CATEGORY = 10
_KEY_WORDS = {"id", "key", "uuid", "guid"}


def load(path: Path) -> Any:
    """The metadata of one table, from SDV's JSON."""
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


def columns_of(metadata: Any) -> dict[str, dict[str, Any]]:
    """Each column's entry in the metadata of one table."""
    (table,) = metadata.tables.values()
    return table.columns


def reading_choices(metadata: Any, reading: dict[str, Any]) -> dict[str, Any]:
    """The reading options, with what the metadata already settles."""
    formats = [
        column["datetime_format"] for column in columns_of(metadata).values() if "datetime_format" in column
    ]
    return {"date_format": (*reading.get("date_format", ()), *formats)}


def detect_and_show(frame: pd.DataFrame) -> Any:
    """Detect metadata, and print it so that a wrong guess is seen."""
    metadata = detect(frame)
    (table,) = metadata.tables.values()
    groups = defaultdict(list)
    for name, column in table.columns.items():
        sdtype = column["sdtype"]
        role = ["primary key"] * (name == table.primary_key) + ["made up anew"] * (
            sdtype not in MODELLED_SDTYPES
        )
        groups[f"{sdtype} ({', '.join(role)})" if role else sdtype].append(name)
    say(f"Detected in {frame.shape[1]:,} columns (override with --metadata):")
    for kind, names in groups.items():
        say(textwrap.fill(f"{kind}: {', '.join(names)}", 100, initial_indent="  ", subsequent_indent="    "))
    return metadata


def detect(frame: pd.DataFrame) -> Any:
    """SDV's detection of personal data, kept only where the values bear it out.

    SDV goes by names, and takes any column of distinct integers for a key. It then replaces those
    columns with noise, which would ruin a latitude, a state or an amount. The ranges that it adds are
    left out: they would put real extremes into the saved model.
    """
    from sdv.metadata import Metadata

    # SDV's verdict on personal data needs the names alone, so it is spared the rows.
    named = columns_of(detect_metadata(pd.DataFrame(0.5, index=[0, 1], columns=frame.columns)))
    columns = {name: _describe(name, frame[name], named[name]["sdtype"]) for name in frame.columns}
    table: dict[str, Any] = {"columns": columns}
    for name, column in columns.items():
        if column["sdtype"] == "id" and frame[name].is_unique and not frame[name].hasnans:
            table["primary_key"] = name
            break
    return Metadata.load_from_dict({"tables": {"table": table}})


def _describe(name: str, values: pd.Series, named_sdtype: str) -> dict[str, Any]:
    values = values.dropna()
    if isinstance(values.dtype, pd.CategoricalDtype) or values.empty:
        return {"sdtype": "categorical"}
    kind = pd.api.types.infer_dtype(values)
    if kind == "boolean":
        return {"sdtype": "boolean"}
    if kind in ("datetime64", "datetime", "date"):
        return {"sdtype": "datetime"}
    is_number = pd.api.types.is_numeric_dtype(values)
    if is_number and not (np.isfinite(values) & (values % 1 == 0)).all():
        return {"sdtype": "numerical"}
    n_distinct = values.nunique()
    is_shared = n_distinct * _ROWS_PER_CATEGORY <= len(values)
    is_unique = n_distinct == len(values)
    if named_sdtype not in (*MODELLED_SDTYPES, "id") and not (
        is_shared and _is_group(named_sdtype, is_number)
    ):
        return {"sdtype": named_sdtype, "pii": True}
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    if words and words[-1].lower() in _KEY_WORDS or named_sdtype == "id":
        return {"sdtype": "categorical" if is_shared else "id"}
    if not is_number:
        return {"sdtype": "id" if is_unique and n_distinct > _MOST_CODES else "categorical"}
    if (
        is_unique
        and n_distinct > _MOST_CODES
        and values.iloc[0] in (0, 1)
        and (values.diff().iloc[1:] == 1).all()
    ):
        return {"sdtype": "id"}
    return {"sdtype": "categorical" if is_shared and n_distinct <= _MOST_CODES else "numerical"}


def _is_group(sdtype: str, is_number: bool) -> bool:
    """Whether values that many rows share are harmless: places, but never one person's name or number."""
    places = ("city", "state", "state_abbr", "administrative_unit", "postcode", "country_code")
    return is_number or sdtype in places
