"""Tell each column's sdtype from its values and its name.

SDV's own detection goes by names, and takes any column of distinct integers for a key. Such columns
are then replaced with noise, which ruins a latitude, a `has_email` or an amount. Here a name counts only
where the values bear it out. No ranges are recorded, since they would be real people's extremes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.hints import Hint, names_a_key, names_a_measure, personal_sdtype, read_name
from sdv_nogan2.columns.numbers import PLAIN_NUMBERS
from sdv_nogan2.columns.numerals import are_spread_evenly
from sdv_nogan2.columns.reading import read_text, read_type
from sdv_nogan2.columns.sdtypes import LONG_NUMBER_SDTYPES, MODELLED_SDTYPES, PLACE_SDTYPES, metadata_for
from sdv_nogan2.common.datetimes import detect_compact_pattern
from sdv_nogan2.errors import InputError

_FEW_VALUES = 10
_ROWS_PER_VALUE = 5
"""So few values, each held by so many rows, are codes or answers."""

_NEARLY_UNIQUE = 0.9
"""Text that is distinct in this share of rows names records, and must not be replayed."""

_SMALLEST_LONG_NUMBER = 100_000
_MARKS = {
    "email": "@",
    **dict.fromkeys((*LONG_NUMBER_SDTYPES, "iban", "ipv4_address", "ipv6_address"), r"\d"),
}
"""What every real value of an sdtype holds."""

_N_EXAMPLES = 1000


def detect_table(frame: pd.DataFrame) -> dict[str, Any]:
    """SDV's description of one table. Its primary key is the first id that is unique and never missing."""
    table: dict[str, Any] = {"columns": {}}
    for label, values in frame.items():
        name = str(label)
        if name in table["columns"]:
            raise InputError(f"The column name {name!r} repeats. Rename one of them.")
        column = _describe_column(name, values.dropna())
        table["columns"][name] = column
        if column["sdtype"] == "id" and values.is_unique and not values.hasnans:
            table.setdefault("primary_key", name)
    return table


def describe_values(values: pd.Series) -> dict[str, Any]:
    """A column's description by its values alone: numerical, datetime (text with its format) or categorical."""
    return read_type(values.dropna()).as_metadata()


def sdtype_of(values: pd.Series) -> str:
    """Numerical, datetime or categorical, by the values alone."""
    return read_type(values.dropna()).sdtype


def needlessly_made_up(frame: pd.DataFrame, table: Mapping[str, Any]) -> dict[str, str]:
    """The plain columns that `table`, SDV's description, would replace with noise, each with its right sdtype."""
    found = {}
    for label, values in frame.items():
        name = str(label)
        given = Description.read(table["columns"].get(name, {}))
        # Whoever wrote a pattern for the ids meant them to be made up.
        if given.sdtype is None or not given.is_made_up or given.regex_format is not None:
            continue
        present = values.dropna()
        if present.empty:
            continue
        detected = _describe_column(name, present)["sdtype"]
        if detected in MODELLED_SDTYPES and _is_surely_plain(name, present, given.sdtype, detected):
            found[name] = detected
    return found


def _describe_column(name: str, present: pd.Series) -> dict[str, Any]:
    """A column's entry in SDV's metadata, given its values that are not null."""
    if present.empty:
        return {"sdtype": "categorical"}
    if pd.api.types.infer_dtype(present) == "boolean":
        return {"sdtype": "boolean"}
    reading = read_type(present)
    if reading.kind != "label" and not _is_whole(present):
        return reading.as_metadata()
    is_a_key = names_a_key(name) and present.is_unique
    if not is_a_key and (pattern := detect_compact_pattern(present)):
        return {"sdtype": "datetime", "datetime_format": pattern}
    try:
        n_distinct = present.nunique()
    except TypeError as error:
        raise InputError(f"Column {name!r} holds lists or the like ({error}). Turn them to text.") from error
    if n_distinct <= _FEW_VALUES and n_distinct * _ROWS_PER_VALUE <= len(present):
        return {"sdtype": "categorical"}
    if reading.kind == "number":
        return metadata_for(_sdtype_of_whole_numbers(name, present, n_distinct))
    return metadata_for(_sdtype_of_text(name, present, n_distinct))


def _is_whole(present: pd.Series) -> bool:
    if pd.api.types.infer_dtype(present) not in PLAIN_NUMBERS:
        return False
    numbers = present.to_numpy(float)
    return bool((np.isfinite(numbers) & (numbers == numbers.round())).all())


def _sdtype_of_whole_numbers(name: str, present: pd.Series, n_distinct: int) -> str:
    """They are amounts, unless the heading says otherwise or they count the rows."""
    personal = personal_sdtype(name)
    if names_a_key(name):
        return _sdtype_of_key(n_distinct, len(present))
    if personal == "postcode":
        return _sdtype_of_place(personal, n_distinct, len(present))
    if personal in LONG_NUMBER_SDTYPES and present.median() >= _SMALLEST_LONG_NUMBER:
        return personal
    if n_distinct == len(present) > _FEW_VALUES and _counts_rows(present) and not names_a_measure(name):
        return "id"
    return "numerical"


def _sdtype_of_text(name: str, present: pd.Series, n_distinct: int) -> str:
    """It is categories, unless the heading says otherwise or nearly every row has its own."""
    personal = personal_sdtype(name)
    if _are_periods_or_amounts(name, present):
        return "categorical"
    if names_a_key(name):
        return _sdtype_of_key(n_distinct, len(present))
    if personal in PLACE_SDTYPES:
        return _sdtype_of_place(personal, n_distinct, len(present))
    if personal and _bears_out(present, personal):
        return personal
    is_unique = n_distinct > max(_FEW_VALUES, _NEARLY_UNIQUE * len(present))
    if is_unique and read_name(name).hint is not Hint.REGION:
        return "id"
    return "categorical"


def _sdtype_of_key(n_distinct: int, n_rows: int) -> str:
    return "categorical" if n_distinct * _ROWS_PER_VALUE <= n_rows else "id"


def _sdtype_of_place(sdtype: str, n_distinct: int, n_rows: int) -> str:
    return "categorical" if 2 * n_distinct <= n_rows else sdtype


def _are_periods_or_amounts(name: str, present: pd.Series) -> bool:
    """SDV has no sdtype for these but "categorical". A fit reads them for what they are."""
    reading = read_text(np.asarray(pd.unique(present), object))
    if reading.kind == "period" or reading.is_measured:
        return True
    return reading.kind in ("amount", "digits") and not names_a_key(name) and personal_sdtype(name) is None


def _counts_rows(numbers: pd.Series) -> bool:
    return numbers.min() in (0, 1) and numbers.max() <= len(numbers) and numbers.is_monotonic_increasing


def _bears_out(present: pd.Series, sdtype: str) -> bool:
    """Whether any of the first values has what every value of that sdtype has."""
    return bool(present.iloc[:_N_EXAMPLES].astype(str).str.contains(_MARKS.get(sdtype, "")).any())


def _is_surely_plain(name: str, present: pd.Series, given: str, detected: str) -> bool:
    """Whether detection is to be believed over the metadata.

    Often it is not: repeated ids and names are detected as categories, and random ids as numbers.
    """
    hint, says_id = read_name(name)
    if says_id or names_a_key(name):
        return False
    if detected == "datetime":
        return given in ("id", "unknown")
    if detected == "numerical":
        if not _is_whole(present) or names_a_measure(name):
            return True
        return hint is Hint.NONE and not _could_be_ids(present.to_numpy(float))
    if given in ("id", "unknown") and detected == "categorical" and _are_periods_or_amounts(name, present):
        return True
    is_place = hint is Hint.REGION or personal_sdtype(name) in PLACE_SDTYPES
    return detected == "boolean" or is_place or not _bears_out(present, given)


def _could_be_ids(numbers: np.ndarray) -> bool:
    """Ids come in order, or are all as long, or are spread evenly. Amounts crowd in the middle or at one end."""
    distinct = pd.unique(numbers)
    is_in_order = (np.diff(distinct) > 0).all()
    is_long = distinct.min() >= _SMALLEST_LONG_NUMBER and np.ptp(np.log10(distinct).astype(int)) == 0
    return bool(is_in_order or is_long or are_spread_evenly(distinct))
