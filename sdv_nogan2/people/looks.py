"""What a column's labels look like."""

import re
from collections import Counter
from enum import Enum

import numpy as np
import pandas as pd

from sdv_nogan2.columns.dates import guess_pattern, parse
from sdv_nogan2.made_up import name_lists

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
_RANGE = re.compile(r"(0|\d*0[01]) ?- ?\d*(00|99)|(19|20)\d\d[-/]((19|20)\d)?\d\d?")
_CODE = re.compile(r"\S*\d\S*(?: [A-Z\d]+)*")
_UNGUESSED_PATTERNS = ("%H:%M:%S", "%H:%M", "%I:%M %p", "%I:%M:%S %p", "%m/%d/%y", "%d/%m/%y", "%d.%m.%y")
_N_EXAMPLES = 200
_MIN_NAME_PARTS = 15
_MOSTLY = 0.6


class Look(Enum):
    """The value is how a summary speaks of it."""

    WORDS = "text"
    CODE = "codes"
    ACCOUNT = "account numbers"
    PHONE = "phone numbers"
    EMAIL = "e-mail addresses"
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
    if mostly(_RANGE):
        return Look.WORDS
    if mostly(PHONE) and len(labels) > 1 and not all(map(str.isdecimal, examples)):
        return Look.PHONE
    if mostly(_ACCOUNT):
        return Look.ACCOUNT
    return Look.CODE if mostly(_CODE) else _name_look(examples)


def _name_look(examples: list[str]) -> Look:
    """Many places and things bear a person's name, so the given name is what counts, and most labels must have one."""
    plain = [example for example in examples if len(example) < 70 and not re.search(r"[\d_/&:+<>=]", example)]
    is_spaced = sum(bool(re.search(r"\w[ ,.]+\w", one) or name_lists.UNSPACED.match(one)) for one in plain)
    if len(plain) <= _MOSTLY * len(examples) or len(plain) < (
        3 if is_spaced > len(plain) / 2 else _MIN_NAME_PARTS
    ):
        return Look.WORDS
    given, family = name_lists.anywhere()
    names = [name_lists.words_of(example.lower()) for example in plain]
    usual, count = Counter(words[-1] for words in names if words).most_common(1)[0] if any(names) else ("", 0)
    # As in "Jackson County": the word that they share says what they are.
    shares_a_noun = count > max(len(names) / 2, 2) and usual not in family

    def score(words: list[str]) -> float:
        if not 2 <= len(words) <= 6:
            return 0
        has_given, has_family = (any(word in part for word in words) for part in (given, family))
        n_known = sum(word in given or word in family or len(word) == 1 for word in words)
        if name_lists.UNSPACED.match(words[0]):
            return (words[0] in family) * (1 + (words[1] in given)) / 2 * 1.3
        return 1 if (has_given or has_family) and n_known >= 2 else 0.6 * has_given

    if not shares_a_noun and sum(map(score, names)) > _MOSTLY * len(examples):
        return Look.FULL_NAME
    shares = [sum(example.lower() in part for example in plain) / len(examples) for part in (given, family)]
    if len(plain) >= _MIN_NAME_PARTS and max(shares) > 0.7:
        return NAME_PARTS[int(np.argmax(shares))]
    return Look.WORDS


def quantity_description(labels: pd.Index) -> dict[str, str] | None:
    """SDV's description of labels that are all fractions, durations, dates or times, and None for any others."""
    kind = pd.api.types.infer_dtype(labels)
    if kind in ("datetime64", "datetime", "date"):
        return {"sdtype": "datetime"}
    if kind in ("timedelta64", "decimal"):
        return {"sdtype": "numerical"}
    if kind in ("floating", "mixed-integer-float"):
        numbers = labels.to_numpy(float)
        return {"sdtype": "numerical"} if np.isfinite(numbers).all() and (numbers % 1).any() else None
    if kind != "string" or not re.search(
        r"\d[-/.:]\d\d?[-/.:]\d|\d:\d\d|\d.* (19|20)\d\d\b|^\d{4}-\d\d$", labels[0]
    ):
        return None
    text = labels.to_series(index=range(len(labels)))
    for pattern in (*_UNGUESSED_PATTERNS, guess_pattern(text[:_N_EXAMPLES]), None):
        pattern = pattern or guess_pattern(text)
        if pattern and all(parse(part, pattern).notna().all() for part in (text[:20], text)):
            return {"sdtype": "datetime", "datetime_format": pattern}
    return None
