"""Which pairs and triples of columns a term covers: all in a narrow table, the strongest in a wide one.

That keeps the cost of a swap, and the model's size for each column, bounded.
"""

from collections.abc import Sequence
from itertools import combinations, permutations
from math import comb

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.moments.blocks import NO_VIEW, Blocks, lay_out, measure, sums_of_squares
from sdv_nogan2.engine.moments.views import ColumnView, Features


def choose_blocks(view_of: np.ndarray, views: Sequence[ColumnView], sample: Features) -> np.ndarray:
    """The views of a term's blocks, (blocks, 3).

    `view_of[f, c]` is the view of the c-th varying column under the term's f-th function. Functions that
    differ are tried in every order.
    """
    arity, n_columns = view_of.shape
    most_unscreened = tuning.ALL_PAIRS_UP_TO if arity == 2 else tuning.ALL_TRIPLES_UP_TO
    if n_columns <= most_unscreened:
        return _in_every_order(view_of, _all_sets(n_columns, arity))
    if arity == 3:
        candidates = _in_every_order(view_of, _candidate_triples(n_columns))
        strengths = _three_way_strengths(lay_out(candidates, views), sample)
        return _strongest(candidates, strengths, tuning.TRIPLES_PER_COLUMN * n_columns)
    chosen = []
    for column in range(n_columns):
        partners = np.delete(np.arange(n_columns), column)
        pairs = np.column_stack([np.full(len(partners), column), partners])
        blocks = lay_out(_in_every_order(view_of, pairs), views)
        squares = sums_of_squares(measure(sample, blocks), blocks)
        strengths = _above_noise(squares, blocks, sample)
        chosen.append(_strongest(blocks.views, strengths, tuning.PAIRS_PER_COLUMN))
    return np.unique(np.vstack(chosen), axis=0)


def _all_sets(n_columns: int, arity: int) -> np.ndarray:
    return np.array(list(combinations(range(n_columns), arity)), dtype=np.int64).reshape(-1, arity)


def _candidate_triples(n_columns: int) -> np.ndarray:
    """All triples of columns, or a random choice where there are too many."""
    if comb(n_columns, 3) <= tuning.MOST_TRIPLES_SCREENED:
        return _all_sets(n_columns, 3)
    drawn = np.sort(np.random.default_rng(0).integers(n_columns, size=(tuning.MOST_TRIPLES_SCREENED, 3)))
    return drawn[(np.diff(drawn) > 0).all(axis=1)]


def _in_every_order(view_of: np.ndarray, column_sets: np.ndarray) -> np.ndarray:
    """The views of the blocks on these sets of columns, with the term's functions in every order."""
    arity = len(view_of)
    orders = np.unique([view_of[list(order)] for order in permutations(range(arity))], axis=0)
    # Views are numbered by column, so sorting gives a block one spelling.
    found = np.sort(np.vstack([order[np.arange(arity), column_sets] for order in orders]))
    return np.unique(np.pad(found, ((0, 0), (0, 3 - arity)), constant_values=NO_VIEW), axis=0)


def _three_way_strengths(blocks: Blocks, sample: Features) -> np.ndarray:
    """What is left of each block once the part that pairs of indicators account for is taken out."""
    cells = measure(sample, blocks)
    lengths = np.linalg.norm(sample.means, axis=1, keepdims=True)
    constant = sample.means / np.where(lengths > 0, lengths, 1)
    spans = np.column_stack([np.diff(blocks.starts), blocks.strides])
    shapes, shape_of = np.unique(spans[:, :3] // spans[:, 1:], axis=0, return_inverse=True)
    squares = np.empty(len(blocks.views))
    for number, shape in enumerate(shapes):
        alike = np.flatnonzero(shape_of.ravel() == number)
        tensors = cells[blocks.starts[alike, None] + np.arange(shape.prod())].reshape(-1, *shape)
        for axis in range(3):
            direction = constant[blocks.views[alike, axis], : shape[axis], None, None]
            along = (direction * tensors).sum(axis=1, keepdims=True)
            tensors = np.moveaxis(tensors - direction * along, 1, 3)
        squares[alike] = (tensors**2).sum(axis=(1, 2, 3))
    return _above_noise(squares, blocks, sample)


def _above_noise(squares: np.ndarray, blocks: Blocks, sample: Features) -> np.ndarray:
    # Chance alone adds about 1 / rows for each cell.
    return squares - np.diff(blocks.starts) / len(sample.lit)


def _strongest(block_views: np.ndarray, strengths: np.ndarray, count: int) -> np.ndarray:
    return block_views[np.argsort(-strengths, kind="stable")[:count]]
