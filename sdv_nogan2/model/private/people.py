"""Whom the guarantee is for, and how their ids and names are made up. The metadata alone decides both."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.hints import names_a_key
from sdv_nogan2.columns.made_up.faked import Faked
from sdv_nogan2.columns.made_up.numbering import UNLIMITED, Numbering
from sdv_nogan2.columns.made_up.regexes import regex_alphabets
from sdv_nogan2.columns.made_up.serials import Serials
from sdv_nogan2.columns.made_up.shapes import Codes, Shape
from sdv_nogan2.columns.people.findings import column_names
from sdv_nogan2.columns.people.makers import Maker
from sdv_nogan2.columns.people.protection import MadeUp
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.errors import InputError

ID_SDTYPES = ("categorical", "ordinal", "numerical")
"""What detection may take an id for, above all one that repeats."""

_PATTERNS = {"id": "sdv-id-[a-zA-Z]{6}", "unknown": "sdv-pii-[a-z0-9]{5}"}
_FIRST_SERIALS = 10_000_000
_MOST_ROWS_PER_UNIT = 100_000


class Unit(NamedTuple):
    columns: list[str]  # none if each row is a unit
    bound: int | None  # on a unit's rows; None to learn it

    def describe(self) -> str:
        if not self.columns:
            return "each row"
        return f"the rows with the same {', '.join(self.columns)}, up to {self.bound} of them"


def keys_of(table: Mapping[str, Any]) -> list[str]:
    return [name for name in (table.get("primary_key"), *table.get("alternate_keys", [])) if name]


def _named_like_ids(table: Mapping[str, Any], domain: Mapping[str, Any]) -> list[str]:
    """Less those whose labels are public, as the branches of a firm may be."""
    return [
        name
        for name, one in table["columns"].items()
        if one["sdtype"] in ID_SDTYPES and names_a_key(name) and not isinstance(domain.get(name), list)
    ]


def choose_unit(table: Mapping[str, Any], domain: Mapping[str, Any], unit: Any, bound: int | None) -> Unit:
    """Whether an id does repeat is a fact about the rows, so one that is not a key is taken to."""
    check_whole("max_rows_per_unit", bound, 1, optional=True, most=_MOST_ROWS_PER_UNIT)
    columns, keys = table["columns"], keys_of(table)
    names = column_names("unit", table.get("sequence_key") if unit is None else unit, columns)
    if unit is None and not names:
        names = [name for name, one in columns.items() if one["sdtype"] == "id" and name not in keys]
        # A name alone is too little to go by: were a shop's id the unit, next to nothing would be left.
        if (doubtful := _named_like_ids(table, domain)) or len(names) > 1:
            raise InputError(
                f"The ids {names + doubtful} may each repeat. Give unit (--unit) the one that tells whom a row "
                "is about, or unit=False (--no-unit) if nobody has several rows."
            )
    if names:
        return Unit(names, bound)
    if bound not in (None, 1):
        raise InputError(f"max_rows_per_unit is {bound}, but no column tells whose a row is. Give unit too.")
    # Raising for a key that repeats would tell that it does. Its further rows are left out instead.
    return Unit(keys[:1] if unit is None else [], 1)


def warn_of_people(table: Mapping[str, Any], unit: Unit) -> None:
    """For a unit that the user did not choose."""
    personal = [
        name
        for name, one in table["columns"].items()
        if one["sdtype"] not in (*MODELLED_SDTYPES, "id") and name not in keys_of(table)
    ]
    if personal:
        whom = f"each {unit.columns[0]}" if unit.columns else "each row"
        warnings.warn(
            f"The guarantee is for {whom}, yet {personal} may name people who have several. Give unit (--unit) "
            "the column that tells whom a row is about, or unit=False (--no-unit) if nobody has several rows.",
            stacklevel=4,
        )


def made_up(name: str, column: ColumnMetadata, dtype: Any, is_key: bool, locales: Sequence[str]) -> MadeUp:
    sdtype, pattern = column["sdtype"], column.get("regex_format")
    maker: Maker
    if sdtype not in _PATTERNS:
        maker = Faked(sdtype, list(locales), is_key)
        maker.functions(0)
    elif pattern or dtype.kind not in "iuf":
        maker = Codes.of_shape(Shape.scattered(regex_alphabets(pattern or _PATTERNS[sdtype]), pd.Index([])))
    else:
        plain = getattr(dtype, "numpy_dtype", dtype)
        capacity = min(
            np.iinfo(plain).max + 1 if plain.kind != "f" else 2 << np.finfo(plain).nmant, UNLIMITED
        )
        maker = Serials(Numbering.of_range(0, min(_FIRST_SERIALS, capacity), capacity))
    reason, is_unique = "by its sdtype alone, anew for each row", is_key or sdtype == "id"
    is_sequential = is_key and isinstance(maker, Faked)
    return MadeUp(name, reason, maker, dtype=dtype, is_unique=is_unique, is_sequential=is_sequential)
