"""Keeping limits, against a naive twin and a search of every value."""

from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine.counts.limit_kernels import Needs, Offers, trade
from sdv_nogan2.engine.counts.limits import Limits, _reach, keep_within
from sdv_nogan2.engine.marginal import Marginal
from tests.engine.counts.support import encoded_of

seeds = st.integers(0, 2**32)


@given(seeds)
def test_trades_equal_those_of_plain_loops(seed):
    rng = np.random.default_rng(seed)
    segments = np.sort(rng.integers(10, size=60))
    low = np.where(rng.random(60) < 0.5, rng.integers(8, size=60), np.nan)
    domains, is_allowed = rng.integers(2, size=60), rng.random((2, 10)) < 0.8
    probabilities = rng.random((60, 16), np.float32)
    needs = Needs(low, np.full(60, np.nan), domains * 10, np.flatnonzero(is_allowed), probabilities)
    offers = Offers(segments * 1.0, segments, segments.astype(np.uint8), np.arange(60))
    unfit = np.flatnonzero(segments < low)
    aims, reaches = np.searchsorted(segments, low[unfit]), np.arange(2, 12)

    def likelihood(row, offer):
        may_take = not segments[offer] < low[row] and is_allowed[domains[row], segments[offer]]
        return float(probabilities[row, segments[offer]]) * may_take

    holders, waiting, chance = np.arange(60), dict(zip(unfit, aims, strict=True)), np.random.default_rng(seed)
    for reach in reaches:
        for ours, aim in list(waiting.items()):
            theirs = np.clip(aim - reach + int(chance.random() * (2 * reach + 1)), 0, 59)
            row, partner = holders[[ours, theirs]]
            before = probabilities[row, segments[ours]].astype(float) * likelihood(partner, theirs)
            if before and likelihood(row, theirs) * likelihood(partner, ours) > before * chance.random():
                holders[[ours, theirs]] = partner, row
                del waiting[ours]
    trade(needs, offers, unfit.copy(), aims, reaches, np.random.default_rng(seed))
    assert offers.holders.tolist() == holders.tolist()
    assert np.flatnonzero(segments < low[holders]).tolist() == list(waiting)


@given(seeds, st.sampled_from([1, 40, 900]))
def test_the_nearest_value_on_either_side(seed, n_targets):
    rng = np.random.default_rng(seed)
    values = np.sort(rng.normal(size=30))
    marginal, targets = (
        Marginal(values, values, np.ones(30), True),
        rng.uniform(values[0], values[-1], n_targets),
    )
    ruler = type("Ruler", (), {"measure": staticmethod(marginal.values)})
    above = np.searchsorted(values, targets)
    assert _reach(marginal, ruler, targets, 1).astype(int).tolist() == above.tolist()
    assert _reach(marginal, ruler, targets, -1).astype(int).tolist() == (above - 1).tolist()


def whole_numbers(marginal):
    return SimpleNamespace(measure=marginal.values, snap=np.rint, resolution=1.0)


def test_a_value_is_reflected_unless_real_rows_gather_at_the_limit():
    rng = np.random.default_rng(0)
    binning = encoded_of(np.arange(10.0)).binnings[0]
    ruler = whole_numbers(binning.marginal)
    limits = Limits(np.array([5, np.nan, 5, 20]), np.array([np.nan, 4, 9, np.nan]), ruler)
    positions = np.array([3.5, 7.5, 6.5, 0.5])
    assert keep_within(limits, binning, positions, None, rng).astype(int).tolist() == [7, 1, 6, 9]
    gathering = limits._replace(is_met_often=True)
    assert keep_within(gathering, binning, positions, None, rng).astype(int).tolist() == [5, 4, 6, 9]


def test_the_nearest_allowed_amount_is_on_the_grid_and_inside():
    marginal = Marginal(np.arange(10.0), np.arange(10.0), np.ones(10), True)
    low = np.array([20, np.nextafter(20, 21), np.nan, 2, 20.2, 20])
    high = np.array([np.nan, np.nan, -3.4, 8, 20.8, np.nan])
    nearest = Limits(low, high, whole_numbers(marginal)).nearest_allowed(np.array([9, 9, 0, 5, 9, np.nan]))
    np.testing.assert_array_equal(nearest, [20, 21, -4, np.nan, np.nan, np.nan])
