"""Whom the guarantee is for, and how their ids and names are made up. The metadata alone decides both."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.hints import names_a_key
from sdv_nogan2.columns.made_up.faked import Faked
from sdv_nogan2.columns.made_up.numbering import UNLIMITED, Numbering
from sdv_nogan2.columns.made_up.serials import Serials
from sdv_nogan2.columns.made_up.shapes import Codes
from sdv_nogan2.columns.people.findings import column_names
from sdv_nogan2.columns.people.makers import Maker
from sdv_nogan2.columns.people.protection import MadeUp
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.private.domain import Domain, lists_labels

ID_SDTYPES = ("categorical", "ordinal", "numerical")
"""What detection may take an id for, above all one that repeats."""

_PATTERNS = {"id": "sdv-id-[a-zA-Z]{6}", "unknown": "sdv-pii-[a-z0-9]{5}"}
_FIRST_SERIALS = 10_000_000
_MOST_ROWS_PER_UNIT = 100_000


class Unit(NamedTuple):
    """What a neighbouring table adds or removes."""

    columns: list[str]  # none if each row is a unit
    bound: int | None  # on a unit's rows; None to learn it

    @property
    def whom(self) -> str:
        """In short, for a unit that the metadata implies."""
        return f"each {self.columns[0]}" if self.columns else "each row"

    def describe(self) -> str:
        if not self.columns:
            return "each row"
        return f"the rows with the same {', '.join(self.columns)}, up to {self.bound} of them"


def keys_of(table: Mapping[str, Any]) -> list[str]:
    return [name for name in (table.get("primary_key"), *table.get("alternate_keys", [])) if name]


def _named_like_ids(table: Mapping[str, Any], domain: Domain) -> list[str]:
    """Less those whose labels are public, as the branches of a firm may be."""
    return [
        name
        for name, one in table["columns"].items()
        if one["sdtype"] in ID_SDTYPES and names_a_key(name) and not lists_labels(domain, name)
    ]


def choose_unit(table: Mapping[str, Any], domain: Domain, unit: Any, bound: int | None) -> Unit:
    """`unit` is the user's: columns, False for none, or None to go by the metadata."""
    check_whole("max_rows_per_unit", bound, 1, optional=True, most=_MOST_ROWS_PER_UNIT)
    names = _implied_unit(table, domain) if unit is None else column_names("unit", unit, table["columns"])
    if names:
        return Unit(names, bound)
    if bound not in (None, 1):
        raise InputError(f"max_rows_per_unit is {bound}, but no column tells whose a row is. Give unit too.")
    # Raising for a key that repeats would tell that it does. Its further rows are left out instead.
    return Unit(keys_of(table)[:1] if unit is None else [], 1)


def _implied_unit(table: Mapping[str, Any], domain: Domain) -> list[str]:
    """The sequence key, or the one id that is not a key.

    Whether an id does repeat is a fact about the rows, so one that is not a key is taken to.
    """
    columns = table["columns"]
    if sequence_key := column_names("unit", table.get("sequence_key"), columns):
        return sequence_key
    ids = [name for name, one in columns.items() if one["sdtype"] == "id" and name not in keys_of(table)]
    # A name alone is too little to go by: were a shop's id the unit, next to nothing would be left.
    doubtful = _named_like_ids(table, domain)
    if doubtful or len(ids) > 1:
        raise InputError(
            f"The ids {ids + doubtful} may each repeat. Give unit (--unit) the one that tells whom a row "
            "is about, or unit=False (--no-unit) if nobody has several rows."
        )
    return ids


def warn_of_people(table: Mapping[str, Any], unit: Unit) -> None:
    """For a unit that the user did not choose."""
    personal = [
        name
        for name, one in table["columns"].items()
        if one["sdtype"] not in (*MODELLED_SDTYPES, "id") and name not in keys_of(table)
    ]
    if personal:
        warn_user(
            f"The guarantee is for {unit.whom}, yet {personal} may name people who have several. Give unit (--unit) "
            "the column that tells whom a row is about, or unit=False (--no-unit) if nobody has several rows."
        )


def made_up(name: str, column: ColumnMetadata, dtype: Any, is_key: bool, locales: Sequence[str]) -> MadeUp:
    """How a column that is not modelled gets its values."""
    maker = _maker(column, dtype, is_key, locales)
    return MadeUp(
        name,
        "by its sdtype alone, anew for each row",
        maker,
        dtype=dtype,
        is_unique=is_key or column["sdtype"] == "id",
        is_sequential=is_key and isinstance(maker, Faked),
    )


def _maker(column: ColumnMetadata, dtype: Any, is_key: bool, locales: Sequence[str]) -> Maker:
    sdtype = column["sdtype"]
    if sdtype not in _PATTERNS:
        faked = Faked(sdtype, list(locales), is_key)
        faked.functions(0)  # an sdtype that Faker lacks is refused before any budget is spent
        return faked
    pattern = column.get("regex_format")
    if pattern or dtype.kind not in "iuf":
        return Codes.of_regex(pattern or _PATTERNS[sdtype], dtype, pd.Index([]))
    capacity = min(_count_whole_numbers(dtype), UNLIMITED)
    return Serials(Numbering.of_range(0, min(_FIRST_SERIALS, capacity), capacity))


def _count_whole_numbers(dtype: Any) -> int:
    """How many, counting from 0, a numeric dtype holds exactly."""
    plain = getattr(dtype, "numpy_dtype", dtype)
    if plain.kind == "f":
        return 2 << np.finfo(plain).nmant
    return np.iinfo(plain).max + 1
