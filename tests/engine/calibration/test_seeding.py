import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.calibration.cell_margins import CellMargin, control_matrix
from sdv_nogan2.engine.calibration.cross_validation import cross_validate
from sdv_nogan2.engine.calibration.seeding import CellSpace, LevelRows, Support
from sdv_nogan2.engine.units import MIN_GROUP

CELLS = np.indices((3, 3)).reshape(2, -1)
OWN = np.arange(3)
FIRST, SECOND = (CellMargin("", [], [axis], [OWN], np.array([2.0, 3, 5])) for axis in (0, 1))
# Two listed combinations and the rest, and a mean that leaves level 0 out.
PARTIAL = CellMargin(
    "", [], [0, 1], [OWN, np.array([0, 1, 1])], np.array([1.0, 2, 7]), np.array([[0, 2], [2, 1], [2, 2]])
)
MEAN = CellMargin("", [], [1], [np.array([-1, 0, 0])], np.array([25.0]), amounts=np.array([0.0, 10, 30]))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rows(*counts):
    levels = np.repeat(CELLS, counts, axis=1)
    return LevelRows(levels, np.ones(levels.shape[1]))


def test_the_matrix_and_the_figures_match_a_loop_over_cells(rng):
    weights, expected = rng.random(9), np.zeros((4, 9))
    for cell, (first, second) in enumerate(CELLS.T):
        expected[PARTIAL.grid[first, min(second, 1)], cell] = 1
        expected[3, cell] = [0, -15 / 30, 5 / 30][second]
    assert control_matrix([PARTIAL, MEAN], CELLS).toarray() == pytest.approx(expected)
    assert PARTIAL.figures(CELLS, weights) == pytest.approx(10 * expected[:3] @ weights / weights.sum())
    assert MEAN.figures(CELLS, weights) == pytest.approx(
        [np.average([10, 30] * 3, weights=weights[CELLS[1] > 0])]
    )


@pytest.mark.parametrize(("beta", "smoothing"), [(1, 0.5), (2, 0)])
def test_a_fit_meets_its_controls_outside_the_forbidden_cells(rng, beta, smoothing):
    space = CellSpace([3, 3], [PARTIAL, MEAN], [lambda cells: (cells == 2).all(0)])
    # Neither the sample nor the model has a row of the first entry.
    sample = rows(0, *[9] * 8)
    support = Support(space, sample, sample if smoothing else None, rng)
    shares = support.fit(beta, smoothing).weights
    assert not (support.cells == 2).all(0).any()
    assert PARTIAL.figures(support.cells, shares) == pytest.approx([1, 2, 7])
    assert MEAN.figures(support.cells, shares) == pytest.approx([25])


@pytest.mark.parametrize("n_holders", [MIN_GROUP - 1, MIN_GROUP])
def test_a_cell_of_few_units_is_left_to_the_model(rng, n_holders):
    support = Support(CellSpace([3, 3], [FIRST], []), rows(n_holders, *[9] * 8), rows(0, *[9] * 8), rng)
    assert (support.seed(0.5)[0] > 0) == (n_holders >= MIN_GROUP)


@pytest.mark.parametrize(
    ("pool", "expected"), [(np.eye(3)[::-1].ravel() * 50 + 1, 0.25), (np.eye(3).ravel() * 1000 + 10, 1)]
)
def test_cross_validation_trusts_the_model_as_far_as_it_is_right(rng, pool, expected):
    sample, space = rows(*(np.eye(3).ravel() * 100 + 1).astype(int)), CellSpace([3, 3], [FIRST], [])

    def support_without(is_held):
        return Support(space, sample.take(np.flatnonzero(~is_held)), rows(*pool.astype(int)), rng)

    assert cross_validate(sample, support_without, 1.0, None, rng) == ([1.0], expected)


@given(st.integers(1, 500))
def test_whole_rows_keep_each_columns_counts_within_one(n_rows):
    rng = np.random.default_rng(n_rows)
    shares = rng.dirichlet(np.ones(9))
    counts = Calibration([], [PARTIAL, MEAN], CELLS, shares, 1, 1, True, 0).counts(n_rows, rng)
    assert counts.sum() == n_rows
    assert np.abs(control_matrix([FIRST, SECOND], CELLS) @ (counts - n_rows * shares)).max() <= 1
