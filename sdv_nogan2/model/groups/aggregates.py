"""A parent's column that sums up its children: their sum or count, or their least, greatest, first or last value.

The parent is drawn first, and states a value. Each child is then told how much of that `goal` its elder siblings'
`terms` have left to it. At the end the parent's column is computed from the children, so it always holds.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.engine.sizes import family_numbers, first_rows
from sdv_nogan2.model.groups.copies import are_equal
from sdv_nogan2.model.groups.families import sums_by
from sdv_nogan2.model.groups.values import Values, from_amounts, to_amounts, to_column, translate


@dataclass(frozen=True, eq=False)
class Aggregate(ABC):
    codec: Codec  # of the parent's column

    @property
    def column(self) -> str:
        return self.codec.name

    @property
    @abstractmethod
    def sources(self) -> list[str]:
        """The children's columns that it reads."""

    @abstractmethod
    def describe(self, rows: str) -> str:
        """`rows` are words for the children."""

    @abstractmethod
    def compute(self, children: Values, parents: np.ndarray, stated: np.ndarray) -> np.ndarray:
        """Each parent's value: the `stated` one if it agrees with the children, which `parents` assign to it."""

    @abstractmethod
    def terms(self, children: Values, stated: np.ndarray) -> np.ndarray:
        """What each child adds towards the goal. Here `stated` has a value for each child."""

    def goal(self, stated: np.ndarray) -> np.ndarray:
        return to_amounts(self.codec, stated)

    def is_met(self, children: Values, stated: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """For each family of these sizes. `stated` has a value for each child."""
        stated = stated[first_rows(sizes)]
        return are_equal(self.compute(children, family_numbers(sizes), stated), stated)


@dataclass(frozen=True, eq=False)
class Sum(Aggregate):
    """The sum of one column, or of the product of two."""

    factors: list[Codec]
    of_none: float  # for a parent with no child: zero, or null

    @property
    def sources(self) -> list[str]:
        return [codec.name for codec in self.factors]

    def describe(self, rows: str) -> str:
        return f"{self.column} = sum of {' * '.join(self.sources)} over {rows}"

    def terms(self, children: Values, stated: np.ndarray) -> np.ndarray:
        return products(self.factors, children)

    def compute(self, children: Values, parents: np.ndarray, stated: np.ndarray) -> np.ndarray:
        sums = sums_by(parents, products(self.factors, children), len(stated))
        has_child = sums_by(parents, None, len(stated)) > 0
        return from_amounts(self.codec, np.where(has_child, sums, self.of_none))


def products(factors: list[Codec], children: Values) -> np.ndarray:
    """A null counts as zero."""
    return np.nan_to_num(np.prod([to_amounts(codec, children[codec.name]) for codec in factors], axis=0))


def share_out(codec: QuantityCodec, parts: np.ndarray, parents: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """`parts`, scaled on their grid so that each family's come to its total. A family's rows must come together."""
    rows = np.flatnonzero((parents >= 0) & ~np.isnan(parts))
    rows = rows[~np.isnan(totals[parents[rows]])]
    families = parents[rows]
    weights = np.abs(parts[rows]) + 1e-9
    is_first = np.diff(families, prepend=-1) != 0
    running = np.cumsum(weights)
    running -= (running - weights)[is_first][np.cumsum(is_first) - 1]
    # Rounding the running totals, and not the parts, leaves no remainder.
    reached = codec.snap(totals[families] * running / np.bincount(families, weights)[families])
    shared = parts.copy()
    shared[rows] = codec.snap(reached - np.where(is_first, 0, np.roll(reached, 1)))
    return shared


class Filter(NamedTuple):
    """The children whose value in one column is `below` a limit, or `above` one, or `among` some labels."""

    codec: Codec
    below: float = np.inf
    above: float = -np.inf
    among: np.ndarray | None = None

    def passes(self, children: Values) -> np.ndarray:
        values = children[self.codec.name]
        if self.among is None:
            return (values < self.below) & (values > self.above)
        return np.where(np.isnan(values), np.isnan(self.among).any(), np.isin(values, self.among))

    def describe(self) -> str:
        name = self.codec.name
        if self.among is not None:
            return f"{name} is {' or '.join(map(str, to_column(self.codec, self.among)))}"
        for sign, limit in (("<", self.below), (">", self.above)):
            if np.isfinite(limit):
                return f"{name} {sign} {to_column(self.codec, np.array([limit]))[0]}"
        return f"{name} is not null"


class Outcomes(NamedTuple):
    """How a parent's labels go with a count, as "no children" goes with 0 and "4 or more" with 4, 5 and 6."""

    starts: np.ndarray  # the least count in each band of counts
    labels: np.ndarray
    shares: np.ndarray  # (bands, labels): each band's shares, without exceptions that could point at someone
    mean_counts: np.ndarray  # for each label

    def codes(self, stated: np.ndarray) -> np.ndarray:
        """Places in `labels`, and -1 for any other."""
        return pd.Index(self.labels).get_indexer(stated)

    def nearest(self, counts: np.ndarray, stated: np.ndarray) -> np.ndarray:
        """A label that is unusual for its count stands until such parents have their share, and then gives way."""
        bands = np.maximum(np.searchsorted(self.starts, counts, "right") - 1, 0)
        codes = self.codes(stated)
        quotas = np.rint(self.shares[bands, codes] * np.bincount(bands)[bands])
        turns = pd.Series(codes).groupby([bands, codes]).cumcount().to_numpy()
        stands = (codes >= 0) & (turns < quotas)
        return np.where(stands, stated, self.labels[self.shares.argmax(axis=1)][bands])


@dataclass(frozen=True, eq=False)
class Count(Aggregate):
    filter: Filter | None = None  # None counts all
    outcomes: Outcomes | None = None  # None if the column holds the count itself
    of_none: float = 0.0

    @property
    def sources(self) -> list[str]:
        return [self.filter.codec.name] if self.filter else []

    def describe(self, rows: str) -> str:
        relation = "follows from the" if self.outcomes else "="
        condition = f" where {self.filter.describe()}" if self.filter else ""
        return f"{self.column} {relation} number of {rows}{condition}"

    def goal(self, stated: np.ndarray) -> np.ndarray:
        if self.outcomes is None:
            return to_amounts(self.codec, stated)
        return np.r_[self.outcomes.mean_counts, np.nan][self.outcomes.codes(stated)]

    def terms(self, children: Values, stated: np.ndarray) -> np.ndarray:
        return 1.0 * self.filter.passes(children) if self.filter else np.ones(len(stated))

    def compute(self, children: Values, parents: np.ndarray, stated: np.ndarray) -> np.ndarray:
        counts = count_children(self.filter, children, parents, len(stated))
        if self.outcomes:
            return self.outcomes.nearest(counts, stated)
        has_child = sums_by(parents, None, len(stated)) > 0
        return from_amounts(self.codec, np.where(has_child, counts, self.of_none))

    def is_met(self, children: Values, stated: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        if self.outcomes:
            return super().is_met(children, stated, sizes)
        # A count that no label stands for would pass for the nearest label.
        counts = count_children(self.filter, children, family_numbers(sizes), len(sizes))
        return counts == self.goal(stated[first_rows(sizes)])


def count_children(
    chosen: Filter | None, children: Values, parents: np.ndarray, n_parents: int
) -> np.ndarray:
    return sums_by(parents if chosen is None else parents[chosen.passes(children)], None, n_parents)


@dataclass(frozen=True, eq=False)
class Pick(Aggregate):
    """One child's value. Its goal is that one child should have the stated value."""

    source: Codec
    which: str  # "least", "greatest", "first" or "last"

    @property
    def sources(self) -> list[str]:
        return [self.source.name]

    def describe(self, rows: str) -> str:
        return f"{self.column} = {self.which} {self.source.name} of {rows}"

    def target(self, stated: np.ndarray) -> np.ndarray:
        """The stated values as the children's column would hold them."""
        return translate(stated, self.codec, self.source)

    def goal(self, stated: np.ndarray) -> np.ndarray:
        return np.ones(len(stated))

    def terms(self, children: Values, stated: np.ndarray) -> np.ndarray:
        return 1.0 * (children[self.source.name] == self.target(stated))

    def compute(self, children: Values, parents: np.ndarray, stated: np.ndarray) -> np.ndarray:
        picked = pick(self.which, children[self.source.name], parents, len(stated))
        picked = translate(picked, self.source, self.codec)
        return picked if self.codec.has_null else np.where(np.isnan(picked), stated, picked)


def pick(which: str, values: np.ndarray, parents: np.ndarray, n_parents: int) -> np.ndarray:
    """NaN for a parent with no child. The least and the greatest pass over nulls."""
    # Children with no parent write to the last place, which is then dropped.
    picked = np.full(n_parents + 1, np.nan)
    if which == "least":
        np.fmin.at(picked, parents, values)
    elif which == "greatest":
        np.fmax.at(picked, parents, values)
    elif which == "last":
        picked[parents] = values
    else:
        picked[parents[::-1]] = values[::-1]
    return picked[:-1]
