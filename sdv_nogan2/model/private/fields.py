"""What is public about the modelled columns: their names, their types, and what the domain says of them.

A *field* is a column, or several whose labels are drawn together. Nothing here sees a row.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.people.protection import FRESH
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.model.private.domain import Domain, read_limits
from sdv_nogan2.model.private.keys import NULL, PRESENT, key_of

Label = tuple[str, ...]
"""A key for each of a field's columns."""

Joined = Mapping[tuple[str, ...], Sequence[tuple[Any, ...]] | None]
"""Groups of columns that are measured as one, each with its possible combinations if those are public."""

DAY = 86_400
LAST_SECOND = 106_000 * DAY
"""So far either side of 1970 is within the years that pandas holds."""


@dataclass(frozen=True)
class QuantityField:
    """Numbers, or dates and durations as seconds."""

    name: str
    dtype: Any
    is_date: bool = False
    pattern: str | None = None
    limits: tuple[float, float] | None = None

    is_ordered: ClassVar[bool] = True
    is_presence: ClassVar[bool] = False

    @property
    def has_domain(self) -> bool:
        return self.limits is not None

    @property
    def is_nullable(self) -> bool:
        return can_be_null(self.dtype)

    @property
    def is_time(self) -> bool:
        """Whether it holds dates or durations."""
        return self.is_date or self.dtype.kind == "m"

    @property
    def steps(self) -> tuple[float, ...]:
        """The grids on which its values may lie, coarsest first. 0 is no grid."""
        if self.is_time:
            return DAY, 3600, 60, 1, 0.001
        if self.dtype.kind in "iub":
            return (1,)
        return 1, 0.1, 0.01, 0.001, 0.0001, 0


@dataclass(frozen=True)
class LabelField:
    """Categories, of one column or of several together."""

    names: tuple[str, ...]
    dtypes: tuple[Any, ...]
    labels: Mapping[Label, tuple[Any, ...]] | None = None  # the user's own objects, if they are public
    is_ordered: bool = False
    is_truth: bool = False
    is_presence: bool = False  # its one label stands for any value but a null

    @property
    def name(self) -> str:
        return " and ".join(self.names)

    @property
    def has_domain(self) -> bool:
        return self.labels is not None

    @property
    def is_nullable(self) -> bool:
        return any(map(can_be_null, self.dtypes))


Field = QuantityField | LabelField


def learns_labels(field: Field) -> bool:
    """Whether its labels must be learnt under the budget, which costs some of delta."""
    return isinstance(field, LabelField) and not field.has_domain


def make_fields(
    columns: Mapping[str, ColumnMetadata], dtypes: Mapping[str, Any], domain: Domain, joined: Joined
) -> list[Field]:
    """A field for each group of joined columns, then one for each other column that is modelled."""
    fields: list[Field] = []
    for names, combinations in joined.items():
        labels = None if combinations is None else _keyed(combinations)
        fields.append(LabelField(names, tuple(dtypes[name] for name in names), labels))
    taken = {name for names in joined for name in names}
    for name, column in columns.items():
        if column["sdtype"] in MODELLED_SDTYPES and name not in taken:
            fields.append(_column_field(name, column, dtypes[name], domain.get(name)))
    return fields


def _column_field(name: str, column: ColumnMetadata, dtype: Any, known: Any) -> Field:
    """`known` is the column's entry in the domain, or None."""
    sdtype = column["sdtype"]
    if isinstance(known, list):
        labels = _keyed([(label,) for label in known])
        return LabelField((name,), (dtype,), labels, is_ordered=sdtype in ("numerical", "ordinal"))
    if sdtype in ("numerical", "datetime"):
        is_date = sdtype == "datetime"
        limits = read_limits(name, known, is_date, zone_of(dtype)) if known else None
        return QuantityField(name, dtype, is_date, column.get("datetime_format"), limits)
    if sdtype == "boolean" or dtype.kind == "b":
        labels = _keyed([(False,), (True,)])
        return LabelField((name,), (dtype,), labels, is_ordered=sdtype == "ordinal", is_truth=True)
    return LabelField((name,), (dtype,), is_ordered=sdtype == "ordinal" and dtype.kind in "iuf")


def presence_field(name: str) -> LabelField:
    """Whether a made-up column has a value. It is written as the mark that sampling replaces with a fresh one."""
    return LabelField((name,), (np.dtype(object),), {(PRESENT,): (FRESH,)}, is_presence=True)


def _keyed(rows: Sequence[tuple[Any, ...]]) -> dict[Label, tuple[Any, ...]]:
    """Each row under its label, but for the null, which always has a cell."""
    keyed = {tuple(map(key_of, row)): row for row in rows}
    keyed.pop((NULL,), None)
    return keyed


def zone_of(dtype: Any) -> Any:
    return getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)


def can_be_null(dtype: Any) -> bool:
    return not isinstance(dtype, np.dtype) or dtype.kind not in "iub"
