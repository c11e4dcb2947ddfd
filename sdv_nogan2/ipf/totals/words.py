"""Labels that name no value: a total, the rest, a null, or an answer that was not given."""

import re
import unicodedata
from collections.abc import Hashable
from decimal import Decimal, InvalidOperation
from typing import Any

import pandas as pd

REST = "(the rest)"
MISSING = "(missing)"

_TRUTH_WORDS = {"true": 1, "false": 0}
_NULL_WORDS = {"", "na", "n/a", "nan", "nat", "<na>", "none", "null", "missing", MISSING, "(blank)"}
_SUM_WORDS = {"all", "total", "totals", "grand total", "sum", "total population", "all ages", "all persons"}
_LIKE_A_SUM = re.compile(r"(?:all|both|totals?)\b(?! other).*|.*\btotal|_?t|persons|people|everyone|overall")
_REST = re.compile(rf"(?:all )?others?|(?:the )?rest|{re.escape(REST)}|y_open|open-ended.*")
_UNSTATED = re.compile(
    r"(?:\w+ )*(?:not (?:stated|reported|specified|known|answered|given|recorded)|inadequately described)"
    r"|(?:\w+ )?(?:not (?:applicable|available)|un(?:known|stated|specified|reported|classified))"
    r"|no(?:n-?| )(?:answer|response|reply)|does not apply|don.?t know|refused|prefer not to \w+|unk|nrp|nap|_u"
)
_OUTSIDE = re.compile(r"not applicable|does not apply|nap")
_FOOTNOTES = re.compile(
    r"(?<=\S)(?: ?(?:\((?:[a-z]|\d\d?)\)|\[(?:[a-z]|(?:note )?\d\d?)\]|[*†‡]+))+:?\s*$", re.IGNORECASE
)


def without_footnotes(label: str) -> str:
    """Without marks at its end such as "(a)", "[note 3]" or "*"."""
    return _FOOTNOTES.sub("", label)


def spelling_key(value: Any) -> Hashable:
    """Equal for values that differ only in type, case, spacing or a last colon, such as 1, 1.0 and " 01"."""
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split()).removesuffix(":")
    if "_" in text:
        # Python would read "18_24" as 1824.
        return text
    try:
        number = Decimal(text)
    except InvalidOperation:
        return _TRUTH_WORDS.get(text, text)
    return number if number.is_finite() else text


def _matches(pattern: re.Pattern[str], label: Any) -> bool:
    return isinstance(label, str) and bool(pattern.fullmatch(str(spelling_key(without_footnotes(label)))))


def means_null(label: Any) -> bool:
    """Whether it is a null, or a program's word for one."""
    if isinstance(label, str):
        return label.strip().casefold() in _NULL_WORDS
    return pd.isna(label) is True


def means_unstated(label: Any) -> bool:
    """Whether it is such as "Not stated", "Age unknown" or "Don't know/Refused"."""
    if not isinstance(label, str):
        return False
    return all(_matches(_UNSTATED, part) for part in re.split(r"[/,;]| or | and ", label))


def means_outside(label: Any) -> bool:
    """Whether it is such as "Does not apply": those whom the question was not put to."""
    return _matches(_OUTSIDE, label)


def means_rest(label: Any) -> bool:
    """Whether it is such as "Other"."""
    return _matches(_REST, label)


def is_sum_word(label: Any) -> bool:
    """Whether it is such as "Total" or "All", which published tables give to the sum of the other rows."""
    return isinstance(label, str) and spelling_key(without_footnotes(label)) in _SUM_WORDS


def may_be_sum(label: Any) -> bool:
    """Whether it is such as "Both sexes" or "All usual residents". "Both parents" is worded alike, and is no sum."""
    return _matches(_LIKE_A_SUM, label)
