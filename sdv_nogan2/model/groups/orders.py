"""Orders on a row that is joined to its ancestors and to the row before.

They are found by the test of `rules.orders`, and kept by its rule. Here they go by name, since a family's first rows
and its later ones have a model each.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.groups.copies import comparable_pairs
from sdv_nogan2.model.groups.history import last_of
from sdv_nogan2.model.groups.values import Given, Values, moved
from sdv_nogan2.rules.declared import Ascending
from sdv_nogan2.rules.orders import share_tied_if_ordered

_UP, _DOWN = 1, -1


def find_inherited_orders(
    own: Mapping[str, Given], inherited: Mapping[str, Given], units: Units
) -> list[Ascending]:
    """The child's numbers and dates that are never below, or never above, an ancestor's."""
    columns = {**own, **inherited}
    orders = []
    for pair in comparable_pairs(own, inherited):
        for low, high in (pair, pair[::-1]):
            are_dates = columns[low].sdtype == "datetime"
            ties = share_tied_if_ordered(columns[low].values, columns[high].values, are_dates, units)
            if ties is not None:
                orders.append(Ascending((low, high), is_strict=not ties))
    return orders


def find_spells(own: Mapping[str, Given], later: np.ndarray) -> dict[str, Ascending]:
    """For each column that ends a spell, the order by which the next spell does not start before that."""
    spells = {}
    for start, end in comparable_pairs(own, own):
        starts = own[start].values
        ends = own[end].values
        are_dates = own[start].sdtype == "datetime"
        ties = share_tied_if_ordered(ends[later - 1], starts[later], are_dates)
        if ties is not None and share_tied_if_ordered(starts, ends, are_dates) is not None:
            spells[end] = Ascending((last_of(end), start), is_strict=not ties)
    return spells


def open_range(
    orders: Sequence[Ascending], codec: QuantityCodec, known: Values, n_rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest values that the `known` columns leave this one; NaN where they set none."""
    least = np.full(n_rows, np.nan)
    greatest = np.full(n_rows, np.nan)
    for order in orders:
        low, high = order.names
        if high == codec.name and low in known:
            least = np.fmax(least, _nearest_beyond(codec, known[low], _UP, order.is_strict))
        if low == codec.name and high in known:
            greatest = np.fmin(greatest, _nearest_beyond(codec, known[high], _DOWN, order.is_strict))
    return least, greatest


def keep_orders(orders: Sequence[Ascending], row: Values, movable: Mapping[str, Codec]) -> None:
    """Move what still breaks an order to the nearest value that does not, replacing the column in `row`.

    Of two columns the one that is later in `movable` moves. Where two orders leave it no value, the later one wins.
    """
    turns = {name: turn for turn, name in enumerate(movable)}

    def mover(order: Ascending) -> str:
        return max(order.names, key=lambda name: turns.get(name, -1))

    kept = [order for order in orders if mover(order) in turns and row.keys() >= set(order.names)]
    for order in sorted(kept, key=lambda order: turns[mover(order)]):
        low, high = order.names
        is_broken = row[low] >= row[high] if order.is_strict else row[low] > row[high]
        name = mover(order)
        codec = movable[name]
        if is_broken.any() and isinstance(codec, QuantityCodec):
            least, greatest = open_range([order], codec, row, len(is_broken))
            row[name] = np.where(is_broken, np.fmax(least, greatest), row[name])


def _nearest_beyond(codec: QuantityCodec, limits: np.ndarray, direction: int, is_strict: bool) -> np.ndarray:
    """The nearest values on the column's grid that lie in this direction from the limits."""
    nearest = codec.snap(limits)
    margins = (nearest - limits) * direction
    is_short = margins <= 0 if is_strict else margins < 0
    if codec.low.dtype.kind == "i":
        return moved(codec, nearest, direction * codec.step * is_short)
    return np.where(is_short, np.nextafter(nearest, direction * np.inf), nearest)
