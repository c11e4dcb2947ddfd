"""Labels that are really numbers, dates or times."""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.detection import are_surely_amounts, describe_values
from sdv_nogan2.columns.numerals import read_numerals
from sdv_nogan2.people.looks import Look, look_of
from sdv_nogan2.periods import period_starts


def quantity_description(labels: pd.Index) -> dict[str, str] | None:
    """SDV's description of labels that are all numbers, durations, dates or times, and None for any others.

    Numbers among markers such as "." also have a `decimal_mark`. Calendar periods that no date format spells
    stay categorical, since their labels name nobody and their codec knows their order.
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
    numerals = read_numerals(labels)
    if numerals is not None and are_surely_amounts(numerals):
        return {"sdtype": "numerical", "decimal_mark": numerals.decimal_mark}
    return None
