"""Choose one candidate for each party: near to it, and so that together they keep each column's distribution.

The nearest of several draws leans towards the middle of every column, and a party with many rows weighs more than the
model of parties knows. So the choice lowers the sum of the distances plus a chi-square between the chosen and the real
rows in coarse bins, one party at a time.
"""

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.units import MIN_GROUP

_BALANCE = 3.0
"""The weight of the chi-square beside the distances."""

_SWEEPS = 3


def choose_balanced(
    distances: np.ndarray, drawn: np.ndarray, own: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Each party's candidate.

    `distances` is (parties, candidates). `drawn` is (parties, candidates, columns) and `own` is (parties, columns):
    bins, of which no two columns share a number. `sizes` are the parties' rows.
    """
    chosen = distances.argmin(1)
    # A party that outweighed the others could balance a bin only by taking its own back.
    weights = np.minimum(sizes, np.sort(sizes)[-MIN_GROUP:][0]).astype(float)
    weights /= weights.mean()
    n_bins = max(drawn.max(), own.max()) + 1
    cell_weights = np.repeat(weights, own.shape[1])
    wanted = np.bincount(own.ravel(), cell_weights, n_bins)
    excess = np.bincount(drawn[np.arange(len(own)), chosen].ravel(), cell_weights, n_bins) - wanted
    for _ in range(_SWEEPS):
        sweep(distances, drawn, weights, _BALANCE / (wanted + MIN_GROUP), excess, chosen)
    return chosen


@kernel
def sweep(
    distances: np.ndarray,
    drawn: np.ndarray,
    weights: np.ndarray,
    prices: np.ndarray,
    excess: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Let each party in turn lower its distance plus `prices @ excess**2`. Updates `excess` and `chosen`."""
    for party in range(len(chosen)):
        weight = weights[party]
        for cell in drawn[party, chosen[party]]:
            excess[cell] -= weight
        least = np.inf
        for candidate in range(distances.shape[1]):
            cost = distances[party, candidate]
            for cell in drawn[party, candidate]:
                cost += prices[cell] * weight * (2 * excess[cell] + weight)
            if cost < least:
                least = cost
                chosen[party] = candidate
        for cell in drawn[party, chosen[party]]:
            excess[cell] += weight
