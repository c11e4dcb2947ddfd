"""Refuse a table whose people plainly have several rows, when the user has not said whom a row is about.

This reads the real rows with no noise, so it is outside the guarantee. It runs before any budget is spent, and all
that leaves it is whether it raises, with the names of the columns at fault.
"""

import contextlib
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people import find_people
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.private.curator import number_units
from sdv_nogan2.model.private.domain import Domain, lists_labels
from sdv_nogan2.model.private.keys import text_of
from sdv_nogan2.model.private.people import Unit

# Below both of these, the repeats may be namesakes, or a few records that were entered twice.
_PLAIN_SHARE = 0.1
_PLAIN_SIZE = 10


def refuse_repeated_people(frame: pd.DataFrame, table: Mapping[str, Any], domain: Domain, unit: Unit) -> None:
    """`unit` is the one that the metadata implies. Columns whose labels `domain` lists are taken to name nobody."""
    names = [name for name in table["columns"] if not lists_labels(domain, name)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a warning may quote a cell
        found = _search(frame, table, names, unit)
    if not found:
        return
    raise InputError(
        f"The guarantee would be for {unit.whom}, yet several of those have the same {found}, and seem to be about "
        "one person. Give unit (--unit) the column or columns that tell whom a row is about, or unit=False "
        "(--no-unit) if nobody has several rows. No budget was spent."
    )


def _search(frame: pd.DataFrame, table: Mapping[str, Any], names: list[str], unit: Unit) -> list[str]:
    """The columns at fault. No cell can make this raise, since the error would tell that the cell is there."""
    with contextlib.suppress(Exception):
        return _repeated_among(frame, table, names, unit)
    # A column that cannot be searched must not hide the people in another.
    for name in names:
        with contextlib.suppress(Exception):
            if found := _repeated_among(frame, table, [name], unit):
                return found
    return []


def _repeated_among(frame: pd.DataFrame, table: Mapping[str, Any], names: list[str], unit: Unit) -> list[str]:
    columns = {name: table["columns"][name] for name in names}
    cells = {name: _searchable(frame[name], columns[name]["sdtype"]) for name in names}
    # The search would take a sequence key for the unit, and look no further.
    described = {key: value for key, value in table.items() if key != "sequence_key"}
    people = find_people(pd.DataFrame(cells, copy=False), described | {"columns": columns})
    if not people.units.repeat:
        return []
    pairs = pd.DataFrame({"person": people.units.of_rows, "unit": number_units(frame, unit.columns)})
    units_of_each = np.bincount(pairs.drop_duplicates()["person"])
    share_of_repeats = 1 - len(units_of_each) / units_of_each.sum()
    if share_of_repeats < _PLAIN_SHARE and units_of_each.max() < _PLAIN_SIZE:
        return []
    return list(people.unit_columns)


def _searchable(column: pd.Series, sdtype: str) -> pd.Series:
    """The column with cells of one kind. No row was validated, so it may hold lists, or words among numbers."""
    column = column.reset_index(drop=True)
    if column.dtype != object:
        return column
    if pd.api.types.infer_dtype(column) not in ("string", "integer", "floating"):
        column = column.map(text_of)
    if sdtype == "numerical":
        return pd.to_numeric(column, errors="coerce")
    return column
