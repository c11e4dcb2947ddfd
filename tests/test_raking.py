from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize

from sdv_nogan2 import InputError, rake
from sdv_nogan2.cli import main

TOTALS = {"sex": {"F": 600, "M": 400}, "age": {"<40": 0.5, "40+": 0.5}}


def survey(n_rows=60, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"sex": rng.choice(["F", "M"], n_rows), "age": rng.integers(18, 80, n_rows)}
    columns |= {"car": rng.random(n_rows) < 0.5, "w": rng.integers(1, 4, n_rows)}
    return pd.DataFrame(columns, index=rng.integers(20, size=n_rows))


def constraints(data):
    """`TOTALS` as a matrix, its targets, and the scaled design weights."""
    matrix = np.array([np.ones(len(data)), data.sex == "F", data.age < 40])
    return matrix, np.array([1000, 600, 500]), data.w.to_numpy() * 1000 / data.w.sum()


def test_it_is_cyclic_raking():
    data = survey()
    expected = data.w.to_numpy(float)
    for _ in range(100):
        for is_first, first in ((data.sex == "F", 600), (data.age < 40, 500)):
            expected *= np.where(
                is_first, first / (expected @ is_first), (1000 - first) / (expected @ ~is_first)
            )
    raked = rake(data, TOTALS, weight="w")
    assert raked.converged and raked.weights.index.equals(data.index)
    assert raked.weights.to_numpy() == pytest.approx(expected)
    assert raked.design_effect == pytest.approx(1 + expected.var() / expected.mean() ** 2)
    assert raked.effective_sample_size == pytest.approx(60 / raked.design_effect)
    assert raked.fit.result.tolist() == pytest.approx([600, 400, 500, 500])
    assert raked.fit.before[0] == pytest.approx(1000 * np.average(data.sex == "F", weights=data.w))


def test_beta_2_is_linear_calibration():
    matrix, targets, design = constraints(data := survey())
    linear = design * (1 + np.linalg.solve(matrix * design @ matrix.T, targets - matrix @ design) @ matrix)
    assert rake(data, TOTALS, "w", beta=2).weights.to_numpy() == pytest.approx(linear)


@pytest.mark.parametrize(("beta", "bounds"), [(0.5, (0.5, 1.8)), (2, (0.6, 2)), (3, (0.6, 2)), (4, None)])
def test_weights_are_the_optimum_within_the_bounds(beta, bounds):
    matrix, targets, design = constraints(data := survey())
    expected = minimize(
        lambda ratios: design @ (ratios**beta - beta * ratios) / (beta * (beta - 1)) / 1000,
        np.ones(60),
        bounds=[bounds or (0, None)] * 60,
        constraints={"type": "eq", "fun": lambda ratios: matrix @ (design * ratios) / targets - 1},
        options={"ftol": 1e-14, "maxiter": 500},
    ).x
    assert rake(data, TOTALS, "w", bounds, beta).weights.to_numpy() / design == pytest.approx(
        expected, abs=1e-3
    )
    assert not bounds or np.isclose(expected[:, None], bounds).any()


@given(
    st.integers(0, 1000),
    st.sampled_from([0.3, 0.6, 0.8]),
    st.sampled_from([1.3, 1.7, 3]),
    st.sampled_from([1, 2]),
)
def test_bounds_are_met_whenever_any_weights_can_meet_them(seed, low, high, beta):
    matrix, targets, design = constraints(data := survey(seed=seed))
    if linprog(0 * design, A_eq=matrix, b_eq=targets, bounds=np.outer(design, [low, high])).success:
        raked = rake(data, TOTALS, "w", (low, high), beta)
        assert raked.converged and (raked.weights / design).between(low - 1e-9, high + 1e-9).all()
    else:
        with pytest.raises(InputError, match="Widen the bounds"):
            rake(data, TOTALS, "w", (low, high), beta)


def test_only_the_totals_in_conflict_are_named():
    with pytest.raises(InputError, match="totals for 'car'. 'True'"):
        rake(survey(), TOTALS | {"car": {True: 0.02, False: 0.98}}, bounds=(0.2, 5))
    data = survey().assign(title=lambda table: table.sex.map({"F": "Ms", "M": "Mr"}))
    with pytest.warns(UserWarning, match="totals for 'sex', 'title' together"):
        raked = rake(data, TOTALS | {"title": {"Ms": 0.5}})
    assert not raked.converged and raked.weights.sum() == pytest.approx(1000, rel=1e-3)


def test_means_and_sums():
    data = pd.DataFrame({"net pay": [10, 30, None], "k": "a"})
    raked = rake(data[:2], {"k": {"a": 10}, "sum(net pay)": 250})
    assert raked.weights.tolist() == pytest.approx([2.5, 7.5])
    raked = rake(data, {"mean(net pay)": 25})
    assert raked.weights[1] == pytest.approx(3 * raked.weights[0]) and raked.weights.sum() == pytest.approx(3)
    assert raked.fit[["before", "result"]].to_numpy()[0] == pytest.approx([20, 25])


def test_shares_keep_the_sum_of_the_design_weights_and_zeros_stay():
    data = pd.DataFrame({"sex": [*"FFMM"]}, index=[*"abcd"])
    weights = pd.Series({"d": 0, "c": 4, "b": 3, "a": 1})
    assert rake(data, {"sex": {"F": "25%"}}, weights).weights.tolist() == pytest.approx([0.5, 1.5, 6, 0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": [1]}, "type list"),
        ({"data": survey()[:0]}, "above zero"),
        ({"marginals": {}}, "no totals"),
        ({"marginals": {"age": {"<99": 9, "99+": 1}}}, "ask for '99"),
        ({"weight": "sex"}, "is 'M'"),
        ({"weight": [1, 2]}, "weight has shape"),
        ({"bounds": (4, 0.5)}, "bounds is"),
        ({"bounds": 4}, "bounds is"),
        ({"beta": -1}, "beta is"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        rake(**{"data": survey(), "marginals": TOTALS} | options)


def test_the_command_gives_what_python_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    survey().to_csv("sample.csv", index=False)
    Path("totals.csv").write_text(
        'column,label,total\nsex,F,"6,000"\nsex,M,4000\nage,<40,45%\nmean(age),,44\n'
    )
    Path("cars.csv").write_text("car,share\nTrue,0.4\nFalse,0.6\n")
    arguments = (
        "rake sample.csv -t totals.csv -t cars.csv -o out.csv --weight w --bounds 0.2 3 --report fit.csv"
    )
    result = CliRunner().invoke(main, arguments.split())
    assert "meet every total" in result.output, result.output
    totals = {"sex": {"F": 6000, "M": 4000}, "age": {"<40": 0.45}, "mean(age)": 44, "car": {True: 0.4}}
    expected = rake(survey(), totals, "w", (0.2, 3)).weights
    assert pd.read_csv("out.csv").raked_weight.to_numpy() == pytest.approx(expected.to_numpy())
    assert len(pd.read_csv("fit.csv")) == 7
    assert "--name" in CliRunner().invoke(main, [*arguments.split(), "--name", "w"]).output


def with_nulls():
    data = survey(200)
    return data.assign(job=np.where(data["age"] < 25, None, np.where(data["car"], "yes", "no")))


@pytest.mark.parametrize(
    ("women", "men", "expected"),
    [
        ("49%", "51%", 0.49),
        (0.49, 0.51, 0.49),
        ("49,5 %", "50,5 %", 0.495),
        ("0,125", "0,875", 0.125),
        ("1.5 million", "500K", 0.75),
    ],
)
def test_a_total_beside_amounts_as_they_are_written(women, men, expected):
    data = survey()
    weights = rake(data, {"sex": {"F": women, "M": men, "Total population": "2M"}}).weights
    assert (weights.sum(), weights[data["sex"] == "F"].sum()) == pytest.approx((2e6, 2e6 * expected))


def test_percentages_of_a_column_with_nulls_do_not_make_everyone_null():
    data = with_nulls()
    with pytest.warns(UserWarning, match="read as percentages"):
        weights = rake(data, {"sex": {"F": 5e5, "M": 5e5}, "job": {"yes": 70, "no": 30}}).weights
    known = 1e6 * data["job"].notna().mean()
    assert weights.groupby(data["job"].to_numpy()).sum().tolist() == pytest.approx([0.3 * known, 0.7 * known])


def test_counts_that_may_be_percentages_stand_with_a_warning():
    with pytest.warns(UserWarning, match="read as counts: 22.5 of 1,000,000"):
        fit = rake(survey(), {"sex": {"F": 5e5, "M": 5e5}, "age": {"65+": 22.5}}).fit
    assert fit.set_index("label")["target"]["65+"] == pytest.approx(22.5)


def test_a_stacked_table_may_name_each_column_once():
    stacked = pd.DataFrame({"of": ["sex", None, "age", None], "label": ["F", "M", "<40", "40+"]})
    weights = rake(survey(), stacked.assign(total=[600, 400, 0.5, 0.5])).weights
    assert weights.to_numpy() == pytest.approx(rake(survey(), TOTALS).weights.to_numpy())


def test_bounds_are_blamed_only_if_they_are_at_fault():
    data = with_nulls()
    with pytest.raises(InputError, match="nulls of 'job'.*Wider bounds would not help"):
        rake(data, {"job": {"yes": 0.5, "no": 0.5}, "age": {"<25": 0.2}}, bounds=(0.2, 5))
    ratio = 0.1 / (data["sex"] == "F").mean()
    with pytest.raises(InputError, match=f"'F' of 'sex' needs {ratio:.3g} times"):
        rake(data, {"sex": {"F": 0.1, "M": 0.9}}, bounds=(0.5, 5))


def test_the_command_takes_a_last_row_of_total(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    survey().to_csv("sample.csv", index=False)
    Path("totals.csv").write_text("sex,count\nF,510\nTotal,1000\n")
    CliRunner().invoke(main, ["rake", "sample.csv", "-t", "totals.csv", "-o", "out.csv"])
    assert pd.read_csv("out.csv").groupby("sex")["raked_weight"].sum().tolist() == pytest.approx([510, 490])


def test_the_command_reads_one_share_among_counts_and_one_range_among_numbers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = survey().assign(size=np.arange(60) % 7 + 1)
    data.to_csv("sample.csv", index=False)
    Path("totals.csv").write_text(
        "of,label,total\nsize,1,100\nsize,2,200\nsize,3,300\nsize,4,250\nsize,5+,150\nage,65+,10%\n"
    )
    Path("sizes.csv").write_text("size,total\n1,100\n2,200\n3,300\n4,250\n5+,150\n")
    result = CliRunner().invoke(main, "rake sample.csv -t totals.csv -t sizes.csv -o out.csv")
    assert "meet every total" in result.output
    raked = pd.read_csv("out.csv")
    assert [raked.query(rows)["raked_weight"].sum() for rows in ("age >= 65", "size >= 5")] == pytest.approx(
        [100, 150]
    )


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('age/sex,F,M,Total\nUnder 40,"1,201",x,2001\n40 and over,..,900,2400\n', "--decimal ."),
        ("age/sex;F;M;Total\nUnder 40;1.201,0 p;:;2.001\n40 and over;<2.000;900;2.400\n", "--decimal ,"),
    ],
)
def test_the_command_reads_a_published_cross_tab_and_gives_standard_errors(
    tmp_path, monkeypatch, text, options
):
    monkeypatch.chdir(tmp_path)
    survey().to_csv("sample.csv", index=False)
    Path("totals.csv").write_text(text)
    command = (
        f"rake sample.csv -t totals.csv -o out.csv --replicates 5 --estimate 'mean(age) by car' {options}"
    )
    result = CliRunner().invoke(main, command)
    assert "standard_error" in result.output, result.output
    raked = pd.read_csv("out.csv")
    sums = raked.groupby([raked.age >= 40, "sex"])[["raked_weight", "raked_weight_5"]].sum()
    assert sums.to_numpy().T.tolist() == [pytest.approx([1201, 800, 1500, 900], rel=1e-5)] * 2
