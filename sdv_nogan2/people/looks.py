"""What a column's labels look like."""

import re
from enum import Enum

import numpy as np
import pandas as pd

from sdv_nogan2.people import names

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w{2,}")
_NO_DATE = r"(?!(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})\b)"
PHONE = re.compile(
    _NO_DATE
    + r"(?=[+(0]|\d+[-. ]\d+[-. ]|\d{10}x|\d+ \d{5})[+(]{0,2}\d(?:[-.() /]{0,3}\d){7,}(?: ?(?:x|ext\.?) ?\d+)?"
)
_ACCOUNT = re.compile(
    _NO_DATE
    + r"(?!\d+[.,]\d+$)(?=(?:\D*\d){6}|(?:\D*\d){3}[\w-]*$(?<=[\w-]{12}))"  # six digits, or a long code with some
    + r"[^\W_]+(?:[-_/.][^\W_]+| [A-Z\d]+)*"
)
_IP_ADDRESS = re.compile(r"(\d{1,3}\.){3}\d{1,3}")
_RANGE = re.compile(r"(0|\d*0[01]) ?- ?\d*(00|99)|(19|20)\d\d[-/]((19|20)\d)?\d\d?")
_CODE = re.compile(r"\S*\d\S*(?: [A-Z\d]+)*")
_N_EXAMPLES = 200
_MIN_GIVEN_NAMES, _MIN_OTHERS = 5, 12
"""Fewer labels could all be places or words that happen to be names."""

_MOSTLY = 0.6


class Look(Enum):
    """The value is how a summary speaks of it."""

    WORDS = "text"
    CODE = "codes"
    ACCOUNT = "account numbers"
    PHONE = "phone numbers"
    EMAIL = "e-mail addresses"
    IP_ADDRESS = "IP addresses"
    ADDRESS = "addresses"
    USER_NAME = "user names"
    FULL_NAME = "names"
    GIVEN_NAME = "given names"
    FAMILY_NAME = "family names"


NAME_PARTS = (Look.GIVEN_NAME, Look.FAMILY_NAME)


def as_text(labels: pd.Index) -> pd.Index:
    """Whole numbers that nulls have turned into floats are written as they were."""
    is_whole = labels.dtype.kind == "f" and bool((np.abs(labels) < 2**63).all() and (labels % 1 == 0).all())
    return (labels.astype(np.int64) if is_whole else labels).astype(str)


def examples_of(labels: pd.Index) -> list[str]:
    return [text.strip() for text in as_text(labels[:: max(len(labels) // _N_EXAMPLES, 1)])]


def look_of(labels: pd.Index) -> Look:
    """The look of most of these distinct labels."""
    examples = examples_of(labels)

    def mostly(pattern: re.Pattern[str]) -> bool:
        return sum(bool(pattern.fullmatch(example[:100])) for example in examples) > _MOSTLY * len(examples)

    if mostly(EMAIL):
        return Look.EMAIL
    if mostly(_IP_ADDRESS) and len(labels) >= _MIN_OTHERS:
        return Look.IP_ADDRESS
    if mostly(_RANGE):
        return Look.WORDS
    if mostly(PHONE) and len(labels) > 1 and not all(map(str.isdecimal, examples)):
        return Look.PHONE
    if mostly(_ACCOUNT):
        return Look.ACCOUNT
    if len(examples) >= _MIN_OTHERS and names.address_share(examples) > _MOSTLY:
        return Look.ADDRESS
    if len(examples) >= _MIN_OTHERS and names.user_name_share(examples) > _MOSTLY / 2:
        return Look.USER_NAME
    if mostly(_CODE):
        return Look.CODE
    if len(examples) > 1 and names.full_name_share(examples) > (_MOSTLY if len(examples) > 2 else 0.9):
        return Look.FULL_NAME
    if len(examples) >= _MIN_OTHERS or (
        len(examples) >= _MIN_GIVEN_NAMES and all(map(str.istitle, examples))
    ):
        given, family = names.name_part_shares(examples)
        if given > (0.7 if len(examples) >= _MIN_OTHERS else 0.9) and given >= family:
            return Look.GIVEN_NAME
        if family > 0.7 and len(examples) >= _MIN_OTHERS:
            return Look.FAMILY_NAME
    return Look.WORDS


def look_personal(labels: pd.Index) -> np.ndarray:
    """A mark on each label that may name someone: by the look of them all, or by what it holds itself."""
    if len(labels) and look_of(labels) not in (Look.WORDS, Look.CODE):
        return np.ones(len(labels), bool)
    marks = [
        bool(EMAIL.search(one) or PHONE.search(one) or names.holds_a_name(one)) for one in as_text(labels)
    ]
    return np.array(marks, bool)
