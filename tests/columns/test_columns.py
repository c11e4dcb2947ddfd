import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.columns.codecs import Formatting, QuantityCodec
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.segments import protected_segments
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.units import Units

whole_numbers = st.lists(st.integers(-20, 20) | st.integers(-(2**62), 2**62), min_size=5, max_size=200)
floats = st.lists(st.floats(-1e12, 1e12), min_size=5, max_size=200)


@given(whole_numbers | floats)
def test_segments_cover_every_row_and_stop_short_of_a_lone_extreme(numbers):
    ordered = np.sort(numbers)
    low, high, counts = protected_segments(np.array(numbers), Units.single(len(numbers)))
    assert counts.sum() == pytest.approx(len(numbers))
    assert (low <= high).all() and (high[:-1] <= low[1:] + 1e-3).all()
    assert ordered[0] <= low[0] and high[-1] <= ordered[-1]
    assert low[0] > ordered[0] or np.isclose(ordered[0], ordered[2], 1e-14, 1e-300)
    assert high[-1] < ordered[-1] or np.isclose(ordered[-1], ordered[-3], 1e-14, 1e-300)


@given(st.lists(st.integers(-300, 300), min_size=20, max_size=200), st.sampled_from([1, 0.01, 25]))
def test_drawn_values_survive_encoding(numbers, unit):
    column = (pd.Series(numbers, name="x") * unit).round(2)
    codec = QuantityCodec.fit(
        column, NumberForm.learn(column, rounding=True), Units.single(len(column)), Formatting()
    )
    inner = codec.decode(codec.marginal.quantiles(np.linspace(0, 0.999, 200))).rename("x")
    assert codec.decode(codec.encode(inner)).tolist() == inner.tolist()


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(-999, 999)), min_size=40, max_size=200))
def test_no_point_mass_or_bound_rests_on_one_unit(pairs):
    labels, numbers = np.array(pairs).T
    units = Units.labelled(labels)
    low, high, counts = protected_segments(numbers, units)
    assert counts.sum() == pytest.approx(len(numbers))
    if len(units) >= 5:
        by_unit = pd.Series(numbers).groupby(labels)
        lows = by_unit.min().nsmallest(3)
        highs = by_unit.max().nlargest(3)
        assert low[0] > lows.min() or low[0] == lows.min() == lows.max()
        assert high[-1] < highs.max() or high[-1] == highs.max() == highs.min()


def test_smoothing_keeps_spikes_gaps_and_the_shape():
    rng = np.random.default_rng(0)
    numbers = (
        np.r_[rng.normal(300, 40, 3000), rng.normal(2000, 10, 500), [250] * 200].round().astype(np.int64)
    )
    low, high, counts = protected_segments(numbers, Units.single(len(numbers)))
    assert counts[low == 250].tolist() == [np.count_nonzero(numbers == 250)]
    assert counts[low > 1900].sum() == 500 and not ((high > 500) & (low < 1900)).any()
    assert np.abs(np.cumsum(counts) - np.searchsorted(np.sort(numbers), high, "right")).max() < 0.01 * len(
        numbers
    )
    middle = (low > 270) & (high < 330)
    assert (
        np.abs(np.diff(counts[middle])).mean() < np.abs(np.diff(np.bincount(numbers)[low[middle]])).mean() / 2
    )


@given(st.integers(1, 500), st.integers(1, 7))
def test_blocks_share_out_the_levels(total, n_blocks):
    levels = np.concatenate([Strata(total, n_blocks, block, 0.25).levels() for block in range(n_blocks)])
    np.testing.assert_allclose(np.sort(levels), (np.arange(total) + 0.25) / total)


def test_a_range_wider_than_int64_is_filled_evenly():
    column = pd.Series(np.linspace(-9e18, 9e18, 9).astype(np.int64), name="x")
    low, high = np.array([-8 * 10**18]), np.array([8 * 10**18])
    codec = QuantityCodec("x", NumberForm.learn(column, True), 0, 1, low, high, np.array([9.0]), 0)
    assert codec.decode(np.array([0, 0.25, 0.75])).tolist() == [-8 * 10**18, -4 * 10**18, 4 * 10**18]
