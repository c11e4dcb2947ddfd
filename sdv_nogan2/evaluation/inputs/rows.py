"""Encoded rows with their units, and the ways of thinning them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP, Units

# At each end of a column, one unit in this many counts as extreme.
_UNITS_PER_EXTREME = 200


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """A (rows, columns) matrix, and whom each row is about.

    A column may be about another party than the row's unit, as a doctor's pay is in a table of visits. `owners`
    holds those parties, by the column's place.
    """

    values: np.ndarray
    units: Units
    owners: Mapping[int, Units] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, places: np.ndarray) -> "EncodedRows":
        """The rows at these places."""
        owners = {column: parties.take(places) for column, parties in self.owners.items()}
        return EncodedRows(self.values[places], self.units.take(places), owners)

    def with_value_in(self, column: int) -> "EncodedRows":
        """The rows that are not null in this column."""
        return self.take(np.flatnonzero(~np.isnan(self.values[:, column])))

    def parties_of(self, column: int) -> Units:
        """Whom this column's values are about."""
        return self.owners.get(column, self.units)

    def count_parties(self, cells: np.ndarray, n_cells: int, columns: Iterable[int]) -> np.ndarray:
        """For each cell of a table of these columns, the number of units or of their owners, whichever is least."""
        levels = [self.units, *(self.owners[column] for column in columns if column in self.owners)]
        return np.min([level.count(cells, n_cells) for level in levels], axis=0)

    def thinned(self, limit: int, seed: int) -> "EncodedRows":
        """At most `limit` random rows, from as many units as chance gives."""
        if len(self) <= limit:
            return self
        return self.take(at_most(np.arange(len(self)), limit, seed))

    def with_fewer_units(self, limit: int, seed: int) -> "EncodedRows":
        """At most `limit` rows, as if the table had fewer units: those that stay keep all their rows."""
        if len(self) <= limit or not self.units.repeat:
            return self.thinned(limit, seed)
        turns = np.random.default_rng(seed).permutation(len(self.units))
        rows_by_turn = np.argsort(self.units.spread(turns), kind="stable")
        return self.take(rows_by_turn[:limit])

    def one_of_each_unit(self, limit: int, seed: int) -> np.ndarray:
        """The places of a row each from at most `limit` units, so that no one counts many times."""
        offsets = np.random.default_rng(seed).integers(self.units.sizes)
        return at_most(self.units.by_unit[self.units.starts + offsets], limit, seed)


def at_most(rows: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """All the rows, or a random `limit` of them."""
    if len(rows) <= limit:
        return rows
    return rows[np.random.default_rng(seed).choice(len(rows), limit, replace=False)]


def inner_range(values: np.ndarray, units: Units) -> tuple[float, float]:
    """Ends that stop short of the most extreme units. `values` has no nulls, and at least MIN_GROUP units."""
    n_extreme = max(MIN_GROUP - 1, len(units) // _UNITS_PER_EXTREME)
    by_unit = pd.Series(values).groupby(units.of_rows)
    low = np.sort(by_unit.min())[n_extreme]
    high = np.sort(by_unit.max())[-1 - n_extreme]
    return low, high


def equally_long(train: EncodedRows, holdout: EncodedRows, seed: int) -> tuple[EncodedRows, EncodedRows]:
    """The longer table cut down to the shorter, since it would be nearer to anything by size alone."""
    return train.with_fewer_units(len(holdout), seed), holdout.with_fewer_units(len(train), seed)
