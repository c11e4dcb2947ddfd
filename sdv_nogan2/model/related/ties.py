"""Rules across tables: a child's value that copies a parent's or is bounded by it, and totals of children."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.related.values import QUANTITIES, Given, Values

_EVIDENCE = 15.0
"""Units that would break a bound if parents and children were independent. Chance gives none once in millions."""

_DATE_EVIDENCE = 3.0
"""An order between two dates is so often meant that less is asked of it."""

_HEAD = 500
_MOST_FACTORS = 12
_NEARLY_ALL = 0.99


class Bound(NamedTuple):
    """A child's column is never below, or never above, one that it inherits."""

    column: str
    source: str
    is_upper: bool
    is_strict: bool

    def describe(self) -> str:
        return f"{self.column} {'<' if self.is_upper else '>'}{'=' * (not self.is_strict)} {self.source}"


def _pairs(own: Mapping[str, Given], inherited: Mapping[str, Given]) -> Iterator[tuple[str, str]]:
    for name, column in own.items():
        yield from (
            (name, source) for source, one in inherited.items() if one.sdtype == column.sdtype in QUANTITIES
        )


def find_copies(own: Mapping[str, Given], inherited: Mapping[str, Given]) -> dict[str, str]:
    """The child's numbers and dates that equal an inherited one in every row, as a line's price does its product's."""
    copies: dict[str, str] = {}
    for name, source in _pairs(own, inherited):
        ours, theirs = own[name].values, inherited[source].values
        if (
            all(np.array_equal(ours[:n], theirs[:n], equal_nan=True) for n in (_HEAD, None))
            and len(np.unique(ours)) > 2
        ):
            copies.setdefault(name, source)
    return copies


def find_carried(own: Mapping[str, Given], later: np.ndarray) -> dict[str, str]:
    """The columns that take up where another left off in the row before, as a spell starts when the last stopped."""
    carried: dict[str, str] = {}
    for name, source in _pairs(own, own):
        ours, theirs = own[name].values, own[source].values
        if name == source or source in carried or name in carried.values() or len(later) < 2 * MIN_GROUP:
            continue
        if (
            all(np.mean(ours[rows] == theirs[rows - 1]) >= _NEARLY_ALL for rows in (later[:_HEAD], later))
            and np.mean(ours[later] == theirs[later]) < 0.5
            and len(np.unique(ours[later])) > 2
            and not np.isnan(theirs).any()
        ):
            carried.setdefault(name, source)
    return carried


def find_running(own: Mapping[str, Given], later: np.ndarray) -> list[str]:
    """The numbers that move from row to row by another column, as a balance does by each payment."""

    def moves_by(name: str, source: str, rows: np.ndarray) -> bool:
        totals, amounts = own[name].values, np.abs(own[source].values[rows])
        holds = np.isclose(np.abs(totals[rows] - totals[rows - 1]), amounts)[amounts > 0]
        return len(holds) == 0 or holds.mean() >= _NEARLY_ALL

    return [
        name
        for name, source in _pairs(own, own)
        if name != source and own[name].sdtype == "numerical"
        if moves_by(name, source, later[:_HEAD]) and moves_by(name, source, later)
        if np.sum(np.abs(own[source].values[later]) > 0) >= 2 * MIN_GROUP
    ]


def find_bounds(own: Mapping[str, Given], inherited: Mapping[str, Given], units: Units) -> list[Bound]:
    found = []
    for name, source in _pairs(own, inherited):
        for sign in (1, -1):
            low, high = sign * own[name].values, sign * inherited[source].values
            if (low[:_HEAD] > high[:_HEAD]).any() or (low > high).any():
                continue
            if not (is_pair := ~np.isnan(low + high)).any():
                continue
            # A unit would break it if its highest value met another unit's bound.
            holders, low, high = units.take(is_pair), low[is_pair], high[is_pair]
            highest = np.maximum.reduceat(low[holders.by_unit], holders.starts)
            expected = np.searchsorted(np.sort(high[holders.first_rows]), highest).sum() / len(holders)
            if expected > (_DATE_EVIDENCE if own[name].sdtype == "datetime" else _EVIDENCE):
                found.append(Bound(name, source, sign > 0, not (low == high).any()))
    return found


def moved(codec: QuantityCodec, amounts: np.ndarray, n_ticks: np.ndarray | float) -> np.ndarray:
    """So many of the column's ticks further on."""
    ticks = codec.form.ticks(np.nan_to_num(amounts))
    ticks = ticks + np.asarray(n_ticks).astype(ticks.dtype)
    return np.where(np.isnan(amounts), np.nan, codec.form.amounts(ticks))


def ends(
    bounds: Collection[Bound], codec: QuantityCodec, known: Values, n_rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest values on its grid that the bounds leave a column; NaN where they set none."""
    low, high = np.full((2, n_rows), np.nan)
    for bound in bounds:
        if bound.column == codec.name:
            limit, inward = known[bound.source], -1 if bound.is_upper else 1
            nearest = codec.snap(limit)
            is_outside = ((nearest - limit) * inward < 0) | (bound.is_strict & (nearest == limit))
            if codec.low.dtype.kind == "i":
                nearest = moved(codec, nearest, inward * codec.step * is_outside)
            else:
                nearest = np.where(is_outside, np.nextafter(nearest, inward * np.inf), nearest)
            low, high = (low, np.fmin(high, nearest)) if bound.is_upper else (np.fmax(low, nearest), high)
    return low, high


class Total(NamedTuple):
    """A parent's column is the sum, over its children, of the product of these `factors`. None count the children."""

    column: str
    factors: tuple[str, ...]
    of_none: float  # for a parent with no child: zero, or null

    def describe(self, child: str) -> str:
        summed = f"sum of {' * '.join(self.factors)} over" if self.factors else "number of"
        return f"{self.column} = {summed} its rows of {child}"

    def compute(self, children: Values, parents: np.ndarray, n_parents: int) -> np.ndarray:
        terms = np.nan_to_num(
            np.prod([np.ones(len(parents)), *(children[name] for name in self.factors)], axis=0)
        )
        sums = np.bincount(parents + 1, terms, n_parents + 1)[1:]
        return np.where(np.bincount(parents + 1, minlength=n_parents + 1)[1:] > 0, sums, self.of_none)


def find_totals(
    parent: Values, rulers: Mapping[str, QuantityCodec], children: Values, parents: np.ndarray
) -> list[Total]:
    """`rulers` are of the parent's numbers, and `children` are numbers too."""
    found: dict[str, Total] = {}
    for factors in [(), *combinations(children, 1), *combinations(list(children)[:_MOST_FACTORS], 2)] * bool(
        rulers
    ):
        sums = Total("", factors, np.nan).compute(children, parents, len(parent[next(iter(rulers))]))
        has_child = ~np.isnan(sums)
        # Where no parent has two children, the child copies the parent instead.
        if len(np.unique(sums[has_child])) < 3 or np.bincount(parents[parents >= 0]).max() < 2:
            continue
        for name, ruler in rulers.items():
            totals = parent[name][has_child]
            holds = np.abs(totals - sums[has_child]) <= ruler.tolerance(totals)
            others = parent[name][~has_child]
            if (
                holds.sum() >= 2 * MIN_GROUP
                and holds[totals != 0].mean() >= _NEARLY_ALL
                and holds.mean() >= _NEARLY_ALL
            ):
                of_none = np.nan if len(others) and np.isnan(others).mean() > 0.5 else 0.0
                found.setdefault(name, Total(name, factors, of_none))
    return list(found.values())


def share_out(codec: QuantityCodec, parts: np.ndarray, parents: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """`parts`, scaled on their grid so that each family's come to its total. A family's rows must come together."""
    rows = np.flatnonzero((parents >= 0) & ~np.isnan(parts))
    rows = rows[~np.isnan(totals[parents[rows]])]
    families, weights, parts = parents[rows], np.abs(parts[rows]) + 1e-9, parts.copy()
    is_first = np.diff(families, prepend=-1) != 0
    running = np.cumsum(weights)
    running -= (running - weights)[is_first][np.cumsum(is_first) - 1]
    reached = codec.snap(totals[families] * running / np.bincount(families, weights)[families])
    parts[rows] = codec.snap(reached - np.where(is_first, 0, np.roll(reached, 1)))
    return parts
