"""What is public about the modelled columns: their names, their types, and the user's `domain`.

A *field* is a column, or several whose labels are drawn together. Nothing here sees a row.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.people.protection import FRESH
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.private.keys import NULL, PRESENT, key_of

Domain = Mapping[str, tuple[Any, Any] | list[Any]]
Label = tuple[str, ...]
"""A key for each of a field's columns."""

DAY = 86_400
FIRST_SECOND, LAST_SECOND = -106_000 * DAY, 106_000 * DAY  # within the years that pandas holds
MOST_LABELS = 10_000
_LARGEST = 1e150


@dataclass(frozen=True)
class Quantity:
    """Numbers, or dates and durations as seconds."""

    name: str
    dtype: Any
    is_date: bool = False
    pattern: str | None = None
    limits: tuple[float, float] | None = None

    @property
    def steps(self) -> tuple[float, ...]:
        """The grids on which its values may lie, coarsest first. 0 is no grid."""
        if self.is_date or self.dtype.kind == "m":
            return DAY, 3600, 60, 1, 0.001
        return (1,) if self.dtype.kind in "iub" else (1, 0.1, 0.01, 0.001, 0.0001, 0)


@dataclass(frozen=True)
class Labelled:
    names: tuple[str, ...]
    dtypes: tuple[Any, ...]
    labels: Mapping[Label, tuple[Any, ...]] | None = None  # the user's own objects, if they are public
    is_ordered: bool = False
    is_truth: bool = False
    is_presence: bool = False  # its one label stands for any value but a null

    @property
    def name(self) -> str:
        return " and ".join(self.names)


Field = Quantity | Labelled


def check_domain(domain: Any, columns: Mapping[str, ColumnMetadata]) -> Domain:
    """The domain under the columns' text names."""
    if not isinstance(domain, Mapping | None):
        raise InputError(f"domain is {domain!r}. Give a dict such as {{'age': (0, 110), 'sex': ['f', 'm']}}.")
    checked = {str(name): known for name, known in (domain or {}).items()}
    for name, known in checked.items():
        if name not in columns:
            raise InputError(f"domain names {name!r}, which is not a column. Choose from {list(columns)}.")
        sdtype = columns[name]["sdtype"]
        if sdtype not in MODELLED_SDTYPES:
            raise InputError(f"domain names {name!r}, whose sdtype {sdtype!r} is made up. Leave it out.")
        if isinstance(known, tuple) and sdtype in ("numerical", "datetime"):
            _limits(name, known, sdtype == "datetime", None)
        elif not isinstance(known, list) or not known or sdtype == "datetime":
            forms = {"datetime": "a tuple (first, last)", "numerical": "a tuple (least, greatest), or a list"}
            raise InputError(
                f"The domain of {name!r} is {known!r}. Give {forms.get(sdtype, 'a list of its labels')}."
            )
        elif len(known) > MOST_LABELS:
            raise InputError(
                f"The domain of {name!r} has {len(known):,} labels; the limit is {MOST_LABELS:,}. Group them."
            )
    return checked


def _limits(name: str, ends: tuple[Any, ...], is_date: bool, zone: Any) -> tuple[float, float]:
    def amount(end: Any) -> float:
        if is_date and not isinstance(end, Real):
            stamp = pd.Timestamp(end)
            return (stamp.tz_convert(zone) if stamp.tz else stamp).tz_localize(None).timestamp()
        return math.nan if is_date else end.total_seconds() if hasattr(end, "total_seconds") else float(end)

    try:
        low, high = map(amount, ends)
    except (TypeError, ValueError, OverflowError):
        low = high = math.nan
    if not -_LARGEST <= low <= high <= _LARGEST:
        raise InputError(
            f"The domain of {name!r} is {ends!r}. Give two finite {'dates' if is_date else 'numbers'}, "
            "the lower first."
        )
    return low, high


def make_fields(
    columns: Mapping[str, ColumnMetadata],
    dtypes: Mapping[str, Any],
    domain: Domain,
    joined: Mapping[tuple[str, ...], Sequence[tuple[Any, ...]] | None],
) -> list[Field]:
    """`joined` has the columns that go together, with their combinations if those are public."""
    fields: list[Field] = [
        Labelled(names, tuple(dtypes[name] for name in names), _keyed(rows)) for names, rows in joined.items()
    ]
    for name, column in columns.items():
        sdtype, dtype, known = column["sdtype"], dtypes[name], domain.get(name)
        if sdtype not in MODELLED_SDTYPES or any(name in names for names in joined):
            continue
        if sdtype in ("numerical", "datetime") and not isinstance(known, list):
            is_date = sdtype == "datetime"
            limits = _limits(name, known, is_date, zone_of(dtype)) if known else None
            fields.append(Quantity(name, dtype, is_date, column.get("datetime_format"), limits))
            continue
        if is_truth := known is None and (sdtype == "boolean" or dtype.kind == "b"):
            known = [False, True]
        labels = _keyed(None if known is None else [(label,) for label in known])
        is_ordered = sdtype in ("numerical", "ordinal") and (known is not None or dtype.kind in "iuf")
        fields.append(Labelled((name,), (dtype,), labels, is_ordered, is_truth))
    return fields


def presence_field(name: str) -> Labelled:
    """Whether a made-up column has a value. It is written as the mark that sampling replaces with a fresh one."""
    return Labelled((name,), (np.dtype(object),), {(PRESENT,): (FRESH,)}, is_presence=True)


def _keyed(rows: Sequence[tuple[Any, ...]] | None) -> dict[Label, tuple[Any, ...]] | None:
    if rows is None:
        return None
    return {label: row for row in rows if (label := tuple(map(key_of, row))) != (NULL,)}


def zone_of(dtype: Any) -> Any:
    return getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)


def can_be_null(dtype: Any) -> bool:
    return not isinstance(dtype, np.dtype) or dtype.kind not in "iub"
