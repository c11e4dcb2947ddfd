"""Tables as statistical offices publish them, through each of the three ways to meet totals."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdv_nogan2 import InputError, rake, weight_households
from sdv_nogan2.ipf.totals.amounts import read_figures
from sdv_nogan2.model.fitting import fit_table
from sdv_nogan2.model.totals.diagnostics import diagnostics
from sdv_nogan2.model.totals.method import Totals

BANDS = ["From 18 to 29 years", "From 30 to 44 years", "From 45 to 64 years", "65 years or over"]


def draw(n_rows, seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(18, 85, n_rows)
    people = pd.DataFrame({"age": age, "sex": rng.choice(["F", "M"], n_rows, p=[0.56, 0.44])})
    people["school"] = np.array(["Primary", "Secondary", "Bachelor", "Graduate"])[
        rng.binomial(3, 0.6 - age / 300)
    ]
    people["income"] = rng.lognormal(10 + age / 200, 0.4).round()
    return people


def band(people):
    return pd.cut(people["age"], [18, 30, 45, 65, 200], right=False, labels=BANDS).astype(str)


EVERYONE = draw(20_003, 0)
SAMPLE = EVERYONE.sample(900, weights=np.exp(EVERYONE.age / 60 + (EVERYONE.sex == "F") / 2), random_state=0)
SAMPLE = SAMPLE.reset_index(drop=True)


def cross(people, down="age", weights=None, **options):
    labels = band(people) if down == "age" else people[down]
    weights = np.ones(len(people)) if weights is None else weights
    return pd.crosstab(labels, people["sex"], weights, aggfunc="sum", margins_name="Total", **options)


def by_raking(tables):
    raked = rake(SAMPLE, tables)
    assert raked.converged
    return SAMPLE, raked.weights.to_numpy()


def by_zone(tables):
    """As two equal zones, of which one is returned."""
    columns = {}
    for table in tables:
        amounts = table.stack(future_stack=True) if isinstance(table, pd.DataFrame) else table  # noqa: PD013
        for labels, amount in amounts.items():
            pairs = zip(amounts.index.names, np.atleast_1d(labels), strict=True)
            group = " & ".join(f"{name}={label}" for name, label in pairs)
            columns[f"{amounts.name} by {group}" if amounts.name == "mean(income)" else group] = amount
    weighted = weight_households(SAMPLE, {"zone": pd.DataFrame({"zone": [1, 2], **columns})})
    assert weighted.zones["converged"].all()
    return SAMPLE, weighted.weights.query("zone == 2").sort_values("sample_row")["weight"].to_numpy()


def by_new_rows(tables):
    fitted = fit_table(SAMPLE, method=Totals(tables, beta=1.0, smoothing=1.0))
    calibration = fitted.model.calibration
    assert calibration.converged
    n_rows = round(calibration.controls[0].n_rows)
    rows = fitted.sample(n_rows)
    table = diagnostics(fitted.stream, calibration)
    assert table["Fitted"].between(table["Low"] - 1e-3, table["High"] + 1e-3).all()
    return rows, np.ones(n_rows)


@pytest.fixture(params=[by_raking, by_zone, by_new_rows])
def meet(request):
    return request.param


def test_suppressed_cells_are_bound_by_their_subtotals_and_marks(meet):
    truth = cross(EVERYONE, "school", margins=True)
    table = truth.astype(object)
    table.loc[["Graduate", "Primary"], ["F", "M"]] = [["..", "(X)"], [np.nan, f"<{truth.M.Primary + 20:.0f}"]]
    rows, weights = meet([table])
    found = cross(rows, "school", weights, margins=True)
    assert (found - truth).abs().to_numpy()[table.map(np.isreal) & table.notna()].max() <= 1
    assert found.M.Primary <= truth.M.Primary + 20


def test_tables_rounded_to_base_five_agree_within_it(meet):
    rng = np.random.default_rng(0)
    tables = [cross(EVERYONE, down, margins=True) for down in ("age", "school")]
    tables = [(table + rng.integers(5, size=table.shape)) // 5 * 5 for table in tables]
    with warnings.catch_warnings(action="ignore"):
        rows, weights = meet(tables)
    for down, table in zip(("age", "school"), tables, strict=True):
        slack = 2 * (meet is by_new_rows) + 1e-3
        assert (cross(rows, down, weights, margins=True) - table).abs().max(axis=None) <= 4 + slack


@pytest.mark.parametrize("axis", ["columns", "index"])
def test_percentages_are_shares_of_their_groups(meet, axis):
    truth = cross(EVERYONE, normalize=axis)
    counts = EVERYONE["sex"].value_counts() if axis == "columns" else band(EVERYONE).value_counts()
    with pytest.warns(UserWarning, match="read as percentages"):
        rows, weights = meet([(100 * truth).round(1), counts])
    assert (cross(rows, "age", weights, normalize=axis) - truth).abs().max(axis=None) < 0.001
    assert weights.sum() == pytest.approx(len(EVERYONE))


def test_means_by_group_and_joined_labels(meet):
    school = EVERYONE["school"].replace(["Bachelor", "Graduate"], "Bachelor or Graduate")
    means = (1.03 * EVERYONE["income"]).groupby(school).mean().round().rename("mean(income)")
    rows, weights = meet([school.value_counts(), means])
    joined = rows["school"].isin(["Bachelor", "Graduate"])
    assert weights[joined].sum() == pytest.approx((school == "Bachelor or Graduate").sum(), abs=1)
    found = np.average(rows["income"][joined], weights=weights[joined])
    assert found == pytest.approx(means["Bachelor or Graduate"], rel=0.003 if meet is by_new_rows else 1e-6)


def test_a_eurostat_table_with_nested_bands_flags_and_an_unknown_age(meet):
    amounts = {"TOTAL": "10100 p", "Y18-64": 7000, "Y18-29": "2001 e", "Y30-44": ":", "Y45-64": ": c"}
    amounts |= {"Y_GE65": 3000, "Y_GE80": 601, "UNK": 100}
    with pytest.warns(UserWarning, match="'UNK' are shared"):
        rows, weights = meet([pd.Series(amounts).rename_axis("age")])
    assert weights.sum() == pytest.approx(10_100)
    for is_counted, published in ((rows.age < 30, 2001), (rows.age < 65, 7000), (rows.age >= 80, 601)):
        assert published - 1 <= weights[is_counted].sum() <= published + 101


def test_margins_of_error_let_totals_disagree(meet):
    crossed = cross(EVERYONE)
    sexes = pd.Series({"F": f"{crossed.F.sum() + 900} ± 1,000", "M": f"{crossed.M.sum()} +/-30"})
    with warnings.catch_warnings(action="ignore"):
        rows, weights = meet([sexes.rename_axis("sex"), crossed])
    assert (cross(rows, "age", weights) - crossed).abs().max(axis=None) <= 1


@pytest.mark.parametrize("meet", [by_raking, by_zone])
def test_an_empty_cell_is_merged_with_its_neighbour_and_other_margins_follow(meet):
    crossed = pd.DataFrame({"F": [3001, 2000, 40], "M": [2500, 1500, 20]}, ["18-49", "50-89", "90+"])
    crossed = crossed.rename_axis(index="age", columns="sex")
    other = pd.Series({"18-69": 7501, "70-84": 1500, "85+": 60}).rename_axis("age")
    with pytest.warns(UserWarning, match="merged with their neighbours.*90"):
        rows, weights = meet([crossed, other])
    assert weights[(rows.age >= 50) & (rows.sex == "F")].sum() == pytest.approx(2040)
    assert weights[rows.age >= 70].sum() == pytest.approx(1560)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (mark, (np.nan, 0, np.inf))
            for mark in ("", "..", "x", "(X)", "[c]", ": c", "-", "*****", "np", None)
        ),
        ("<5", (np.nan, 0, 4)),
        ("≤ 10", (np.nan, 0, 10)),
        ("<0.5%", (np.nan, 0, 0.005)),
        ("1-4", (np.nan, 1, 4)),
        ("10-20%", (np.nan, 0.1, 0.2)),
        ("250,000+", (np.nan, 250_000, np.inf)),
        (pd.Interval(3, 8), (np.nan, 3, 8)),
        ("5,100 ± 200", (5100, 4900, 5300)),
        ("5,100 (+/-2%)", (5100, 4998, 5202)),
        ("51% ± 1.5", (0.51, 0.495, 0.525)),
        ("10 ± 25", (10, 0, 35)),
        *(
            (flagged, (1234.5,) * 3)
            for flagged in ("1234.5 p", "1 234.5 bu", "1,234.5*", "1234.5E", "1234.5 (e)")
        ),
    ],
)
def test_amounts_are_intervals(text, expected):
    figures = read_figures(pd.Series([text], dtype=object), "")
    assert (figures.targets[0], figures.low[0], figures.high[0]) == pytest.approx(expected, nan_ok=True)


def results(totals, sample=SAMPLE, **options):
    raked = rake(sample, totals, **options)
    assert raked.converged
    return raked.fit.set_index("label")["result"]


def test_a_blank_that_nothing_binds_keeps_its_share_of_the_sample():
    found = results({"sex": {"F": 6001, "M": ".."}})
    assert found["M"] / 6001 == pytest.approx((SAMPLE.sex == "M").sum() / (SAMPLE.sex == "F").sum())
    assert results({"sex": {"F": 6001, "M": "..", "Both sexes": 9000}})["M"] == pytest.approx(2999)
    assert results({"sex": {"F": "<5", "M": 90}, "age": {"<50": 41, "50+": 52}})["F"] == pytest.approx(3)


def test_percentages_say_nothing_of_the_size_of_their_groups():
    shares = {"F": {"<50": "55%"}, "M": {"<50": "60%"}}
    raked = rake(SAMPLE, {"share(age) by sex": shares})
    assert raked.fit["result"].tolist() == pytest.approx([0.55, 0.6, 0.45, 0.4])
    assert raked.weights.sum() == pytest.approx(len(SAMPLE))
    women = np.average(SAMPLE.sex == "F", weights=raked.weights)
    assert women == pytest.approx((SAMPLE.sex == "F").mean(), abs=0.03)


def test_percentages_under_their_bases_beside_a_column_for_everyone():
    table = (
        (100 * cross(EVERYONE, normalize="columns", margins=True)).round().rename(columns={"Total": "All"})
    )
    table.loc["All ages"] = [*EVERYONE["sex"].value_counts()[["F", "M"]], len(EVERYONE)]
    with pytest.warns(UserWarning, match="read as percentages"):
        raked = rake(SAMPLE, table)
    assert raked.converged and raked.weights[SAMPLE.sex == "F"].sum() == pytest.approx(
        table.F["All ages"], abs=1
    )
    shares = cross(SAMPLE, "age", raked.weights, normalize="columns")
    assert (100 * shares - table[["F", "M"]]).abs().max(axis=None) <= 0.5 + 1e-3


def test_counts_that_sum_to_100_in_each_group_are_counts_beside_their_total():
    table = {"F": {"<50": 60, "50+": 40}, "M": {"<50": 55, "50+": 45}}
    assert results({("sex", "age"): table, "school": {"Primary": 20, "Other": 180}})[
        "F, <50"
    ] == pytest.approx(60)


@pytest.mark.parametrize(
    ("totals", "message"),
    [
        (
            {("sex", "age"): {"F": {"<50": 60, "50+": 40}, "M": {"<50": 40, "50+": 60}}},
            "both 'sex' and 'age'",
        ),
        ({("sex", "age"): {"F": {"<50": "70%"}, "M": {"<50": "60%"}}}, r"share\(age\) by sex"),
        ({"share(age) by sex": {"F": {"<50": 0.7, "50+": 0.7}}}, "sum to 1.4 within 'F'"),
        ({("sex", "age"): {"F": {"<50": 90, "50+": "<5", "All": 200}}}, "'F, All' is 200.*cells, 94"),
        ({"mean(age) by sex": {"F": 50, "M": 500}}, "500 for 'M'"),
        ({"sex": {"F": "100 ± 5", "M": "100 ± 5"}, "age": {"<50": 101, "50+": 121}}, "more than rounding"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(totals, message):
    with pytest.raises(InputError, match=message):
        rake(SAMPLE, totals)


def test_sums_by_group_and_a_column_of_margins_of_error():
    sexes = pd.DataFrame({"sex": ["F", "M"], "Estimate": [601, 400], "Margin of Error": ["±30", "*****"]})
    raked = rake(SAMPLE, [sexes, {"sum(income) by sex": {"F": 19e6, "M": "x", "Total": 31e6}}])
    assert raked.fit["low"][:2].tolist() == [571, 399.5]
    assert (raked.weights * SAMPLE.income).groupby(SAMPLE.sex).sum().tolist() == pytest.approx([19e6, 12e6])


def test_unstated_answers_are_the_nulls_of_a_sample_that_has_some():
    sample = SAMPLE.assign(sex=SAMPLE.sex.mask(SAMPLE.index < 30))
    weights = rake(sample, {"sex": {"F": 501, "M": 450, "Not stated": 30, "Refused": 19}}).weights
    assert weights[:30].sum() == pytest.approx(49)


def test_thin_cells_are_merged_on_request_or_where_the_bounds_need_it():
    totals = {"age": {"18-49": 5001, "50-83": 4000, "84+": 999}}
    assert (SAMPLE.age >= 84).sum() < 30 and len(results(totals)) == 3
    for options in ({"min_rows": 30}, {"bounds": (0.4, 2.5)}):
        with pytest.warns(UserWarning, match="'84\\+' of 'age' with '50-83'"):
            assert results(totals, **options)["50-83 + 84+"] == pytest.approx(4999)


def test_a_suppressed_cell_with_no_rows_leaves_its_people_to_its_neighbour():
    with pytest.warns(UserWarning, match="merged"):
        found = results({"age": {"18-49": 51, "50-89": 42, "90+": "<5", "Total": 96}})
    assert found.tolist() == pytest.approx([51, 45], abs=0.6)


def test_totals_that_disagree_a_little_do_not_stop_a_run_with_bounds():
    first, second = cross(EVERYONE), cross(EVERYONE, "school")
    second.iloc[0] += [20, -20]
    with pytest.warns(UserWarning, match="No weights meet"):
        raked = rake(SAMPLE, [first, second], bounds=(0.2, 5))
    assert not raked.converged and raked.fit["residual"].abs().max() < 10


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from([1, 3, 5, 10]), st.sampled_from([by_raking, by_zone]))
def test_any_rounding_and_suppression_of_true_tables_converges(seed, base, meet):
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(1, 0.4, len(SAMPLE))
    tables = []
    for down in ("age", "school"):
        table = cross(SAMPLE, down, weights if base == 1 else np.ceil(weights), margins=True)
        noise = rng.integers(base, size=table.shape) if base in (3, 5) else base / 2
        tables.append(((table + noise) // base * base).mask(rng.random(table.shape) < 0.15))
    with warnings.catch_warnings(action="ignore"):
        rows, found = meet(tables)
    for down, table in zip(("age", "school"), tables, strict=True):
        assert (cross(rows, down, found, margins=True) - table).abs().max(axis=None) <= max(base, 2)


@pytest.mark.parametrize(
    ("amounts", "cells"),
    [
        (
            {"No children": 11, "1 or more children": 30, "1 child": 20, "2 or more children": 10},
            [11, 20, 10],
        ),
        ({"Y0-2": 31, "Y0": 11, "Y1": 12, "Y2": 8, "Y3": 10}, [11, 12, 8, 10]),
        ({"0": 11, "0-2": 20, "3": 10}, [11, 20, 10]),
        ({"0-1": 21, "2+": 20, "3+": 7}, [21, 20]),
    ],
)
def test_a_label_that_holds_others_is_counted_once(amounts, cells):
    found = results({"n": amounts}, pd.DataFrame({"n": [0, 1, 2, 3] * 3}))
    assert found[: len(cells)].tolist() == pytest.approx(cells)
    assert found.to_dict() == pytest.approx(amounts)
