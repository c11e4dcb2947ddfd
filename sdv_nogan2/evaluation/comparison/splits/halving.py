"""The split into a training half and a holdout, with no unit in both; and the shuffled reference."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import Units


def split_in_half(units: Units, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of the training rows and of the holdout's, with each unit's rows together and in order.

    The privacy scores need halves alike in size. They get the same number of units, so an odd one is left
    out, and units of one size are shared evenly.
    """
    generator = np.random.RandomState(seed)
    shuffled = generator.permutation(len(units))
    largest_first = shuffled[np.argsort(-units.sizes[shuffled], kind="stable")]
    paired = largest_first[: len(units) // 2 * 2]
    # Each pair has a unit for the training half and one for the holdout.
    if units.repeat:
        alike_in_size = generator.permutation(paired.reshape(-1, 2))
        pairs = _balanced(alike_in_size, units.sizes, generator)
    else:
        pairs = paired.reshape(2, -1).T

    turns = np.full(len(units), len(units))  # an odd unit comes last
    turns[pairs.T.ravel()] = np.arange(pairs.size)
    rows = np.argsort(units.spread(turns), kind="stable")
    half_lengths = units.sizes[pairs].sum(axis=0)
    train, holdout, _ = np.split(rows, np.cumsum(half_lengths))
    return train, holdout


def shuffle_columns(train: pd.DataFrame, seed: int | Sequence[int]) -> pd.DataFrame:
    """Each column in an order of its own, which keeps every histogram and destroys every relation."""
    generator = np.random.default_rng(seed)
    columns = {name: values.array.take(generator.permutation(len(train))) for name, values in train.items()}
    return pd.DataFrame(columns)


def _balanced(pairs: np.ndarray, sizes: np.ndarray, generator: np.random.RandomState) -> np.ndarray:
    """Each pair of units in random order, then turned round wherever that evens out the rows."""
    pairs = np.where(generator.randint(2, size=(len(pairs), 1)), pairs, pairs[:, ::-1])
    gaps = sizes[pairs[:, 0]] - sizes[pairs[:, 1]]
    surplus = gaps.sum()
    widest_first = np.argsort(-np.abs(gaps), kind="stable")
    for place in widest_first[: np.count_nonzero(gaps)]:
        if abs(surplus - 2 * gaps[place]) < abs(surplus):
            pairs[place] = pairs[place, ::-1]
            surplus -= 2 * gaps[place]
    return pairs
