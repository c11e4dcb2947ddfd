"""Labels of calendar periods, such as "2005Q1", "Week 7, 2005" and "2005/06", and their order.

A label is a year, or a span of two, and perhaps a part of it: a month or a season by name, or a number.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

YEARS = range(1700, 2200)

_MONTHS = [
    "january januar janvier enero gennaio janeiro januari janner",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mars marzo marco maart mrz mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
]
_SEASONS = {"winter": 0.0, "spring": 0.25, "summer": 0.5, "autumn": 0.75, "fall": 0.75}
_NAMED_PARTS = _SEASONS | {
    name[:length]: number / 12
    for number, names in enumerate(_MONTHS)
    for name in names.split()
    for length in (3, 4, None)
}
_PARTS_IN_A_YEAR = {
    **dict.fromkeys(("h", "hy", "half", "s", "sem", "semester"), 2),
    **dict.fromkeys(("q", "qtr", "quarter", "quartal", "t", "trimestre", "term"), 4),
    **dict.fromkeys(("m", "month"), 12),
    **dict.fromkeys(("p", "period"), 13),
    **dict.fromkeys(("w", "wk", "week", "cw", "kw"), 53),
}
_YEAR_WORDS = {"fy", "fye", "cy", "ay", "sy", "fiscal", "financial", "year", "season"}
_FILLERS = {"st", "nd", "rd", "th", "of", "to", "de"}
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_BLANKS = {"", ".", "-", "?", "na", "n/a", "none", "null", "missing", "unknown", "total"}
_TOKEN = re.compile(r"[^\W\d_]+|[0-9]+")
_LONGEST = 40


class _Label(NamedTuple):
    numbers: list[str]
    words: list[str]  # but for fillers


def period_starts(labels: Collection[Any]) -> np.ndarray | None:
    """When each distinct label's period begins, in years. NaN for a blank such as "unknown".

    None unless all the others are periods, spelled alike.
    """
    if not all(map(_could_be_period, labels)):
        return None
    is_period = np.array([label.strip().lower() not in _BLANKS for label in labels], bool)
    split = [_split(label) for label, is_kept in zip(labels, is_period, strict=True) if is_kept]
    if len(split) < 2 or len({len(label.numbers) for label in split}) > 1:
        return None
    for place in _places_of_year(split):
        found = _starts(split, place)
        if found is not None:
            starts = np.full(len(is_period), np.nan)
            starts[is_period] = found
            return starts
    return None


def are_year_spans(labels: Iterable[str]) -> bool:
    """Whether there are several, and each is two years in a row. Any one "2005-06" could be June."""
    numbers = [_split(label).numbers for label in labels]
    return len(numbers) > 1 and all(len(pair) == 2 and _follows(*pair) for pair in numbers)


def _could_be_period(label: Any) -> bool:
    if not isinstance(label, str) or len(label) > _LONGEST:
        return False
    if label.strip().lower() in _BLANKS:
        return True
    numbers, words = _split(label)
    are_known = all(word in _NAMED_PARTS or word in _PARTS_IN_A_YEAR or word in _YEAR_WORDS for word in words)
    # Digits alone, or with one point, are numbers.
    has_a_year = any(len(number) in (2, 4) for number in numbers)
    return are_known and has_a_year and len(numbers) <= 3 and not re.fullmatch(r"\s*-?[\d.,]+\s*", label)


def _split(label: str) -> _Label:
    """A label's numbers and words, in lower case and without accents."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", label.lower()))
    tokens = [_ORDINALS.get(token, token) for token in _TOKEN.findall(plain) if token not in _FILLERS]
    numbers = [token for token in tokens if token.isdecimal()]
    return _Label(numbers, [token for token in tokens if not token.isdecimal()])


def _follows(year: str, other: str) -> bool:
    """As "06" and "2006" follow "2005"."""
    return len(other) in (2, len(year)) and (int(year) + 1) % 10 ** len(other) == int(other)


def _places_of_year(labels: list[_Label]) -> list[int]:
    """The places among the numbers where every label has a year: those of four digits, or else those of two."""
    places = list(enumerate(zip(*(label.numbers for label in labels), strict=True)))
    full = [place for place, numbers in places if all(len(one) == 4 and int(one) in YEARS for one in numbers)]
    return full or [place for place, numbers in places if all(len(one) == 2 for one in numbers)]


def _starts(labels: list[_Label], place: int) -> np.ndarray | None:
    """When each period begins, if the year is at this place among each label's numbers. None if it cannot be."""
    is_short = len(labels[0].numbers[place]) == 2
    is_span = place + 1 < len(labels[0].numbers) and all(
        _follows(*label.numbers[place : place + 2]) for label in labels
    )
    after_year = place + 2 if is_span else place + 1
    others = [label.numbers[:place] + label.numbers[after_year:] for label in labels]
    if len(others[0]) > 1:
        return None
    highest = max((int(number) for numbers in others for number in numbers), default=0)
    starts = []
    for label, numbers in zip(labels, others, strict=True):
        if numbers:
            part = _numbered_part(int(numbers[0]), label.words, highest, is_short)
        else:
            part = _named_part(label.words, is_span)
        if part is None:
            return None
        starts.append(int(label.numbers[place]) + part)
    return _with_centuries(np.array(starts)) if is_short else np.array(starts)


def _named_part(words: list[str], is_span: bool) -> float | None:
    """The share of the year before a month or a season, or before the first of a range such as "Jan-Mar"."""
    if any(word in _PARTS_IN_A_YEAR for word in words):
        return None
    named = [_NAMED_PARTS[word] for word in words if word in _NAMED_PARTS]
    if named:
        return named[0]
    return 0.0 if is_span or words else None


def _numbered_part(number: int, words: list[str], highest: int, is_year_short: bool) -> float | None:
    """The share of the year before this quarter, week or the like. `highest` is the column's greatest number."""
    if any(word in _NAMED_PARTS for word in words):
        return None  # the number is a day
    sizes = [_PARTS_IN_A_YEAR[word] for word in words if word in _PARTS_IN_A_YEAR]
    if sizes:
        return max(number - 1, 0) / sizes[0] if number <= sizes[0] else None
    # With no word to say what they count, only months and weeks are told from the serial numbers of a year.
    is_known = highest <= 12 or highest in (52, 53)
    return max(number - 1, 0) / max(highest, 1) if is_known and not is_year_short else None


def _with_centuries(starts: np.ndarray) -> np.ndarray:
    """Years of two digits begin after the widest gap between them, so that 99 comes before 00."""
    years = np.unique(np.floor(starts))
    gaps = np.diff(years, prepend=years[-1] - 100)
    first = years[gaps.argmax()]
    return starts + np.where(starts >= first, 1900, 2000)
