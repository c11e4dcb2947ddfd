"""Tell each column's sdtype from its name and dtype alone, so that the metadata says nothing of any row."""

import re
from typing import Any

import pandas as pd

from sdv_nogan2.columns.hints import Hint, names_a_key, personal_sdtype, read_name
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.errors import InputError

_PLACES = ("city", "postcode")
_LONG_NUMBERS = ("phone_number", "ssn", "credit_card_number")
_QUESTION = re.compile(r"(?i:has|is)([\W_]|(?<=[a-z])[A-Z])")
"""The start of a name such as "has_email", whose column holds an answer and no address."""


def describe_dtypes(dtypes: pd.Series) -> dict[str, Any]:
    """SDV's description of a table with these dtypes. It has no primary key: only the rows show that one is unique."""
    columns: dict[str, dict[str, Any]] = {}
    for label, dtype in dtypes.items():
        name = str(label)
        if name in columns:
            raise InputError(f"The column name {name!r} repeats. Rename one of them.")
        sdtype = _sdtype_of(name, dtype)
        columns[name] = {"sdtype": sdtype}
        if sdtype not in (*MODELLED_SDTYPES, "id"):
            columns[name]["pii"] = True
    return {"columns": columns}


def _sdtype_of(name: str, dtype: Any) -> str:
    if dtype.kind == "b":
        return "boolean"
    if dtype.kind == "M":
        return "datetime"
    hint = read_name(name)[0]
    if names_a_key(name):
        # Many people's rows share a product's id, so it is a label and tells nobody apart.
        is_shared = hint in (Hint.THING, Hint.PLACE, Hint.REGION)
        return "categorical" if is_shared else "id"
    is_number = dtype.kind == "m" or pd.api.types.is_numeric_dtype(dtype)
    plain = "numerical" if is_number else "categorical"
    personal = personal_sdtype(name)
    if _QUESTION.match(name):
        return plain
    if personal in _PLACES:
        return "categorical"
    if personal and (personal in _LONG_NUMBERS or not is_number):
        return personal
    names_someone = hint is Hint.FULL_NAME or (hint is Hint.PERSON and name.lower().endswith("name"))
    if names_someone and not is_number:
        return "name"
    return plain
