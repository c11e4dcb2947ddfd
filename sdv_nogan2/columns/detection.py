"""Tell each column's sdtype from its values and its name.

SDV's own detection goes by names, and takes any column of distinct integers for a key. Such columns
are then replaced with noise, which ruins a latitude, a `has_email` or an amount. Here a name counts only
where the values bear it out. No ranges are recorded, since they would be real people's extremes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.hints import Hint, names_a_key, names_a_measure, personal_sdtype, read_name
from sdv_nogan2.columns.numerals import Numerals, are_usual_markers, read_bound, read_numerals
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.common.datetimes import detect_compact_pattern, detect_pattern
from sdv_nogan2.common.periods import period_starts
from sdv_nogan2.errors import InputError

_WHOLE_KINDS = ("integer", "floating", "mixed-integer-float")
_NUMBER_KINDS = (*_WHOLE_KINDS, "decimal", "timedelta", "timedelta64")
_DATE_KINDS = ("datetime64", "datetime", "date")
"""As `infer_dtype` of pandas names them."""

# So few values, each held by several rows, are codes or answers.
_FEW_VALUES = 10
_ROWS_PER_VALUE = 5
# Text that is distinct in this share of rows names records, and must not be replayed.
_NEARLY_UNIQUE = 0.9
_PLACES = ("city", "postcode")
_LONG_NUMBERS = ("phone_number", "ssn", "credit_card_number")
_SMALLEST_LONG_NUMBER = 100_000
_MARKS = {"email": "@", **dict.fromkeys((*_LONG_NUMBERS, "iban", "ipv4_address", "ipv6_address"), r"\d")}
"""What every real value of an sdtype holds."""

_N_EXAMPLES = 1000


def detect_table(frame: pd.DataFrame) -> dict[str, Any]:
    """SDV's description of one table. Its primary key is the first id that is unique and never missing."""
    table: dict[str, Any] = {"columns": {}}
    for label, values in frame.items():
        if (name := str(label)) in table["columns"]:
            raise InputError(f"The column name {name!r} repeats. Rename one of them.")
        table["columns"][name] = column = _describe_column(name, values.dropna())
        if column["sdtype"] == "id" and values.is_unique and not values.hasnans:
            table.setdefault("primary_key", name)
    return table


def describe_values(values: pd.Series) -> dict[str, Any]:
    """A column's description by its values alone: numerical, datetime (text with its format) or categorical."""
    present = values.dropna()
    kind = pd.api.types.infer_dtype(present)
    if kind == "time":
        has_fractions = any(time.microsecond for time in present)
        return {"sdtype": "datetime", "datetime_format": "%H:%M:%S" + ".%f" * has_fractions}
    if kind == "string" and len(present) and (pattern := detect_pattern(present)):
        return {"sdtype": "datetime", "datetime_format": pattern}
    return {
        "sdtype": "numerical"
        if kind in _NUMBER_KINDS
        else "datetime"
        if kind in _DATE_KINDS
        else "categorical"
    }


def sdtype_of(values: pd.Series) -> str:
    """Numerical, datetime or categorical, by the values alone."""
    return describe_values(values)["sdtype"]


def needlessly_made_up(frame: pd.DataFrame, table: Mapping[str, Any]) -> dict[str, str]:
    """The plain columns that `table`, SDV's description, would replace with noise, each with its right sdtype."""
    found = {}
    for label, values in frame.items():
        name = str(label)
        given = table["columns"].get(name, {})
        sdtype = given.get("sdtype", "categorical")
        is_made_up = sdtype == "id" or (sdtype not in MODELLED_SDTYPES and given.get("pii", True))
        # Whoever wrote a pattern for the ids meant them to be made up.
        if is_made_up and "regex_format" not in given and len(present := values.dropna()):
            detected = _describe_column(name, present)["sdtype"]
            if detected in MODELLED_SDTYPES and _is_surely_plain(name, present, sdtype, detected):
                found[name] = detected
    return found


def _describe_column(name: str, present: pd.Series) -> dict[str, Any]:
    if present.empty:
        return {"sdtype": "categorical"}
    if pd.api.types.infer_dtype(present) == "boolean":
        return {"sdtype": "boolean"}
    description = describe_values(present)
    if description["sdtype"] != "categorical" and not _is_whole(present):
        return description
    if not (names_a_key(name) and present.is_unique) and (pattern := detect_compact_pattern(present)):
        return {"sdtype": "datetime", "datetime_format": pattern}
    try:
        sdtype = _sdtype_of_labels(name, present, is_number=description["sdtype"] == "numerical")
    except TypeError as error:
        raise InputError(f"Column {name!r} holds lists or the like ({error}). Turn them to text.") from error
    return {"sdtype": sdtype} if sdtype in (*MODELLED_SDTYPES, "id") else {"sdtype": sdtype, "pii": True}


def _is_whole(present: pd.Series) -> bool:
    if pd.api.types.infer_dtype(present) not in _WHOLE_KINDS:
        return False
    numbers = present.to_numpy(float)
    return bool((np.isfinite(numbers) & (numbers == numbers.round())).all())


def _sdtype_of_labels(name: str, present: pd.Series, is_number: bool) -> str:
    """Text and whole numbers, which may be categories, amounts, ids or personal details."""
    n_distinct, personal = present.nunique(), personal_sdtype(name)
    is_shared = n_distinct * _ROWS_PER_VALUE <= len(present)
    if is_shared and n_distinct <= _FEW_VALUES:
        return "categorical"
    if not is_number and _are_periods_or_amounts(name, present):
        return "categorical"
    if names_a_key(name):
        return "categorical" if is_shared else "id"
    if personal in _PLACES and not (is_number and personal == "city"):
        return "categorical" if 2 * n_distinct <= len(present) else personal
    if is_number:
        if personal in _LONG_NUMBERS and present.median() >= _SMALLEST_LONG_NUMBER:
            return personal
        counts_rows = n_distinct == len(present) > _FEW_VALUES and _counts_rows(present)
        return "id" if counts_rows and not names_a_measure(name) else "numerical"
    if personal and _bears_out(present, personal):
        return personal
    is_unique = n_distinct > max(_FEW_VALUES, _NEARLY_UNIQUE * len(present))
    return "id" if is_unique and read_name(name)[0] is not Hint.REGION else "categorical"


def _are_periods_or_amounts(name: str, present: pd.Series) -> bool:
    """SDV has no sdtype for these but "categorical". A fit reads them for what they are."""
    labels = pd.unique(present)
    if period_starts(labels) is not None:
        return True
    if (numerals := read_numerals(labels)) is None:
        return False
    if numerals.are_measured:
        return True
    return bool(numerals.markers) and not names_a_key(name) and personal_sdtype(name) is None


def are_surely_amounts(numerals: Numerals) -> bool:
    """Whole numbers may as well be codes or people's ids, unless they have usual markers and crowd together."""
    if numerals.are_measured or any(map(read_bound, numerals.markers)):
        return True
    return bool(are_usual_markers(numerals.markers).any()) and not _are_spread_evenly(numerals.numbers)


def _counts_rows(numbers: pd.Series) -> bool:
    return numbers.min() in (0, 1) and numbers.max() <= len(numbers) and numbers.is_monotonic_increasing


def _bears_out(present: pd.Series, sdtype: str) -> bool:
    return bool(present.iloc[:_N_EXAMPLES].astype(str).str.contains(_MARKS.get(sdtype, "")).any())


def _is_surely_plain(name: str, present: pd.Series, given: str, detected: str) -> bool:
    """Repeated ids and names are detected as categories, and random ids as numbers. Metadata knows better."""
    hint, says_id = read_name(name)
    if says_id or names_a_key(name):
        return False
    if detected == "datetime":
        return given in ("id", "unknown")
    if detected == "numerical":
        return (
            not _is_whole(present)
            or names_a_measure(name)
            or (hint is Hint.NONE and not _could_be_ids(present.to_numpy(float)))
        )
    if given in ("id", "unknown") and detected == "categorical" and _are_periods_or_amounts(name, present):
        return True
    is_place = hint is Hint.REGION or personal_sdtype(name) in _PLACES
    return detected == "boolean" or is_place or not _bears_out(present, given)


def _could_be_ids(numbers: np.ndarray) -> bool:
    """Ids come in order, or are all as long, or are spread evenly. Amounts crowd in the middle or at one end."""
    distinct = pd.unique(numbers)
    is_in_order = (np.diff(distinct) > 0).all()
    is_long = distinct.min() >= _SMALLEST_LONG_NUMBER and np.ptp(np.log10(distinct).astype(int)) == 0
    return bool(is_in_order or is_long or _are_spread_evenly(distinct))


def _are_spread_evenly(distinct: np.ndarray) -> bool:
    # Of evenly spread numbers a fifth fall in each fifth of the range, give or take three standard errors.
    shortfall = len(distinct) / 5 - np.histogram(distinct, 5)[0].min()
    return bool(shortfall <= max(len(distinct) / 10, 1.2 * len(distinct) ** 0.5))
