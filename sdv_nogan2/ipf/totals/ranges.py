"""Labels that stand for a range of numbers or dates: intervals, pairs, periods, and text such as "65+"."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.forms import MULTIPLES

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
    if isinstance(label, pd.Interval):
        ends = label.left, label.right, label.closed_left, label.closed_right
    elif isinstance(label, tuple) and len(label) == 2:
        ends = *label, None, None
    elif spelled := _read_text(label, dates):
        ends = spelled
    elif isinstance(label, str) and not dates:
        return _read_with_words(label)
    elif dates and _period(label) is not None:
        ends = label, label, True, True
    else:
        return None
    try:
        span = (
            _date_span(*ends)
            if dates
            else Span(_number(ends[0], -np.inf), _number(ends[1], np.inf), *ends[2:])
        )
    except (TypeError, ValueError):
        return None
    if span.low > span.high:
        raise InputError(f"The range {label!r} runs backwards. Put its low end first.")
    return span


def settle(spans: list[Span], names: list[Any], column: Any) -> list[pd.Interval]:
    """Decide the open questions between neighbours, and check that no two ranges overlap.

    An end that two ranges share goes to the upper one. "18-24" before "25-34" reaches up to 25, so that
    24.5 has a place.
    """
    order = sorted(range(len(spans)), key=lambda index: (spans[index].low, spans[index].high))
    for below, above in zip(order, order[1:], strict=False):
        lower, upper = spans[below], spans[above]
        if lower.shared_high == upper.low:
            lower.high = upper.low
        if lower.high == upper.low:
            if upper.has_low is None:
                upper.has_low = not lower.has_high
            if lower.has_high is None:
                lower.has_high = not upper.has_low
        elif lower.has_high is None and upper.has_low is not False and _are_consecutive(lower, upper):
            lower.high, lower.has_high = upper.low, False
        if lower.high > upper.low or (lower.high == upper.low and lower.has_high and upper.has_low):
            raise InputError(
                f"The labels {names[below]!r} and {names[above]!r} of column {column!r} overlap. "
                "Give ranges that share no value."
            )
    sides = {(True, True): "both", (True, False): "left", (False, True): "right", (False, False): "neither"}
    return [
        pd.Interval(span.low, span.high, sides[span.has_low is not False, span.has_high is not False])
        for span in spans
    ]


def _are_consecutive(lower: Span, upper: Span) -> bool:
    return (
        isinstance(lower.high, float)
        and lower.high.is_integer()
        and upper.low - lower.high in (1, lower.step)
    )


def _read_with_words(label: str) -> Span | None:
    """Numbers with a unit or a multiple, as in "18 to 24 years", "2 persons" and "$25-50k"."""
    text = _FILLER.sub("", " ".join(label.casefold().split()))
    step = MULTIPLES[found[-1]] if (found := re.findall(rf"\d{_MULTIPLE}", text)) else 1.0
    # In "25-50k" the multiple is that of both ends, which it is not in "500-2k".
    if both := re.fullmatch(rf"\D?([\d.]+)( ?(?:-|–|—|to) ?\D?)(\d+\.?\d*){_MULTIPLE}.*", text):
        is_shared = _number(both[1], 0) <= float(both[3]) if re.fullmatch(_NUMBER, both[1]) else False
        text = text[: both.end(1)] + both[4] * is_shared + text[both.end(1) :]
    text = re.sub(rf"(\d*\.?\d+){_MULTIPLE}", lambda one: f"{float(one[1]) * MULTIPLES[one[2]]:.15g}", text)
    words = {word for word in re.findall(r"[^\W\d_]+", text) if word not in _KEYWORDS}
    units = {_ABBREVIATIONS.get(word.removesuffix("s"), word.removesuffix("s")) for word in words}
    if len(units) > 1 or not (units or found or _FILLER.search(label.casefold()) or re.search("[$€£]", text)):
        return None
    # A word before the first number, as in "not 5" or "about 5", is no unit.
    if words & set(re.findall(r"[^\W\d_]+", re.split(r"\d", text)[0])):
        return None
    text = " ".join(re.sub(r"[^\W\d_]+", lambda word: word[0] * (word[0] in _KEYWORDS), text).split())
    if re.fullmatch(_NUMBER, text):
        text = f"[{text}, {text}]"
    span = read_span(text, dates=False) if _read_text(text, dates=False) else None
    return span and replace(span, unit="".join(units), step=step)


def _read_text(label: Any, dates: bool) -> tuple[Any, Any, bool | None, bool | None] | None:
    if not isinstance(label, str):
        return None
    text = " ".join(label.casefold().split())
    end = _DATE if dates else _NUMBER
    for spelling, has_low, has_high in _SPELLINGS:
        pattern = spelling.replace("LOW", f"(?P<low>{end})").replace("HIGH", f"(?P<high>{end})")
        if found := re.fullmatch(pattern, text):
            return found.groupdict().get("low"), found.groupdict().get("high"), has_low, has_high
    # A census writes "18 and 19 years". Numbers further apart are a list, and no range.
    if (pair := re.fullmatch(r"(\d+) (?:and|or|&) (\d+)", text)) and int(pair[2]) - int(pair[1]) == 1:
        return pair[1], pair[2], None, None
    return None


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


def _date_span(low: Any, high: Any, has_low: bool | None, has_high: bool | None) -> Span:
    """A year, a month or a day that ends a range is in it, or out of it, as a whole."""

    def instant(end: Any, at_close: bool, unbounded: pd.Timestamp) -> pd.Timestamp:
        if pd.isna(end):
            return unbounded
        if (period := _period(end)) is not None:
            return period.end_time if at_close else period.start_time
        if isinstance(end, int | float):
            raise TypeError(f"{end} is no date")
        return pd.Timestamp(end).tz_localize(None)

    span = Span(
        instant(low, has_low is False, pd.Timestamp.min),
        instant(high, has_high is not False, pd.Timestamp.max),
        has_low,
        has_high,
    )
    if has_high is None and (period := _period(high)) is not None:
        span.shared_high = period.start_time
    return span
