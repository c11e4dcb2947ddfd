"""A model as plain data: dictionaries, lists and arrays.

A pickle would make every class's module path, and pandas' own internals, part of the format. Here a class is
known by its name alone, and only its declared fields are kept.
"""

import dataclasses
import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.checks.analyses import RECORDS as ANALYSIS_RECORDS
from sdv_nogan2.columns.saved_classes import RECORDS as COLUMN_RECORDS
from sdv_nogan2.engine.saved_classes import RECORDS as ENGINE_RECORDS
from sdv_nogan2.errors import LaterFormatError
from sdv_nogan2.model.groups.saved_classes import RECORDS as GROUP_RECORDS
from sdv_nogan2.model.saved.packed import TAG, rebuilt
from sdv_nogan2.rules.saved_classes import RECORDS as RULE_RECORDS

FORMAT_VERSION = 3

_RECORDS: dict[str, Any] = {
    record.__name__: record
    for record in (*COLUMN_RECORDS, *ENGINE_RECORDS, *RULE_RECORDS, *ANALYSIS_RECORDS, *GROUP_RECORDS)
}
_BUILDERS: dict[str, Callable[..., Any]] = _RECORDS | {
    "categories": lambda labels, dtype, ordered: pd.CategoricalDtype(
        pd.Index(labels, dtype, tupleize_cols=False), ordered
    ),
    "dtype": lambda name: pd.api.types.pandas_dtype(name),
    "zoned dtype": pd.DatetimeTZDtype,
    "zone": lambda name: pd.Timestamp(0, tz=name).tzinfo,
}


def register(*classes: type) -> None:
    """For the dataclasses and named tuples of the layers above this one."""
    for table in (_RECORDS, _BUILDERS):
        table.update({record.__name__: record for record in classes})


def field_names() -> dict[str, list[str]]:
    """The fields of each kind of record."""
    return {kind: _field_names(record) for kind, record in _RECORDS.items()}


def _field_names(record: Any) -> list[str]:
    return list(getattr(record, "_fields", None) or (field.name for field in dataclasses.fields(record)))


def _fields(value: Any) -> dict[str, Any] | None:
    """What rebuilds a value that is not plain already."""
    kind = type(value).__name__
    if _RECORDS.get(kind) is type(value):
        return {TAG: kind} | {name: getattr(value, name) for name in _field_names(value)}
    if isinstance(value, pd.CategoricalDtype):
        labels = np.asarray(value.categories.astype(object))
        return {
            TAG: "categories",
            "labels": labels,
            "dtype": value.categories.dtype,
            "ordered": value.ordered,
        }
    if isinstance(value, pd.DatetimeTZDtype):
        return {TAG: "zoned dtype", "unit": value.unit, "tz": value.tz}
    if isinstance(value, datetime.tzinfo) and (
        name := getattr(value, "zone", None) or getattr(value, "key", None)
    ):
        return {TAG: "zone", "name": name}
    if isinstance(value, pd.api.extensions.ExtensionDtype) and not isinstance(value, pd.ArrowDtype):
        return {TAG: "dtype", "name": repr(value) if isinstance(value, pd.StringDtype) else value.name}
    return None


def pack(value: Any) -> Any:
    """What several records share, such as a codec, is packed once."""
    done: dict[int, tuple[Any, Any]] = {}

    def packed(part: Any) -> Any:
        if id(part) not in done:
            done[id(part)] = part, rebuilt(_fields(part) or part, packed)
        return done[id(part)][1]

    return packed(value)


def unpack(value: Any) -> Any:
    done: dict[int, Any] = {}

    def unpacked(part: Any) -> Any:
        if id(part) not in done:
            plain = rebuilt(part, unpacked)
            done[id(part)] = (
                _BUILDERS[plain.pop(TAG)](**plain) if type(part) is dict and TAG in part else plain
            )
        return done[id(part)]

    return unpacked(value)


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise LaterFormatError(
            f"This synthesizer was saved in format {version}, and this version of sdv_nogan2 reads "
            f"formats up to {FORMAT_VERSION}. Upgrade sdv_nogan2 to load it."
        )
