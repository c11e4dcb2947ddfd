"""Compiled loops. A matrix comes as the three arrays of its compressed columns, rows ascending."""

import numpy as np

from sdv_nogan2.compiled import kernel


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
    slots: np.ndarray,
    destinations: np.ndarray,
    state: tuple[np.ndarray, np.ndarray, np.ndarray],
    loss: float,
) -> float:
    """Move the unit in each of `slots` to its destination cell, unless that raises the loss.

    `windows` is (low, high, importance) for each constraint, and the loss sums importance times the
    squared distance of a constraint's count from its window. `state` is updated in place: the cell that
    holds each slot's unit, the room left in each cell, and the count of each constraint. Returns the new
    loss, early if it reaches zero.
    """
    starts, rows, values = columns
    low, high, importance = windows
    holders, room, counts = state
    for move in range(len(slots)):
        source, destination = holders[slots[move]], destinations[move]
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
        if change > 1e-12:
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
