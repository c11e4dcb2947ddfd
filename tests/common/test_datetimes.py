from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sdv_nogan2
from sdv_nogan2.common.datetimes import clock_times, detect_pattern, guess_pattern, parse

PATTERNS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%y",
    "%d.%m.%Y %H:%M",
    "%d-%b-%y",
    "%B %d, %Y",
    "%I:%M %p",
    "%Y-%m",
    "%d%b%Y",
    "%H:%M:%S",
]
TELLING = pd.Timestamp("1999-12-31 23:59")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(PATTERNS), st.lists(st.integers(0, 2 * 10**9), max_size=4))
def test_the_detected_pattern_writes_the_text_back(pattern, seconds):
    text = pd.Series([*pd.to_datetime(seconds, unit="s"), TELLING]).dt.strftime(pattern)
    found = detect_pattern(text)
    assert parse(text, found).dt.strftime(found).tolist() == text.tolist()


def test_the_month_comes_first_unless_a_value_forbids_it():
    assert guess_pattern(pd.Series(["01/02/2020", "03/04/2020"])) == "%m/%d/%Y"
    assert guess_pattern(pd.Series(["01/02/2020", "13/04/2020"])) == "%d/%m/%Y"
    assert guess_pattern(pd.Series([20200102, 20200113])) == "%Y%m%d"


@pytest.mark.parametrize("text", ["2020", "20200102", "May", "10-12", "1.2.3", "1000-12", "10.1.10.12"])
def test_labels_that_could_be_read_as_dates_are_not(text):
    assert detect_pattern(pd.Series([text])) is None


@pytest.mark.parametrize("pattern", [None, "ISO8601", "%Y-%m-%d %H:%M%z"])
def test_offsets_count_under_any_pattern(pattern):
    text = pd.Series([None, "2020-01-01 00:30+01:00", "2020-07-01 00:30+02:00"])
    assert parse(text, pattern)[1:].tolist() == [pd.Timestamp(one) for one in text[1:]]
    assert clock_times(text)[1:].tolist() == [pd.Timestamp(one[:16]) for one in text[1:]]


@pytest.mark.parametrize(
    ("pattern", "days"), [("%-d/%-m/%Y", ["1/2/2020", None]), ("%Y%m%d", [20200201, None])]
)
def test_evaluation_reads_what_a_synthesizer_does(pattern, days):
    real = pd.DataFrame({"day": days * 10})
    assert parse(real.day, pattern)[0] == pd.Timestamp("2020-02-01")
    metadata = {"columns": {"day": {"sdtype": "datetime", "datetime_format": pattern}}}
    assert float(sdv_nogan2.evaluation.multivariate_ks(real, real, metadata)) == 0


@pytest.mark.parametrize(
    ("values", "pattern"),
    [
        (["9999-12-31", None, "2024-01-31"], None),
        (["9999-12-31", None, "2024-01-31"], "ISO8601"),
        (["31/12/9999", None, "31/01/2024"], "%d/%m/%Y"),
        ([99991231, None, 20240131], "%Y%m%d"),
        ([date(9999, 12, 31), None, date(2024, 1, 31)], None),
        (np.array(["9999-12-31", "NaT", "2024-01-31"], "M8[s]"), None),
    ],
)
def test_a_placeholder_date_is_carried(values, pattern):
    expected = [pd.Timestamp("9999-12-31"), pd.NaT, pd.Timestamp("2024-01-31")]
    assert parse(pd.Series(values), pattern).tolist() == expected


def test_a_distant_date_keeps_its_offset_and_an_impossible_one_is_null():
    stamps = parse(pd.Series(["9999-12-30T01:00+01:00", "9999-02-30T00:00Z", "room 1000"]), None)
    assert stamps.tolist() == [pd.Timestamp("9999-12-30T00:00Z"), pd.NaT, pd.NaT]
