"""Tell each column's sdtype from its values and its name.

SDV's own detection goes by names, and takes any column of distinct integers for a key. Such columns
are then replaced with noise, which ruins a latitude, a `has_email` or an amount. Here a name counts only
where the values bear it out. No ranges are recorded, since they would be real people's extremes.
"""

import re
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.sdv_versions import detect_metadata

# So few values, each held by several rows, are codes or answers.
_FEW_VALUES = 10
_ROWS_PER_VALUE = 5
# Text that is distinct in this share of rows names records, and must not be replayed.
_NEARLY_UNIQUE = 0.9
_KEY_WORDS = ("id", "key", "uuid", "guid")
_PLACES = ("city", "state_abbr", "administrative_unit", "postcode", "country_code")
_LONG_NUMBERS = ("phone_number", "ssn", "credit_card_number")
_SMALLEST_LONG_NUMBER = 100_000


def detect(frame: pd.DataFrame) -> Any:
    """SDV metadata for one table, named "table"."""
    from sdv.metadata import Metadata

    # On a column of fractions, SDV's verdict rests on the name alone.
    (named,) = detect_metadata(pd.DataFrame(0.5, index=[0, 1], columns=frame.columns)).tables.values()
    columns = {}
    for name, values in frame.items():
        sdtype = _sdtype(name, values.dropna(), named.columns[name]["sdtype"])
        is_personal = sdtype not in (*MODELLED_SDTYPES, "id")
        columns[name] = {"sdtype": sdtype, "pii": True} if is_personal else {"sdtype": sdtype}
    table: dict[str, Any] = {"columns": columns}
    for name, column in columns.items():
        if column["sdtype"] == "id" and frame[name].is_unique and not frame[name].hasnans:
            table["primary_key"] = name
            break
    return Metadata.load_from_dict({"tables": {"table": table}})


def _sdtype(name: str, values: pd.Series, suggested: str) -> str:
    kind = pd.api.types.infer_dtype(values)
    if values.empty:
        return "categorical"
    if kind == "boolean":
        return "boolean"
    if kind in ("datetime64", "datetime", "date"):
        return "datetime"
    is_number = pd.api.types.is_numeric_dtype(values)
    if (
        is_number
        and values.dtype.kind == "f"
        and not (np.isfinite(values) & (values == values.round())).all()
    ):
        return "numerical"
    n_distinct = values.nunique()
    is_shared = n_distinct * _ROWS_PER_VALUE <= len(values)
    if is_shared and n_distinct <= _FEW_VALUES:
        return "categorical"
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    if words and words[-1].lower() in _KEY_WORDS or (suggested == "id" and not is_number):
        return "categorical" if is_shared else "id"
    if is_number:
        return _whole_number_sdtype(values, suggested, n_distinct)
    if suggested in _PLACES:
        return "categorical" if 2 * n_distinct <= len(values) else suggested
    if suggested not in MODELLED_SDTYPES:
        return suggested
    return "id" if n_distinct > max(_FEW_VALUES, _NEARLY_UNIQUE * len(values)) else "categorical"


def _whole_number_sdtype(values: pd.Series, suggested: str, n_distinct: int) -> str:
    if suggested in _LONG_NUMBERS and values.median() >= _SMALLEST_LONG_NUMBER:
        return suggested
    if suggested == "postcode":
        return "categorical" if 2 * n_distinct <= len(values) else suggested
    counts_rows = (
        n_distinct == len(values) > _FEW_VALUES and values.min() in (0, 1) and values.max() <= len(values)
    )
    return "id" if counts_rows and values.is_monotonic_increasing else "numerical"
