"""Labels that stand for a range of numbers or dates: intervals, pairs, periods, and text such as "65+"."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.amounts import MULTIPLES

_NUMBER = r"-?[$€£]?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?(?:e[-+]?\d+)?|-?inf"
_DATE = r"\d{4}(?:q[1-4]|-\d\d(?:-\d\d(?:[ t]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)?)?"
# Each spelling, and whether it includes its low and its high end. None leaves that to the neighbours.
_SPELLINGS = (
    (r"LOW ?(?:-|–|—|_|to|through|\.\.|/) ?HIGH", None, None),
    (r"between LOW and HIGH", None, None),
    (r"LOW (?:to|and) (?:under|less than|<) ?HIGH", None, False),
    (r"\[LOW, ?HIGH\]", True, True),
    (r"\[LOW, ?HIGH\)", True, False),
    (r"\(LOW, ?HIGH\]", False, True),
    (r"\(LOW, ?HIGH\)", False, False),
    (r"LOW ?(?:\+|_?plus|(?:and|or|&) (?:over|more|above|older|up|later))", None, True),
    (r"(?:>=|≥|at least|from) ?LOW", True, True),
    (r"(?:>|over|above|more than|greater than|older than|after) ?LOW", False, True),
    (r"HIGH (?:and|or|&) (?:under|less|fewer|below|younger|earlier)", True, True),
    (r"(?:<=|≤|at most|up to) ?HIGH", True, True),
    (r"(?:<|under|below|less than|fewer than|younger than|before) ?HIGH", True, False),
)

_MULTIPLE = rf" ?({'|'.join(MULTIPLES)})\b"
_KEYWORDS = {word for spelling, *_ in _SPELLINGS for word in re.findall("[a-z]{2,}", spelling)}
_ABBREVIATIONS = {"yr": "year", "y": "year", "hr": "hour", "people": "person"}
_FILLER = re.compile(r"^age[ds]? | (?:old|of age)\b")
_WORD = re.compile(r"[^\W\d_]+")
_CLOSED_SIDES = {
    (True, True): "both",
    (True, False): "left",
    (False, True): "right",
    (False, False): "neither",
}


class _Ends(NamedTuple):
    """A range's ends as its label gives them, not yet read as numbers or dates. A null is no end."""

    low: Any
    high: Any
    has_low: bool | None = None
    has_high: bool | None = None


@dataclass
class Span:
    """A range whose ends may still be undecided, as in "20-30" next to "30-40"."""

    low: Any
    high: Any
    has_low: bool | None = None
    has_high: bool | None = None
    shared_high: pd.Timestamp | None = None
    """The start of the last day or month, where the range ends if the next one begins there."""
    unit: str = ""
    """The word for what its numbers count, such as "year"."""
    step: float = 1.0
    """What its high end is written in: a thousand for "25k-49k", which reaches up to "50k+"."""


def read_span(label: Any, dates: bool) -> Span | None:
    """The range that `label` stands for on a column of numbers or of dates, if it stands for one."""
    ends = _ends_of(label, dates)
    if ends is None:
        if isinstance(label, str) and not dates:
            return _read_with_words(label)
        return None
    try:
        span = _date_span(ends) if dates else _number_span(ends)
    except (TypeError, ValueError):
        return None
    if span.low > span.high:
        raise InputError(f"The range {label!r} runs backwards. Put its low end first.")
    return span


def _ends_of(label: Any, dates: bool) -> _Ends | None:
    """The ends of an interval, a pair, one of the known spellings, or a period."""
    if isinstance(label, pd.Interval):
        return _Ends(label.left, label.right, label.closed_left, label.closed_right)
    if isinstance(label, tuple) and len(label) == 2:
        return _Ends(*label)
    if isinstance(label, str) and (spelled := _read_text(label, dates)):
        return spelled
    if dates and _period(label) is not None:
        return _Ends(label, label, True, True)
    return None


def settle(spans: list[Span], names: list[Any], column: Any) -> list[pd.Interval]:
    """Decide the open questions between neighbours, and check that no two ranges overlap.

    An end that two ranges share goes to the upper one. "18-24" before "25-34" reaches up to 25, so that
    24.5 has a place.
    """
    order = sorted(range(len(spans)), key=lambda index: (spans[index].low, spans[index].high))
    for below, above in pairwise(order):
        lower = spans[below]
        upper = spans[above]
        _join(lower, upper)
        share_an_end = lower.high == upper.low and lower.has_high and upper.has_low
        if lower.high > upper.low or share_an_end:
            raise InputError(
                f"The labels {names[below]!r} and {names[above]!r} of column {column!r} overlap. "
                "Give ranges that share no value."
            )
    return [
        pd.Interval(span.low, span.high, _CLOSED_SIDES[span.has_low is not False, span.has_high is not False])
        for span in spans
    ]


def _join(lower: Span, upper: Span) -> None:
    """Decide, in place, the undecided ends at which two neighbouring ranges meet."""
    if lower.shared_high == upper.low:
        lower.high = upper.low
    if lower.high == upper.low:
        if upper.has_low is None:
            upper.has_low = not lower.has_high
        if lower.has_high is None:
            lower.has_high = not upper.has_low
    elif lower.has_high is None and upper.has_low is not False and _are_consecutive(lower, upper):
        lower.high = upper.low
        lower.has_high = False


def _are_consecutive(lower: Span, upper: Span) -> bool:
    return (
        isinstance(lower.high, float)
        and lower.high.is_integer()
        and upper.low - lower.high in (1, lower.step)
    )


def _read_with_words(label: str) -> Span | None:
    """Numbers with a unit or a multiple, as in "18 to 24 years", "2 persons" and "$25-50k"."""
    text = _FILLER.sub("", " ".join(label.casefold().split()))
    multiples = re.findall(rf"\d{_MULTIPLE}", text)
    text = _multiplied_out(text)
    words = set(_WORD.findall(text)) - _KEYWORDS
    units = set(map(_unit_of, words))
    is_worded = units or multiples or _FILLER.search(label.casefold()) or re.search("[$€£]", text)
    if len(units) > 1 or not is_worded:
        return None
    # A word before the first number, as in "not 5" or "about 5", is no unit.
    if words.intersection(_WORD.findall(re.split(r"\d", text)[0])):
        return None

    text = _WORD.sub(lambda word: "" if word[0] in words else word[0], text)
    text = " ".join(text.split())
    if re.fullmatch(_NUMBER, text):
        text = f"[{text}, {text}]"
    if not _read_text(text, dates=False):
        return None
    span = read_span(text, dates=False)
    step = MULTIPLES[multiples[-1]] if multiples else 1.0
    return span and replace(span, unit="".join(units), step=step)


def _multiplied_out(text: str) -> str:
    """With digits in place of multiples. In "25-50k" the multiple is that of both ends, unlike in "500-2k"."""
    pair = re.fullmatch(rf"\D?([\d.]+) ?(?:-|–|—|to) ?\D?(\d+\.?\d*){_MULTIPLE}.*", text)
    if pair:
        low, high, multiple = pair.groups()
        if re.fullmatch(_NUMBER, low) and float(low) <= float(high):
            text = text[: pair.end(1)] + multiple + text[pair.end(1) :]
    return re.sub(rf"(\d*\.?\d+){_MULTIPLE}", lambda one: f"{float(one[1]) * MULTIPLES[one[2]]:.15g}", text)


def _unit_of(word: str) -> str:
    """The same for "years", "year" and "yrs"."""
    singular = word.removesuffix("s")
    return _ABBREVIATIONS.get(singular, singular)


def _read_text(label: str, dates: bool) -> _Ends | None:
    """The ends of a range in one of `_SPELLINGS`."""
    text = " ".join(label.casefold().split())
    end = _DATE if dates else _NUMBER
    for spelling, has_low, has_high in _SPELLINGS:
        pattern = spelling.replace("LOW", f"(?P<low>{end})").replace("HIGH", f"(?P<high>{end})")
        if found := re.fullmatch(pattern, text):
            return _Ends(found.groupdict().get("low"), found.groupdict().get("high"), has_low, has_high)
    # A census writes "18 and 19 years". Numbers further apart are a list, and no range.
    pair = re.fullmatch(r"(\d+) (?:and|or|&) (\d+)", text)
    if pair and int(pair[2]) - int(pair[1]) == 1:
        return _Ends(pair[1], pair[2])
    return None


def _number_span(ends: _Ends) -> Span:
    return Span(_number(ends.low, -np.inf), _number(ends.high, np.inf), ends.has_low, ends.has_high)


def _number(end: Any, unbounded: float) -> float:
    if isinstance(end, str):
        return float(re.sub("[$€£,]", "", end))
    return unbounded if pd.isna(end) else float(end)


def _period(label: Any) -> pd.Period | None:
    """The year, quarter, month or day that a label names."""
    if isinstance(label, pd.Period):
        return label
    text = str(label).strip().casefold()
    if len(text) > len("2000-01-01") or not re.fullmatch(_DATE, text):
        return None
    try:
        return pd.Period(text.upper())
    except ValueError:
        return None


def _date_span(ends: _Ends) -> Span:
    """A year, a month or a day that ends a range is in it, or out of it, as a whole."""
    low = _instant(ends.low, pd.Timestamp.min, at_close=ends.has_low is False)
    high = _instant(ends.high, pd.Timestamp.max, at_close=ends.has_high is not False)
    span = Span(low, high, ends.has_low, ends.has_high)
    last_period = _period(ends.high)
    if ends.has_high is None and last_period is not None:
        span.shared_high = last_period.start_time
    return span


def _instant(end: Any, unbounded: pd.Timestamp, at_close: bool) -> pd.Timestamp:
    """The time that an end names. Of a period, that is its first moment, or with `at_close` its last."""
    if pd.isna(end):
        return unbounded
    period = _period(end)
    if period is not None:
        return period.end_time if at_close else period.start_time
    if isinstance(end, int | float):
        raise TypeError(f"{end} is no date")
    return pd.Timestamp(end).tz_localize(None)
