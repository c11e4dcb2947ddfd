import numpy as np
import pytest
from scipy.stats import hypergeom

from sdv_nogan2.engine.counts.bans import Bans
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.marginal import Marginal
from sdv_nogan2.rules.exclusions import find_disjoint


@pytest.mark.parametrize("seed", range(5))
def test_disjoint_sets_are_those_of_a_plain_search(seed):
    rng = np.random.default_rng(seed)
    n_rows = int(rng.integers(20, 300))
    labels = rng.integers(0, 6, n_rows)
    sets = np.array([(labels == rng.integers(6)) & (rng.random(n_rows) < 0.8) for _ in range(12)])
    owners = rng.integers(0, 5, len(sets))
    bits = np.packbits(sets, axis=1)
    words = np.pad(bits, [(0, 0), (0, -bits.shape[1] % 8)]).view(np.uint64)

    pairs, evidence = find_disjoint(words, owners, sets.sum(1), n_rows, 0.5)

    expected = {}
    for one, other in zip(*np.triu_indices(len(sets), 1), strict=True):
        nats = -hypergeom.logpmf(0, n_rows, sets[one].sum(), sets[other].sum())
        if owners[one] != owners[other] and not (sets[one] & sets[other]).any() and nats >= 0.5:
            expected[one, other] = nats
    assert expected
    assert dict(zip(map(tuple, pairs.tolist()), evidence, strict=True)) == pytest.approx(expected)


def test_a_ban_closes_its_part_of_each_bin():
    codes = np.arange(3.0)
    bins = np.array([0, 1, 1], np.uint8)
    binning = Binning(
        Marginal(codes, codes, np.array([4.0, 1, 3]), False), bins, bins, bins, np.ones(2, bool)
    )
    bans = Bans(np.array([0, 1, 31], np.uint8), np.array([0b1, 0b10, 0, 1 << 31], np.uint32))
    assert bans.open_shares(binning, np.array([0, 1, 3])).tolist() == [[0, 1], [1, 0.75], [1, 0.25]]
