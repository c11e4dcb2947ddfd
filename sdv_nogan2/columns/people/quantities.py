"""Labels that are really numbers, dates or times."""

import math
import re
from itertools import filterfalse, islice, zip_longest

import numpy as np
import pandas as pd

from sdv_nogan2.columns.detection import describe_values
from sdv_nogan2.columns.numerals import are_usual_markers, read_numerals
from sdv_nogan2.columns.people.looks import Look, look_of
from sdv_nogan2.common.periods import period_starts

_CLOCK = r"([01]?\d|2[0-4]):?[0-5]\d"
_MEASURE = r"(?=.* )\d[\d.]* ?[a-z]{1,6}(( x)? \d[\d.]*( ?[a-z]{1,6})?)*"
_COMPOUND = re.compile(
    rf"\s*(\d{{1,3}}([:/x×]\d{{1,3}}){{1,2}}( ?[AaPp][Mm])?|{_CLOCK} ?- ?{_CLOCK}|{_MEASURE})\s*"
)
_MOST_COMPOUNDS = 10_000
_MOST_MARKERS = 5


def quantity_description(labels: pd.Index) -> dict[str, str] | None:
    """SDV's description of labels that are all numbers, durations, dates or times, and None for any others.

    Numbers among markers such as "." also have a `decimal_mark`. Calendar periods that no date format spells,
    and compounds such as "120/80", stay categorical: so few exist that their labels name nobody.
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
    if _are_short_compounds(labels):
        return description
    numerals = read_numerals(labels)
    if numerals is not None and numerals.are_amounts:
        return {"sdtype": "numerical", "decimal_mark": numerals.decimal_mark}
    return None


def _are_short_compounds(labels: pd.Index) -> bool:
    """Such as "9:45", "120/80" and "1h 20m", but for the usual markers, and with few ways to combine their parts."""
    others = list(islice(filterfalse(_COMPOUND.fullmatch, map(str, labels)), _MOST_MARKERS + 1))
    if len(others) > min(_MOST_MARKERS, len(labels) / 2) or not are_usual_markers(others).all():
        return False
    parts = zip_longest(*(re.findall(r"\d+|[a-z]+", str(label)) for label in labels))
    return math.prod(len(set(part)) for part in parts) <= _MOST_COMPOUNDS
