"""The paper's step 2, with a loss on bin counts.

Rows drawn one by one miss each pair's table by sampling noise. Swaps within the column remove that
noise, and cannot change its marginal. The counts they aim for are the model's, never the training rows'.
The descent is greedy, since simulated annealing reaches no lower loss.
"""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts import swap_kernels
from sdv_nogan2.engine.counts.binning import MAX_CONTEXTS
from sdv_nogan2.engine.counts.lanes import WIDTH
from sdv_nogan2.engine.encoded_table import EncodedTable


class Progress(NamedTuple):
    """One point in the history of a column's loss."""

    column: int
    sweep: float  # proposals so far, for each row
    swaps: int
    loss: float  # chi-squared for each cell: about 1 for independent draws


def balance_counts(
    encoded: EncodedTable,
    column: int,
    balanced: list[int],
    probabilities: np.ndarray,
    bins: np.ndarray,
    *,
    n_blocks: int,
    rng: np.random.Generator,
) -> list[Progress]:
    """Swap `bins`, in place, towards the expected counts within each context of the `balanced` columns."""
    groups = encoded.binnings[column].bin_contexts
    if not balanced or not groups.any() or len(bins) < 2:
        return [Progress(column, 0.0, 0, 0.0)]
    balance, n_cells = _count_errors(encoded, groups, balanced, probabilities, bins)

    def loss() -> float:
        return float((balance.weights * balance.errors**2).sum() / n_cells)

    # Sampling noise grows only with the root of the rows, and in a sample of many blocks hardly shows.
    effort = tuning.SWAP_EFFORT * np.sqrt(len(bins) * n_cells) / n_blocks
    n_proposals = int(min(effort, tuning.MAX_SWEEPS * len(bins)) / tuning.SWAP_REPORTS) + 1
    history = [Progress(column, 0.0, 0, loss())]
    for _ in range(tuning.SWAP_REPORTS):
        n_swaps = swap_kernels.swap(probabilities, balance, bins, n_proposals, rng)
        sweep = history[-1].sweep + n_proposals / len(bins)
        history.append(Progress(column, sweep, history[-1].swaps + n_swaps, loss()))
    return history


def _count_errors(
    encoded: EncodedTable,
    groups: np.ndarray,
    balanced: list[int],
    probabilities: np.ndarray,
    bins: np.ndarray,
) -> tuple[swap_kernels.Balance, int]:
    """How far the two-way tables are from their expectations, and how many of their cells expect any row."""
    cells = np.empty((len(bins), len(balanced)), np.uint16)
    for place, other in enumerate(balanced):
        cells[:, place] = encoded.contexts(other) + np.uint16(place * MAX_CONTEXTS)
    grouping = np.zeros((len(groups) + len(groups) % 2, WIDTH), np.float32)
    grouping[np.arange(len(groups)), groups] = 1
    wanted, had = np.zeros((2, len(balanced) * MAX_CONTEXTS, WIDTH), np.float32)
    swap_kernels.count_cells(probabilities, grouping, cells, groups[bins], wanted, had)
    n_cells = max(int(np.count_nonzero(wanted > 0.1)), 1)
    return swap_kernels.Balance(groups, cells, had - wanted, 1 / (wanted + 1)), n_cells
