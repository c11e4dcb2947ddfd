"""Compiled loops. A matrix comes as the three arrays of its compressed columns, rows ascending."""

import numpy as np

from sdv_nogan2.compiled import kernel

_NEGLIGIBLE = 1e-7
"""An entry of the tableau that is smaller than this is rounding error."""


@kernel
def add_lower_gram(
    starts: np.ndarray, rows: np.ndarray, values: np.ndarray, slopes: np.ndarray, gram: np.ndarray
) -> None:
    """Add the lower triangle of A diag(slopes) Aᵀ to `gram`. Costs the squared entries of each column."""
    for cell in range(len(slopes)):
        if slopes[cell] > 0:
            for first in range(starts[cell], starts[cell + 1]):
                scaled = slopes[cell] * values[first]
                for second in range(starts[cell], first + 1):
                    gram[rows[first], rows[second]] += scaled * values[second]


@kernel
def try_moves(
    columns: tuple[np.ndarray, np.ndarray, np.ndarray],
    windows: tuple[np.ndarray, np.ndarray, np.ndarray],
    moves: tuple[np.ndarray, np.ndarray],
    state: tuple[np.ndarray, np.ndarray, np.ndarray],
    loss: float,
    most: float,
) -> float:
    """Make each of `moves`, (slots, destination cells), unless the loss changes by over `most`.

    `windows` is (low, high, importance) for each constraint, and the loss sums importance times the
    squared distance of a constraint's count from its window. `state` is updated in place: the cell that
    holds each slot's unit, the room left in each cell, and the count of each constraint. Returns the new
    loss, early if it reaches zero.
    """
    starts, rows, values = columns
    low, high, importance = windows
    slots, destinations = moves
    holders, room, counts = state
    for move in range(len(slots)):
        source = holders[slots[move]]
        destination = destinations[move]
        if room[destination] <= 0:
            continue
        change = 0.0
        for cell, sign in ((source, -1.0), (destination, 1.0)):
            for entry in range(starts[cell], starts[cell + 1]):
                row = rows[entry]
                before = max(low[row] - counts[row], counts[row] - high[row], 0.0)
                counts[row] += sign * values[entry]
                after = max(low[row] - counts[row], counts[row] - high[row], 0.0)
                change += importance[row] * (after * after - before * before)
        if change > most:
            for cell, sign in ((source, 1.0), (destination, -1.0)):
                for entry in range(starts[cell], starts[cell + 1]):
                    counts[rows[entry]] += sign * values[entry]
            continue
        holders[slots[move]] = destination
        room[source] += 1
        room[destination] -= 1
        loss += change
        if loss < 1e-9:
            return 0.0
    return loss


@kernel
def settle_fractions(
    columns: tuple[np.ndarray, np.ndarray, np.ndarray],
    order: np.ndarray,
    chances: np.ndarray,
    fractions: np.ndarray,
    tableau: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Round `fractions` to 0 or 1, all but one for each constraint, changing no count and no expectation.

    This is the flight phase of the cube method (Deville and Tillé, 2004), kept as a simplex tableau. The
    sum of the fractions is an implied last constraint. `tableau` is (transform, basis, column). The transform
    starts as the identity, and turns a cell's column into its make-up from the cells in the basis, which
    starts as -1. The column is scratch.
    """
    starts, rows, values = columns
    transform, basis, column = tableau
    size = len(basis)
    for turn in range(len(order)):
        cell = order[turn]
        pivot = -1
        largest = _NEGLIGIBLE
        for row in range(size):
            column[row] = transform[row, size - 1]
            for entry in range(starts[cell], starts[cell + 1]):
                column[row] += transform[row, rows[entry]] * values[entry]
            if basis[row] < 0 and abs(column[row]) > largest:
                pivot = row
                largest = abs(column[row])
        if pivot < 0:
            pivot = _trade_with_basis(cell, chances[turn], fractions, basis, column)
        if pivot >= 0:
            basis[pivot] = cell
            _eliminate(transform, column, pivot)


@kernel
def _trade_with_basis(
    cell: int, chance: float, fractions: np.ndarray, basis: np.ndarray, column: np.ndarray
) -> int:
    """Move a cell's fraction up or down, and the basis against it, until one of them is whole.

    The odds of the two ways keep every expectation. Returns the row of the basis that became whole, or -1 if
    the cell did.
    """
    up = 1 - fractions[cell]
    down = fractions[cell]
    stops_up = -1
    stops_down = -1
    for row in range(len(basis)):
        if basis[row] >= 0 and abs(column[row]) > _NEGLIGIBLE:
            to_zero = fractions[basis[row]] / column[row]
            to_one = to_zero - 1 / column[row]
            if max(to_zero, to_one) < up:
                up = max(to_zero, to_one)
                stops_up = row
            if -min(to_zero, to_one) < down:
                down = -min(to_zero, to_one)
                stops_down = row
    if chance * (up + down) < down:
        shift = up
        stopped = stops_up
    else:
        shift = -down
        stopped = stops_down
    fractions[cell] += shift
    for row in range(len(basis)):
        if basis[row] >= 0:
            fractions[basis[row]] -= shift * column[row]
    return stopped


@kernel
def _eliminate(transform: np.ndarray, column: np.ndarray, pivot: int) -> None:
    """Apply to `transform` the row operations that leave `column` with 1 at `pivot` and 0 elsewhere."""
    size = len(column)
    for other in range(size):
        transform[pivot, other] /= column[pivot]
    for row in range(size):
        if row != pivot and abs(column[row]) > 1e-12:
            for other in range(size):
                transform[row, other] -= column[row] * transform[pivot, other]
