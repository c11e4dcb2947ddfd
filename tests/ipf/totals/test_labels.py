import datetime

import pandas as pd
import pytest

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals import match_labels

DAYS = ["2020-01-01 00:00", "2020-06-30 18:00", "2020-07-01 00:00", "2021-03-01 00:00"]
TIMES = pd.to_datetime(DAYS)


def positions(names, values):
    column = pd.Series(values, name="x")
    return match_labels(names, column).index_of(column).tolist()


@pytest.mark.parametrize(
    ("names", "values", "expected"),
    [
        (["2", "1"], [1, 2, 3], [1, 0, -1]),
        ([2, 1], ["1", "02"], [1, 0]),
        (["1", "2.5"], [1.0, 2.5], [0, 1]),
        (["01", "1"], ["1", "01"], [1, 0]),
        (["1_2"], ["12"], [-1]),
        (["TRUE", "false"], [False, True], [1, 0]),
        ([" new  York"], ["New York"], [0]),
        ([str(2**60 + 1)], [2**60, 2**60 + 1], [-1, 0]),
        (["a", None], ["a", None], [0, 1]),
        (["missing", 1], pd.array([1, None], dtype="Int64"), [1, 0]),
        (["NA", float("nan")], [None, "NA"], [1, 0]),
        (["b", "a"], pd.Categorical(["a", "b"], categories=["c", "b", "a"]), [1, 0]),
        (["18-24", "25+"], ["25+", "18-24"], [1, 0]),
        (["(5, 9]", pd.Interval(0, 5)], pd.cut([1, 7], [0, 5, 9]), [1, 0]),
    ],
)
def test_values(names, values, expected):
    assert positions(names, values) == expected


@pytest.mark.parametrize(
    ("names", "values", "expected"),
    [
        (["<18", "18-24", "25 to 64", "65+"], [17.9, 18, 24.5, 25, 64, 65], [0, 1, 1, 2, 2, 3]),
        (["Ages 0-17", "18 and 19 years", "20 & over"], [17, 18, 19, 20], [0, 1, 1, 2]),
        (["younger than 18", "between 18 and 64", "older than 64"], [17, 18, 64, 65], [0, 1, 1, 2]),
        (["0_17", "18_64", "65_plus"], [5, 17, 18, 1864], [0, 0, 1, 2]),
        (["0_17", "18_64"], [5, 17, 18], [0, 0, 1]),
        (["$0", "$1 to $9,999"], [0, 1], [0, 1]),
        (["0–10", "10–20"], [0, 10, 20, 21], [0, 1, 1, -1]),
        (["19 and under", "20 to 60", "above 60"], [19, 20, 60, 61], [0, 1, 1, 2]),
        (["<=20", "20-30"], [20, 21], [0, 1]),
        ([1, "2", "3 or more", None], [1, 2, 9, None], [0, 1, 2, 3]),
        (["-10--1", "0-1e3"], [-5, 1000], [0, 1]),
        (["Under $10,000", "$10,000 - $14,999"], [9999, 14999], [0, 1]),
        (list(pd.interval_range(0, 2)), [0, 1, 2], [-1, 0, 1]),
        (["[0, 1)", "[1,inf)"], [0, 1], [0, 1]),
        ([(None, 5), (5, None)], pd.array([4, 5, None], dtype="Int64"), [0, 1, -1]),
        (["Under 18 years", "18 to 24 years", "25 yrs and over"], [17, 24.5, 25], [0, 1, 2]),
        (["aged 0-17", "18 years old or older"], [17, 18], [0, 1]),
        (["1 person", "2 people", "3 or more persons"], [1, 2, 7], [0, 1, 2]),
        (
            ["<25k", "25k-49k", "$50-100K", "100k to under 1.5M", "1.5m+"],
            [24_999, 49_500, 5e4, 1e5, 15e5],
            [*range(5)],
        ),
        (["500-2k", "over 2k"], [500, 2000, 2001], [0, 0, 1]),
        (["1-2", "3+"], ["1", "7"], [0, 1]),
        (["1-2", "3+"], pd.Categorical([1, 7]), [0, 1]),
    ],
)
def test_ranges_of_numbers(names, values, expected):
    assert positions(names, values) == expected


@pytest.mark.parametrize(
    ("label", "inside", "outside"),
    [
        ("Y25-34", [25, 34], [24, 35]),
        ("Y25_34", [25, 34], [24, 35]),
        ("Y_LT5", [0, 4], [5]),
        ("Y_LE15", [15], [16]),
        ("Y_GE85", [85, 99], [84]),
        ("Y_GT64", [65], [64]),
        ("Y75_MAX", [75, 99], [74]),
        ("Y7", [7], [6, 8]),
        ("GE6", [6, 9], [5]),
        ("From 25 to 34 years", [25, 34], [24, 35]),
        ("From 10 000 to 19 999 inhabitants", [10_000, 19_999], [9999, 20_000]),
        ("Less than 1 year", [0, 0.9], [1]),
        ("85 years or over", [85], [84]),
        ("Individuals, 15 years old or less", [15], [16]),
        ("Aged 4 years and under", [0, 4], [5]),
        ("18 years and over but under 65", [18, 64], [17, 65]),
        ("Over 0.5 and up to 1.0 persons per room", [0.6, 1], [0.5, 1.1]),
        ("2km to less than 5km", [2, 4.9], [1.9, 5]),
        ("At least 5 but less than 10 years", [5, 9], [4, 10]),
        ("Not more than 5", [5], [6]),
        ("No less than 5", [5, 6], [4]),
        ("Part-time: 16 to 30 hours worked", [16, 30], [15, 31]),
        ("Usually worked 35 or more hours per week", [35], [34]),
        ("No cars or vans in household", [0], [1]),
        ("No vehicle available", [0], [1]),
        ("Without children", [0], [1]),
        ("None", [0], [1]),
        ("1 car or van in household", [1], [0, 2]),
        ("One-person household", [1], [0, 2]),
        ("7-or-more person household", [7, 9], [6]),
        ("Three or more dependent children", [3, 4], [2]),
        ("2 or 3 bedrooms", [2, 3], [1, 4]),
        ("4, 5 or 6 rooms", [4, 5, 6], [3, 7]),
        ("1 or 5", [1, 5], [3]),
        ("Built 1939 or earlier", [1900, 1939], [1940]),
        ("Built 2020 or later", [2020], [2019]),
        ("Moved in 2010 to 2014", [2010, 2014], [2009, 2015]),
        ("$200,000 or more", [200_000], [199_999]),
        ("-10 to -5 degrees", [-10, -5], [-11, -4]),
    ],
)
def test_labels_of_censuses_and_of_eurostat(label, inside, outside):
    assert positions([label], inside + outside) == [0] * len(inside) + [-1] * len(outside)


@pytest.mark.parametrize(
    "label",
    ["About 5", "1 child under 18", "2 children under school age", "6 months to 2 years", "5 rooms, 2 baths"],
)
def test_a_label_that_is_no_plain_range_is_not_guessed_at(label):
    with pytest.raises(InputError, match="does not suit"):
        positions([label], range(20))


@pytest.mark.parametrize(
    ("names", "values", "expected"),
    [
        (["0.50 or less", "0.51 to 1.00", "1.01 or more"], [0.5, 0.505, 1.005, 1.01], [0, 0, 1, 2]),
        (["Not stated", "1 child", "2 children"], [1, 2, None], [1, 2, 0]),
        (["None", "0", "1+"], [0, 1, None], [1, 2, 0]),
        (["Male:", "Bachelor or Graduate"], ["Graduate", "Male", "Bachelor", "Other"], [1, 0, 1, -1]),
        (["Separated, divorced or widowed", "Wed"], ["Divorced", "Separated", "Wed"], [0, 0, 1]),
        (["Wed, absent/Widowed", "Wed"], ["Wed", "Wed, absent", "Widowed"], [1, 0, 0]),
        (["Under 35 years", "Y_GE35"], ["18-24", "25 to 34", "35-64", "65+"], [0, 0, 1, 1]),
        (["No children", "1 child", "2 or more"], ["0", "1", "2", "3+"], [0, 1, 2, 2]),
        (["A1", "C1"], ["A1", "B1"], [0, -1]),
    ],
)
def test_labels_that_join_values(names, values, expected):
    assert positions(names, values) == expected


@pytest.mark.parametrize("values", [TIMES, TIMES.tz_localize("Asia/Tokyo"), TIMES.date, DAYS])
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["2020-01-01 to 2020-06-30", "2020-07-01+"], [0, 0, 1, 1]),
        ([("2020-01-01", "2020-07-01"), ("2020-07-01", "2020-12-31")], [0, 0, 1, -1]),
        ([(datetime.date(2020, 1, 1), datetime.date(2020, 6, 30))], [0, 0, -1, -1]),
        ([2020, "2021"], [0, 0, 0, 1]),
        (["2020Q2", pd.Period("2021-03")], [-1, 0, -1, 1]),
        (["before 2021", "2021-2022"], [0, 0, 0, 1]),
        ([pd.Interval(TIMES[0], TIMES[2], "left")], [0, 0, -1, -1]),
    ],
)
def test_ranges_of_dates(names, values, expected):
    assert positions(names, values) == expected


def test_an_unseen_label_takes_the_type_of_the_sample():
    assert match_labels(["1", "7"], pd.Series([1, 2])).values == (1, 7)
    assert match_labels([1, 7], pd.Series(["1", "2"])).values == ("1", "7")


@pytest.mark.parametrize(
    ("names", "values", "message"),
    [
        (["0-10", "5-20"], [1], "'0-10' and '5-20' of column 'x' overlap"),
        (["6 to 11 months", "12-20 years"], [1], "mix the units"),
        (["1 and 5", "6+"], [1], "does not suit"),
        (["not 5"], [1], "does not suit"),
        (["18-30"], ["18-24", "25-34"], "cuts through the value '25-34'"),
        (["Bachelor or higher"], ["Bachelor", "Master"], "'higher' is no value.*'Master' have no label"),
        (["a or b", "b or c"], [*"abc"], "mean the same"),
        (["10-0"], [1], "backwards"),
        (["young"], [1], "'young' does not suit column 'x'"),
        (["young", "65+"], [1], "'young' does not suit column 'x'"),
        (["01/02/2020"], TIMES, "2024-12-31"),
        (["2020-13"], TIMES, "2024-12-31"),
        ([1, "1"], [1], "1 and '1' of column 'x' mean the same"),
        ([1], ["1", "01"], r"any of \['1', '01'\]"),
    ],
)
def test_bad_labels_are_named(names, values, message):
    with pytest.raises(InputError, match=message):
        positions(names, values)
