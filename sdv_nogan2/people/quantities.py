"""Labels that are really numbers, dates or times."""

import re
from itertools import filterfalse, islice

import numpy as np
import pandas as pd

from sdv_nogan2.columns.detection import are_surely_amounts, describe_values
from sdv_nogan2.columns.numerals import are_usual_markers, read_numerals
from sdv_nogan2.people.looks import Look, look_of
from sdv_nogan2.periods import period_starts

_CLOCK_TIME = re.compile(r"\s*\d\d?:\d\d( ?[AaPp][Mm])?\s*")
_MOST_MARKERS = 5


def quantity_description(labels: pd.Index) -> dict[str, str] | None:
    """SDV's description of labels that are all numbers, durations, dates or times, and None for any others.

    Numbers among markers such as "." also have a `decimal_mark`. Calendar periods that no date format spells,
    and clock times among markers, stay categorical: so few exist that their labels name nobody.
    """
    kind = pd.api.types.infer_dtype(labels)
    if kind == "integer" and look_of(labels) is not Look.CODE:
        return None
    if kind in ("floating", "mixed-integer-float"):
        numbers = labels.to_numpy(float)
        if not (np.isfinite(numbers).all() and (numbers % 1).any()):
            return None
    description = describe_values(labels.to_series())
    if description["sdtype"] != "categorical" or period_starts(labels) is not None:
        return description
    if _are_clock_times(labels):
        return description
    numerals = read_numerals(labels)
    if numerals is not None and are_surely_amounts(numerals):
        return {"sdtype": "numerical", "decimal_mark": numerals.decimal_mark}
    return None


def _are_clock_times(labels: pd.Index) -> bool:
    """To the minute, but for blanks and the usual markers."""
    others = list(islice(filterfalse(_CLOCK_TIME.fullmatch, map(str, labels)), _MOST_MARKERS + 1))
    return len(others) <= min(_MOST_MARKERS, len(labels) / 2) and bool(are_usual_markers(others).all())
