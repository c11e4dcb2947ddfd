"""A value that two columns fix, as a route does its distance; or that one column of many labels nearly fixes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.columns.order_statistics import neighbours
from sdv_nogan2.nogan2.counts.domains import Domains
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.labelling import label_columns
from sdv_nogan2.nogan2.rule import Rule, Solved
from sdv_nogan2.nogan2.units import MIN_GROUP
from sdv_nogan2.rules.draft import Draft
from sdv_nogan2.rules.remainders import add_exception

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
    """Keys that no row had go by the first alone. The helper `exception` is null wherever the table holds."""

    keys: list[int]
    dependent: int
    entries: np.ndarray  # (keys + 1, entries) segments, the dependent's last
    amounts: np.ndarray | None  # for a number, each entry's
    codec: Codec
    exception: int | None = None
    exception_codec: Codec | None = None
    share: float = 1.0

    @property
    def columns(self) -> Sequence[int]:
        return [*self.keys, self.dependent, *self.helpers]

    @property
    def helpers(self) -> Sequence[int]:
        return () if self.exception is None else (self.exception,)

    @property
    def results(self) -> Sequence[int]:
        return (self.dependent,)

    def describe(self, names: Sequence[str]) -> str:
        keys = " and ".join(names[key] for key in self.keys)
        return f"{names[self.dependent]} follows from {keys}, wherever {MIN_GROUP} units share the value"

    def holds(self, sheet: Sheet) -> np.ndarray:
        found = self._find(sheet)
        if self.amounts is None:
            return np.where(found < 0, np.nan, self.entries[-1, found] + 0.5 == sheet.settled(self.dependent))
        return np.where(
            found < 0,
            np.nan,
            np.isclose(self.amounts[found], sheet.amounts(self.dependent, self.codec), 1e-9, equal_nan=True),
        )

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column not in self.keys and all(other in placed for other in self.columns if other != column)

    def _find(self, sheet: Sheet) -> np.ndarray:
        """Each row's entry, or -1."""
        settled, found = (
            np.nan_to_num([sheet.settled(key) for key in self.keys], nan=-1).astype(np.intp),
            np.full(sheet.n_rows, -1),
        )
        for n_keys in range(1, len(self.keys) + 1):
            own, asked = np.split(
                label_columns(np.c_[self.entries[:n_keys], settled[:n_keys]]), [self.entries.shape[1]]
            )
            places = np.full(max(own.max(), asked.max()) + 1, -1)
            places[own[::-1]] = np.arange(len(own))[::-1]
            found = np.where(places[asked] >= 0, places[asked], found)
        return np.where((settled >= 0).all(0), found, -1)

    def solve(self, column: int, sheet: Sheet) -> Solved | None:
        if column in self.keys or not all(sheet.may_be_settled(j) for j in self.columns if j != column):
            return None
        found = self._find(sheet)
        positions = np.where(found < 0, np.nan, self.entries[-1, found] + 0.5)
        amounts = None if self.amounts is None else np.where(found < 0, np.nan, self.amounts[found])
        if self.exception is None or self.exception_codec is None:
            return Solved(positions, amounts)
        if column == self.exception:
            own = sheet.settled(self.dependent)
            return Solved(
                np.where((np.floor(own) + 0.5 == positions) & self.exception_codec.has_null, 0.5, np.nan)
            )
        other = sheet.settled(self.exception)
        values = self.exception_codec.decode(np.nan_to_num(other))
        is_exception = values.notna().to_numpy() & ~np.isnan(other)
        positions[is_exception] = self.codec.encode(values[is_exception])
        if amounts is not None:
            amounts[is_exception] = self.codec.amounts(values[is_exception])
        return Solved(np.where(np.isnan(other), np.nan, positions), amounts)

    def domains(self, column: int, sheet: Sheet) -> Domains | None:
        """A settled dependent restricts its keys."""
        members = [*self.keys, self.dependent]
        others = [one for one in members if one != column and sheet.may_be_settled(one)]
        if column not in self.keys or self.dependent not in others:
            return None
        allowed = self.entries[[members.index(one) for one in (column, *others)]]
        return Domains.matching(
            allowed, np.array([sheet.settled(one) for one in others]), len(sheet.binnings[column].marginal)
        )


def find_table_lookups(draft: Draft) -> None:
    codes, units = draft.codes[:, :_SEARCH_ROWS], draft.units.of_rows[:_SEARCH_ROWS]
    sizes, by_row = codes.max(1, initial=0), codes.T.astype(np.min_scalar_type(codes.max(initial=0)), "C")
    chances = np.array([np.sum((np.bincount(row) / len(row)) ** 2) for row in codes])
    is_key = np.array([not codec.marginal.is_range.any() for codec in draft.codecs], bool)
    is_key[len(draft.columns) :] = False
    wanted = {*range(draft.n_own), *(getattr(rule, "remainder", None) for rule in draft.rules)}
    found = []
    for key in [
        j for j in np.argsort(-sizes, kind="stable").tolist() if is_key[j] and sizes[j] >= _FEWEST_KEYS
    ][:_MOST_KEYS]:
        later, earlier = neighbours(codes[key])
        are_alike = (units[later] != units[earlier]) & (codes[key, later] > 0)
        later, earlier = later[are_alike], earlier[are_alike]
        agree = (by_row[later] == by_row[earlier]).T.astype(np.float32)
        n_agreeing = agree @ np.ones(len(later), np.float32)
        alone = (n_agreeing / max(len(later), 1) - chances) / (1 - chances + 1e-9)
        for column in np.flatnonzero(
            (alone > 0.05) & (chances < 0.5) & (n_agreeing >= _FEWEST_AGREEING)
        ).tolist():
            if column == key or column not in wanted or not draft.may_compute(column):
                continue
            # A value that very many rows have, such as 0 or a null, agrees under any keys.
            is_usual = np.bincount(codes[column]) > _USUAL_SHARE * codes.shape[1]
            is_telling = ~is_usual[codes[column, later]]
            both, either = agree @ (agree[column] * is_telling), agree @ is_telling.astype(np.float32)
            paired = np.where(is_key & (both >= _FEWEST_AGREEING), (both + 1) / (either + 2), 0)
            paired[[key, column, *np.flatnonzero(sizes > sizes[key])]] = 0
            # The second key must need the first: not a column that gives the value by itself.
            second = next(
                (
                    j
                    for j in np.argsort(-paired, kind="stable").tolist()
                    if paired[j] >= _AGREEMENT_OF_PAIRS
                    and not draft.depends_on([j], column)
                    and _agreement(codes[j], codes[column]) < 0.9
                ),
                None,
            )
            if (
                second is not None
                and 1 - paired[second] < (1 - n_agreeing[column] / len(later)) / _SECOND_KEY_GAIN
                and sizes[column] >= _FEWEST_VALUES
            ):
                found.append((paired[second], sizes[column], [key, second], column))
            elif alone[column] >= _AGREEMENT and sizes[key] >= max(_MANY_KEYS, sizes[column]):
                found.append((alone[column], sizes[column], [key], column))
    for _, _, keys, column in sorted(found, key=lambda one: (-round(one[0], 2), one[1])):
        if draft.may_compute(column) and not draft.depends_on(keys, column):
            _add_table(draft, keys, column)


def _agreement(keys: np.ndarray, values: np.ndarray) -> float:
    later, earlier = neighbours(keys)
    return float(np.count_nonzero(values[later] == values[earlier]) / (len(later) + 1))


def _add_table(draft: Draft, keys: list[int], column: int) -> None:
    """Each combination of keys gets its commonest value among those that several units hold."""
    codec, values = draft.codecs[column], draft.codes[column]
    segments = np.array([draft.positions[j] for j in (*keys, column)]).astype(np.intp)
    groups, holders = label_columns(segments[:-1]), draft.units.count(values)
    pairs = label_columns(np.array([groups, values]))
    votes = draft.units.count(pairs)[pairs] * (holders[values] >= MIN_GROUP)
    witnesses = pd.Series(votes).groupby(groups).idxmax().to_numpy()
    is_free = (values != values[witnesses][groups]) | (votes == 0)
    witnesses = witnesses[votes[witnesses] > 0]
    if not len(witnesses) or is_free.mean() > 1 - _AGREEMENT or (is_free & (values == 0)).mean() > 0.002:
        return
    # By size and then by key, so that the order of the rows does not show, and the commonest pair leads.
    witnesses = witnesses[np.lexsort((groups[witnesses], -votes[witnesses]))]
    exception = add_exception(draft, column, is_free)
    amounts = None if isinstance(codec, CategoryCodec) else draft.amounts(column)[witnesses]
    helper = None if exception is None else draft.codecs[exception]
    share = float(1 - is_free.mean())
    draft.rules.append(
        TableLookup(keys, column, segments[:, witnesses], amounts, codec, exception, helper, share)
    )
