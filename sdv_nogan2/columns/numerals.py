"""Recognise text that is numbers, but for a few markers such as ".", "n/a" and "<0.1"."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.files import numbers as spelled
from sdv_nogan2.files.cells import are_missing_marks

_N_PROBED = 100
_STRAY_SHARE = 0.1
"""Of the distinct labels, this many may be neither numbers nor usual markers."""

_SIGN = r"\s?[%$€£¥₹]\s?"
_WORD = r" \pL+$"
_LONG_DIGITS = 5
"""Whole numbers that all have one length, of at least this, are codes."""

_MOST_DIGITS = 15
"""A float holds no more."""


class Numerals(NamedTuple):
    """A column's distinct labels."""

    numbers: np.ndarray
    markers: list[str]
    decimal_mark: str
    has_unit: bool  # such as "$", "%" or " kg"

    @property
    def are_measured(self) -> bool:
        """They have a unit, or more fractions than the odd "1,2" among codes."""
        return self.has_unit or bool(np.mean(self.numbers % 1 > 0) > _STRAY_SHARE)

    @property
    def are_amounts(self) -> bool:
        """Whole numbers may as well be codes or people's ids, unless they have usual markers and crowd together."""
        if self.are_measured or any(map(read_censored, self.markers)):
            return True
        return bool(are_usual_markers(self.markers).any()) and not are_spread_evenly(self.numbers)


class Censored(NamedTuple):
    """A marker such as "<0.1", which says only on which side of a limit the value lies."""

    is_below: bool
    limit: str


def read_numerals(labels: Collection[Any]) -> Numerals | None:
    """None unless the distinct labels are many, nearly all numbers, and no codes. Some must be text."""
    if len(labels) <= spelled.FEW_VALUES or not _begin_like_numbers(labels):
        return None
    if pd.api.types.infer_dtype(np.asarray(labels, object)) not in ("string", "mixed", "mixed-integer"):
        return None
    texts = _as_texts(labels)
    units = Counter(unit.strip().removesuffix("s") for unit in _units(texts))
    n_with_unit = max(units.values(), default=0)
    if units.total() - n_with_unit > _STRAY_SHARE * len(labels):
        return None
    tidy = _tidy(texts)
    mark = max(".,", key=lambda one: spelled.are_numbers(tidy, one).true_count)
    numbers = read_numbers(labels, mark)
    is_number = ~np.isnan(numbers)
    markers = texts.filter(~is_number).to_pylist()
    n_strays = np.count_nonzero(~are_usual_markers(markers))
    if is_number.sum() <= spelled.FEW_VALUES or n_strays > _STRAY_SHARE * len(labels):
        return None
    numerals = Numerals(numbers[is_number], markers, mark, 2 * n_with_unit > len(labels))
    if _are_codes(texts.filter(is_number), numerals):
        return None
    return numerals


def read_numbers(labels: Collection[Any], decimal_mark: str) -> np.ndarray:
    """Floats, and NaN for each marker."""
    tidy = _tidy(_as_texts(labels, decimal_mark))
    is_number = spelled.are_numbers(tidy, decimal_mark)
    numbers = np.full(len(tidy), np.nan)
    found = spelled.to_numbers(tidy.filter(is_number), decimal_mark)
    numbers[is_number.to_numpy(zero_copy_only=False)] = found.to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def read_amounts(labels: Collection[Any], decimal_mark: str) -> np.ndarray:
    """`read_numbers`, but a censored value counts as its limit."""
    limits = []
    for label in labels:
        censored = read_censored(label)
        limits.append(censored.limit if censored else label)
    return read_numbers(limits, decimal_mark)


def read_censored(label: Any) -> Censored | None:
    """None for any other label."""
    if isinstance(label, str) and (match := re.fullmatch(spelled.BOUND, label.strip())):
        return Censored(match[1] in "<≤", match[2])
    return None


def are_spread_evenly(distinct: np.ndarray) -> bool:
    """Whether a fifth of the numbers fall in each fifth of their range, give or take three standard errors."""
    shortfall = len(distinct) / 5 - np.histogram(distinct, 5)[0].min()
    return bool(shortfall <= max(len(distinct) / 10, 1.2 * len(distinct) ** 0.5))


def are_usual_markers(labels: Collection[Any]) -> np.ndarray:
    """Blanks, the usual words for a missing value, and censored values. None of these can be about one person."""
    texts = _as_texts(labels)
    is_missing = pc.or_(are_missing_marks(texts), pc.equal(texts, ""))
    is_bound = pc.match_substring_regex(texts, f"^{spelled.BOUND}$")
    return pc.or_(is_missing, is_bound).to_numpy(zero_copy_only=False)


def _begin_like_numbers(labels: Collection[Any]) -> bool:
    """A quick way out for most columns of text."""
    probe = [str(label) for label in islice(labels, _N_PROBED)]
    return 2 * sum(bool(re.fullmatch(r"[\W\deE]+( [^\W\d]+)?", label)) for label in probe) > len(probe)


def _units(texts: pa.Array) -> list[str]:
    """Of the texts that have one."""
    found = pc.extract_regex(texts, rf"(?P<sign>{_SIGN})|\d(?P<word>{_WORD})").drop_null()
    return pc.binary_join_element_wise(*found.flatten(), "").to_pylist()


def _tidy(texts: pa.Array) -> pa.Array:
    """Without their units."""
    return spelled.tidy(pc.replace_substring_regex(texts, rf"{_SIGN}|(\d){_WORD}", r"\1"))


def _as_texts(labels: Collection[Any], decimal_mark: str = ".") -> pa.Array:
    """A spreadsheet's column may hold true numbers among its text."""
    texts = [one.strip() if isinstance(one, str) else str(one).replace(".", decimal_mark) for one in labels]
    return pa.array(texts, pa.string())


def _are_codes(texts: pa.Array, numerals: Numerals) -> bool:
    """Digits with leading zeros, or whole numbers that are long and all of one length, or too long for a float."""
    if pc.any(pc.match_substring_regex(texts, r"^0\d|^\+[\d ]{7,}$")).as_py():
        return True
    if numerals.are_measured:
        return False
    n_digits = np.log10(np.maximum(np.abs(numerals.numbers), 1)).astype(int) + 1
    return bool(n_digits.max() > _MOST_DIGITS or n_digits.min() == n_digits.max() >= _LONG_DIGITS)
