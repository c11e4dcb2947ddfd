"""The pieces that codecs are made of, against naive twins."""

from decimal import Decimal
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import PchipInterpolator
from scipy.stats import rankdata

from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.order_statistics import count_ties, inner_range, quantile, ranks, search, tally
from sdv_nogan2.columns.smoothing import add_knots, monotone_cubic
from sdv_nogan2.engine.units import MIN_GROUP

seeds = st.integers(0, 2**32)
numbers = st.lists(st.integers(-5, 5).map(float) | st.floats(-1e6, 1e6), min_size=1, max_size=40).map(
    np.array
)


@given(numbers, numbers, st.floats(0, 0.5))
def test_order_statistics_are_those_of_numpy(values, points, share):
    np.testing.assert_array_equal(tally(values), np.unique(values, return_counts=True))
    assert quantile(values, share) == pytest.approx(np.quantile(values, share), abs=1e-6)
    assert inner_range(values, share) == pytest.approx(
        np.ptp(np.quantile(values, [share, 1 - share])), abs=1e-6
    )
    for side in ("left", "right"):
        assert (search(np.sort(values), points, side) == np.searchsorted(np.sort(values), points, side)).all()


@given(numbers)
def test_a_null_ranks_first_and_ties_with_nothing(values):
    values[::3] = np.nan
    assert ranks(values).tolist() == rankdata(np.nan_to_num(values, nan=-np.inf)).tolist()
    assert count_ties(values) == sum(a == b for a, b in combinations(values, 2))


@given(seeds, st.integers(0, 8))
def test_the_monotone_cubic_is_that_of_scipy(seed, n_inner):
    rng = np.random.default_rng(seed)
    scores, heights = np.cumsum(rng.random(30) + 0.01), np.cumsum(rng.gamma(0.3, 1, 30).round(1))
    knots = np.r_[0, np.sort(rng.choice(np.arange(1, 29), n_inner, replace=False)), 29]
    expected = PchipInterpolator(scores[knots], heights[knots])(scores)
    np.testing.assert_allclose(monotone_cubic(scores, heights, knots), expected, atol=1e-9)


@given(seeds)
def test_each_piece_gains_a_knot_where_it_strays_most(seed):
    rng = np.random.default_rng(seed)
    seen, knots, marks = np.cumsum(rng.integers(1, 9, 40)).astype(float), [0, 9, 11, 39], np.zeros(40, bool)
    misses, naive = rng.normal(0, 3, 40), []
    for start, stop in pairwise(knots):
        before, after = seen - seen[start], seen[stop] - seen
        variances = np.maximum((before + misses / 2) * (after - misses / 2) / (before + after), 1)
        strays = np.abs(misses) / np.sqrt(variances) * (np.minimum(before, after) >= MIN_GROUP)
        naive += [strays.argmax()] * int(strays.max() > 1.5)
    assert add_knots(seen, seen + misses, np.array(knots), 1.5, marks) == bool(naive)
    assert np.flatnonzero(marks).tolist() == naive


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        *(
            ([3, 1], dtype)
            for dtype in ("float16", "float64", "Int8", "category", "int64[pyarrow]", "m8[ns]")
        ),
        *((["b", "a"], dtype) for dtype in (object, "string", "string[pyarrow]", "category")),
        *(
            (["2024-05-01", "2023-01-01"], dtype)
            for dtype in ("M8[s]", "datetime64[ns, Asia/Tokyo]", "period[D]")
        ),
        ([Decimal("1.5"), (1, 2)], object),
    ],
)
def test_factors_keep_the_dtype_and_spread_back_to_the_rows(values, dtype):
    column = pd.Series([values[0], None, values[1], values[0]], dtype=dtype, name="x")
    factors = Factors.of(column)
    pd.testing.assert_series_equal(factors.distinct, column.iloc[[0, 2]].reset_index(drop=True))
    assert factors.spread(np.array([10, 20]), -1).tolist() == [10, -1, 20, 10]
    assert factors.take(np.array([2, 1])).renumbered().tolist() == [1, 0]
