"""What can be wrong with the metadata of one column."""

import re
import sys
from collections.abc import Callable, Iterator
from datetime import datetime
from importlib import import_module
from numbers import Real
from typing import Any

import pandas as pd

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.made_up.faked import Faked
from sdv_nogan2.common.datetimes import parse
from sdv_nogan2.errors import InputError

_REGEX_PARSER = import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_SIMPLE_OPERATIONS = ("LITERAL", "RANGE", "ANY", "CATEGORY", "AT")

_PERSONAL = "any other"
_FIELDS = {
    "V1": {
        "numerical": ["computer_representation"],
        "datetime": ["datetime_format"],
        "categorical": ["order", "order_by"],
        "boolean": [],
        "id": ["regex_format"],
        "unknown": ["pii"],
        _PERSONAL: ["pii"],
    },
    "V2": {
        "numerical": ["range_min", "range_max", "decimal_places", "range_is_nullable"],
        "datetime": ["datetime_format", "range_min", "range_max", "range_is_nullable"],
        "categorical": ["range_values", "high_cardinality", "range_is_nullable"],
        "ordinal": ["range_values", "high_cardinality", "range_is_nullable"],
        "boolean": ["range_is_nullable"],
        "id": ["regex_format", "range_is_nullable"],
        "unknown": ["pii", "range_is_nullable"],
        _PERSONAL: ["pii", "range_is_nullable"],
    },
}
"""The fields that each sdtype may have, in the layouts of SDV 1 and SDV 2."""

_REPRESENTATIONS = ["Float", "Float32", "Float64"]
_REPRESENTATIONS += [f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)]


def is_personal_sdtype(sdtype: str) -> bool:
    """Whether Faker can make values of this kind, such as "email"."""
    try:
        Faked(sdtype, ["en_US"]).functions(0)
    except (InputError, TypeError):
        return False
    return True


def is_simple_regex(pattern: Any) -> bool:
    """Whether ids can be made from it: it has characters, sets, groups and repeats, but no choice or negation."""
    try:
        return _are_simple(_REGEX_PARSER.parse(pattern))
    except (re.error, TypeError):
        return False


def _are_simple(parts: Any) -> bool:
    for operation, argument in parts:
        if operation.name == "IN":
            is_simple = _are_simple(argument)
        elif operation.name in ("MAX_REPEAT", "SUBPATTERN"):
            is_simple = _are_simple(argument[-1])
        else:
            is_simple = operation.name in _SIMPLE_OPERATIONS
        if not is_simple:
            return False
    return True


def _is_date_format(pattern: Any) -> bool:
    """A code that strftime does not know comes through it unchanged."""
    try:
        return "%" not in datetime(2000, 1, 1).strftime(pattern)
    except (ValueError, TypeError):
        return False


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool)


def _is_count(value: Any) -> bool:
    return type(value) is int and value >= 0


def _are_labels(value: Any) -> bool:
    if not isinstance(value, list) or not value:
        return False
    return all(pd.api.types.is_scalar(label) and pd.notna(label) for label in value)


_VALUES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "pii": (_is_flag, "true or false"),
    "range_is_nullable": (_is_flag, "true or false"),
    "high_cardinality": (_is_flag, "true or false"),
    "decimal_places": (_is_count, "a whole number of 0 or more"),
    "range_values": (_are_labels, "a list of one label or more, none of them null"),
    "order": (_are_labels, "a list of one label or more, none of them null"),
    "order_by": (["numerical_value", "alphabetical"].__contains__, "'numerical_value' or 'alphabetical'"),
    "computer_representation": (_REPRESENTATIONS.__contains__, f"one of {_REPRESENTATIONS}"),
    "datetime_format": (_is_date_format, "a strftime format, such as '%Y-%m-%d'"),
    "regex_format": (is_simple_regex, "a regex of characters, sets and repeats, such as 'ID-[0-9]{4}'"),
}
"""For each field, a test of its value, and what to give instead."""


def column_faults(column: ColumnMetadata, spec_version: str) -> Iterator[str]:
    """Each fault, as words that follow the column's name."""
    fields_by_sdtype = _FIELDS[spec_version]
    sdtype = column["sdtype"]
    if sdtype == _PERSONAL or not (sdtype in fields_by_sdtype or is_personal_sdtype(sdtype)):
        choices = [one for one in fields_by_sdtype if one != _PERSONAL]
        yield f"has the unknown sdtype {sdtype!r}. Give one of {choices}, or a kind of PII such as 'email'."
        return
    allowed = ["sdtype", *fields_by_sdtype.get(sdtype, fields_by_sdtype[_PERSONAL])]
    faults = list(_field_faults(column, allowed))
    if faults:
        yield from faults
        return
    if column.get("high_cardinality") and "range_values" in column:
        yield "has both high_cardinality and range_values. Keep one of them."
    if "order" in column and "order_by" in column:
        yield "has both order and order_by. Keep one of them."
    yield from _range_faults(column)


def _field_faults(column: ColumnMetadata, allowed: list[str]) -> Iterator[str]:
    for field, value in column.items():
        if field not in allowed:
            yield f"has the field {field!r}, but a {column['sdtype']} column takes only {allowed}."
        elif field in _VALUES:
            is_valid, remedy = _VALUES[field]
            if not is_valid(value):
                yield f"has the {field} {value!r}. Give {remedy}."


def _range_faults(column: ColumnMetadata) -> Iterator[str]:
    ends = []
    for field in ("range_min", "range_max"):
        if field not in column:
            continue
        end = column[field]
        if column["sdtype"] == "numerical":
            is_valid = isinstance(end, Real)
            remedy = "a number"
        else:
            end = parse(pd.Series([str(end)]), column.get("datetime_format")).dt.tz_localize(None).iloc[0]
            is_valid = pd.notna(end)
            remedy = "a date, in its datetime_format if it has one"
        if is_valid:
            ends.append(end)
        else:
            yield f"has the {field} {column[field]!r}. Give {remedy}."
    if ends != sorted(ends):
        yield "has a range_max below its range_min. Swap them."
