import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals import parse_marginals

pytestmark = pytest.mark.filterwarnings("ignore:The totals for .* reach the whole")

SAMPLE = pd.DataFrame({"sex": ["F", "M", "F", "M"], "cars": [0, 1, 1, 2], "age": [18, 24.5, 40, 70]})
LONG = pd.DataFrame({"sex": ["F", "F", "M"], "cars": [0, 1, 1], "people": [10, 20, 30]})
SERIES = LONG.set_index(["sex", "cars"])["people"]
CROSS_TAB = SERIES.unstack()


def target_of_each_row(marginals):
    margin = parse_marginals(marginals, SAMPLE).margins[0]
    return margin.targets[margin.entries(SAMPLE)].tolist()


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
        pd.DataFrame({"column": "sex", "label": ["F", "M"], "total": [6, 4]}),
        {"sex": {"F": 6, "Other": 4}},
        {"sex": {"F": 6, "Total": 10}},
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


PEOPLE = pd.DataFrame({"sex": [*"FM" * 5], "school": [*"aabbbbcc", None, None], "age": range(10, 110, 10)})
THOUSAND = {"sex": {"F": 500, "M": 500}}


def targets_of(marginals, **options):
    margin = parse_marginals(marginals, PEOPLE, **options).margins[-1]
    return dict(zip(margin.entry_names, margin.targets.round(6), strict=True))


@pytest.mark.parametrize(
    ("amounts", "expected"),
    [
        ({"a": 0.25}, {"a": 200, "(the rest)": 600, "(missing)": 200}),
        ({"a": "25%", "others": "75 %"}, {"a": 200, "others": 600, "(missing)": 200}),
        ({"a": 0.5, "b": 0.25, "c": 0.25}, {"a": 400, "b": 200, "c": 200, "(missing)": 200}),
        ({"a": 0.5, "b": 0.25, "c": 0.15}, {"a": 500, "b": 250, "c": 150, "(missing)": 100}),
        ({"a": 0.5, None: 0.1}, {"a": 500, "nan": 100, "(the rest)": 400}),
        ({"a": 250}, {"a": 250, "(the rest)": 550, "(missing)": 200}),
        ({"a": 1}, {"a": 1, "(the rest)": 799, "(missing)": 200}),
        ({"a": 0}, {"a": 0, "(the rest)": 800, "(missing)": 200}),
        ({"a": 920}, {"a": 920, "(the rest)": 60, "(missing)": 20}),
        ({"a": 300, "b": 300, "c": 300}, {"a": 300, "b": 300, "c": 300, "(missing)": 100}),
    ],
)
def test_what_is_left_goes_to_the_rest_and_nulls_keep_their_share(amounts, expected):
    assert targets_of(THOUSAND | {"school": amounts}) == expected


def test_dropped_rows_and_scaled_counts_are_announced():
    with pytest.warns(UserWarning, match="2 of the sample's 10 rows"):
        assert targets_of(THOUSAND | {"school": {"a": 0.5, "b": 0.5}})["(the rest)"] == 0
    with pytest.warns(UserWarning, match="2 rows have a null in 'school'.*0.8"):
        assert targets_of(THOUSAND | {"school": {"a": 500, "b": 300, "c": 200}})["a"] == 400


def test_the_share_of_nulls_is_the_weighted_one():
    assert targets_of(THOUSAND | {"school": {"a": 0.5}}, weights=np.r_[[1] * 8, 4, 4])["(missing)"] == 500


def test_omitted_combinations_share_what_is_left():
    assert targets_of(THOUSAND | {("sex", "age"): {("F", "65+"): 100}}) == {"F, 65+": 100, "(the rest)": 900}


def test_the_margin_that_counts_everyone_sets_the_total():
    assert (
        parse_marginals({"age": {"65+": "1,200"}, "sex": {"F": "5,100", "M": "4 900"}}, PEOPLE).total
        == 10_000
    )


def test_amounts_that_sum_to_100_beside_counts_are_percentages():
    with pytest.warns(UserWarning, match="percentages"):
        assert targets_of({"age": {"<65": 800, "65+": 200}, "sex": {"F": 51, "M": 49}}) == {
            "F": 510,
            "M": 490,
        }


def test_other_is_a_label_where_the_sample_has_it_and_the_rest_of_numbers_too():
    sample = pd.DataFrame({"kind": ["a", "other", "b"], "age": [10, 40, 70]})
    kind, age = parse_marginals(
        {"kind": {"a": 0.2, "Other": 0.3}, "age": {"Other": 0.6, "30-50": 0.4}}, sample
    ).margins
    assert (kind.entries(sample).tolist(), age.entries(sample).tolist()) == ([0, 1, 2], [0, 1, 0])


@pytest.mark.parametrize(("label", "value"), [("Femal", "Female"), ("F", "Female"), ("Region 7", "Area 7")])
def test_a_likely_slip_shows_both_labels(label, value):
    sample = pd.DataFrame({"x": [value, "z"]})
    with pytest.raises(InputError, match=f"{label!r}.*{value!r}"):
        parse_marginals({"x": {label: 1, "z": 1, "Other": 1}}, sample)
    assert parse_marginals({"x": {label: 1, value: 0, "z": 1}}, sample).total == 2


@given(st.dictionaries(st.sampled_from(["a", "b", None]), st.integers(0, 333), min_size=1), st.booleans())
def test_targets_sum_to_the_total_and_leave_no_row_out(amounts, are_shares):
    given = {label: amount / 1000 if are_shares else amount for label, amount in amounts.items()}
    margin = parse_marginals(THOUSAND | {"school": given}, PEOPLE).margins[1]
    assert margin.targets.sum() == pytest.approx(1000)
    assert (margin.targets[margin.entries(PEOPLE)][~PEOPLE.school.isin(amounts)] > 0).all()


def test_rounded_totals_are_scaled_to_the_first_and_both_reported():
    with pytest.warns(UserWarning, match="'sex' is 100.*'cars' is 101"):
        read = parse_marginals({"sex": {"F": 50, "M": 50}, "cars": {0: 50, "1+": 51}}, SAMPLE)
    assert [margin.given.sum() for margin in read.margins] == [100, 101]
    assert read.margins[1].targets == pytest.approx([5000 / 101, 5100 / 101])


@pytest.mark.parametrize(
    ("marginals", "message"),
    [
        ({"sex": {"F": 5, "M": 5}, "cars": {0: 6, 1: 6}}, "'sex' is 10.*'cars' is 12"),
        ({"sex": {"F": 0.4, "M": 0.4}}, "shares of 'sex'.*0.8"),
        ({"sex": {"F": "60%", "M": "60%"}}, "shares of 'sex'.*1.2"),
        ({"sex": {"F": "60%", "M": 40}}, "Some of the totals for 'sex' are percentages"),
        ({"sex": {"F": "5,1", "M": 40}}, "'F' is '5,1'"),
        ({"sex": {"F": 5, "M": 5}, "cars": {0: 50}}, "'sex' is 10.*'cars' is 50"),
        ({"mean(age)": 80}, "18 to 70"),
        ({"sum(age)": 1e6}, "give counts"),
        ({"mean(sex)": 1}, "holds 'F', 'M'"),
        ({"mean(pay)": 1}, "no column 'pay'"),
        ({"gender": {"F": 1}}, "no column 'gender'"),
        ({"sex": {1: 5, 2: 5}}, "labelled 1, 2.*holds 'F', 'M'"),
        ({"sex": {"F": -1, "M": 5}}, "'F' is -1"),
        ({"sex": {"F": "many"}}, "'F' is 'many'"),
        ({"sex": {"F": np.nan, "M": ".."}}, "No amount.* is a number"),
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
    (margin,) = parse_marginals(sample.groupby(["text", "number"], dropna=False).size(), sample).margins
    assert np.bincount(margin.entries(sample)) == pytest.approx(margin.targets)
