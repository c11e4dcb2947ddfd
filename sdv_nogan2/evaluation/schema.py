"""Which columns of a table are scored, and as what."""

import warnings
from typing import Any

import pandas as pd

from sdv_nogan2.columns.detection import describe_values
from sdv_nogan2.errors import InputError
from sdv_nogan2.sdv_versions import unwrap

_STATISTICAL_SDTYPES = {"numerical", "datetime", "categorical", "boolean", "ordinal"}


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
    if absent := [name for name in names if name not in frame.columns]:
        raise InputError(f"The {role} table lacks the columns {absent}. Give every table the same ones.")


def stacked(train: pd.DataFrame, holdout: pd.DataFrame, needed: list[str]) -> pd.DataFrame:
    """The training rows and then the holdout's, which may lack any column that is not `needed`."""
    check_columns(holdout, needed, "holdout")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # about the dtype of a column that is empty in one
        return pd.concat([train, holdout], ignore_index=True)[train.columns]


def as_dict(metadata: Any) -> dict[str, Any]:
    """SDV metadata that was given as an object or a dict, with its "tables"."""
    content = metadata.to_dict() if hasattr(metadata, "to_dict") else metadata
    if not isinstance(content, dict) or not {"tables", "columns"} & set(content):
        raise InputError(f"metadata must be SDV Metadata or its dict, not {type(metadata).__name__}.")
    return content if "tables" in content else {"tables": {"table": content}}


def single_table(metadata: Any) -> tuple[str, dict[str, Any]]:
    """The name and description of the one table in SDV metadata."""
    tables = as_dict(metadata)["tables"]
    if len(tables) != 1:
        raise InputError(f"The metadata describes the tables {list(tables)}. Pass metadata for exactly one.")
    ((name, table),) = tables.items()
    return name, table


def describe(real: pd.DataFrame, metadata: Any) -> dict[str, Any]:
    """Metadata for the columns of `real`, in its order; from the values if `metadata` is None."""
    if metadata is None:
        return {"columns": {name: describe_values(values) for name, values in real.items()}}
    _, table = single_table(metadata)
    known = {str(name): column for name, column in table.get("columns", {}).items()}
    if absent := [name for name in real.columns if name not in known]:
        raise InputError(f"The metadata lacks the columns {absent}. Add them, or drop them from the table.")
    description: dict[str, Any] = {"columns": {name: known[name] for name in real.columns}}
    if table.get("primary_key") in list(real.columns):
        description["primary_key"] = table["primary_key"]
    if alternates := [name for name in table.get("alternate_keys", []) if name in real.columns]:
        description["alternate_keys"] = alternates
    return description


def is_scored(description: dict[str, Any], name: str) -> bool:
    """Keys and personal details are not: a synthesizer invents those, so they should not match."""
    keys, column = (
        [description.get("primary_key"), *description.get("alternate_keys", [])],
        description["columns"][name],
    )
    return name not in keys and not column.get("pii", column.get("sdtype") not in _STATISTICAL_SDTYPES)


def scored_columns(description: dict[str, Any]) -> dict[str, dict[str, Any]]:
    columns = {
        name: column for name, column in description["columns"].items() if is_scored(description, name)
    }
    if not columns:
        raise InputError(
            f"Nothing to score: {list(description['columns'])} are all keys or personal details. "
            "Give at least one column the sdtype numerical, datetime, categorical or boolean."
        )
    return columns


def listed(names: list[str], most: int, separator: str = ", ") -> str:
    """The first few names, and how many more there are."""
    n_more = len(names) - most
    return separator.join(names[:most]) + (f"{separator}and {n_more} more" if n_more > 0 else "")
