"""The tables and metadata that a caller gives: checking them, and telling which columns are scored."""

import warnings
from typing import Any

import pandas as pd

from sdv_nogan2.columns.detection import describe_values
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.errors import InputError
from sdv_nogan2.sdv_versions import unwrap

TableMetadata = dict[str, Any]
"""One table as SDV's metadata has it: its "columns", and perhaps its keys."""


def checked_table(data: Any, role: str) -> pd.DataFrame:
    """The table with its column names as text, which is how SDV's metadata holds them."""
    frame = unwrap(data)
    if frame.empty:
        raise InputError(f"The {role} table is empty (shape {frame.shape}). Pass one with rows and columns.")
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        repeated = names[names.duplicated()][0]
        raise InputError(f"The {role} table has two columns named {repeated!r}. Rename one.")
    frame = frame.copy(deep=False)
    frame.columns = names
    return frame


def check_columns(frame: pd.DataFrame, names: list[str], role: str) -> None:
    """Refuse a table that lacks any of these columns. `role` names the table in the error."""
    absent = [name for name in names if name not in frame.columns]
    if absent:
        raise InputError(f"The {role} table lacks the columns {absent}. Give every table the same ones.")


def stacked(train: pd.DataFrame, holdout: pd.DataFrame) -> pd.DataFrame:
    """The training rows and then the holdout's, which are null in any column that the holdout lacks."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # about the dtype of a column that is empty in one
        return pd.concat([train, holdout], ignore_index=True)[train.columns]


def as_dict(metadata: Any) -> dict[str, Any]:
    """SDV metadata that was given as an object or a dict, as a dict with "tables"."""
    content = metadata.to_dict() if hasattr(metadata, "to_dict") else metadata
    if isinstance(content, dict) and "tables" in content:
        return content
    if isinstance(content, dict) and "columns" in content:
        return {"tables": {"table": content}}
    raise InputError(f"metadata must be SDV Metadata or its dict, not {type(metadata).__name__}.")


def single_table(metadata: Any) -> tuple[str, TableMetadata]:
    """The name and description of the one table in SDV metadata."""
    tables = as_dict(metadata)["tables"]
    if len(tables) != 1:
        raise InputError(f"The metadata describes the tables {list(tables)}. Pass metadata for exactly one.")
    ((name, table),) = tables.items()
    return name, table


def describe(real: pd.DataFrame, metadata: Any) -> TableMetadata:
    """Metadata for the columns of `real`, in its order; from the values if `metadata` is None."""
    if metadata is None:
        return {"columns": {name: describe_values(values) for name, values in real.items()}}

    _, table = single_table(metadata)
    known = {str(name): column for name, column in table.get("columns", {}).items()}
    absent = [name for name in real.columns if name not in known]
    if absent:
        raise InputError(f"The metadata lacks the columns {absent}. Add them, or drop them from the table.")

    description: TableMetadata = {"columns": {name: known[name] for name in real.columns}}
    if table.get("primary_key") in list(real.columns):
        description["primary_key"] = table["primary_key"]
    alternate_keys = [name for name in table.get("alternate_keys", []) if name in real.columns]
    if alternate_keys:
        description["alternate_keys"] = alternate_keys
    return description


def is_scored(description: TableMetadata, name: str) -> bool:
    """Whether a column is scored. Keys and personal details are not, since a synthesizer invents those."""
    if name == description.get("primary_key") or name in description.get("alternate_keys", []):
        return False
    column = description["columns"][name]
    if "pii" in column:
        return not column["pii"]
    return column.get("sdtype") in MODELLED_SDTYPES


def scored_columns(description: TableMetadata) -> dict[str, dict[str, Any]]:
    """The metadata of each scored column, by name. There must be at least one."""
    columns = description["columns"]
    scored = {name: column for name, column in columns.items() if is_scored(description, name)}
    if not scored:
        raise InputError(
            f"Nothing to score: {list(columns)} are all keys or personal details. "
            "Give at least one column the sdtype numerical, datetime, categorical or boolean."
        )
    return scored
