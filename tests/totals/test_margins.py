import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.errors import InputError
from sdv_nogan2.totals import parse_marginals

SAMPLE = pd.DataFrame({"sex": ["F", "M", "F", "M"], "cars": [0, 1, 1, 2], "age": [18, 24.5, 40, 70]})
LONG = pd.DataFrame({"sex": ["F", "F", "M"], "cars": [0, 1, 1], "people": [10, 20, 30]})
SERIES = LONG.set_index(["sex", "cars"])["people"]
CROSS_TAB = SERIES.unstack()


def cell_of(margin, frame):
    """Each row's position in `targets.ravel()`, or -1 where a value has no label."""
    codes = np.array([labels.index_of(frame[labels.column]) for labels in margin.labels])
    cells = np.ravel_multi_index(tuple(codes), margin.targets.shape, mode="clip")
    return np.where((codes >= 0).all(axis=0), cells, -1)


def target_of_each_row(marginals):
    (margin,) = parse_marginals(marginals, SAMPLE)
    return np.append(margin.targets.ravel(), 0)[cell_of(margin, SAMPLE)].tolist()


@pytest.mark.parametrize(
    "marginals",
    [
        {"sex": {"F": 6, "M": 4}},
        [{"sex": {"M": "4", "f ": "6"}}],
        {"sex": pd.Series({"F": 6, "M": 4})},
        {"sex": {"F": 6, "M": 4, "Total": 10}},
        {"sex": pd.DataFrame({"n": [6, 4]}, index=["F", "M"])},
        pd.Series({"F": 6, "M": 4}, name="sex"),
        [pd.Series(["F"] * 6 + ["M"] * 4, name="sex", dtype="category").value_counts()],
        [pd.DataFrame({"n": [6, 4], "sex": ["F", "M"]})],
        [pd.DataFrame({"sex": ["F", "M"], "cars": [6, 4]})],
    ],
)
def test_one_way_forms(marginals):
    assert target_of_each_row(marginals) == [6, 4, 6, 4]


@pytest.mark.parametrize(
    "marginals",
    [
        [LONG],
        [SERIES],
        [SERIES.to_frame()],
        [CROSS_TAB],
        [CROSS_TAB.T],
        [pd.crosstab(LONG["sex"], LONG["cars"], LONG["people"], aggfunc="sum", margins=True)],
        {("cars", "sex"): SERIES},
        {("cars", "sex"): LONG},
        {("cars", "sex"): CROSS_TAB},
        {("cars", "sex"): CROSS_TAB.rename_axis(columns=None)},
        {("sex", "cars"): CROSS_TAB.rename_axis(index=None, columns=None)},
        {("sex", "cars"): pd.DataFrame({"sex": ["F", "M"], "0": [10, 0], "1": [20, 30]})},
        {("sex", "cars"): SERIES.to_dict()},
        {("sex", "cars"): {"F": {0: 10, 1: 20}, "M": {1: 30}}},
    ],
)
def test_two_way_forms(marginals):
    assert target_of_each_row(marginals) == [10, 30, 20, 0]


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_pairs_are_ranges(form):
    assert target_of_each_row({"age": form({(18, 24): 3, (25, 99): 5})}) == [3, 3, 5, 5]


def test_ranges_in_a_two_way_margin():
    totals = {("sex", "age"): {("F", (0, 30)): 1, ("M", (0, 30)): 2, ("M", (30, None)): 3}}
    assert target_of_each_row(totals) == [1, 2, 0, 3]


def test_an_omitted_combination_is_zero():
    (margin,) = parse_marginals([LONG], SAMPLE)
    assert margin.targets.tolist() == [[10, 20], [0, 30]]


def test_rounded_totals_are_scaled_to_the_first_and_both_reported():
    with pytest.warns(UserWarning, match="'sex' is 100.*'cars' is 101"):
        margins = parse_marginals({"sex": {"F": 50, "M": 50}, "cars": {0: 50, 1: 51}}, SAMPLE)
    assert [margin.given_total for margin in margins] == [100, 101]
    assert margins[1].targets == pytest.approx([5000 / 101, 5100 / 101])


def test_shares_take_the_total_of_the_counts():
    shares, _ = parse_marginals({"sex": {"F": 0.25, "M": 0.75}, "cars": {0: 30, 1: 10}}, SAMPLE)
    assert shares.targets.tolist() == [10, 30]


@pytest.mark.parametrize(
    ("marginals", "message"),
    [
        ({"sex": {"F": 5, "M": 5}, "cars": {0: 6, 1: 6}}, "'sex' is 10.*'cars' is 12"),
        ({"gender": {"F": 1}}, "no column 'gender'"),
        ({"sex": {1: 5, 2: 5}}, "labelled 1, 2.*holds 'F', 'M'"),
        ({"sex": {"F": -1, "M": 5}}, "'F' is -1"),
        ({"sex": {"F": "many"}}, "'F' is 'many'"),
        ({"sex": {"F": np.nan, "M": 1}}, "'F' is nan"),
        ({"sex": {}}, "above zero"),
        ({"sex": [5, 5]}, "type list"),
        ({"sex": {"F": 5, "M": 5, "Total": 20}}, "not the sum"),
        ({"sex": pd.Series([1, 2], index=["F", "F"])}, "'F' appears twice"),
        ({("sex", "cars"): {"F": 5}}, "one label for each"),
        ({"sex": SERIES}, "one label for each"),
        ([pd.Series({"F": 1})], "name no column"),
        ([LONG.assign(error=1)], "one column of amounts"),
    ],
)
def test_bad_totals_are_named(marginals, message):
    with pytest.raises(InputError, match=message):
        parse_marginals(marginals, SAMPLE)


def test_too_many_cells_are_refused_before_they_are_allocated():
    labels = np.arange(5000)
    totals = pd.DataFrame({"sex": labels, "cars": labels, "age": labels, "n": 1})
    with pytest.raises(InputError, match="125,000,000,000 combinations"):
        parse_marginals([totals], SAMPLE)


@given(st.lists(st.tuples(st.sampled_from(["a", "NA", None]), st.sampled_from([1, 2.5, None])), min_size=2))
def test_a_samples_own_counts_come_back(rows):
    sample = pd.DataFrame(rows, columns=["text", "number"])
    (margin,) = parse_marginals(sample.groupby(["text", "number"], dropna=False).size(), sample)
    counts = np.bincount(cell_of(margin, sample), minlength=margin.targets.size)
    assert counts.tolist() == margin.targets.ravel().tolist()
