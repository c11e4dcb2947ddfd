"""Totals and weights as numbers, from text such as "5,100", "51%", "$2.5m", "<5" and "5,100 ± 200" too."""

import re
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.totals.checks import require_columns, some

MULTIPLES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9, "trillion": 1e12}

_GROUPED = r"[1-9]\d{0,2}(?:[,\s'_]\d{3})+(?:\.\d*)?"
# A comma is a decimal mark only in a share, since "5,1" could be a slip for "5,100".
_UNGROUPED = r"\d+\.?\d*|\.\d+|0,\d+|\d+,\d\d?(?=\s?%)"
_TYPED_NUMBER = re.compile(
    rf"(?P<sign>-?)[$€£]?(?:(?P<grouped>{_GROUPED})|(?P<ungrouped>{_UNGROUPED}))"
    rf"\s?(?P<suffix>%|{'|'.join(MULTIPLES)})?"
)
_SUPPRESSED = re.compile(
    r"\W*(?:[^\W\d]\W*){0,3}|\W*(?:suppressed|confidential|withheld|missing|none|null|not \w+)\W*"
)
"""A mark is punctuation, a few letters, or both: "..", "x", "(X)", ": c"."""

_FLAGGED = re.compile(
    r"(.*[\d%])(?: [a-z]{1,3}| ?[(\[](?:[a-z]{1,3}|note \d+)[)\]]| ?[*†‡]+|[eprsuᴱᵖʳ])|[*#^]+ ?(\d.*)"
)
"""The Australian Bureau of Statistics puts its flags first."""

_WITH_ERROR = re.compile(r"(.+?) ?\(?(?:±|\+/?-) ?(.+?)\)?")
_BELOW = re.compile(r"(?P<sign><=|≤|<|less than|fewer than|under) ?(?P<end>.+)")
_ABOVE = re.compile(r"(?:>=?|≥) ?(.+)|(.+)\+")
_BETWEEN = re.compile(r"(.+?) ?(?:-|–|to) ?(.+)")


def read_figures(amounts: pd.Series, what: str, *, signed: bool = False) -> Figures:
    """Published amounts, of which some may be suppressed, or be intervals. A bad one is named as by `as_numbers`."""
    least = -np.inf if signed else 0.0
    if pd.api.types.is_numeric_dtype(amounts):
        numbers = amounts.to_numpy(np.float64, na_value=np.nan)
        figures = Figures.exact(numbers).where(
            ~np.isnan(numbers), Figures(*np.array([np.nan, least, np.inf]))
        )
    else:
        figures = Figures(*np.array([_figure(amount, least) for amount in amounts], float).reshape(-1, 3).T)
    is_bad = ~(figures.low <= figures.high) | np.isinf(figures.targets) | (figures.least < least)
    if is_bad.any():
        first = np.flatnonzero(is_bad)[:1]
        wanted = "a number" if signed else "a number from 0 up"
        raise InputError(
            f"{what} {some(amounts.index[first])} is {some(amounts.iloc[first])}. Give {wanted}, such as 510, "
            "'510 ± 20' or '<5', or leave it blank if it is not known."
        )
    return Figures(figures.targets, np.maximum(figures.low, least), figures.high)


def _figure(amount: Any, least: float) -> tuple[float, float, float]:
    """An amount's target, and the ends of its interval. All are NaN if it cannot be read."""
    if isinstance(amount, pd.Interval):
        return np.nan, _number(amount.left), _number(amount.right)
    if pd.isna(amount) is True:
        return np.nan, least, np.inf
    number = _number(amount)
    if not isinstance(amount, str) or not np.isnan(number):
        return number, number, number
    text = " ".join(amount.casefold().split())
    if text == "nil":
        return 0.0, 0.0, 0.0
    if _SUPPRESSED.fullmatch(text):
        return np.nan, least, np.inf
    if found := _WITH_ERROR.fullmatch(text):
        number = _number(found[1])
        error = _number(found[2])
        if "%" in found[1] and "%" not in found[2]:
            error /= 100
        elif "%" in found[2] and "%" not in found[1]:
            error *= abs(number)
        return number, number - error, number + error
    if found := _BELOW.fullmatch(text):
        end = _number(found["end"])
        # Fewer than 5 people are at most 4.
        is_count = found["sign"] not in ("<=", "≤") and found["end"].isdigit() and end > 1 and least == 0
        return np.nan, least, end - is_count
    if found := _ABOVE.fullmatch(text):
        return np.nan, _number(found[1] or found[2]), np.inf
    if found := _BETWEEN.fullmatch(text):
        low = found[1].removesuffix("%") + "%" * found[2].endswith("%")
        return np.nan, _number(low), _number(found[2])
    return np.nan, np.nan, np.nan


def _number(amount: Any) -> float:
    """One number, with any flag after it, such as Eurostat's "p" for provisional, left off. NaN if it is none."""
    try:
        return float(_typed_number(amount))
    except (TypeError, ValueError):
        flagged = isinstance(amount, str) and _FLAGGED.fullmatch(amount.strip().casefold())
        return _number(flagged[1] or flagged[2]) if flagged else np.nan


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
    return amounts.astype(str).str.contains(r"^[^±+]*%").to_numpy(bool, na_value=False)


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
