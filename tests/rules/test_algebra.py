"""Expressions as trees: reading, describing, rearranging and saving them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.common.expressions import Constant, Variable, call, parse
from sdv_nogan2.model.saved import format_2, records
from sdv_nogan2.model.saved.packed import TAG
from sdv_nogan2.rules.formulas.algebra import evaluate, solved_for, sum_of, summands, tidied
from sdv_nogan2.rules.formulas.inversion import PartialFunction

leaves = st.sampled_from([Variable("a"), Variable("b"), Variable("c"), Constant(2.0), Constant(0.5)])
trees = st.recursive(
    leaves,
    lambda parts: (
        st.builds(call, st.sampled_from(["+", "-", "*", "/", "**", "min"]), parts, parts)
        | st.builds(call, st.sampled_from(["negative", "abs"]), parts)
    ),
    max_leaves=6,
)
AMOUNTS = dict(zip("abc", np.random.default_rng(0).uniform(1, 2, (3, 5)), strict=True))


@given(trees)
def test_a_description_reads_back_with_the_same_value(tree):
    again = parse(tree.describe())
    np.testing.assert_allclose(evaluate(again, AMOUNTS), evaluate(tree, AMOUNTS), rtol=1e-6, atol=1e-9)


@given(trees)
def test_a_tree_is_saved_whole(tree):
    assert records.unpack(records.pack(tree)) == tree


@given(trees)
def test_a_sum_is_put_together_from_its_terms(tree):
    again = sum_of(*summands(tree))
    np.testing.assert_allclose(evaluate(again, AMOUNTS), evaluate(tree, AMOUNTS), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    "text",
    ["a - (b - c)", "(a + b) * c", "a / (b * c)", "-a * b", "2 if a > 4 and b == 'n' else round(c, 2)"],
)
def test_brackets_are_shown_only_where_they_matter(text):
    assert parse(f"({text})").describe() == text


def test_tidying_drops_what_changes_nothing():
    a = Variable("a")
    assert tidied(call("*", 1, a) + 0) == a
    assert tidied(a + -3).describe() == "a - 3"
    assert tidied(call("*", 60, call("/", 1, a))).describe() == "60 / a"


def test_a_column_may_be_called_inf():
    assert parse("inf * 2").variables == ("inf",)


def test_whole_years_beside_nulls_and_distant_dates():
    ages = evaluate(
        parse("years(a, b)"), {"a": np.array([0, np.nan, 0]), "b": np.array([364, 400, 2_932_896])}
    )
    np.testing.assert_array_equal(ages, [0, np.nan, 8029])


@pytest.mark.parametrize(
    "text", ["a - b + c", "a - (b - c)", "a / (b * c)", "round(a * (3 - b) + 2 * c, 12)"]
)
@pytest.mark.parametrize("column", "abc")
def test_solving_for_an_input_gives_it_back(text, column):
    known = AMOUNTS | {"result": evaluate(parse(text), AMOUNTS), column: np.nan}
    solved = solved_for(column, parse(text), Variable("result"))
    assert np.allclose(evaluate(solved, known), AMOUNTS[column])


@pytest.mark.parametrize("text", ["a * a", "max(a, b)", "a % 7"])
def test_an_input_that_cannot_be_isolated_is_not_solved_for(text):
    assert solved_for("a", parse(text), Variable("result")) is None


@pytest.mark.parametrize("text", ["sqrt(a)", "log(a) * b", "b / a", "b * a + 3", "b - a ** 2"])
def test_an_input_is_found_whatever_the_curve(text):
    rng = np.random.default_rng(0)
    amounts = {"a": rng.integers(1, 400, 600) * 1.0, "b": rng.integers(2, 9, 600) * 1.0}
    curve = PartialFunction(parse(text), "a", (1, 399), {"b": amounts["b"]})
    np.testing.assert_allclose(curve.inverse(evaluate(parse(text), amounts)), amounts["a"], atol=1e-6)


def test_a_formula_that_was_saved_as_text_becomes_a_tree():
    old = {TAG: "Formula", "result": 0, "expression": "c12 * (3 if c1 == 'c2' else 2) - 1e-05", "codecs": {}}
    formula = records.unpack(format_2.upgrade(old))
    assert formula.expression.variables == (12, 1)
    assert formula.describe(list("tuvwxyzabcdef")) == "t = f * (3 if u == 'c2' else 2) - 1e-05"
