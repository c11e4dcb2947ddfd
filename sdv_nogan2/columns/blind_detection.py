"""Tell each column's sdtype from its name and dtype alone, so that the metadata says nothing of any row."""

import re
from typing import Any

import pandas as pd

from sdv_nogan2.columns.hints import Hint, names_a_key, personal_sdtype, read_name
from sdv_nogan2.columns.sdtypes import LONG_NUMBER_SDTYPES, PLACE_SDTYPES, metadata_for
from sdv_nogan2.errors import InputError

_QUESTION = re.compile(r"(?i:has|is)([\W_]|(?<=[a-z])[A-Z])")
"""The start of a name such as "has_email", whose column holds an answer and no address."""


def describe_dtypes(dtypes: pd.Series) -> dict[str, Any]:
    """SDV's description of a table with these dtypes. It has no primary key: only the rows show that one is unique."""
    columns: dict[str, dict[str, Any]] = {}
    for label, dtype in dtypes.items():
        name = str(label)
        if name in columns:
            raise InputError(f"The column name {name!r} repeats. Rename one of them.")
        columns[name] = metadata_for(_sdtype_of(name, dtype))
    return {"columns": columns}


def _sdtype_of(name: str, dtype: Any) -> str:
    if dtype.kind == "b":
        return "boolean"
    if dtype.kind == "M":
        return "datetime"
    if names_a_key(name):
        # Many people's rows share a product's id, so it is a label and tells nobody apart.
        if read_name(name).hint in (Hint.THING, Hint.PLACE, Hint.REGION):
            return "categorical"
        return "id"
    personal = _personal_sdtype(name)
    if personal in PLACE_SDTYPES:
        return "categorical"
    if personal in LONG_NUMBER_SDTYPES:
        return personal
    if dtype.kind == "m" or pd.api.types.is_numeric_dtype(dtype):
        return "numerical"
    return personal or "categorical"


def _personal_sdtype(name: str) -> str | None:
    """With no values to show that a column holds people's names, its heading has to."""
    if _QUESTION.match(name):
        return None
    hint = read_name(name).hint
    names_someone = hint is Hint.FULL_NAME or (hint is Hint.PERSON and name.lower().endswith("name"))
    return personal_sdtype(name) or ("name" if names_someone else None)
