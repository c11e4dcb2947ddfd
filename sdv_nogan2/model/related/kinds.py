"""What a table's rows are, as far as its name and its headings tell."""

import re
from collections.abc import Mapping
from enum import IntEnum
from typing import Any

from sdv_nogan2.columns.hints import PUBLIC_HINTS, Hint, read_name

_SDTYPES_OF_PEOPLE = ("name", "first_name", "last_name", "email", "ssn")
_HEADINGS_OF_PEOPLE = (Hint.GIVEN_NAME, Hint.FAMILY_NAME, Hint.FULL_NAME)


class TableKind(IntEnum):
    """In the order of their claim on a row that refers to several."""

    THINGS = 0
    OTHER = 1
    PEOPLE = 2


def singulars(name: str) -> list[str]:
    """The name, and what it may be the plural of."""
    forms = [name, re.sub("(?i)s$", "", name), re.sub("(?i)es$", "", name), re.sub("(?i)ies$", "y", name)]
    return [form for form in dict.fromkeys(forms) if form]


def hint_of_table(name: str) -> Hint:
    hints = (read_name(form).hint for form in singulars(name))
    return next((hint for hint in hints if hint is not Hint.NONE), Hint.NONE)


def kind_of(name: str, table: Mapping[str, Any]) -> TableKind:
    """`table` is its part of SDV's metadata."""
    hint = hint_of_table(name)
    names_people = any(
        one["sdtype"] in _SDTYPES_OF_PEOPLE or read_name(column).hint in _HEADINGS_OF_PEOPLE
        for column, one in table["columns"].items()
    )
    if hint is Hint.PERSON or names_people:
        return TableKind.PEOPLE
    if hint in PUBLIC_HINTS:
        return TableKind.THINGS
    return TableKind.OTHER
