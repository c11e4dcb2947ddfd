"""Compiled loops that grow trees and read forests.

A row's gradient is one vector: 15 directions, and a 1 in the last lane, so that sums carry their counts.
A histogram holds one such sum for each code of each feature; `starts[f]` is where feature f's codes begin.
Leaf-wise growth and the subtraction of histograms follow LightGBM (Ke et al., 2017).
"""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.nogan2.counts.binning import MAX_CODES
from sdv_nogan2.nogan2.counts.lanes import WIDTH, common_bits, load, splat, store, total, trailing_zeros
from sdv_nogan2.nogan2.tuning import CATEGORY_PRIOR_ROWS, MIN_CHOOSERS

COUNT = WIDTH - 1
MAX_LEAVES = 32  # one for each bit of a `reach` word


class Inputs(NamedTuple):
    """What trees split on."""

    codes: np.ndarray  # (rows, features) uint8
    starts: np.ndarray  # (features + 1,) running total of the features' numbers of codes
    ordered: np.ndarray  # (features,) bool


class Growth(NamedTuple):
    """A tree before pruning. Half 0 of the rows chooses its splits, and half 1 is only sent down them."""

    rows: np.ndarray  # (rows,) in order of half, then of leaf
    spans: np.ndarray  # (leaves, 2 halves, 2) where a leaf's part of `rows` starts and stops
    splits: np.ndarray  # (splits, 2) the leaf that is parted, and on which feature
    sides: np.ndarray  # (splits, codes) uint8: 1 for a code that split s sends to the new leaf s + 1
    sums: np.ndarray  # (splits, 2 halves, 2 sides, WIDTH) float32 gradients

    @classmethod
    def root(cls, halves: np.ndarray) -> "Growth":
        """One leaf that holds every row, and room for the rest."""
        n_choosers = len(halves) - np.count_nonzero(halves)
        spans = np.empty((MAX_LEAVES, 2, 2), np.int64)
        spans[0] = (0, n_choosers), (n_choosers, len(halves))
        splits, sides = np.empty((MAX_LEAVES, 2), np.int64), np.empty((MAX_LEAVES, MAX_CODES), np.uint8)
        sums = np.empty((MAX_LEAVES, 2, 2, WIDTH), np.float32)
        return cls(np.argsort(halves, kind="stable"), spans, splits, sides, sums)


@kernel
def accumulate(
    codes: np.ndarray,
    starts: np.ndarray,
    gradients: np.ndarray,
    rows: np.ndarray,
    histogram: np.ndarray,
    parent: np.ndarray,
) -> None:
    """Fill `histogram` from `rows`, and take it out of `parent`, which leaves the sibling's there."""
    for cell in range(0, histogram.size, WIDTH):
        store(histogram, cell, splat(0))
    for row in rows:
        gradient = load(gradients, row * WIDTH)
        for feature in range(codes.shape[1]):
            cell = (starts[feature] + codes[row, feature]) * WIDTH
            store(histogram, cell, load(histogram, cell) + gradient)
    for cell in range(0, parent.size, WIDTH):
        store(parent, cell, load(parent, cell) - load(histogram, cell))


@kernel
def best_split(
    histogram: np.ndarray,
    inputs: Inputs,
    tolls: np.ndarray,
    goes_right: np.ndarray,
    order: np.ndarray,
    keys: np.ndarray,
) -> tuple[float, int]:
    """The gain and feature of the least-squares split; its codes are written to `goes_right`.

    A feature pays `tolls[f]` for the codes that it could choose among, and is skipped if that is negative.
    Categories are lined up (Fisher, 1958) along the most unusual one's direction. The rest is scratch.
    """
    _, starts, ordered = inputs
    whole = splat(0)
    count = np.float32(0)
    for cell in range(starts[1]):
        whole = whole + load(histogram, cell * WIDTH)
        count += histogram[cell, COUNT]
    best_gain, best_feature = 0.0, -1
    if count < 2 * MIN_CHOOSERS:
        return best_gain, best_feature
    mean = whole / splat(count)
    for feature in range(len(ordered)):
        if tolls[feature] < 0:
            continue
        n_used = 0
        for cell in range(starts[feature], starts[feature + 1]):
            order[n_used] = cell
            n_used += histogram[cell, COUNT] > 0
        if not ordered[feature] and n_used > 2:
            direction, strongest = splat(0), np.float32(0)
            for cell in order[:n_used]:
                excess = load(histogram, cell * WIDTH) - mean * splat(histogram[cell, COUNT])
                strength = total(excess * excess) / (histogram[cell, COUNT] + np.float32(CATEGORY_PRIOR_ROWS))
                if strength > strongest:
                    direction, strongest = excess, strength
            for place in range(n_used):
                cell = order[place]
                excess = load(histogram, cell * WIDTH) - mean * splat(histogram[cell, COUNT])
                key = total(excess * direction) / (histogram[cell, COUNT] + np.float32(CATEGORY_PRIOR_ROWS))
                slot = place
                while slot > 0 and keys[slot - 1] > key:
                    keys[slot], order[slot] = keys[slot - 1], order[slot - 1]
                    slot -= 1
                keys[slot], order[slot] = key, cell
        left, n_left = splat(0), np.float32(0)
        top, cut, left_is_smaller = np.float32(0), -1, False
        for place in range(n_used - 1):
            left = left + load(histogram, order[place] * WIDTH)
            n_left += histogram[order[place], COUNT]
            excess = left - mean * splat(n_left)
            gain = total(excess * excess) * count / (n_left * (count - n_left))
            if gain > top and n_left >= MIN_CHOOSERS and count - n_left >= MIN_CHOOSERS:
                top, cut, left_is_smaller = gain, place, 2 * n_left < count
        net = top - tolls[feature] * (np.log(n_used) if ordered[feature] else n_used - 1.0)
        if cut >= 0 and net > best_gain:
            best_gain, best_feature = net, feature
            first = starts[feature]
            middle = (order[cut] + order[cut + 1]) // 2 - first
            for code in range(starts[feature + 1] - first):
                # A category that the node has not seen follows the crowd.
                goes_right[code] = code > middle if ordered[feature] else left_is_smaller
            for place in range(n_used):
                goes_right[order[place] - first] = place > cut
    return best_gain, best_feature


@kernel
def partition(
    codes: np.ndarray,
    goes_right: np.ndarray,
    gradients: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
    sums: np.ndarray,
) -> int:
    """Move the rows whose code goes left to the front, and count them. `sums` gets each side's gradient."""
    n_left = n_right = 0
    both = right = splat(0)
    for row in rows:
        side = int(goes_right[codes[row]])
        rows[n_left] = spare[n_right] = row
        n_right += side
        n_left += 1 - side
        gradient = load(gradients, row * WIDTH)
        both = both + gradient
        right = right + gradient * splat(side)
    for place in range(n_right):
        rows[n_left + place] = spare[place]
    store(sums, 0, both - right)
    store(sums, WIDTH, right)
    return n_left


@kernel
def grow(
    inputs: Inputs, tolls: np.ndarray, gradients: np.ndarray, growth: Growth, histograms: np.ndarray
) -> int:
    """Grow a tree, best split first, and count the splits. `histograms` has one for each leaf allowed."""
    codes, starts, _ = inputs
    rows, spans, splits, sides, sums = growth
    max_leaves = len(histograms)
    gains = np.empty(max_leaves)
    features = np.empty(max_leaves, np.int64)
    proposals = np.empty((max_leaves, sides.shape[1]), np.uint8)
    order = np.empty(sides.shape[1] + 1, np.int64)
    keys = np.empty(sides.shape[1])
    spare = np.empty(len(rows) + 1, np.int64)
    slots = np.empty(max_leaves, np.int64)
    slots[0] = 0
    accumulate(codes, starts, gradients, rows[: spans[0, 0, 1]], histograms[0], histograms[0][:0])
    leaf = 0
    for new in range(1, max_leaves):
        for fresh in range(min(new, 2)):
            child = leaf if fresh else new - 1
            gains[child], features[child] = best_split(
                histograms[slots[child]], inputs, tolls, proposals[child], order, keys
            )
        for other in range(new):
            if gains[other] > gains[leaf]:
                leaf = other
        if gains[leaf] <= 0:
            return new - 1
        splits[new - 1, 0], splits[new - 1, 1] = leaf, features[leaf]
        for code in range(sides.shape[1]):
            sides[new - 1, code] = proposals[leaf, code]
        column, side = codes[:, features[leaf]], sides[new - 1]
        for half in range(2):
            start, stop = spans[leaf, half, 0], spans[leaf, half, 1]
            middle = start + partition(column, side, gradients, rows[start:stop], spare, sums[new - 1, half])
            spans[leaf, half, 1] = spans[new, half, 0] = middle
            spans[new, half, 1] = stop
        # Only the smaller child is counted afresh.
        parent = slots[leaf]
        small, large = (leaf, new) if sums[new - 1, 0, 0, COUNT] < sums[new - 1, 0, 1, COUNT] else (new, leaf)
        slots[small], slots[large] = new, parent
        small_rows = rows[spans[small, 0, 0] : spans[small, 0, 1]]
        accumulate(codes, starts, gradients, small_rows, histograms[new], histograms[parent])
    return max_leaves - 1


@kernel
def prune(
    starts: np.ndarray, growth: Growth, gains: np.ndarray, reach: np.ndarray, leaves: np.ndarray
) -> int:
    """Keep each split whose subtree has a positive gain, and count the leaves left.

    Writes each row's leaf to `leaves`, zeroes the `gains` of dropped splits, and clears in `reach`
    (one word for each code of each feature) the bit of every leaf that the code rules out.
    """
    rows, spans, splits, sides, _ = growth
    n_splits = len(gains)
    worth = np.zeros(n_splits + 1)
    kept = np.empty(n_splits, np.int64)
    for split in range(n_splits - 1, -1, -1):
        leaf = splits[split, 0]
        worth[leaf] = max(gains[split] + worth[leaf] + worth[split + 1], 0.0)
        kept[split] = worth[leaf] > 0
    number = np.empty(n_splits + 1, np.int64)
    is_open = np.empty(n_splits + 1, np.int64)
    number[0], is_open[0], n_leaves = 0, 1, 1
    for split in range(n_splits):
        leaf = splits[split, 0]
        kept[split] &= is_open[leaf]
        is_open[leaf] = is_open[split + 1] = kept[split]
        number[split + 1] = n_leaves if kept[split] else number[leaf]
        n_leaves += kept[split]
        gains[split] *= kept[split]
    below = np.empty(n_splits + 1, np.int64)
    for leaf in range(n_splits + 1):
        below[leaf] = 1 << number[leaf]
        for half in range(2):
            for place in range(spans[leaf, half, 0], spans[leaf, half, 1]):
                leaves[rows[place]] = number[leaf]
    for split in range(n_splits - 1, -1, -1):
        leaf, feature = splits[split, 0], splits[split, 1]
        if kept[split]:
            for code in range(starts[feature + 1] - starts[feature]):
                reach[starts[feature] + code] &= ~below[leaf if sides[split, code] else split + 1]
        below[leaf] |= below[split + 1]
    return n_leaves


@kernel
def sum_leaves(
    inputs: Inputs,
    reach: np.ndarray,
    first_leaves: np.ndarray,
    values: np.ndarray,
    tables: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write to `out` the sum of the rows of `values` that each row of `inputs` selects.

    No tree is walked: the AND of a row's `reach` words leaves one bit for each tree, its leaf, much as in
    QuickScorer (Lucchese et al., 2015). Row 0 of `values` applies to all, and each (feature, first row) in
    `tables` selects one more by code.
    """
    codes, starts, _ = inputs
    n_trees, width = len(first_leaves), out.shape[1]
    alive = np.empty(reach.shape[1], np.uint32)
    chosen = np.empty(n_trees + len(tables), np.int64)
    for row in range(len(codes)):
        for tree in range(0, n_trees, WIDTH):
            words = load(reach, int(codes[row, 0]) * len(alive) + tree)
            for feature in range(1, codes.shape[1]):
                cell = starts[feature] + codes[row, feature]
                words = common_bits(words, load(reach, cell * len(alive) + tree))
            store(alive, tree, words)
        for tree in range(n_trees):
            chosen[tree] = (first_leaves[tree] + trailing_zeros(alive[tree])) * width
        for table in range(len(tables)):
            chosen[n_trees + table] = (tables[table, 1] + codes[row, tables[table, 0]]) * width
        for lane in range(0, width, WIDTH):
            lanes = load(values, lane)
            for place in range(len(chosen)):
                lanes = lanes + load(values, chosen[place] + lane)
            store(out, row * width + lane, lanes)
