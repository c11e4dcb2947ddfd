"""Find pairs of numbers, or of dates, that keep one order in every row."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.nogan2.order import Order
from sdv_nogan2.parallel import threaded_map

_EVIDENCE = 15.0
"""Rows that would break the order if the columns were independent. Chance gives none once in three million."""

_NEAREST = 5
"""Columns kept on each side of one. The others mostly follow from these, and all pairs would be too many."""

_MAX_WORK = 2e8
_FIRST_ROWS = 64


def find_orders(frame: pd.DataFrame, codecs: list[Codec], rows: np.ndarray, n_threads: int) -> list[Order]:
    """The orders that hold in these shuffled `rows`."""
    orders = []
    for kind in (NumberForm, DateForm):
        rulers = {
            column: codec
            for column, codec in enumerate(codecs)
            if isinstance(codec, QuantityCodec) and isinstance(codec.form, kind) and len(codec.low) > 1
        }
        if len(rulers) < 2:
            continue
        columns = list(rulers)
        amounts = np.array([_amounts(frame.iloc[rows, column], ruler) for column, ruler in rulers.items()])
        pairs = sorted(set(_candidates(amounts)))
        ties = threaded_map(partial(_share_tied_if_ordered, amounts), pairs, n_threads)
        for pair, share_tied in zip(pairs, ties, strict=True):
            if share_tied is not None:
                a, b = (columns[place] for place in pair)
                orders.append(Order(a, b, share_tied, rulers[a], rulers[b]))
    return orders


def _share_tied_if_ordered(amounts: np.ndarray, pair: tuple[int, int]) -> float | None:
    """None where a row breaks the order, or where the two ranges overlap too little for it to mean anything."""
    both = amounts[list(pair)]
    low, high = both[:, ~np.isnan(both).any(0)]
    if (low <= high).all() and np.searchsorted(np.sort(high), np.sort(low)).sum() > _EVIDENCE * len(low):
        return float((low == high).mean())
    return None


def _amounts(column: pd.Series, codec: QuantityCodec) -> np.ndarray:
    present = column.notna().to_numpy()
    amounts = np.full(len(column), np.nan)
    amounts[present] = codec.form.amounts(codec.form.read(column[present]))
    return amounts


def _candidates(amounts: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs (lesser, greater) of the rows of `amounts`: for each, the nearest that keep to one side at first."""
    head = amounts[:, : max(int(_MAX_WORK / len(amounts) ** 2), _FIRST_ROWS)]
    gaps = np.full((len(head), len(head)), np.inf)
    for lesser, values in enumerate(head):
        above = np.flatnonzero(~(head[:, :_FIRST_ROWS] < values[:_FIRST_ROWS]).any(1))
        differences = head[above] - values
        n_shared = np.count_nonzero(~np.isnan(differences), 1)
        holds = ~(differences < 0).any(1) & (n_shared > 0) & (above != lesser)
        gaps[lesser, above[holds]] = np.nansum(differences[holds], 1) / n_shared[holds]
    for column in range(len(gaps)):
        pairs = [(column, other) for other in np.argsort(gaps[column], kind="stable")[:_NEAREST].tolist()]
        pairs += [(other, column) for other in np.argsort(gaps[:, column], kind="stable")[:_NEAREST].tolist()]
        yield from (pair for pair in pairs if np.isfinite(gaps[pair]))
