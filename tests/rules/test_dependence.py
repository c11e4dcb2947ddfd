"""The test of whether some codes fix others."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine.dependence import (
    NO_ROW,
    find_functions,
    is_shared,
    measure_dependence,
    neighbouring_rows,
    usual_rows,
)
from sdv_nogan2.engine.units import Units

seeds = st.integers(0, 2**32)


def test_the_evidence_of_an_exact_rule_is_the_surprise_of_its_repeats():
    keys = np.arange(40) % 4
    dependence = measure_dependence(keys, keys // 2, Units.single(40))
    assert dependence == (1, pytest.approx(36 * np.log(2)))
    assert not dependence.holds()
    assert measure_dependence(keys, keys, Units.single(40)).holds()


def test_agreement_is_counted_beyond_chance():
    rng = np.random.default_rng(0)
    keys = rng.integers(50, size=20_000)
    values = np.where(rng.random(20_000) < 0.9, keys % 3, rng.integers(3, size=20_000))
    dependence = measure_dependence(keys, values, Units.single(20_000))
    assert dependence.agreement == pytest.approx(0.9**2, abs=0.02)
    assert dependence.holds(0.75) and not dependence.holds()


@given(seeds)
def test_independent_columns_give_no_evidence(seed):
    rng = np.random.default_rng(seed)
    values = rng.geometric(0.5, 300)
    assert not measure_dependence(rng.integers(-1, 30, 300), values, Units.single(300)).holds(0)


def test_a_unit_that_agrees_with_itself_shows_nothing():
    keys = np.arange(600) % 6
    assert measure_dependence(keys, keys, Units.labelled(keys)) == (0, 0)


@pytest.mark.parametrize("values", [[], [3, 3, 3, 3], [-1, -1, -1, -1]])
def test_values_that_never_differ_give_no_evidence(values):
    keys = np.zeros(len(values), int)
    assert measure_dependence(keys, np.array(values, int), Units.single(len(values))) == (0, 0)


def test_the_usual_value_is_that_of_most_units():
    keys = np.array([0, 0, 0, 0, 0, 2, -1, 3])
    values = np.array([7, 7, 7, 4, 4, 1, 1, -1])
    units = Units.labelled(np.array([0, 0, 0, 1, 2, 3, 4, 5]))
    rows = usual_rows(keys, 4, values, units)
    assert values[rows[0]] == 4 and rows[1:].tolist() == [NO_ROW, 5, NO_ROW]
    assert is_shared(values + 1, units, 2).tolist() == [False] * 3 + [True] * 4 + [False]


@given(seeds, st.sampled_from([0, 0.3]))
def test_functions_against_groupby(seed, null_share):
    rng = np.random.default_rng(seed)
    key = rng.integers(12, size=40)
    codes = np.array([key, key // 3, key % 2, rng.integers(3, size=40), 11 - key], np.int32)
    codes[rng.random(codes.shape) < null_share] = -1
    columns = [pd.Series(one).where(one >= 0) for one in codes]
    holds = find_functions(codes, codes, np.ones((5, 5), bool))
    assert holds.tolist() == [[(b.groupby(a).nunique() <= 1).all() for b in columns] for a in columns]


@given(st.lists(st.sampled_from([-1, 0, 7, 2**16 - 1, 2**16 + 7]), max_size=30))
def test_neighbours_are_the_successive_rows_of_each_key(keys):
    rows = [[row for row, key in enumerate(keys) if key == one] for one in set(keys)]
    later, earlier = neighbouring_rows(np.array(keys, np.int64))
    assert set(zip(earlier, later, strict=True)) == {pair for one in rows for pair in pairwise(one)}
