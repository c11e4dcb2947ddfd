"""Compiled loops that grow trees and read forests.

A row's gradient is one vector: 15 directions, and a 1 in the last lane, so that sums carry their counts.
A histogram holds one such sum for each *cell*: a code of a feature, or a few neighbouring ones.
Leaf-wise growth and the subtraction of histograms follow LightGBM (Ke et al., 2017).
"""

from typing import Any, NamedTuple

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.counts.binning import MAX_CODES
from sdv_nogan2.engine.counts.lanes import (
    WIDTH,
    common_bits,
    empty,
    load,
    splat,
    store,
    total,
    trailing_zeros,
)
from sdv_nogan2.engine.tuning import (
    CATEGORY_PENALTY,
    CATEGORY_PRIOR_ROWS,
    COARSE_CODES,
    MIN_CHECKERS,
    MIN_CHOOSERS,
    ORDERED_PENALTY,
    SPLIT_PRICE,
)
from sdv_nogan2.engine.units import MIN_GROUP

COUNT = WIDTH - 1
MAX_LEAVES = 32  # one for each bit of a `reach` word
_EVERY_LEAF = 2**MAX_LEAVES - 1
_ROWS_TOGETHER = 64  # that are read through a forest at once
_GAIN_UNITS = 2**20  # in a gain of 1, where gains are compared as integers
_NEVER = -1e30  # the gain of a split that nothing below it can redeem


class Inputs(NamedTuple):
    """What trees split on."""

    codes: np.ndarray  # (features, rows) uint8
    starts: np.ndarray  # (features + 1,) running total of the features' numbers of codes
    ordered: np.ndarray  # (features,) bool


class Standards(NamedTuple):
    """What a split has to pass. Penalties and prices are in units of `noise`, the variance of the gradients."""

    noise: float
    regularisation: float
    design_effects: np.ndarray  # (features,)
    units: np.ndarray  # (rows,)


class Growth(NamedTuple):
    """A tree before pruning. Half 0 of the rows chooses its splits, and half 1 checks them."""

    rows: np.ndarray  # (2 halves, rows) uint32, in order of leaf
    spans: np.ndarray  # (leaves, 2 halves, 2) where a leaf's part of `rows` starts and stops
    splits: np.ndarray  # (splits, 2) the leaf that is parted, and on which feature
    sides: np.ndarray  # (splits, codes) uint8: 1 for a code that split s sends to the new leaf s + 1
    gains: np.ndarray  # (splits,) on half 1, less their price
    cells: np.ndarray  # (rows, features) uint16
    firsts: np.ndarray  # (features + 1,) where each feature's cells begin
    histograms: np.ndarray  # (leaves + 1, cells, WIDTH); the last is for one feature's every code

    @classmethod
    def room_for(cls, inputs: Inputs) -> "Growth":
        """Space in which one tree after another can be grown."""
        n_rows = inputs.codes.shape[1]
        highest = np.diff(inputs.starts) - 1
        # An ordered feature's cell is its code, less as many of the last bits as leave it COARSE_CODES at most.
        shifts = np.frexp(highest // COARSE_CODES)[1] * inputs.ordered
        firsts = np.append(0, np.cumsum((highest >> shifts) + 1))
        cells = (inputs.codes >> shifts[:, None].astype(np.uint8)) + firsts[:-1, None].astype(np.uint16)
        return cls(
            rows=np.empty((2, n_rows + 1), np.uint32),
            spans=np.empty((MAX_LEAVES, 2, 2), np.int64),
            splits=np.empty((MAX_LEAVES, 2), np.int64),
            sides=np.empty((MAX_LEAVES, MAX_CODES), np.uint8),
            gains=np.empty(MAX_LEAVES),
            cells=cells.T.copy(),
            firsts=firsts,
            histograms=empty(MAX_LEAVES + 1, max(firsts[-1], highest.max(initial=0) + 1), WIDTH),
        )


@kernel
def accumulate(cells: np.ndarray, gradients: np.ndarray, rows: np.ndarray, histogram: np.ndarray) -> None:
    """Fill `histogram` from some `rows` of the (rows, features) `cells`."""
    for cell in range(0, histogram.size, WIDTH):
        store(histogram, cell, splat(0))
    for row in rows:
        gradient = load(gradients, row * WIDTH)
        for feature in range(cells.shape[1]):
            cell = int(cells[row, feature]) * WIDTH
            store(histogram, cell, load(histogram, cell) + gradient)


@kernel
def best_cut(
    histogram: np.ndarray, first: int, stop: int, is_ordered: bool, order: np.ndarray, keys: np.ndarray
) -> tuple[float, int, int]:
    """The least-squares split of one feature's cells: its gain, the cells that go left, and those in use.

    `order` gets the cells in use, the left ones first. Categories are lined up (Fisher, 1958) along the most
    unusual one's direction. `keys` is scratch.
    """
    whole = splat(0)
    count = np.float32(0)
    n_used = 0
    for cell in range(first, stop):
        whole = whole + load(histogram, cell * WIDTH)
        count += histogram[cell, COUNT]
        order[n_used] = cell
        n_used += histogram[cell, COUNT] > 0
    mean = whole / splat(count + np.float32(1e-30))
    if not is_ordered and n_used > 2:
        direction = splat(0)
        strongest = np.float32(0)
        for place in range(n_used):
            size = histogram[order[place], COUNT]
            excess = load(histogram, order[place] * WIDTH) - mean * splat(size)
            strength = total(excess * excess) / (size + np.float32(CATEGORY_PRIOR_ROWS))
            if strength > strongest:
                direction = excess
                strongest = strength
        # An insertion sort, by each category's mean along that direction.
        for place in range(n_used):
            cell = order[place]
            excess = load(histogram, cell * WIDTH) - mean * splat(histogram[cell, COUNT])
            key = total(excess * direction) / (histogram[cell, COUNT] + np.float32(CATEGORY_PRIOR_ROWS))
            slot = place
            while slot > 0 and keys[slot - 1] > key:
                keys[slot] = keys[slot - 1]
                order[slot] = order[slot - 1]
                slot -= 1
            keys[slot] = key
            order[slot] = cell
    left = splat(0)
    n_left = np.float32(0)
    best = 0
    for place in range(n_used - 1):
        left = left + load(histogram, order[place] * WIDTH)
        n_left += histogram[order[place], COUNT]
        excess = left - mean * splat(n_left)
        gain = total(excess * excess) * count / (n_left * (count - n_left))
        # With the gain and the cut in one integer, no step waits long for the one before it.
        packed = int(gain * np.float32(_GAIN_UNITS)) * MAX_CODES + place + 1
        best = max(best, packed * (min(n_left, count - n_left) >= MIN_CHOOSERS))
    return best // MAX_CODES / _GAIN_UNITS, best % MAX_CODES, n_used


@kernel
def choose_sides(
    histogram: np.ndarray,
    first: int,
    stop: int,
    is_ordered: bool,
    goes_right: np.ndarray,
    order: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Write the side that each code takes in the best split. `order` and `keys` are scratch."""
    _, cut, n_used = best_cut(histogram, first, stop, is_ordered, order, keys)
    lead = 0.0
    for place in range(n_used):
        lead += histogram[order[place], COUNT] * (1 if place >= cut else -1)
    middle = (int(order[cut - 1]) + int(order[cut])) // 2
    for cell in range(first, stop):
        # A category that the node has not seen follows the crowd.
        goes_right[cell - first] = cell > middle if is_ordered else lead > 0
    for place in range(n_used):
        goes_right[order[place] - first] = place >= cut


@kernel
def partition(
    codes: np.ndarray,
    goes_right: np.ndarray,
    gradients: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
) -> tuple[int, Any]:
    """Move the rows whose code goes left to the front. Returns their number, and right mean less left mean."""
    n_left = n_right = 0
    both = right = splat(0)
    for row in rows:
        side = goes_right[codes[row]]
        rows[np.uint64(n_left)] = spare[np.uint64(n_right)] = row
        n_right += int(side)
        n_left += 1 - int(side)
        gradient = load(gradients, row * WIDTH)
        both = both + gradient
        right = right + gradient * splat(side)
    for place in range(n_right):
        rows[np.uint64(n_left + place)] = spare[place]
    return n_left, right / splat(max(n_right, 1)) - (both - right) / splat(max(n_left, 1))


@kernel
def is_shared(units: np.ndarray, rows: np.ndarray, spans: np.ndarray, seen: np.ndarray) -> bool:
    """Whether a leaf with these (2 halves, 2) `spans` holds MIN_GROUP units. `seen` is scratch."""
    n_seen = 0
    for half in range(2):
        for place in range(spans[half, 0], spans[half, 1]):
            seen[n_seen] = units[rows[half, place]]
            slot = 0
            while seen[slot] != seen[n_seen]:
                slot += 1
            n_seen += slot == n_seen
            if n_seen == MIN_GROUP:
                return True
    return False


@kernel
def best_feature(
    histogram: np.ndarray,
    firsts: np.ndarray,
    ordered: np.ndarray,
    standards: Standards,
    order: np.ndarray,
    keys: np.ndarray,
) -> tuple[float, int]:
    """What a leaf's best split gains beyond its penalty, or 0, and its feature. `order` and `keys` are scratch."""
    best_claim = 0.0
    best = 0
    for feature in range(len(ordered)):
        gain, _, n_used = best_cut(
            histogram, firsts[feature], firsts[feature + 1], ordered[feature], order, keys
        )
        penalty = (
            ORDERED_PENALTY * np.log(n_used + 1e-9) if ordered[feature] else CATEGORY_PENALTY * (n_used - 1)
        )
        claim = gain - penalty * standards.noise * standards.design_effects[feature]
        if gain > 0 and claim > best_claim:
            best_claim = claim
            best = feature
    return best_claim, best


@kernel
def split_leaf(
    codes: np.ndarray,
    standards: Standards,
    gradients: np.ndarray,
    growth: Growth,
    new: int,
    spare: np.ndarray,
    seen: np.ndarray,
) -> float:
    """Move rows to the leaf `new`, as the latest split says, and return that split's gain on the checking half.

    `codes` are those of its feature. `spare` and `seen` are scratch.
    """
    rows = growth.rows
    spans = growth.spans
    leaf = growth.splits[new - 1, 0]
    feature = growth.splits[new - 1, 1]
    claimed = repeated = splat(0)  # the difference between the two sides, in half 0 and in half 1
    for half in range(2):
        start = spans[leaf, half, 0]
        stop = spans[leaf, half, 1]
        claimed = repeated
        n_left, repeated = partition(codes, growth.sides[new - 1], gradients, rows[half, start:stop], spare)
        spans[leaf, half, 1] = spans[new, half, 0] = start + n_left
        spans[new, half, 1] = stop
    n_left = spans[leaf, 1, 1] - spans[leaf, 1, 0]
    n_right = spans[new, 1, 1] - spans[new, 1, 0]
    if (
        min(n_left, n_right) < MIN_CHECKERS
        or not is_shared(standards.units, rows, spans[leaf], seen)
        or not is_shared(standards.units, rows, spans[new], seen)
    ):
        return _NEVER
    # Positive if more than `regularisation` of the difference repeats.
    gain = total(claimed * (repeated - claimed * splat(standards.regularisation))) * n_left * n_right
    return gain / (n_left + n_right) / standards.design_effects[feature] - SPLIT_PRICE * standards.noise


@kernel
def grow(
    inputs: Inputs,
    standards: Standards,
    gradients: np.ndarray,
    halves: np.ndarray,
    first_row: int,
    max_leaves: int,
    growth: Growth,
) -> int:
    """Grow a tree, best split first, and count the splits. `halves` is for the rows from `first_row` on.

    Features compete on coarse histograms, which stay in the fastest cache. The winner is then cut at any of its codes.
    """
    codes, starts, ordered = inputs
    rows, spans, splits, sides, gains, cells, firsts, histograms = growth
    # For each leaf: what its best split claims to gain, that split's feature, and its place in `histograms`.
    claims = np.empty(max_leaves)
    features = np.empty(max_leaves, np.int64)
    slots = np.zeros(max_leaves, np.int64)
    order = np.empty(MAX_CODES + 1, np.uint32)
    keys = np.empty(MAX_CODES)
    spare = np.empty(len(halves) + 1, np.uint32)
    n_checkers = 0
    for row in range(len(halves)):
        rows[0, np.uint64(row - n_checkers)] = rows[1, np.uint64(n_checkers)] = first_row + row
        n_checkers += int(halves[row])
    spans[0, 0, 0] = spans[0, 1, 0] = 0
    spans[0, 0, 1] = len(halves) - n_checkers
    spans[0, 1, 1] = n_checkers
    accumulate(cells, gradients, rows[0, : spans[0, 0, 1]], histograms[0])
    leaf = 0
    for new in range(1, max_leaves):
        # The two leaves of the latest split are new, and at first the root is.
        for fresh in range(min(new, 2)):
            child = leaf if fresh else new - 1
            claims[child] = 0.0
            if new == 1 or gains[new - 2] > _NEVER:
                histogram = histograms[slots[child]]
                claims[child], features[child] = best_feature(
                    histogram, firsts, ordered, standards, order, keys
                )
        for other in range(new):
            if claims[other] > claims[leaf]:
                leaf = other
        if claims[leaf] <= 0:
            return new - 1
        feature = features[leaf]
        splits[new - 1, 0] = leaf
        splits[new - 1, 1] = feature
        histogram = histograms[slots[leaf]]
        first = firsts[feature]
        stop = firsts[feature + 1]
        n_codes = starts[feature + 1] - starts[feature]
        if stop - first < n_codes:
            histogram = histograms[-1]
            first = 0
            stop = n_codes
            choosers = rows[0, spans[leaf, 0, 0] : spans[leaf, 0, 1]]
            accumulate(codes[feature, :, None], gradients, choosers, histogram[:stop])
        choose_sides(histogram, first, stop, ordered[feature], sides[new - 1], order, keys)
        gain = split_leaf(codes[feature], standards, gradients, growth, new, spare, order)
        gains[new - 1] = gain
        # Only the smaller child is counted afresh. The larger is what that leaves of their parent.
        parent = slots[leaf]
        is_smaller = spans[leaf, 0, 1] - spans[leaf, 0, 0] < spans[new, 0, 1] - spans[new, 0, 0]
        small = leaf if is_smaller else new
        slots[leaf] = slots[new] = parent
        slots[small] = new
        if gain > _NEVER and new + 1 < max_leaves:
            accumulate(cells, gradients, rows[0, spans[small, 0, 0] : spans[small, 0, 1]], histograms[new])
            size = histograms.shape[1] * WIDTH
            for cell in range(0, firsts[-1] * WIDTH, WIDTH):
                rest = load(histograms, parent * size + cell) - load(histograms, new * size + cell)
                store(histograms, parent * size + cell, rest)
    return max_leaves - 1


@kernel
def prune(
    starts: np.ndarray,
    growth: Growth,
    n_splits: int,
    reach: np.ndarray,
    credit: np.ndarray,
) -> tuple[int, float]:
    """Keep each split whose subtree has a positive gain. Returns the number of leaves left, and their gain.

    Adds to each feature's `credit`, and sets in `reach` (one word for each code of each feature)
    the bit of every leaf that the code does not rule out.
    """
    splits = growth.splits
    sides = growth.sides
    gains = growth.gains
    worth = np.zeros(n_splits + 1)
    kept = np.empty(n_splits, np.int64)
    for split in range(n_splits - 1, -1, -1):
        leaf = splits[split, 0]
        worth[leaf] = max(gains[split] + worth[leaf] + worth[split + 1], 0.0)
        kept[split] = worth[leaf] > 0
    # A split under one that was cut goes too. The leaves that are left get new numbers.
    number = np.empty(n_splits + 1, np.int64)
    is_open = np.empty(n_splits + 1, np.int64)
    number[0] = 0
    is_open[0] = 1
    n_leaves = 1
    for split in range(n_splits):
        leaf = splits[split, 0]
        kept[split] &= is_open[leaf]
        is_open[leaf] = is_open[split + 1] = kept[split]
        number[split + 1] = n_leaves if kept[split] else number[leaf]
        n_leaves += kept[split]
        credit[splits[split, 1]] += max(gains[split], 0.0) * kept[split]
    below = np.empty(n_splits + 1, np.int64)
    for leaf in range(n_splits + 1):
        below[leaf] = 1 << number[leaf]
    for cell in range(len(reach)):
        reach[cell] = _EVERY_LEAF
    for split in range(n_splits - 1, -1, -1):
        leaf = splits[split, 0]
        feature = splits[split, 1]
        if kept[split]:
            for code in range(starts[feature + 1] - starts[feature]):
                reach[starts[feature] + code] &= ~below[leaf if sides[split, code] else split + 1]
        below[leaf] |= below[split + 1]
    return n_leaves, worth[0]


@kernel
def find_leaves(inputs: Inputs, reach: np.ndarray, leaves: np.ndarray) -> None:
    """Write each row's leaf in one tree: the only one that none of its codes rules out."""
    codes, starts, _ = inputs
    alive = np.empty(len(leaves), np.uint32)
    for row in range(len(leaves)):
        alive[row] = _EVERY_LEAF
    for feature in range(len(codes)):
        words = reach[starts[feature] : starts[feature + 1]]
        common = np.uint32(_EVERY_LEAF)
        for word in words:
            common &= word
        if common != _EVERY_LEAF:  # otherwise the tree does not use this feature
            for row in range(len(leaves)):
                alive[row] &= words[codes[feature, row]]
    for row in range(len(leaves)):
        leaves[row] = trailing_zeros(alive[row])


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
    n_trees = len(first_leaves)
    width = out.shape[1]
    alive = np.empty((_ROWS_TOGETHER, reach.shape[1]), np.uint32)
    chosen = np.empty((n_trees + len(tables), _ROWS_TOGETHER), np.uint32)
    # Each step runs over many rows, so that none waits for the one before it.
    for first in range(0, len(out), _ROWS_TOGETHER):
        n_rows = min(_ROWS_TOGETHER, len(out) - first)
        for tree in range(0, n_trees, WIDTH):
            for feature in range(len(codes)):
                own = codes[feature, first:]
                start = starts[feature] * reach.shape[1] + tree
                for row in range(n_rows):
                    words = load(reach, start + int(own[row]) * reach.shape[1])
                    at = row * reach.shape[1] + tree
                    store(alive, at, common_bits(words, load(alive, at)) if feature else words)
        for tree in range(n_trees):
            for row in range(n_rows):
                chosen[tree, row] = (first_leaves[tree] + trailing_zeros(alive[row, tree])) * width
        for table in range(len(tables)):
            own = codes[tables[table, 0], first:]
            start = tables[table, 1]
            for row in range(n_rows):
                chosen[n_trees + table, row] = (start + own[row]) * width
        for row in range(n_rows):
            for lane in range(0, width, WIDTH):
                lanes = load(values, lane)
                for place in range(len(chosen)):
                    lanes = lanes + load(values, int(chosen[place, row]) + lane)
                store(out, (first + row) * width + lane, lanes)
