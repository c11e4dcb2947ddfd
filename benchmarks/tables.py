"""Loads a folder of tables for the benchmarks.

An optional catalog.json names the tables to use and describes each:

    {"shop": {"file": "shop.csv", "target": "spend", "columns": [...], "sdtypes": {"id": ["customer"]}}}

Only "file" is required. A column that "sdtypes" leaves out is numerical if its dtype is, and otherwise
categorical. Without a catalog, every table file is read, and its metadata detected, as the command does.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sdv_nogan2 import detect_metadata
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import read_table

_SUFFIXES = {".csv", ".tsv", ".parquet", ".xlsx"}


class Table(NamedTuple):
    name: str
    data: pd.DataFrame
    metadata: Any
    target: str | None


def load_tables(folder: str | Path, names: Sequence[str] | None = None) -> Iterator[Table]:
    """The named tables, or all of them, read one at a time. The names are checked at once."""
    folder = Path(folder)
    catalog = _catalog(folder)
    if unknown := [name for name in names or () if name not in catalog]:
        raise InputError(f"{folder} has no tables named {unknown}. Choose from {list(catalog)}.")
    return (_load(name, folder, catalog[name]) for name in names or catalog)


def _catalog(folder: Path) -> dict[str, dict[str, Any]]:
    if (folder / "catalog.json").is_file():
        return json.loads((folder / "catalog.json").read_text(encoding="utf-8"))
    files = [path for path in sorted(folder.glob("*")) if path.suffix.lower() in _SUFFIXES]
    if not files:
        raise InputError(f"{folder} holds no catalog.json and no file ending in {sorted(_SUFFIXES)}.")
    return {path.stem: {"file": path.name} for path in files}


def _load(name: str, folder: Path, entry: dict[str, Any]) -> Table:
    from sdv.metadata import Metadata

    path = folder / entry["file"]
    # A described CSV is read as an SDV user would: its dates stay text, and parsing them is timed.
    is_described = "sdtypes" in entry
    data = pd.read_csv(path, na_values=[" "]) if is_described and path.suffix == ".csv" else read_table(path)
    data = data[[column for column in data.columns if column in entry.get("columns", data.columns)]]
    if not is_described:
        return Table(name, data, detect_metadata(data), entry.get("target"))

    sdtypes = {
        column: "numerical" if dtype.kind in "iuf" else "categorical" for column, dtype in data.dtypes.items()
    }
    sdtypes |= {column: sdtype for sdtype, columns in entry["sdtypes"].items() for column in columns}
    # SDV makes up ids in the same way for every synthesizer, so they would only blur the times.
    columns = {column: {"sdtype": sdtype} for column, sdtype in sdtypes.items() if sdtype != "id"}
    metadata = Metadata.load_from_dict({"tables": {name: {"columns": columns}}})
    return Table(name, data[list(columns)], metadata, entry.get("target"))
