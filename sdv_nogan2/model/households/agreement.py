"""Columns in which households and their persons agree, such as a number of workers.

A model does not keep these exactly. Here they are found in the sample, so that new households can be held to them.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP

_MOST_COUNTS, _MOST_LABELS = 25, 100
# With fewer households off a column's commonest value, a rule could hold by chance.
_FEWEST = 2 * MIN_GROUP
_EXCEPTIONS = 0.25  # as a share of those households
_SWEEPS = 20
# How many times rarer a sort of person must be in some households, to count as absent: wholly, or nearly.
_RARER = 1e9, 5


class Members(NamedTuple):
    """Persons, in household order."""

    table: pd.DataFrame
    homes: np.ndarray
    n_households: int

    def tally(self, chosen: np.ndarray) -> np.ndarray:
        return np.bincount(self.homes[chosen], minlength=self.n_households)

    def places(self) -> np.ndarray:
        return np.arange(len(self.homes)) - np.searchsorted(self.homes, self.homes)


Choice = Callable[[pd.DataFrame], np.ndarray]
Summary = Callable[[Members], pd.Series]


class Count(NamedTuple):
    """How a household's column goes with the number of some of its persons."""

    choose: Choice
    labels: pd.Index
    table: np.ndarray
    """Households by count and label, but for exceptions so rare that they could point at someone."""


def find_inherited(households: pd.DataFrame, members: Members) -> dict[Hashable, Hashable]:
    """The persons' columns that repeat one of their household's, each with its source."""
    found: dict[Hashable, Hashable] = {}
    for name, values in members.table.items():
        for source in sorted(households, key=lambda source: source != name):
            column = households[source]
            if all(_same(values.iloc[:n], column.iloc[members.homes[:n]]) for n in (20, None)):
                found[name] = source
                break
    return found


def find_numberings(members: Members) -> dict[Hashable, int]:
    """The persons' columns that number the members of a household, each with its first number."""
    places = members.places()
    return {
        name: first
        for name, values in members.table.items()
        for first in (0, 1)
        if places.any() and _same(values, pd.Series(places + first))
    }


def find_picks(households: pd.DataFrame, members: Members) -> dict[Hashable, Summary]:
    """The households' columns that are their first person's value, or the least or greatest of their persons'."""
    found: dict[Hashable, Summary] = {}
    varied = [name for name, values in households.items() if _n_unusual(_coded(values)[0]) >= _FEWEST]
    for source, values in members.table.items():
        for how in ("first", "min", "max") if _is_number(values) else ("first",):
            pick = partial(_pick, source, how)
            picked = pick(members)
            for name in varied:
                if all(_same(households[name].iloc[:n], picked.iloc[:n]) for n in (20, None)):
                    found.setdefault(name, pick)
    return found


def find_counts(households: pd.DataFrame, members: Members) -> dict[Hashable, Count]:
    """The households' columns that mostly follow from a count of their persons, as own children do from minors."""
    coded = {name: _coded(values) for name, values in members.table.items()}
    # Each household's least value, ranked; and with the sign turned, its greatest.
    extremes = {
        (name, sign): pd.factorize((sign * _pick(name, how, members).astype(float)).fillna(np.inf), sort=True)
        for name, values in members.table.items()
        if _is_number(values)
        for sign, how in ((1, "min"), (-1, "max"))
    }
    found: dict[Hashable, Count] = {}
    for name, values in households.items():
        codes, labels = _coded(values)
        if len(labels) > _MOST_COUNTS or _n_unusual(codes) < _FEWEST:
            continue
        allowed = _EXCEPTIONS * _n_unusual(codes)
        for choose in _choices(codes, members, coded, extremes):
            table = _cross(members.tally(choose(members.table)), codes)
            if (n_exceptions := len(codes) - table.max(axis=1).sum()) < allowed:
                is_usual = (table == table.max(axis=1, keepdims=True)) & (table > 0)
                found[name] = Count(choose, labels, table * (is_usual | (table >= MIN_GROUP)))
                allowed = n_exceptions
            if not allowed:
                break
    return found


def agreeing_weights(households: pd.DataFrame, members: Members, counts: dict[Hashable, Count]) -> np.ndarray:
    """Raked so that each value goes with each count as often as in the sample, and so never where it does not there.

    Values and sizes keep their shares. To correct the values instead would break their ties to other columns.
    """
    weights, everyone = np.ones(len(households)), members.tally(np.ones(len(members.homes), bool))
    margins = []
    for name, (choose, labels, table) in counts.items():
        tallies, codes = members.tally(choose(members.table)), labels.get_indexer(households[name])
        known = np.pad(table / np.maximum(table.sum(axis=0), 1), ((0, 1), (0, 1)))
        shares = known[np.minimum(tallies, len(table)), codes]
        kinds = np.where(codes < 0, len(labels), codes)
        margins.append((tallies * (len(labels) + 1) + kinds, shares * np.bincount(kinds)[kinds]))
    margins.append((everyone, np.bincount(everyone)[everyone]))
    for cells, targets in margins * _SWEEPS:
        weights *= targets / np.maximum(np.bincount(cells, weights)[cells], 1e-9)
    return weights


def _choices(
    codes: np.ndarray,
    members: Members,
    coded: dict[Hashable, tuple[np.ndarray, pd.Index]],
    extremes: dict[tuple[Hashable, int], tuple[np.ndarray, pd.Index]],
) -> Iterator[Choice]:
    """Whom a column might count: everyone, or persons of a sort that the households of one value hardly have."""
    yield lambda persons: np.ones(len(persons), bool)
    n_holders = np.bincount(codes)
    common = np.flatnonzero(n_holders >= _FEWEST)
    for (name, sign), (ranks, least) in extremes.items():
        for value in common:
            # The cut that best parts the households of this value from the others. Nulls come last.
            gains = np.cumsum(np.bincount(ranks, np.where(codes == value, -1, 1)))[:-1]
            if gains.max(initial=0) > (len(codes) - n_holders[value]) / 2:
                yield partial(_below, name, sign, least[gains.argmax() + 1])
    for name, (own, labels) in coded.items():
        table = _cross(codes[members.homes], own)
        for value in np.intersect1d(common, np.flatnonzero(table.any(axis=1))):
            inside, outside = table[value], table.sum(axis=0) - table[value]
            for rarer in _RARER:
                is_absent = rarer * inside / inside.sum() < outside / max(outside.sum(), 1)
                if 0 < is_absent.sum() <= min(_MOST_LABELS, (len(codes) - n_holders[value]) / MIN_GROUP):
                    yield partial(_among, name, labels[is_absent])


def _below(name: Hashable, sign: int, limit: float, persons: pd.DataFrame) -> np.ndarray:
    return sign * persons[name].to_numpy(float, na_value=np.nan) < limit


def _among(name: Hashable, labels: pd.Index, persons: pd.DataFrame) -> np.ndarray:
    values = persons[name]
    return np.where(values.isna(), labels.hasnans, values.isin(labels.dropna()))


def _pick(name: Hashable, how: str, members: Members) -> pd.Series:
    values = members.table[name].set_axis(members.homes)
    picked = values[members.places() == 0] if how == "first" else values.groupby(level=0).agg(how)
    return picked.reindex(range(members.n_households))


def _is_number(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def _coded(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    return pd.factorize(values, use_na_sentinel=False)


def _n_unusual(codes: np.ndarray) -> int:
    return int(len(codes) - np.bincount(codes).max())


def _cross(down: np.ndarray, across: np.ndarray) -> np.ndarray:
    n_down, n_across = down.max() + 1, across.max() + 1
    return np.bincount(down * n_across + across, minlength=n_down * n_across).reshape(n_down, n_across)


def _same(ours: pd.Series, theirs: pd.Series) -> bool:
    return np.array_equal(*(one.astype(object).where(one.notna(), None) for one in (ours, theirs)))
