import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine.units import Units
from sdv_nogan2.evaluation.comparison.splits.halving import split_in_half


def units_of_sizes(sizes):
    return Units.labelled(np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes)))


@given(st.lists(st.integers(1, 40), min_size=2, max_size=60), st.integers(0, 9))
def test_halves_have_as_many_units_and_each_is_whole(sizes, seed):
    units = units_of_sizes(sizes)
    halves = split_in_half(units, seed)
    first, second = (np.unique(units.of_rows[rows]) for rows in halves)
    assert len(first) == len(second) == len(sizes) // 2 and not set(first) & set(second)
    assert [len(rows) for rows in halves] == [units.sizes[first].sum(), units.sizes[second].sum()]
    assert abs(len(halves[0]) - len(halves[1])) <= np.diff(np.sort(sizes)).max()
    for rows in halves:  # a unit's rows keep their order
        assert (np.diff(rows)[np.diff(units.of_rows[rows]) == 0] > 0).all()


def test_uneven_units_give_even_halves_that_differ_by_seed():
    units = units_of_sizes(np.random.default_rng(0).geometric(0.02, 200))
    (train, holdout), (other, _) = split_in_half(units, 0), split_in_half(units, 1)
    assert abs(len(train) - len(holdout)) <= 1
    assert 0.3 < np.isin(train, other).mean() < 0.7


def test_an_odd_row_is_left_out():
    train, holdout = split_in_half(Units.single(41), seed=0)
    assert len(train) == len(holdout) == 20 and len({*train, *holdout}) == 40
