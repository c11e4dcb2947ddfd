"""Several candidates for each row, kept in proportion to how likely they make its given cells.

This is sequential importance resampling (Gordon et al., 1993). A row branches only at an open cell, candidates
that draw alike are one, and only the unlikely are thinned (Fearnhead and Clifford, 2003). So a row with few gaps,
or with gaps that allow few values, costs a few rows' work.
"""

from collections.abc import Callable

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.encoded_table import EncodedTable

_ROWS_AT_ONCE = 1 << 16  # candidates, which bounds the memory

Place = Callable[[int, EncodedTable, np.ndarray], np.ndarray]
"""Places a column at the given levels, and returns how likely each row made what was asked of it."""


def place_by_weight(
    place: Place, columns: list[int], encoded: EncodedTable, most: int, rng: np.random.Generator
) -> EncodedTable:
    """Place `columns` in a few candidates for each row, or up to `most` where few of them suit it, and keep one."""
    pilot = min(most, tuning.PILOT_CANDIDATES)
    placed, efficiency = _walk(place, columns, encoded, np.full(encoded.n_rows, pilot), rng)
    rows = np.flatnonzero(efficiency * pilot < tuning.ENOUGH_CANDIDATES)
    if pilot == most or not len(rows):
        return placed
    needed = np.minimum(tuning.AIMED_CANDIDATES / efficiency[rows], most).astype(np.intp)
    again, _ = _walk(place, columns, encoded.take(rows), needed, rng)
    sources = np.arange(encoded.n_rows)
    sources[rows] = encoded.n_rows + np.arange(len(rows))
    return EncodedTable.joined([placed, again]).take(sources)


def systematic(weights: np.ndarray, n_kept: int, rng: np.random.Generator) -> np.ndarray:
    """`n_kept` indexes, evenly spaced through the weights (Kitagawa, 1996)."""
    points = (np.arange(n_kept) + rng.random()) / n_kept * weights.sum()
    return np.minimum(np.searchsorted(weights.cumsum(), points), len(weights) - 1)


def _walk(
    place: Place, columns: list[int], encoded: EncodedTable, most: np.ndarray, rng: np.random.Generator
) -> tuple[EncodedTable, np.ndarray]:
    """The chosen candidates, and each row's efficiency."""
    parts = []
    efficiencies = []
    batches = np.cumsum(most) // _ROWS_AT_ONCE
    for rows in np.split(np.arange(encoded.n_rows), np.flatnonzero(np.diff(batches)) + 1):
        candidates = _Particles(encoded.take(rows), most[rows], rng)
        for column in columns:
            levels = candidates.branch(column)
            candidates.weigh(column, place(column, candidates.encoded, levels))
        parts.append(candidates.choose())
        efficiencies.append(candidates.efficiency)
    return EncodedTable.joined(parts), np.concatenate(efficiencies)


class _Particles:
    """The weighted candidates of some rows. A candidate's *owner* is the row that it is for."""

    def __init__(self, encoded: EncodedTable, most: np.ndarray, rng: np.random.Generator) -> None:
        self.encoded = encoded
        self._most = most
        self._rng = rng
        self._owners = np.arange(encoded.n_rows)
        self._parents = self._owners  # the candidates that these were copied from
        self._weights: np.ndarray = np.ones(encoded.n_rows)  # those of one owner add up to 1
        self._shares: np.ndarray = np.ones(encoded.n_rows)  # the weights when the owner last branched
        self.efficiency = np.ones(encoded.n_rows)
        """For each row, the least share of their number that its candidates have been worth (Kish, 1965)."""

    def branch(self, column: int) -> np.ndarray:
        """Thin the candidates, and copy those whose cell is open. Returns levels that spread the copies' draws."""
        most = self._most.take(self._owners)
        weights = np.maximum(self._weights, tuning.THIN_WEIGHT / most)
        survival = self._weights / weights
        copies = np.diff(np.floor(np.cumsum(survival) + self._rng.random()), prepend=0).astype(np.intp)
        is_open = np.isnan(self.encoded.settled(column))
        copies[is_open] *= np.maximum(np.rint((weights * most)[is_open]), 1).astype(np.intp)

        parents = np.repeat(np.arange(len(copies)), copies)
        if (copies != 1).any():
            self.encoded = self.encoded.descend(parents)
        n_siblings = copies.take(parents)
        self._parents = parents
        self._owners = self._owners.take(parents)
        self._weights = weights.take(parents) / n_siblings
        inherited_shares = self._shares.take(parents) / survival.take(parents)
        self._shares = np.where(is_open.take(parents), self._weights, inherited_shares)
        turns = np.arange(len(parents)) - (np.cumsum(copies) - copies).take(parents)
        return (turns + self._rng.random(len(parents))) / n_siblings

    def weigh(self, column: int, likelihoods: np.ndarray) -> None:
        """Multiply the weights by the `likelihoods` of the column just placed, and merge candidates that are alike."""
        firsts = self._first_alike(column, likelihoods)
        self._shares = np.bincount(firsts, self._shares, len(firsts))
        weights = np.bincount(firsts, self._weights * (likelihoods + 1e-100), len(firsts))
        self._weights = weights / np.bincount(self._owners, weights).take(self._owners)
        efficiency = 1 / np.bincount(self._owners, self._weights**2 / (self._shares + 1e-300))
        self.efficiency = np.minimum(self.efficiency, efficiency)

    def _first_alike(self, column: int, likelihoods: np.ndarray) -> np.ndarray:
        """For each candidate, the first copy that drew the same. Copies drew in order, so those are neighbours."""
        segments = self.encoded.segments(column)
        is_range = self.encoded.binnings[column].marginal.is_range.take(segments)
        values = np.where(is_range, self.encoded.positions[column], segments)
        amounts = np.nan_to_num(self.encoded.exact.get(column, values))
        is_first = np.zeros(len(values), bool)
        is_first[0] = True
        for trait in (self._parents, values, likelihoods, amounts):
            is_first[1:] |= trait[1:] != trait[:-1]
        return np.maximum.accumulate(np.arange(len(values)) * is_first)

    def choose(self) -> EncodedTable:
        """One candidate for each row."""
        levels = np.arange(len(self._most)) + self._rng.uniform(1e-6, 1 - 1e-6, len(self._most))
        return self.encoded.take(np.searchsorted(np.cumsum(self._weights), levels))
