"""Compiled loops over a (rows, whole vectors) float32 matrix of each row's probability of each bin."""

from typing import Any, NamedTuple

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.counts.lanes import (
    WIDTH,
    interpolate,
    larger,
    load,
    power_of_two,
    root,
    splat,
    store,
    total,
)

SHAPE_CELLS = 128
"""A residual's distribution is tabulated against z / (1 + |z|), in this many cells."""

_LARGEST_POWER = 110  # of 2, so that a row's weights can still be added up
_COUNT = np.eye(WIDTH, dtype=np.float32)[-1].copy()


class Placement(NamedTuple):
    """Each row's number is centre + scale * residual."""

    centres: np.ndarray
    scales: np.ndarray

    def take(self, rows: np.ndarray) -> "Placement":
        return Placement(self.centres[rows], self.scales[rows])


@kernel
def exponentiate(weights: np.ndarray, factors: np.ndarray) -> None:
    """Replace each log-weight by its weight, to 5 digits, times its bin's factor. Below about e ** -88 that is 0."""
    width = weights.shape[1]
    rounder = splat(1.5 * 2**23)  # adding this to a float32, and taking it away, rounds to a whole number
    for row in range(len(weights)):
        for lane in range(0, width, WIDTH):
            power = larger(load(weights, row * width + lane) * splat(np.log2(np.e)), splat(-127))
            power = splat(0) - larger(splat(0) - power, splat(-_LARGEST_POWER))
            whole = power + rounder - rounder
            rest = (power - whole) * splat(np.log(2))
            series = splat(1 / 6) + rest * (splat(1 / 24) + rest * splat(1 / 120))
            series = splat(1) + rest * (splat(1) + rest * (splat(1 / 2) + rest * series))
            store(weights, row * width + lane, series * power_of_two(whole) * load(factors, lane))


@kernel
def multiply_by_masses(
    weights: np.ndarray, placement: Placement, edges: np.ndarray, shape: np.ndarray, floors: np.ndarray
) -> None:
    """Multiply each bin's weight by the residual distribution's mass between its `edges`, plus `floors`.

    `edges` holds each bin's upper edge, and `shape` the tabulated distribution function.
    """
    width = weights.shape[1]
    below = np.zeros(width + 1, np.float32)
    half = splat(SHAPE_CELLS / 2)
    for row in range(len(weights)):
        centre = splat(placement.centres[row])
        scale = splat(placement.scales[row])
        for lane in range(0, width, WIDTH):
            gap = load(edges, lane) - centre
            squashed = gap / (scale + larger(gap, splat(0) - gap))
            store(below, lane + 1, interpolate(shape, squashed * half + half))
        for lane in range(0, width, WIDTH):
            mass = larger(load(below, lane + 1) - load(below, lane), splat(0)) + load(floors, lane)
            store(weights, row * width + lane, load(weights, row * width + lane) * mass)


@kernel
def _share_below(shape: np.ndarray, gap: float, scale: float) -> float:
    """The tabulated distribution function, at a `gap` from the centre."""
    half = SHAPE_CELLS / 2
    place = gap / (scale + abs(gap)) * half + half
    cell = int(place)
    return shape[cell] + (place - cell) * (shape[cell + 1] - shape[cell])


@kernel
def draw_between(
    placement: Placement,
    lows: np.ndarray,
    highs: np.ndarray,
    shape: np.ndarray,
    uniforms: np.ndarray,
    out: np.ndarray,
) -> None:
    """Draw each row's number between its low and high, by inverting the distribution function."""
    centres, scales = placement
    half = SHAPE_CELLS / 2
    for row in range(len(out)):
        at_low = _share_below(shape, lows[row] - centres[row], scales[row])
        at_high = _share_below(shape, highs[row] - centres[row], scales[row])
        level = at_low * (1 - uniforms[row]) + at_high * uniforms[row]
        # A binary search for the cell that holds the level.
        cell = 0
        step = SHAPE_CELLS // 2
        while step:
            cell += step * (shape[cell + step] <= level)
            step //= 2
        place = cell + (level - shape[cell]) / (shape[cell + 1] - shape[cell] + 1e-300)
        squashed = min(max(place / half - 1, -1 + 1e-12), 1 - 1e-12)
        value = centres[row] + scales[row] * squashed / (1 - abs(squashed))
        out[row] = min(max(value, lows[row]), highs[row])


@kernel
def reweigh(probabilities: np.ndarray, leaves: np.ndarray, ratios: np.ndarray, sums: np.ndarray) -> None:
    """Multiply each row by its leaf's `ratios`, write its sum, and bring that back to 1. A row of zeros stays so."""
    width = probabilities.shape[1]
    for row in range(len(probabilities)):
        first = row * width
        whole = splat(0)
        for lane in range(0, width, WIDTH):
            lanes = load(probabilities, first + lane) * load(ratios, int(leaves[row]) * width + lane)
            store(probabilities, first + lane, lanes)
            whole = whole + lanes
        sums[row] = row_sum = total(whole)
        scale = splat(np.float32(1) / (row_sum + np.float32(1e-37)))
        for lane in range(first, first + width, WIDTH):
            store(probabilities, lane, load(probabilities, lane) * scale)


@kernel
def project(probabilities: np.ndarray, row: int, directions: np.ndarray) -> Any:
    """The lanes of one row times (an even number of bins, WIDTH) `directions`."""
    # Two running sums, so that neither addition waits for the one before it.
    even = odd = splat(0)
    for bin_ in range(0, len(directions), 2):
        even = even + load(directions, bin_ * WIDTH) * splat(probabilities[row, bin_])
        odd = odd + load(directions, (bin_ + 1) * WIDTH) * splat(probabilities[row, bin_ + 1])
    return even + odd


@kernel
def project_errors(
    probabilities: np.ndarray,
    bins: np.ndarray,
    directions: np.ndarray,
    gradients: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Write each row's observed-minus-expected along the (bins, WIDTH) `directions`, and add up their `squares`.

    The last lane of `directions` is 0, and that of a gradient gets a count of 1.
    """
    count = load(_COUNT, 0)
    sums = load(squares, 0)
    for row in range(len(bins)):
        errors = load(directions, int(bins[row]) * WIDTH) - project(probabilities, row, directions) + count
        store(gradients, row * WIDTH, errors)
        sums = sums + errors * errors
    store(squares, 0, sums)


@kernel
def tally(
    probabilities: np.ndarray, bins: np.ndarray, halves: np.ndarray, groups: np.ndarray, counts: np.ndarray
) -> None:
    """Add each row to `counts`, which is (2 halves, observed then expected, groups, whole vectors)."""
    width = probabilities.shape[1]
    n_groups = counts.shape[2]
    for row in range(len(bins)):
        counts[halves[row], 0, groups[row], bins[row]] += 1
        first = ((2 * int(halves[row]) + 1) * n_groups + int(groups[row])) * width
        for lane in range(0, width, WIDTH):
            store(counts, first + lane, load(counts, first + lane) + load(probabilities, row * width + lane))


@kernel
def judge_shrinkage(
    counts: np.ndarray, smoothed: np.ndarray, pseudo_counts: np.ndarray, charge: float, scores: np.ndarray
) -> None:
    """Add to (pseudo counts, smoothers) `scores` the Poisson log-likelihood that one half's weights gain on the other.

    `counts` is as `tally` leaves it, and `smoothed` is (teaching halves, 2, groups, smoothers, whole vectors).
    A setting pays `charge` times what it gains on its own rows beyond that. Weights go three quarters of
    the way to their ratios.
    """
    n_halves, _, n_groups, n_smoothers, width = smoothed.shape
    block = n_groups * width
    one = splat(1)
    four = splat(4)
    for half in range(n_halves):
        own = 2 * half * block
        other = 2 * (1 - half) * block
        for prior in range(len(pseudo_counts)):
            pseudo_count = splat(pseudo_counts[prior])
            for smoother in range(n_smoothers):
                score = splat(0)
                for group in range(n_groups):
                    for lane in range(0, width, WIDTH):
                        at = own * n_smoothers + (group * n_smoothers + smoother) * width + lane
                        above = load(smoothed, at) + pseudo_count
                        half_step = root(above / (load(smoothed, at + block * n_smoothers) + pseudo_count))
                        quarter = root(half_step)
                        # Pade's approximation, within 1% for ratios up to 100.
                        log_weight = splat(9) * (half_step - one) / (half_step + four * quarter + one)
                        at = group * width + lane
                        observed = load(counts, other + at)
                        expected = load(counts, other + block + at)
                        observed = observed + splat(charge) * (observed - load(counts, own + at))
                        expected = expected + splat(charge) * (expected - load(counts, own + block + at))
                        score = score + observed * log_weight - expected * (half_step * quarter - one)
                scores[prior, smoother] += total(score)
