import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space

from sdv_nogan2.ipf.constraints import by_columns
from sdv_nogan2.ipf.kernels import add_lower_gram, settle_fractions, try_moves

N_ROWS, N_CELLS = 4, 15
seeds = given(st.integers(0, 1000))


def problem(seed):
    rng = np.random.default_rng(seed)
    dense = rng.integers(3, size=(N_ROWS, N_CELLS)).astype(float)
    matrix = by_columns(dense, N_CELLS)
    return rng, dense, (matrix.indptr, matrix.indices, matrix.data)


@seeds
def test_the_gram_matrix(seed):
    rng, dense, columns = problem(seed)
    slopes, gram = rng.random(N_CELLS).round(1), np.zeros((N_ROWS, N_ROWS))
    add_lower_gram(*columns, slopes, gram)
    assert gram == pytest.approx(np.tril(dense * slopes @ dense.T))


@seeds
def test_moves_match_a_recount_after_each(seed):
    rng, dense, columns = problem(seed)
    low, importance = rng.integers(12, size=N_ROWS).astype(float), rng.integers(1, 4, N_ROWS).astype(float)
    holders, slots, destinations = np.arange(5), rng.integers(5, size=200), rng.integers(N_CELLS, size=200)

    def loss(cells):
        counts = dense[:, cells].sum(axis=1)
        return np.sum(importance * (counts - np.clip(counts, low, low + 1)) ** 2)

    expected = holders.copy()
    for slot, destination in zip(slots, destinations, strict=True):
        moved = np.where(np.arange(5) == slot, destination, expected)
        if destination not in expected and loss(moved) <= loss(expected):
            expected = moved
            if loss(expected) == 0:
                break

    state = holders, (np.arange(N_CELLS) >= 5).astype(np.int64), dense[:, holders].sum(axis=1)
    found = try_moves(columns, (low, low + 1, importance), (slots, destinations), state, loss(holders), 1e-12)
    assert holders.tolist() == expected.tolist()
    assert found == loss(expected)
    assert state[2].tolist() == dense[:, expected].sum(axis=1).tolist()


@seeds
def test_the_cube_method_matches_one_that_finds_each_direction_afresh(seed):
    rng, dense, columns = problem(seed)
    fractions, chances = rng.random((2, N_CELLS))
    balanced = np.vstack([dense, np.ones(N_CELLS)])

    expected, open_cells = fractions.copy(), []
    for cell in range(N_CELLS):
        open_cells.append(cell)
        if (directions := null_space(balanced[:, open_cells])).size:
            direction = directions[:, 0] / directions[-1, 0]
            moving = np.abs(direction) > 1e-9
            limits = (np.array([[0], [1]]) - expected[open_cells][moving]) / direction[moving]
            up, down = limits.max(axis=0).min(), -limits.min(axis=0).max()
            expected[open_cells] += direction * (up if chances[cell] < down / (up + down) else -down)
            open_cells = [other for other in open_cells if 1e-9 < expected[other] < 1 - 1e-9]

    before, size = balanced @ fractions, N_ROWS + 1
    settle_fractions(
        columns, np.arange(N_CELLS), chances, fractions, (np.eye(size), np.full(size, -1), np.empty(size))
    )
    assert fractions == pytest.approx(expected, abs=1e-9)
    assert balanced @ fractions == pytest.approx(before)
