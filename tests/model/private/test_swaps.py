import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.model.private.margins import NoisyMargin, onto_simplex
from sdv_nogan2.model.private.schemes import Axis, BinScheme, LabelScheme
from sdv_nogan2.model.private.swaps import SyntheticRows

SCHEME = LabelScheme([("a",), ("b",)])
AXES = [
    Axis(field, SCHEME, np.array(groups))
    for field, groups in enumerate([[0, 1, 2, 3], [0, 0, 1, 1], [2, 0, 1, 0]])
]
TABLES = [(AXES[0], AXES[1]), (AXES[1], AXES[2]), tuple(AXES)]


def naive_counts(cells, table):
    counts = np.zeros([axis.size for axis in table])
    np.add.at(counts, tuple(axis.groups[cells[axis.field]] for axis in table), 1)
    return counts.ravel()


@given(seed=st.integers(0, 1000), moved=st.sampled_from([(0,), (1,), (0, 1), (0, 2)]))
def test_kernels_agree_with_a_recount_after_every_offer(seed, moved):
    rng, weights = np.random.default_rng(seed), [0.3, 1.0, 0.1]
    rows = SyntheticRows([np.full(4, 0.25)] * 3, 40, rng)
    targets = [rng.normal(4, 3, len(naive_counts(rows.cells, table))) for table in TABLES]
    for aim in zip(TABLES, targets, weights, strict=True):
        rows.aim_at(*aim)

    def loss(cells):
        excesses = (
            naive_counts(cells, table) - target for table, target in zip(TABLES, targets, strict=True)
        )
        return sum(weight * (excess**2).sum() / 2 for weight, excess in zip(weights, excesses, strict=True))

    cells, rows.rng, twin = rows.cells.copy(), np.random.default_rng(seed), np.random.default_rng(seed)
    shift = twin.integers(1, 40)
    for a, allowance in enumerate(twin.standard_exponential(40)):
        trial, b = cells.copy(), (a + shift) % 40
        trial[np.ix_(moved, [a, b])] = cells[np.ix_(moved, [b, a])]
        cells = trial if loss(trial) - loss(cells) < allowance else cells
    rows.swap([moved], 1)
    assert (rows.cells == cells).all()
    for table, counts in zip(TABLES, rows.count(TABLES), strict=True):
        assert (counts == naive_counts(cells, table)).all()


def test_dealing_meets_new_marginals_with_the_fewest_changes():
    rows = SyntheticRows([np.array([0.5, 0.3, 0.2])], 100, np.random.default_rng(0))
    before = rows.cells.copy()
    rows.deal([np.array([0.4, 0.0, 0.6])])
    assert np.bincount(rows.cells[0]).tolist() == [40, 0, 60] and (rows.cells != before).sum() == 40


def test_negative_counts_are_taken_evenly_from_the_others():
    assert np.allclose(onto_simplex(np.array([0.8, -0.2, 0.4, 0.05])), [0.7, 0, 0.3, 0])


def test_tables_are_reconciled_by_their_precision():
    margin = NoisyMargin(0, SCHEME, np.array([0.0, 600, 400, 0]), 10, False, True)
    margin.add_sums(np.arange(4), np.array([0.0, 500, 500, 0]), 300)
    assert np.allclose(margin.estimate(1000), [0, 0.575, 0.425, 0])


def test_smoothing_removes_noise_and_keeps_a_spike():
    noise, bins = np.random.default_rng(0).normal(0, 30, 33), BinScheme(1, np.arange(1.0, 34))
    flat = np.r_[0, np.full(32, 100.0)]
    assert np.abs(NoisyMargin(0, bins, flat + noise, 30, True, True).estimate(3200) * 3200 - flat).mean() < 12
    flat[9] += 3200
    assert NoisyMargin(0, bins, flat + noise, 30, True, True).estimate(6400)[9] > 0.49
