"""Labels that stand for a range of numbers or dates: intervals, pairs, periods, and text such as "65+"."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.phrases import read_phrase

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
    is_loose: bool = False
    """Whether it is such as "Over 65", which is often written for "65 and over"."""


def read_span(label: Any, dates: bool) -> Span | None:
    """The range that `label` stands for on a column of numbers or of dates, if it stands for one."""
    span = None
    if ends := _ends_of(label, dates):
        with suppress(TypeError, ValueError):
            span = _date_span(ends) if dates else _number_span(ends)
    elif isinstance(label, str) and not dates and (phrase := read_phrase(label)):
        span = Span(*phrase[:4], unit=phrase.unit, step=phrase.step)
    if span and not dates and isinstance(label, str) and re.search(r"\b[12]\d{3} ?[-–] ?\d\d\b", label):
        # The last year of "1970-89" has the century of the first. "2015-16" may be one fiscal year.
        last = span.high + span.low // 100 * 100
        span.high = last if last > span.low + 1 else span.high
    if span and not dates and span.high == np.inf and span.low > 0:
        span.is_loose = bool(re.search(r"\b(?:over|above|older than)\b", str(label).casefold()))
    if span and span.low > span.high:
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
        if overlap(lower, upper):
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
    stops_short = lower.high == upper.low and lower.has_high is False
    if upper.is_loose and (stops_short or (_may_reach_further(lower) and _are_consecutive(lower, upper))):
        upper.has_low = True
    if lower.high == upper.low:
        if upper.has_low is None:
            upper.has_low = not lower.has_high
        if lower.has_high is None:
            lower.has_high = not upper.has_low
    elif _may_reach_further(lower) and upper.has_low is not False and _are_consecutive(lower, upper):
        lower.high = upper.low
        lower.has_high = False


def _may_reach_further(span: Span) -> bool:
    """As "5 to 9" and "4 and under" do, to take in 9.5 and 4.5."""
    return span.has_high is None or (span.has_high and span.low == -np.inf)


def _are_consecutive(lower: Span, upper: Span) -> bool:
    """Whether one begins at the next number that can be written after the other, as 1.01 does after 1.00."""
    if not isinstance(lower.high, float):
        return False
    gap = upper.low - lower.high
    return any(
        np.isclose(gap, step) and np.isclose(lower.high / step, round(lower.high / step))
        for step in (lower.step, 1, 0.1, 0.01)
    )


def overlap(first: Span, second: Span) -> bool:
    """Whether they would share a value, even with their undecided ends settled."""
    lower, upper = sorted((replace(first), replace(second)), key=lambda span: (span.low, span.high))
    _join(lower, upper)
    return bool(lower.high > upper.low or (lower.high == upper.low and lower.has_high and upper.has_low))


def share_a_value(first: Span, second: Span) -> bool:
    """Whether they overlap as they are written. Unlike in `overlap`, "15-19" does not give way to "15"."""
    for point, other in ((first, second), (second, first)):
        is_on_an_end = (point.low, None) in ((other.low, other.has_low), (other.high, other.has_high))
        if point.low == point.high and is_on_an_end:
            return True
    return overlap(first, second)


def follows(lower: Span, upper: Span) -> bool:
    """Whether `upper` begins where `lower` ends."""
    if upper.low < lower.low or upper.high < lower.high or overlap(lower, upper):
        return False
    if isinstance(lower.high, pd.Timestamp):
        return bool(upper.low <= lower.high + pd.Timedelta(1, "s"))
    return lower.high == upper.low or _are_consecutive(lower, upper)


def _read_text(label: str, dates: bool) -> _Ends | None:
    """The ends of a range in one of `_SPELLINGS`."""
    text = " ".join(label.casefold().split())
    end = _DATE if dates else _NUMBER
    for spelling, has_low, has_high in _SPELLINGS:
        pattern = spelling.replace("LOW", f"(?P<low>{end})").replace("HIGH", f"(?P<high>{end})")
        if found := re.fullmatch(pattern, text):
            return _Ends(found.groupdict().get("low"), found.groupdict().get("high"), has_low, has_high)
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
