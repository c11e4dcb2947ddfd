"""The compiled loops: counting products, and trying swaps."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.moments.prefetching import prefetch

SUM, MAX, SQUARES = range(3)
# The fields of a link, which is a block as one of its columns sees it.
BLOCK, START, OWN, OWN_STRIDE, SECOND, SECOND_STRIDE, THIRD, THIRD_STRIDE, ENDS_GROUP = range(9)
# Rows searched for a value that differs from the first row's, as in the paper.
LOOK_AHEAD = 20


class Blocks(NamedTuple):
    """Where the correlations of each pair or triple of views lie, in one flat array of cells."""

    views: np.ndarray  # (blocks, 3); the last is NO_VIEW in a pair
    columns: np.ndarray  # (blocks, 3); likewise
    strides: np.ndarray  # (blocks, 3); 0 for NO_VIEW
    starts: np.ndarray  # (blocks + 1,): where each block's cells begin
    ranks: np.ndarray  # (blocks,): the largest sum of squares that a pair can have


class State(NamedTuple):
    """Everything that a swap changes."""

    order: np.ndarray  # (columns, rows) int64: where each value first stood
    codes: np.ndarray  # (columns, rows) float64: equal where the values are
    feature_index: np.ndarray  # (rows, views) uint8
    feature_value: np.ndarray  # (rows, views) float64
    errors: np.ndarray  # (cells,) float64: rho' - rho
    squares: np.ndarray  # (blocks,) float64: the sum of each block's squared errors


class Wiring(NamedTuple):
    """What a swap in each column touches. Unsigned, which spares numba its negative-index checks."""

    links: np.ndarray  # (links, 9) uint32, by column, then by group: the blocks on one set of columns
    link_starts: np.ndarray  # (columns + 1,) uint32
    view_starts: np.ndarray  # (columns + 1,) uint32


class Proposals(NamedTuple):
    """The swaps to try in one slice of a run."""

    columns: np.ndarray  # (proposals,) int64
    rows: np.ndarray  # (proposals, 2) int64, within the batch
    allowances: np.ndarray  # (proposals,) float64: a swap passes if the loss rises by less
    batch_start: int
    batch_end: int


@kernel
def _lit_cell(
    index: np.ndarray, value: np.ndarray, views: np.ndarray, strides: np.ndarray, row: int, block: int
) -> tuple[int, float]:
    """The one cell of a block that a row adds to, and the product that it adds."""
    cell = 0
    product = 1.0
    for axis in range(3 if strides[block, 2] else 2):
        cell += index[row, views[block, axis]] * strides[block, axis]
        product *= value[row, views[block, axis]]
    return cell, product


@kernel
def tally(index: np.ndarray, value: np.ndarray, blocks: Blocks, cells: np.ndarray) -> None:
    """Add to `cells` each row's product of features, in every block. O(rows * blocks)."""
    views, _, strides, starts, _ = blocks
    for row in range(len(index)):
        for block in range(len(views)):
            cell, product = _lit_cell(index, value, views, strides, row, block)
            cells[starts[block] + cell] += product


@kernel
def blame(index: np.ndarray, value: np.ndarray, blocks: Blocks, errors: np.ndarray) -> np.ndarray:
    """The transpose of `tally`: how much each row adds to the cells, weighted by their `errors`."""
    views, _, strides, starts, _ = blocks
    blames = np.zeros(len(index))
    for row in range(len(index)):
        for block in range(len(views)):
            cell, product = _lit_cell(index, value, views, strides, row, block)
            blames[row] += product * errors[starts[block] + cell]
    return blames


@kernel
def largest(value: np.ndarray) -> np.ndarray:
    """The greatest magnitude in each row. NumPy is slow along so short an axis."""
    found = np.zeros(len(value))
    for row in range(len(value)):
        for entry in value[row]:
            found[row] = max(found[row], abs(entry))
    return found


@kernel
def _find_partner(codes: np.ndarray, column: int, first: int, second: int, start: int, end: int) -> int:
    """The first row from `second` on whose value differs from `first`'s. The search wraps round within the batch."""
    for _ in range(LOOK_AHEAD):
        if codes[column, second] != codes[column, first]:
            break
        second += 1
        if second >= end:
            second = start
    return second


@kernel
def try_swaps(state: State, wiring: Wiring, scales: np.ndarray, loss: int, proposals: Proposals) -> int:
    """Make the swaps that pass, updating `state`, and count them. O(links of the column) each.

    `scales` turns a block's sum of squares into its squared, weighted distance. A swap adds to a block
    the outer product of two differences between the rows, each of two features at most, so four cells
    tell the new sum of squares.
    """
    order, codes, index, value, errors, squares = state
    links, link_starts, view_starts = wiring
    columns, rows, allowances, batch_start, batch_end = proposals
    share = 1.0 / len(index)
    n_swaps = 0
    codes_at = codes.ctypes.data
    index_at = index.ctypes.data
    value_at = value.ctypes.data
    for proposal in range(len(columns)):
        coming = min(proposal + 2, len(columns) - 1)
        for row in (rows[coming, 0], rows[coming, 1]):
            prefetch(np.intp(codes_at) + columns[coming] * codes.strides[0] + row * codes.strides[1], 1)
            prefetch(np.intp(index_at) + row * index.strides[0], index.strides[0])
            prefetch(np.intp(value_at) + row * value.strides[0], value.strides[0])
        column = columns[proposal]
        first = rows[proposal, 0]
        a = np.uint32(first)
        b = np.uint32(_find_partner(codes, column, first, rows[proposal, 1], batch_start, batch_end))
        if codes[column, a] == codes[column, b]:
            continue
        # The same walk first weighs the swap and then, if it passes, records it.
        for is_recording in (False, True):
            before = after = group_before = group_after = 0.0
            for position in range(link_starts[column], link_starts[column + 1]):
                link = np.uint32(position)
                block = links[link, BLOCK]
                own = links[link, OWN]
                second = links[link, SECOND]
                own_a = value[a, own] * share
                own_b = value[b, own] * share
                line_a = links[link, START] + index[a, own] * links[link, OWN_STRIDE]
                line_b = links[link, START] + index[b, own] * links[link, OWN_STRIDE]
                rest_a = value[a, second]
                rest_b = value[b, second]
                at_a = index[a, second] * links[link, SECOND_STRIDE]
                at_b = index[b, second] * links[link, SECOND_STRIDE]
                if links[link, THIRD_STRIDE]:
                    third = links[link, THIRD]
                    rest_a *= value[a, third]
                    rest_b *= value[b, third]
                    at_a += index[a, third] * links[link, THIRD_STRIDE]
                    at_b += index[b, third] * links[link, THIRD_STRIDE]
                inner = own_b * (rest_a * errors[line_b + at_a] - rest_b * errors[line_b + at_b])
                inner -= own_a * (rest_a * errors[line_a + at_a] - rest_b * errors[line_a + at_b])
                own_square = own_a * own_a + own_b * own_b - 2 * own_a * own_b * (line_a == line_b)
                rest_square = rest_a * rest_a + rest_b * rest_b - 2 * rest_a * rest_b * (at_a == at_b)
                growth = 2 * inner + own_square * rest_square
                if is_recording:
                    squares[block] = max(squares[block] + growth, 0.0)
                    errors[line_b + at_a] += own_b * rest_a
                    errors[line_b + at_b] -= own_b * rest_b
                    errors[line_a + at_a] -= own_a * rest_a
                    errors[line_a + at_b] += own_a * rest_b
                elif loss == SQUARES:
                    after += scales[block] * growth
                else:
                    group_before = max(group_before, scales[block] * squares[block])
                    group_after = max(group_after, scales[block] * (squares[block] + growth))
                    # Under MAX all of a column's links are one group.
                    if loss == SUM and links[link, ENDS_GROUP]:
                        before += np.sqrt(group_before)
                        after += np.sqrt(group_after)
                        group_before = group_after = 0.0
            if is_recording:
                order[column, a], order[column, b] = order[column, b], order[column, a]
                codes[column, a], codes[column, b] = codes[column, b], codes[column, a]
                for view in range(view_starts[column], view_starts[column + 1]):
                    index[a, view], index[b, view] = index[b, view], index[a, view]
                    value[a, view], value[b, view] = value[b, view], value[a, view]
                n_swaps += 1
            elif after + np.sqrt(group_after) - before - np.sqrt(group_before) >= allowances[proposal]:
                break
    return n_swaps
