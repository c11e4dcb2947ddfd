"""Compiled loops over a (rows, whole vectors) float32 matrix of each row's probability of each bin."""

from typing import Any, NamedTuple

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.nogan2.counts.lanes import WIDTH, interpolate, larger, load, splat, store, total

SHAPE_CELLS = 128
"""A residual's distribution is tabulated against z / (1 + |z|), in this many cells."""


class Placement(NamedTuple):
    """Each row's number is centre + scale * residual."""

    centres: np.ndarray
    scales: np.ndarray

    def take(self, rows: np.ndarray) -> "Placement":
        return Placement(self.centres[rows], self.scales[rows])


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
        centre, scale = splat(placement.centres[row]), splat(placement.scales[row])
        for lane in range(0, width, WIDTH):
            gap = load(edges, lane) - centre
            squashed = gap / (scale + larger(gap, splat(0) - gap))
            store(below, lane + 1, interpolate(shape, squashed * half + half))
        for lane in range(0, width, WIDTH):
            mass = larger(load(below, lane + 1) - load(below, lane), splat(0)) + load(floors, lane)
            store(weights, row * width + lane, load(weights, row * width + lane) * mass)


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
        level = 0.0
        for end in range(2):
            gap = (highs[row] if end else lows[row]) - centres[row]
            place = gap / (scales[row] + abs(gap)) * half + half
            cell = int(place)
            below = shape[cell] + (place - cell) * (shape[cell + 1] - shape[cell])
            level += below * (uniforms[row] if end else 1 - uniforms[row])
        cell, step = 0, SHAPE_CELLS // 2
        while step:
            cell += step * (shape[cell + step] <= level)
            step //= 2
        place = cell + (level - shape[cell]) / (shape[cell + 1] - shape[cell] + 1e-300)
        squashed = min(max(place / half - 1, -1 + 1e-12), 1 - 1e-12)
        value = centres[row] + scales[row] * squashed / (1 - abs(squashed))
        out[row] = min(max(value, lows[row]), highs[row])


@kernel
def reweigh(probabilities: np.ndarray, leaves: np.ndarray, ratios: np.ndarray) -> None:
    """Multiply each row by its leaf's `ratios`, and bring its sum back to 1. A row of zeros stays so."""
    width = probabilities.shape[1]
    for row in range(len(probabilities)):
        first, whole = row * width, splat(0)
        for lane in range(0, width, WIDTH):
            lanes = load(probabilities, first + lane) * load(ratios, leaves[row] * width + lane)
            store(probabilities, first + lane, lanes)
            whole = whole + lanes
        scale = splat(1 / (total(whole) + 1e-37))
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
    probabilities: np.ndarray, bins: np.ndarray, directions: np.ndarray, gradients: np.ndarray
) -> None:
    """Write each row's observed-minus-expected along the (bins, WIDTH) `directions`, then a count of 1."""
    for row in range(len(bins)):
        observed = load(directions, int(bins[row]) * WIDTH)
        store(gradients, row * WIDTH, observed - project(probabilities, row, directions))
        gradients[row, WIDTH - 1] = 1


@kernel
def tally(
    probabilities: np.ndarray,
    bins: np.ndarray,
    groups: np.ndarray,
    observed: np.ndarray,
    expected: np.ndarray,
) -> None:
    """Add each row to its group's observed and expected count of each bin."""
    width = probabilities.shape[1]
    for row in range(len(bins)):
        observed[groups[row], bins[row]] += 1
        for lane in range(0, width, WIDTH):
            cell = groups[row] * width + lane
            store(expected, cell, load(expected, cell) + load(probabilities, row * width + lane))
