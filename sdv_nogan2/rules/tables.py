"""A value that two columns fix, as a route does its distance; or that one column of many labels nearly fixes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.columns.order_statistics import neighbours
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.rule import Rule, Solved
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.dependents import LEAST_COVERED, OPEN, add_marker, marks_of
from sdv_nogan2.rules.helpers import add_exception
from sdv_nogan2.rules.training_table import TrainingTable

_SEARCH_ROWS, _MOST_KEYS = 5000, 20
_FEWEST_KEYS, _MANY_KEYS = 5, 60
"""The labels of the main key. The chain learns a rule on one column of few labels by itself."""

_AGREEMENT, _AGREEMENT_OF_PAIRS = 0.75, 0.95
"""Of two units with the same keys, beyond chance."""

_SECOND_KEY_GAIN = 5
"""A second key must leave this many times fewer disagreements."""

_FEWEST_AGREEING = 40
_FEWEST_VALUES, _USUAL_SHARE = 8, 0.2


@dataclass(frozen=True, eq=False)
class TableLookup(Rule):
    """Keys that no row had go by the first alone. The helper `exception` is null wherever the table holds.

    If the dependent has holes, their marker is the last key, and the last entry is theirs.
    """

    keys: list[int]
    dependent: int
    entries: np.ndarray  # (keys + 1, entries) segments, the dependent's last
    amounts: np.ndarray | None  # for a number, each entry's
    codec: Codec
    exception: int | None = None
    exception_codec: Codec | None = None
    share: float = 1.0
    marker: int | None = None

    @property
    def _keys(self) -> list[int]:
        return [key for key in self.keys if key != self.marker]

    @property
    def columns(self) -> Sequence[int]:
        return [*self._keys, self.dependent, *self.helpers]

    @property
    def helpers(self) -> Sequence[int]:
        return [helper for helper in (self.marker, self.exception) if helper is not None]

    @property
    def results(self) -> Sequence[int]:
        return (self.dependent,)

    def describe(self, names: Sequence[str]) -> str:
        keys = " and ".join(names[key] for key in self._keys)
        return f"{names[self.dependent]} follows from {keys}, wherever {MIN_GROUP} units share the value"

    def holds(self, encoded: EncodedTable) -> np.ndarray:
        found, own = self._find(encoded), encoded.settled(self.dependent)
        if self.amounts is None:
            is_kept = self.entries[-1, found] + 0.5 == own
        else:
            is_kept = np.isclose(
                self.amounts[found], encoded.amounts(self.dependent, self.codec), 1e-9, equal_nan=True
            )
        return np.where((found < 0) | (self.marker is not None) & (own < 1), np.nan, is_kept)

    def _needs(self, column: int) -> list[int]:
        if column == self.marker:
            return [self.dependent]
        return [other for other in self.columns if other != column]

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column not in self._keys and all(other in placed for other in self._needs(column))

    def _find(self, encoded: EncodedTable) -> np.ndarray:
        """Each row's entry, or -1."""
        settled, found = (
            np.nan_to_num([encoded.settled(key) for key in self._keys], nan=-1).astype(np.intp),
            np.full(encoded.n_rows, -1),
        )
        for n_keys in range(1, len(settled) + 1):
            own, asked = np.split(
                label_columns(np.c_[self.entries[:n_keys], settled[:n_keys]]), [self.entries.shape[1]]
            )
            places = np.full(max(own.max(), asked.max()) + 1, -1)
            places[own[::-1]] = np.arange(len(own))[::-1]
            found = np.where(places[asked] >= 0, places[asked], found)
        return np.where((settled >= 0).all(0), found, -1)

    def solve(self, column: int, encoded: EncodedTable) -> Solved | None:
        if column in self._keys or not all(map(encoded.may_be_settled, self._needs(column))):
            return None
        if column == self.marker:
            return marks_of(self.dependent, encoded)
        positions, amounts = self._look_up(column, encoded)
        if self.marker is None:
            return Solved(positions, amounts)
        # A hole is null, and so is its exception.
        marks = encoded.settled(self.marker)
        positions = np.select([marks > 1, marks < 1], [0.5, positions], np.nan)
        return Solved(positions, None if amounts is None else np.where(marks < 1, amounts, np.nan))

    def _look_up(self, column: int, encoded: EncodedTable) -> Solved:
        found = self._find(encoded)
        positions = np.where(found < 0, np.nan, self.entries[-1, found] + 0.5)
        amounts = None if self.amounts is None else np.where(found < 0, np.nan, self.amounts[found])
        if self.exception is None or self.exception_codec is None:
            return Solved(positions, amounts)
        if column == self.exception:
            own = encoded.settled(self.dependent)
            return Solved(
                np.where((np.floor(own) + 0.5 == positions) & self.exception_codec.has_null, 0.5, np.nan)
            )
        other = encoded.settled(self.exception)
        values = self.exception_codec.decode(np.nan_to_num(other))
        is_exception = values.notna().to_numpy() & ~np.isnan(other)
        positions[is_exception] = self.codec.encode(values[is_exception])
        if amounts is not None:
            amounts[is_exception] = self.codec.amounts(values[is_exception])
        return Solved(np.where(np.isnan(other), np.nan, positions), amounts)

    def nulls(self, column: int, encoded: EncodedTable) -> np.ndarray | None:
        """A row without an entry is an exception. No other row with all its keys is, unless a real one was."""
        if column != self.exception:
            return None
        are_present = [encoded.settled(key) >= encoded.binnings[key].marginal.has_null for key in self._keys]
        is_keyed = ~np.isnan([encoded.settled(key) for key in self._keys]).any(0)
        is_hole = np.zeros(encoded.n_rows, bool) if self.marker is None else encoded.settled(self.marker) > 1
        is_ruled = np.all(are_present, axis=0) & (self.share == 1)
        return np.select([is_hole, is_keyed & (self._find(encoded) < 0), is_ruled], [1, 0, 1], np.nan)

    def domains(self, column: int, encoded: EncodedTable) -> Domains | None:
        """A settled dependent restricts its keys."""
        members = [*self.keys, self.dependent]
        others = [
            one for one in (*self._keys, self.dependent) if one != column and encoded.may_be_settled(one)
        ]
        if column not in self._keys or self.dependent not in others:
            return None
        allowed = self.entries[[members.index(one) for one in (column, *others)]]
        allowed = allowed if self.marker is None else allowed[:, self.entries[-1] > 0]
        return Domains.matching(
            allowed,
            np.array([encoded.settled(one) for one in others]),
            len(encoded.binnings[column].marginal),
        )


def find_table_lookups(training: TrainingTable) -> None:
    codes, units = training.codes[:, :_SEARCH_ROWS], training.units.of_rows[:_SEARCH_ROWS]
    sizes, by_row = codes.max(1, initial=0), codes.T.astype(np.min_scalar_type(codes.max(initial=0)), "C")
    tallies = [np.bincount(row)[1:] for row in codes]
    chances = np.array([counts @ counts / max(counts.sum(), 1) ** 2 for counts in tallies])
    is_key = np.array([not codec.marginal.is_range.any() for codec in training.codecs], bool)
    is_key[len(training.columns) :] = False
    wanted = {*range(training.n_own), *(getattr(rule, "remainder", None) for rule in training.rules)}
    found = []
    for key in [
        j for j in np.argsort(-sizes, kind="stable").tolist() if is_key[j] and sizes[j] >= _FEWEST_KEYS
    ][:_MOST_KEYS]:
        later, earlier = neighbours(codes[key])
        are_alike = (units[later] != units[earlier]) & (codes[key, later] > 0)
        later, earlier = later[are_alike], earlier[are_alike]
        # Two rows say nothing of a column in which either is null.
        ours, theirs = by_row[later], by_row[earlier]
        are_present = np.minimum(ours, theirs) > 0
        agree, ones = ((ours == theirs) & are_present).T.astype(np.float32), np.ones(len(later), np.float32)
        n_agreeing = agree @ ones
        shares = n_agreeing / np.maximum(ones @ are_present.astype(np.float32), 1)
        alone = (shares - chances) / (1 - chances + 1e-9)
        for column in np.flatnonzero(
            (alone > 0.05) & (chances < 0.5) & (n_agreeing >= _FEWEST_AGREEING)
        ).tolist():
            if column == key or column not in wanted or not training.may_compute(column):
                continue
            # A value that very many rows have, such as 0, agrees under any keys.
            is_usual = np.bincount(codes[column]) > _USUAL_SHARE * codes.shape[1]
            is_telling = ~is_usual[codes[column, later]] & are_present[:, column]
            both, either = agree @ (agree[column] * is_telling), agree @ is_telling.astype(np.float32)
            paired = np.where(is_key & (both >= _FEWEST_AGREEING), (both + 1) / (either + 2), 0)
            paired[[key, column, *np.flatnonzero(sizes > sizes[key])]] = 0
            # The second key must need the first: not a column that gives the value by itself.
            second = next(
                (
                    j
                    for j in np.argsort(-paired, kind="stable").tolist()
                    if paired[j] >= _AGREEMENT_OF_PAIRS
                    and not training.depends_on([j], column)
                    and _agreement(codes[j], codes[column]) < 0.9
                ),
                None,
            )
            if (
                second is not None
                and 1 - paired[second] < (1 - shares[column]) / _SECOND_KEY_GAIN
                and sizes[column] >= _FEWEST_VALUES
            ):
                found.append((paired[second], sizes[column], [key, second], column))
            elif alone[column] >= _AGREEMENT and sizes[key] >= max(_MANY_KEYS, sizes[column]):
                found.append((alone[column], sizes[column], [key], column))
    for _, _, keys, column in sorted(found, key=lambda one: (-round(one[0], 2), one[1])):
        if training.may_compute(column) and not training.depends_on(keys, column):
            _add_table(training, keys, column)


def _agreement(keys: np.ndarray, values: np.ndarray) -> float:
    keys, values = (one[(keys > 0) & (values > 0)] for one in (keys, values))
    later, earlier = neighbours(keys)
    return float(np.count_nonzero(values[later] == values[earlier]) / (len(later) + 1))


def _add_table(training: TrainingTable, keys: list[int], column: int) -> None:
    """Each combination of keys gets its commonest value among those that several units hold."""
    codec, values = training.codecs[column], training.codes[column]
    segments = np.array([training.positions[j] for j in (*keys, column)]).astype(np.intp)
    groups, holders = label_columns(segments[:-1]), training.units.count(values)
    pairs = label_columns(np.array([groups, values]))
    votes = training.units.count(pairs)[pairs] * (holders[values] >= MIN_GROUP)
    votes = np.where(values > 0, votes, np.minimum(votes, 0.5))  # a null wins only if nothing else can
    witnesses = pd.Series(votes).groupby(groups).idxmax().to_numpy()
    is_free = (values != values[witnesses][groups]) | (votes == 0)
    is_hole, applies = is_free & (values == 0), training.codes[[*keys, column]].all(0)
    witnesses = witnesses[votes[witnesses] > 0]
    share = float(1 - is_free[applies].mean()) if applies.any() else 0.0
    if share < _AGREEMENT or applies.sum() < LEAST_COVERED * np.count_nonzero(values):
        return
    # By size and then by key, so that the order of the rows does not show, and the commonest pair leads.
    witnesses = witnesses[np.lexsort((groups[witnesses], -votes[witnesses]))]
    entries = segments[:, witnesses]
    if not isinstance(first := training.codecs[keys[0]], CategoryCodec):
        # A smoothed key can take a value that no row has. It follows its neighbour.
        unseen = np.setdiff1d(np.arange(first.has_null, len(first.marginal)), segments[0])
        seen, places = np.unique(entries[0], return_index=True)
        witnesses = np.r_[witnesses, witnesses[places[np.searchsorted(seen, unseen).clip(max=len(seen) - 1)]]]
        entries = np.r_[[np.r_[entries[0], unseen]], segments[1:, witnesses]]
    amounts = None if isinstance(codec, CategoryCodec) else training.amounts(column)[witnesses]
    if (marker := add_marker(training, column, is_hole)) is not None:
        entries = np.c_[np.insert(entries, len(keys), 0, axis=0), [*[OPEN] * len(keys), 1, 0]]
        amounts = None if amounts is None else np.append(amounts, np.nan)
        keys = [*keys, marker]
    exception = add_exception(training, column, is_free)
    helper = None if exception is None else training.codecs[exception]
    training.rules.append(
        TableLookup(keys, column, entries, amounts, codec, exception, helper, share, marker)
    )
