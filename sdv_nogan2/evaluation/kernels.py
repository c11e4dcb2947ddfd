"""The two inner loops of evaluation: counting rows under nodes, and finding nearest rows."""

import numpy as np

from sdv_nogan2.compiled import kernel


@kernel
def count_under_nodes(
    values: np.ndarray,
    rows: np.ndarray,
    limits: np.ndarray,
    nodes: np.ndarray,
    under: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add to `counts` (nodes,) the rows that are at or under each node in every column.

    `values` (columns, rows) holds each column in descending order, and `rows` the row of each value.
    `limits` and `nodes` (columns, nodes) do the same for the nodes' coordinates. `under` is uint64
    scratch of shape (nodes + 1, rows / 64 rounded up), one bit a row.

    Going down a column, rows only ever leave the set under the limit. So one running set serves every
    node, and a node costs rows / 64 operations a column.
    """
    n_rows, n_words = values.shape[1], under.shape[1]
    one = np.uint64(1)
    running = under[len(counts)]
    under[:] = ~np.uint64(0)
    for column in range(len(values)):
        running[:] = ~np.uint64(0)
        place = 0
        for rank in range(len(counts)):
            while place < n_rows and values[column, place] > limits[column, rank]:
                row = rows[column, place]
                running[row >> 6] &= ~(one << np.uint64(row & 63))
                place += 1
            members = under[nodes[column, rank]]
            for word in range(n_words):
                members[word] &= running[word]
    for node in range(len(counts)):
        total = n_rows - 64 * n_words  # the last word's spare bits are never cleared
        for word in range(n_words):
            bits = under[node, word]
            while bits:  # the compiler turns this loop into one popcount instruction
                bits &= bits - one
                total += 1
        counts[node] += total


@kernel
def lower_to_nearest(
    queries: np.ndarray, block: np.ndarray, mismatch: np.ndarray, totals: np.ndarray, nearest: np.ndarray
) -> None:
    """Lower `nearest` (queries,) to each query's distance from its nearest row of `block`.

    `queries` is (queries, columns) and `block` (columns, rows), so that the inner loops vectorise. A
    column adds its `mismatch` when values differ or, where that is zero, their absolute difference.
    `totals` (rows,) is scratch. All arrays share one integer dtype.
    """
    for query in range(len(queries)):
        totals[:] = 0
        for column in range(len(block)):
            value, cost, others = queries[query, column], mismatch[column], block[column]
            if cost:
                for row in range(len(totals)):
                    totals[row] += cost * (others[row] != value)
            else:
                for row in range(len(totals)):
                    totals[row] += max(others[row], value) - min(others[row], value)
        best = nearest[query]
        for row in range(len(totals)):
            best = min(best, totals[row])
        nearest[query] = best
