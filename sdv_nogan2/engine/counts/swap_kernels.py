"""Compiled loops that give each row a bin, meet the marginal, and swap.

`probabilities` is a (rows, whole vectors) float32 matrix, and `bins` a uint8 array, changed in place.
"""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.bin_kernels import project
from sdv_nogan2.engine.counts.lanes import WIDTH, last_reached, load, splat, store, total


class Balance(NamedTuple):
    """The tables that swaps balance. A cell is one context of one balanced column."""

    groups: np.ndarray  # (bins,) uint8: the drawn column's own context
    cells: np.ndarray  # (rows, balanced columns) uint16
    errors: np.ndarray  # (cells, WIDTH) float32: had minus wanted, for each group
    weights: np.ndarray  # likewise


@kernel
def pick(probabilities: np.ndarray, row: int, prices: np.ndarray, uniform: float) -> int:
    """A bin drawn in proportion to probability times price. It never has probability zero."""
    width = probabilities.shape[1]
    whole = splat(0)
    for lane in range(0, width, WIDTH):
        whole = whole + load(probabilities, row * width + lane) * load(prices, lane)
    level = np.float32(uniform) * total(whole)
    # Find the vector that holds the level, without a branch: its first bin, and the weight below that.
    first = 0
    start = np.float32(0)
    below = np.float32(0)
    for lane in range(0, width if width > WIDTH else 0, WIDTH):
        part = total(load(probabilities, row * width + lane) * load(prices, lane))
        is_reached = (part > 0) & (below <= level)
        first = max(first, lane * is_reached)
        start = max(start, below * np.float32(is_reached))
        below += part
    return first + last_reached(load(probabilities, row * width + first) * load(prices, first), level - start)


@kernel
def draw(probabilities: np.ndarray, prices: np.ndarray, uniforms: np.ndarray, bins: np.ndarray) -> None:
    """Write a bin for each row, as `pick` finds it."""
    for row in range(len(bins)):
        bins[row] = pick(probabilities, row, prices, uniforms[row])


@kernel
def meet_quotas(
    probabilities: np.ndarray,
    pools: np.ndarray,
    surplus: np.ndarray,
    prices: np.ndarray,
    bins: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Redraw rows from overfull pools of bins until no `surplus` is left or the budget of draws is spent.

    As in a tâtonnement, prices fall for a pool that keeps its rows and rise for pools that are short. So
    rows move where they fit best, by way of full pools if need be, and never to a bin of probability zero.
    """
    n_pools = len(surplus)
    # Each pool's rows wait in a queue, so that all are asked before any is asked twice.
    following = np.empty(len(bins) + n_pools, np.int64)
    last = np.empty(n_pools, np.int64)
    budget = tuning.LEAST_REDRAWS
    for pool in range(n_pools):
        last[pool] = len(bins) + pool
        budget += tuning.REDRAWS_FOR_A_ROW * abs(surplus[pool])
    for row in range(len(bins)):
        pool = pools[bins[row]]
        following[last[pool]] = row
        last[pool] = row
    while budget > 0:
        n_asked = 0
        for pool in range(n_pools):
            for _ in range(min(surplus[pool], tuning.REDRAWS_AT_A_PRICE)):
                n_asked += 1
                head = len(bins) + pool
                row = following[head]
                following[head] = following[row]
                if last[pool] == row:
                    last[pool] = head
                bins[row] = pick(probabilities, row, prices, rng.random())
                joined = pools[bins[row]]
                following[last[joined]] = row
                last[joined] = row
                surplus[pool] -= 1
                surplus[joined] += 1
        if n_asked == 0:
            return
        budget -= n_asked
        for bin_ in range(len(pools)):
            excess = surplus[pools[bin_]]
            if excess:
                step = -tuning.PRICE_STEP if excess > 0 else tuning.PRICE_STEP
                prices[bin_] = min(max(prices[bin_] * (1 + step), 1e-12), 1e12)


@kernel
def count_cells(
    probabilities: np.ndarray,
    grouping: np.ndarray,
    cells: np.ndarray,
    groups: np.ndarray,
    wanted: np.ndarray,
    had: np.ndarray,
) -> None:
    """Add each row's expected and actual group to each of its `cells`.

    `grouping` marks each bin's group, and has an even number of rows.
    """
    for row in range(len(groups)):
        shares = project(probabilities, row, grouping)
        for place in range(cells.shape[1]):
            cell = cells[row, place]
            store(wanted, cell * WIDTH, load(wanted, cell * WIDTH) + shares)
            had[cell, groups[row]] += 1


@kernel
def swap(
    probabilities: np.ndarray, balance: Balance, bins: np.ndarray, n_proposals: int, rng: np.random.Generator
) -> int:
    """Swap pairs of rows' bins to lower sum(weights * errors ** 2), and count the swaps made.

    The errors are kept current. A swap must also pass Metropolis's test on the two rows' own probabilities,
    so that it undoes no finer dependence.
    """
    groups, cells, errors, weights = balance
    n_rows = len(bins)
    n_swaps = 0
    first = int(rng.random() * n_rows)
    for _ in range(n_proposals):
        # Rows are in random order, so near neighbours serve as random partners.
        first = first + 1 if first + 1 < n_rows else 0
        uniform = rng.random() * min(n_rows - 1, tuning.SWAP_REACH)
        second = first + 1 + int(uniform)
        second -= n_rows * (second >= n_rows)
        ours = bins[first]
        theirs = bins[second]
        gone = groups[ours]
        come = groups[theirs]
        before = np.float64(probabilities[first, ours]) * probabilities[second, theirs]
        after = np.float64(probabilities[first, theirs]) * probabilities[second, ours]
        if gone == come or after <= before * (uniform - int(uniform)):
            continue
        change = 0.0
        for place in range(cells.shape[1]):
            a = cells[first, place]
            b = cells[second, place]
            change += (a != b) * (
                weights[a, gone] * (1 - 2 * errors[a, gone])
                + weights[a, come] * (1 + 2 * errors[a, come])
                + weights[b, come] * (1 - 2 * errors[b, come])
                + weights[b, gone] * (1 + 2 * errors[b, gone])
            )
        if change < 0:
            for place in range(cells.shape[1]):
                a = cells[first, place]
                b = cells[second, place]
                errors[a, gone] -= 1
                errors[a, come] += 1
                errors[b, come] -= 1
                errors[b, gone] += 1
            bins[first] = theirs
            bins[second] = ours
            n_swaps += 1
    return n_swaps
