"""Find the columns of a parent table that are aggregates of its children."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, combinations, compress
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.model.groups.aggregates import Aggregate, Count, Pick, Sum, pick, products
from sdv_nogan2.model.groups.copies import FEWEST_CASES, NEARLY_ALL, are_equal, is_copy
from sdv_nogan2.model.groups.families import sums_by, take_rows
from sdv_nogan2.model.groups.filter_search import FilterSearch, best_outcomes
from sdv_nogan2.model.groups.values import Values, holds_numbers, sdtype_of_codec, to_amounts, translate

_MOST_CHILDREN = 20_000
_FEWEST_PARENTS = 200
_MOST_FACTORS = 12
"""Columns whose products are tried, two at a time."""


class ValueTable(NamedTuple):
    codecs: Mapping[str, Codec]
    values: Values

    def take(self, rows: np.ndarray) -> "ValueTable":
        return ValueTable(self.codecs, take_rows({name: self.values[name] for name in self.codecs}, rows))


def find_aggregates(
    parent: ValueTable, children: ValueTable, parents: np.ndarray, are_siblings: bool
) -> list[Aggregate]:
    """At most one for each of the parent's columns.

    If the children `are_siblings`, they are in order and will be drawn family by family. Only then can they keep a
    first or a last value, or a label that merely goes with a count.
    """
    # Where no parent has two children, the child copies the parent instead.
    if not parent.codecs or np.bincount(parents + 1)[1:].max(initial=0) < 2:
        return []
    search = _AggregateSearch(*_some_families(parent, children, parents))
    if search.has_child.sum() < FEWEST_CASES:
        return []
    picks = ("least", "greatest", "first", "last") if are_siblings else ("least", "greatest")
    found: dict[str, Aggregate] = {}
    for aggregate in chain(
        search.plain_counts(), search.sums(), search.picks(picks), search.filtered_counts()
    ):
        found.setdefault(aggregate.column, aggregate)
    for name in parent.codecs if are_siblings else ():
        if name not in found and (count := search.labelled_count(name)):
            found[name] = count
    return list(found.values())


def _some_families(
    parent: ValueTable, children: ValueTable, parents: np.ndarray
) -> tuple[ValueTable, ValueTable, np.ndarray]:
    """Parents in random order, as many as a search needs, with all of their children."""
    n_parents = len(next(iter(parent.values.values())))
    chosen = np.random.default_rng(0).permutation(n_parents)
    n_children = np.cumsum(sums_by(parents, None, n_parents)[chosen])
    chosen = chosen[: max(int(np.searchsorted(n_children, _MOST_CHILDREN, "right")), _FEWEST_PARENTS)]
    places = np.full(n_parents + 1, -1)
    places[chosen] = np.arange(len(chosen))
    rows = np.flatnonzero(places[parents] >= 0)
    return parent.take(chosen), children.take(rows), places[parents[rows]]


class _AggregateSearch:
    def __init__(self, parent: ValueTable, children: ValueTable, parents: np.ndarray) -> None:
        self.parent = parent
        self.children = children
        self.parents = parents
        self.n_parents = len(next(iter(parent.values.values())))
        self.sizes = sums_by(parents, None, self.n_parents)
        self.has_child = self.sizes > 0
        self.numbers = {
            name: to_amounts(codec, parent.values[name])[self.has_child]
            for name, codec in parent.codecs.items()
            if holds_numbers(codec)
        }
        shape = len(self.numbers), np.count_nonzero(self.has_child)
        self._stated = np.reshape([*self.numbers.values()], shape)
        tolerances = [parent.codecs[name].tolerance(one) for name, one in self.numbers.items()]
        self._tolerances = np.reshape(tolerances, shape)

    def _equal_to_sum(self, terms: np.ndarray | None) -> Iterator[str]:
        """The parent's numbers that equal the sum of these terms, but for rounding."""
        sums = sums_by(self.parents, terms, self.n_parents)[self.has_child]
        are_near = np.abs(self._stated - sums) <= self._tolerances
        for place in np.flatnonzero(are_near.sum(1) / len(sums) >= NEARLY_ALL):
            if is_copy(are_near[place], sums, NEARLY_ALL):
                yield list(self.numbers)[place]

    def _of_none(self, name: str) -> float:
        childless = self.parent.values[name][~self.has_child]
        return np.nan if 2 * np.isnan(childless).sum() > len(childless) else 0.0

    def plain_counts(self) -> Iterator[Count]:
        for name in self._equal_to_sum(None):
            yield Count(self.parent.codecs[name], of_none=self._of_none(name))

    def sums(self) -> Iterator[Sum]:
        numbers = [codec for codec in self.children.codecs.values() if holds_numbers(codec)]
        if not self.numbers:
            return
        for factors in map(list, [*combinations(numbers, 1), *combinations(numbers[:_MOST_FACTORS], 2)]):
            for name in self._equal_to_sum(products(factors, self.children.values)):
                yield Sum(self.parent.codecs[name], factors, self._of_none(name))

    def picks(self, kinds: tuple[str, ...]) -> Iterator[Pick]:
        for source in self.children.codecs.values():
            values = self.children.values[source.name]
            picked = {which: pick(which, values, self.parents, self.n_parents) for which in kinds}
            # A column that is the same throughout each family copies its parent, and not the other way round.
            if np.sum(picked["least"] < picked["greatest"]) < MIN_GROUP:
                continue
            for name, stated in self._comparable_with(source, self._in_step_with(picked.values())):
                for which in kinds:
                    is_meaningful = source.is_number or which in ("first", "last")
                    is_equal = are_equal(picked[which], stated)[self.has_child]
                    if is_meaningful and is_copy(is_equal, stated[self.has_child], NEARLY_ALL):
                        yield Pick(self.parent.codecs[name], source, which)

    def _in_step_with(self, picked: Iterable[np.ndarray]) -> Iterator[str]:
        """The parent's columns that change from parent to parent where one of these does, but for slips."""
        changes = _changes(np.array([*picked])[:, self.has_child])
        n_out_of_step = np.bitwise_count(changes[:, None] ^ self._changes).sum(2).min(0)
        # A slip may be in the match or in the translation, and each has two neighbours.
        return compress(self.parent.codecs, n_out_of_step <= 4 * (1 - NEARLY_ALL) * self.n_parents)

    @cached_property
    def _changes(self) -> np.ndarray:
        return _changes(np.array([self.parent.values[name][self.has_child] for name in self.parent.codecs]))

    def _comparable_with(self, source: Codec, names: Iterable[str]) -> Iterator[tuple[str, np.ndarray]]:
        """Those of the parent's columns whose values the children's column could hold, each with those values."""
        for name in names:
            codec = self.parent.codecs[name]
            stated = self.parent.values[name]
            if _kind(codec) != _kind(source) or np.isnan(stated).all():
                continue
            target = translate(stated, codec, source)
            if are_equal(translate(target, source, codec), stated).mean() >= NEARLY_ALL:
                yield name, target

    def filtered_counts(self) -> Iterator[Count]:
        sources = self.children.codecs.values()
        searches = [FilterSearch(one, self.children.values[one.name], self.parents) for one in sources]
        for (name, stated), tolerance in zip(self.numbers.items(), self._tolerances, strict=True):
            could_count = (stated % 1 == 0) & (stated >= 0) & (stated <= self.sizes[self.has_child])
            if could_count.mean() < NEARLY_ALL:
                continue
            counts = np.zeros(self.n_parents)
            counts[self.has_child] = np.where(could_count, stated, 0)
            for chosen in chain.from_iterable(search.adding_up_to(counts) for search in searches):
                sums = sums_by(self.parents, chosen.passes(self.children.values), self.n_parents)[
                    self.has_child
                ]
                if is_copy(np.abs(stated - sums) <= tolerance, sums, NEARLY_ALL):
                    yield Count(self.parent.codecs[name], chosen, of_none=self._of_none(name))

    def labelled_count(self, name: str) -> Count | None:
        found = best_outcomes(
            self.parent.values[name], self.children.codecs, self.children.values, self.parents
        )
        return None if found is None else Count(self.parent.codecs[name], *found)


def _changes(columns: np.ndarray) -> np.ndarray:
    """(columns, bytes), with a bit for whether each value differs from the one before."""
    return np.packbits(~are_equal(columns[:, 1:], columns[:, :-1]), axis=1)


def _kind(codec: Codec) -> str:
    if holds_numbers(codec):
        return "number"
    return "date" if sdtype_of_codec(codec) == "datetime" else "label"
