"""Totals and weights as numbers, from text such as "5,100", "51%" and "$2.5m" too."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.checks import require_columns, some

MULTIPLES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9, "trillion": 1e12}

_GROUPED = r"[1-9]\d{0,2}(?:[,\s'_]\d{3})+(?:\.\d*)?"
# A comma is a decimal mark only in a share, since "5,1" could be a slip for "5,100".
_UNGROUPED = r"\d+\.?\d*|\.\d+|0,\d+|\d+,\d\d?(?=\s?%)"
_TYPED_NUMBER = re.compile(
    rf"(?P<sign>-?)[$€£]?(?:(?P<grouped>{_GROUPED})|(?P<ungrouped>{_UNGROUPED}))"
    rf"\s?(?P<suffix>%|{'|'.join(MULTIPLES)})?"
)


def as_numbers(amounts: pd.Series, what: str, *, signed: bool = False) -> np.ndarray:
    """`amounts` as finite floats, negative only if `signed`. A bad one is named by `what` and its index."""
    typed = amounts
    if not pd.api.types.is_numeric_dtype(amounts):
        typed = amounts.astype(object).map(_typed_number)
    numbers = pd.to_numeric(typed, errors="coerce").astype("float64").to_numpy()
    is_bad = ~np.isfinite(numbers)
    if not signed:
        is_bad |= numbers < 0
    if is_bad.any():
        first = np.flatnonzero(is_bad)[:1]
        wanted = "a number" if signed else "a number from 0 up"
        raise InputError(
            f"{what} {some(amounts.index[first])} is {some(amounts.iloc[first])}. Give {wanted}."
        )
    return numbers


def _typed_number(amount: Any) -> Any:
    """The number that text spells. Any other single value is left for pandas to read."""
    if not isinstance(amount, str):
        return amount if pd.api.types.is_scalar(amount) else None
    found = _TYPED_NUMBER.fullmatch(amount.strip().casefold())
    if not found:
        return amount
    digits = re.sub(r"[^\d.]", "", found["grouped"] or found["ungrouped"].replace(",", "."))
    number = float(found["sign"] + digits)
    if found["suffix"] == "%":
        return number / 100
    return number * MULTIPLES.get(found["suffix"], 1)


def are_percentages(amounts: pd.Series) -> np.ndarray:
    """Which of them are written with a percent sign."""
    if pd.api.types.is_numeric_dtype(amounts):
        return np.zeros(len(amounts), bool)
    return amounts.astype(str).str.strip().str.endswith("%").to_numpy(bool, na_value=False)


def read_weights(frame: pd.DataFrame, weights: Any, argument: str) -> np.ndarray:
    """Sample weights, from a column's name or a number for each row.

    A Series of the same rows in another order is aligned.
    """
    if pd.api.types.is_scalar(weights):
        require_columns((weights,), frame.columns)
        weights = frame[weights]
    if np.shape(weights) != (len(frame),):
        raise InputError(
            f"{argument} has shape {np.shape(weights)} for {len(frame)} rows. Give one number for each row."
        )
    if isinstance(weights, pd.Series) and frame.index.is_unique and frame.index.isin(weights.index).all():
        weights = weights.reindex(frame.index)
    numbers = as_numbers(pd.Series(weights).set_axis(frame.index), "The sample weight of row")
    if not numbers.any():
        raise InputError("No row has a sample weight above zero. Give at least one.")
    return numbers
