"""Dealing values out within bins, and domains, against plain sets and counts."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine.counts.dealing import Deck
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.marginal import Strata
from tests.engine.counts.support import encoded_of

seeds = st.integers(0, 2**32)


@given(seeds, st.integers(1, 3))
def test_blocks_together_meet_the_marginal_and_follow_the_ranks(seed, n_blocks):
    rng = np.random.default_rng(seed)
    binning = encoded_of(rng.lognormal(size=500)).binnings[0]
    counts, pools, dealt = binning.marginal.counts, np.arange(binning.n_bins), []
    for block in range(n_blocks):
        strata = Strata(1500, n_blocks, block, 0.37)
        deck = Deck(binning, counts, pools, Domains.unrestricted(len(counts), strata.n_rows))
        bins, points = rng.permutation(pools.repeat(deck.quotas(strata))), rng.random(strata.n_rows)
        positions = deck.deal(bins, points, strata, rng)
        assert (binning.bins[positions.astype(int)] == bins).all()
        assert (np.diff(positions[np.lexsort((points, bins))]) >= 0).all()
        dealt.append(positions)
    np.testing.assert_allclose(
        np.sort(binning.marginal.levels(np.concatenate(dealt))), (np.arange(1500) + 0.37) / 1500, atol=1e-6
    )


def sets_of(domains):
    return [set(domains.entry_segments[domains.entry_domains == row].tolist()) for row in domains.rows]


@given(seeds)
def test_domains_match_and_intersect_as_sets_do(seed):
    rng = np.random.default_rng(seed)
    pairs, expected = [], []
    for _ in range(2):
        allowed = rng.integers(5, size=(3, 12))
        settled = np.where(rng.random((2, 30)) < 0.3, np.nan, rng.integers(5, size=(2, 30)) + 0.5)
        fits = [
            allowed[0, (np.isnan(row)[:, None] | (allowed[1:] == row[:, None] // 1)).all(0)]
            for row in settled.T
        ]
        expected.append(
            [
                set(range(5)) if np.isnan(row).all() else set(own.tolist()) or set(range(5))
                for own, row in zip(fits, settled.T, strict=True)
            ]
        )
        pairs.append(Domains.matching(allowed, settled, 5))
        assert sets_of(pairs[-1]) == expected[-1]
    both = pairs[0].intersect(pairs[1])
    assert sets_of(both) == [a & b or a for a, b in zip(*expected, strict=True)]
    drawn = both.draw(np.arange(1.0, 6), rng)
    assert all(one in own for one, own in zip(drawn, sets_of(both), strict=True))
    assert both.allower()(np.arange(30), drawn).all()
