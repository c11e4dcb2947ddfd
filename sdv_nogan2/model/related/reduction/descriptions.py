"""How a table's own columns are described to the model, given what their values must satisfy."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.made_up.faked import Faked
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.common.database_schema import ColumnSchema, TableSchema
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.reduction.cells import holds_text, names_a_secret
from sdv_nogan2.model.related.reduction.sql_conditions import columns_in

_N_PROBES = 100
_SELDOM = 0.1


def suited_to_constraints(
    frame: pd.DataFrame, table: Mapping[str, Any], schema: TableSchema, locales: list[str]
) -> Described:
    """As an id, text is made up in the real values' own layout, and never comes twice."""
    unique = {key.columns[0] for key in schema.unique_keys if len(key.columns) == 1 and key.where is None}
    checked = {name for check in schema.checks for name in columns_in(check.sql, list(frame))}
    columns = {}
    for name, column in table["columns"].items():
        declared = schema.column(name)
        sdtype = column["sdtype"]
        needs_own_layout = False
        if holds_text(frame[name]) and not declared.labels and sdtype != "id":
            is_faked = sdtype not in (*MODELLED_SDTYPES, "unknown") and column.get("pii", True)
            needs_own_layout = is_faked and (name in checked or _overflows(Faked(sdtype, locales), declared))
            needs_own_layout |= sdtype == "categorical" and (name in unique or names_a_secret(name))
        columns[name] = {"sdtype": "id"} if needs_own_layout else column

    keys = [name for name in columns if name in unique and columns[name]["sdtype"] not in MODELLED_SDTYPES]
    keys = [name for name in (*table.get("alternate_keys", []), *keys) if name != table.get("primary_key")]
    return {**table, "columns": columns, "alternate_keys": list(dict.fromkeys(keys))}


def _overflows(maker: Faked, column: ColumnSchema) -> bool:
    if column.length is None:
        return False
    lengths = np.array([len(str(value)) for value in maker.make(np.arange(_N_PROBES), 0)])
    return bool(np.mean(lengths > column.length) > _SELDOM)
