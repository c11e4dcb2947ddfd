"""How a table's own columns are described to the model, given what their values must satisfy."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.made_up.faked import Faked
from sdv_nogan2.columns.people.credentials import (
    names_a_secret,
)
from sdv_nogan2.columns.sdtypes import LONG_NUMBER_SDTYPES, MODELLED_SDTYPES, metadata_for
from sdv_nogan2.common.database_schema import ColumnSchema, TableSchema
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.reduction.cells import holds_text
from sdv_nogan2.model.related.reduction.sql_conditions import columns_in
from sdv_nogan2.model.related.reduction.typed_text import TypedText

_N_PROBES = 100
_SELDOM = 0.1
_SDTYPES_OF_TYPES = {
    "inet": "ipv4_address",
    "cidr": "ipv4_address",
    "macaddr": "mac_address",
    "macaddr8": "mac_address",
}
_ANY_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_RANDOM_UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"


def suited_to_constraints(
    frame: pd.DataFrame, table: Mapping[str, Any], schema: TableSchema, locales: list[str]
) -> Described:
    """As an id, text is made up in the real values' own layout, and never comes twice."""
    unique = {key.columns[0] for key in schema.unique_keys if len(key.columns) == 1 and key.where is None}
    checked = {name for check in schema.checks for name in columns_in(check.sql, list(frame))}
    columns = dict(table["columns"])
    for declared in schema.columns:
        name = declared.name
        if name not in columns:
            continue
        column = columns[name]
        # Faker writes such numbers with dashes.
        if declared.kind == "integer" and column["sdtype"] in LONG_NUMBER_SDTYPES:
            columns[name] = {"sdtype": "id"}
        if holds_text(frame[name]) and not declared.labels and "regex_format" not in column:
            columns[name] = _of_text(frame[name], column, declared, name in unique, name in checked, locales)

    keys = [name for name in columns if name in unique and columns[name]["sdtype"] not in MODELLED_SDTYPES]
    keys = [name for name in (*table.get("alternate_keys", []), *keys) if name != table.get("primary_key")]
    return {**table, "columns": columns, "alternate_keys": list(dict.fromkeys(keys))}


def _of_text(
    values: pd.Series,
    column: Described,
    declared: ColumnSchema,
    is_unique: bool,
    is_checked: bool,
    locales: list[str],
) -> Described:
    sdtype = column["sdtype"]
    if declared.kind == "other" and declared.declared in _SDTYPES_OF_TYPES:
        return metadata_for(_SDTYPES_OF_TYPES[declared.declared])
    if declared.kind == "uuid" or (
        sdtype == "id" and values.dropna().head(_N_PROBES).str.fullmatch(_ANY_UUID).all()
    ):
        return {"sdtype": "id", "regex_format": _RANDOM_UUID}
    if sdtype == "categorical":
        needs_own_layout = is_unique or names_a_secret(declared.name)
    elif TypedText.of(declared) or declared.kind == "json":
        needs_own_layout = True
    else:
        is_faked = sdtype not in (*MODELLED_SDTYPES, "id", "unknown") and column.get("pii", True)
        needs_own_layout = is_faked and (is_checked or _overflows(Faked(sdtype, locales), values, declared))
    return {"sdtype": "id"} if needs_own_layout else column


def _overflows(maker: Faked, real: pd.Series, column: ColumnSchema) -> bool:
    """Whether its values are often longer than the column allows, or than real ones that all have one length."""
    real_lengths = real.dropna().str.len()
    limit = (
        real_lengths.max() if real_lengths.nunique() == 1 and real.nunique() >= MIN_GROUP else column.length
    )
    if limit is None:
        return False
    lengths = np.array([len(str(value)) for value in maker.make(np.arange(_N_PROBES), 0)])
    return bool(np.mean(lengths > limit) > _SELDOM)
