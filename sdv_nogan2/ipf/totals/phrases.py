"""Read a label in words as a range: by its numbers, and the range words before, between and after them.

Other words say what is counted, and are passed over. So "2-or-more-person household", "Built 1939 or earlier" and
Eurostat's "Y_GE85" are all read in one way. A label with a range word that fits nowhere is not read at all.
"""

import re
from typing import NamedTuple

import numpy as np

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.amounts import MULTIPLES
from sdv_nogan2.ipf.totals.words import without_footnotes

_SPELT = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
_NUMBER = re.compile(
    rf"(?P<digits>\d{{1,3}}(?:[, ]\d{{3}})+(?!\d)(?:\.\d+)?|\d*\.?\d+)(?: ?(?P<multiple>{'|'.join(MULTIPLES)})\b)?"
)
_LESS = r"<|\b(?:less|fewer|under|below|younger|before|earlier|smaller|shorter|lower|lt)\b"
_MORE = r">|\b(?:more|over|above|older|after|later|greater|larger|longer|higher|exceeding|gt)\b"
_AT_MOST = r"<=|≤|\b(?:at most|up to|until|maximum|le)\b"
_AT_LEAST = r">=|≥|\b(?:at least|from|since|between|minimum|ge)\b"
_AND = r"(?:\b(?:and|or)\b|&)"
_UPWARDS = rf"\+|\b(?:plus|max|upwards?|onwards?)\b|{_AND} (?:{_MORE}|up\b)"
_DOWNWARDS = rf"{_AND} (?:{_LESS})"
_THROUGH = r"-|\b(?:to|through|thru)\b"
_NOT = r"\b(?:not|no)\b"
_UNREAD = (
    rf"{_LESS}|{_MORE}|{_AT_MOST}|[≥+]|{_NOT}|\b(?:non|except|other|about|around|approx\w*|nearly|almost)\b"
)
_UNITS = {
    "year": "y|yrs?|years?",
    "month": "months?",
    "week": "weeks?",
    "day": "days?",
    "hour": "h|hrs?|hours?",
    "minute": "mins?|minutes?",
    "km": "km|kilomet(?:re|er)s?",
    "metre": "met(?:re|er)s?",
    "mile": "miles?",
    "kg": "kg|kilo(?:gram)?s?",
    "gram": "g|grams?",
}


class Phrase(NamedTuple):
    """A range. Whether it includes an end is None where its neighbours decide."""

    low: float = -np.inf
    high: float = np.inf
    has_low: bool | None = True
    has_high: bool | None = True
    unit: str = ""
    step: float = 1.0  # what its last number is written in


def read_phrase(label: str) -> Phrase | None:
    """None if the label is no range, or is a bare number. The range may stand before brackets, or within them."""
    plain = without_footnotes(label)
    phrase = _read_words(plain) or _read_words(label)
    bracketed = re.fullmatch(r"([^()]+)\(([^()]+)\)\s*", plain)
    if phrase or not bracketed:
        return phrase
    outer, inner = bracketed.groups()
    if _read_words(outer) and _read_words(inner):
        raise InputError(f"The label {label!r} gives two ranges. Keep the one in the sample's unit.")
    return None if re.search(rf"\d|{_NOT}|\b(?:non|except|other)\b", outer.casefold()) else _read_words(inner)


def _read_words(label: str) -> Phrase | None:
    text = _in_plain_words(label)
    found = list(_NUMBER.finditer(text))
    gaps = _NUMBER.sub("#", text).split("#")
    if not found or re.fullmatch(r"-?[\d.]+(?:e[-+]?\d+)?", label.strip().casefold()):
        return None
    numbers = _numbers(found)
    # "Per week" is no unit of the numbers.
    words = re.sub(r"\b(?:per|a|each) \w+", "", " ".join(gaps))
    units = [unit for unit, spellings in _UNITS.items() if re.search(rf"\b(?:{spellings})\b", words)]
    phrase = _of_one(numbers[0], *gaps) if len(numbers) == 1 else _of_several(numbers, gaps)
    if phrase is None or len(units) > 1:
        return None
    return phrase._replace(unit="".join(units), step=MULTIPLES.get(found[-1]["multiple"], 1.0))


def _in_plain_words(label: str) -> str:
    """In lower case, with digits for numbers, and a hyphen only between two of them."""
    text = " ".join(re.sub("[$€£]", "", label.casefold()).split())
    text = re.sub(r"(?<=\d)_(?=\d)|[–—]", "-", text).replace("_", " ")
    text = re.sub(r"^m(?=\d| [lg][te])", "months ", text)
    text = re.sub(rf"\b(?:{'|'.join(_SPELT)})\b", lambda word: str(_SPELT.index(word[0])), text)
    text = re.sub(r"-(?= ?[^\W\d])|(?<=or)-|(?<=to)-", " ", text)
    if not re.search(r"\d", text):
        text = re.sub(r"^negative(?: ?/ ?| or )(?:nil|no)\b", "at most 0", text)
        text = re.sub(r"^negative\b", "under 0", text)
        text = re.sub(r"^(?:no|none|nil|without)\b", "0", text)
    return " ".join(text.split())


def _numbers(found: list[re.Match[str]]) -> list[float]:
    """In "25-50k" the multiple is that of both ends, unlike in "500-2k"."""
    digits = [float(re.sub("[, ]", "", number["digits"])) for number in found]
    multiples = [number["multiple"] for number in found]
    if not multiples[0] and digits[0] <= digits[-1]:
        multiples[0] = multiples[-1]
    return [
        float(f"{one * MULTIPLES.get(word, 1):.15g}") for one, word in zip(digits, multiples, strict=True)
    ]


def _comparison(words: str) -> str | None:
    """What the words before a number say of it: "<", "<=", ">", ">=" or nothing. None if they cannot be read."""
    readings = (
        (rf"{_NOT} (?:{_MORE})|(?:{_LESS})(?: than)? or equal|{_AT_MOST}", "<="),
        (rf"{_NOT} (?:{_LESS})|(?:{_MORE})(?: than)? or equal|{_AT_LEAST}", ">="),
        (_LESS, "<"),
        (_MORE, ">"),
    )
    sign = ""
    for pattern, meaning in readings:
        words, n_found = re.subn(pattern, "", words)
        if n_found and sign and sign[0] != meaning[0]:
            return None
        if n_found:
            sign = meaning
    return None if re.search(_UNREAD, words) else sign


def _of_one(number: float, before: str, after: str) -> Phrase | None:
    sign = _comparison(before)
    after, n_upwards = re.subn(_UPWARDS, "", after)
    after, n_downwards = re.subn(_DOWNWARDS, "", after)
    if sign is None or re.search(_UNREAD, after) or (n_upwards and n_downwards):
        return None
    if re.search(r"(?:^|\s)-$", before):
        number = -number
    is_decade = number % 10 == 0 and re.match(r"['’]?s\b", after)
    if is_decade and not sign and not n_upwards:
        return Phrase(-np.inf if n_downwards else number, number + 10, True, False)
    if n_upwards or re.match(r" ?-(?! ?\w)", after):
        return Phrase(low=number, has_low=None) if sign in ("", ">=") else None
    if n_downwards:
        return Phrase(high=number) if sign in ("", "<=") else None
    if not sign:
        return Phrase(number, number)
    if sign.startswith("<"):
        return Phrase(high=number, has_high=sign == "<=")
    return Phrase(low=number, has_low=sign == ">=")


def _of_several(numbers: list[float], gaps: list[str]) -> Phrase | None:
    """Two ends, or a list of consecutive numbers such as "18 and 19 years". Any other list is no range."""
    before, *between, after = gaps
    first = _comparison(before)
    if first is None or first.startswith("<") or re.search(_UNREAD, after):
        return None
    is_list = all(re.search(rf"{_AND}|[,/]", gap) and _comparison(gap) == "" for gap in between)
    if is_list and (np.diff(numbers) == 1).all():
        return Phrase(numbers[0], numbers[-1], None, None)
    if len(numbers) > 2:
        return None
    # In "18 and over but under 65", the first range word belongs to the low end.
    middle = re.sub(_UPWARDS, "", between[0])
    last = _comparison(middle)
    is_joined = re.search(_THROUGH, middle) or ((first or last) and re.search(rf"{_AND}|\bbut\b|,", middle))
    if last is None or last.startswith(">") or not is_joined:
        return None
    low, high = numbers
    if re.search(r"(?:^|\s)-$", before):
        low = -low
    if re.search(rf"(?:{_THROUGH}|{_AND}) ?-$", middle):
        high = -high
    return Phrase(low, high, False if first == ">" else None, False if last == "<" else None)
