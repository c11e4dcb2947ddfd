"""Encoded rows with their units, and the ways of thinning them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.evaluation.encoding import at_most


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """A (rows, columns) matrix, and whom each row is about."""

    values: np.ndarray
    units: Units
    owners: Mapping[int, Units] = field(default_factory=dict)  # of the columns that are other parties' facts

    def __len__(self) -> int:
        return len(self.values)

    def take(self, places: np.ndarray) -> "EncodedRows":
        owners = {column: parties.take(places) for column, parties in self.owners.items()}
        return EncodedRows(self.values[places], self.units.take(places), owners)

    def count_parties(self, cells: np.ndarray, n_cells: int, columns: Iterable[int]) -> np.ndarray:
        """In each cell of a table of these columns, at the level where they are fewest."""
        levels = [self.units, *(self.owners[column] for column in columns if column in self.owners)]
        return np.min([level.count(cells, n_cells) for level in levels], axis=0)

    def thinned(self, limit: int, seed: int) -> "EncodedRows":
        """At most `limit` random rows, from as many units as chance gives."""
        return self if len(self) <= limit else self.take(at_most(np.arange(len(self)), limit, seed))

    def with_fewer_units(self, limit: int, seed: int) -> "EncodedRows":
        """At most `limit` rows, as if the table had fewer units: those that stay keep all their rows."""
        if len(self) <= limit or not self.units.repeat:
            return self.thinned(limit, seed)
        turns = self.units.spread(np.random.default_rng(seed).permutation(len(self.units)))
        return self.take(np.argsort(turns, kind="stable")[:limit])

    def one_of_each_unit(self, limit: int, seed: int) -> np.ndarray:
        """The places of a row each from at most `limit` units, so that no one counts many times."""
        offsets = np.random.default_rng(seed).integers(self.units.sizes)
        return at_most(self.units.by_unit[self.units.starts + offsets], limit, seed)


def inner_range(values: np.ndarray, units: Units) -> tuple[float, float]:
    """Ends that stop short of the most extreme units. `values` has no nulls, and at least MIN_GROUP units."""
    tail = max(MIN_GROUP - 1, len(units) // 200)
    by_unit = pd.Series(values).groupby(units.of_rows)
    return np.sort(by_unit.min())[tail], np.sort(by_unit.max())[-1 - tail]


def equally_long(train: EncodedRows, holdout: EncodedRows, seed: int) -> tuple[EncodedRows, EncodedRows]:
    """The longer table cut down to the shorter, since it would be nearer to anything by size alone."""
    return train.with_fewer_units(len(holdout), seed), holdout.with_fewer_units(len(train), seed)
