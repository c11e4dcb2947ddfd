"""Columns in which households and their persons always agree, such as a number of workers.

A model draws these nearly right. Here they are found in the sample, so that they can be made exactly right.
"""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.nogan2.units import MIN_GROUP

_MOST_COUNTS, _MOST_LABELS = 25, 100


class Members(NamedTuple):
    """Persons, in household order."""

    table: pd.DataFrame
    homes: np.ndarray
    n_households: int

    def count(self, chosen: np.ndarray) -> np.ndarray:
        return np.bincount(self.homes[chosen], minlength=self.n_households)

    def places(self) -> np.ndarray:
        return np.arange(len(self.homes)) - np.searchsorted(self.homes, self.homes)


Choice = Callable[[pd.DataFrame], np.ndarray]
Summary = Callable[[Members], pd.Series]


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


def find_summaries(households: pd.DataFrame, members: Members) -> dict[Hashable, Summary]:
    """The households' columns that follow from their persons, each with the way to work it out."""
    coded = {name: pd.factorize(values, use_na_sentinel=False) for name, values in members.table.items()}
    picks = [
        partial(_pick, name, how)
        for name, values in members.table.items()
        for how in (("first", "min", "max") if _is_number(values) else ("first",))
    ]
    picked = [(pick, pick(members)) for pick in picks]
    found: dict[Hashable, Summary] = {}
    for name, values in households.items():
        codes, labels = pd.factorize(values, use_na_sentinel=False)
        # With so few households off the commonest value, a rule could hold by chance.
        if len(codes) - np.bincount(codes).max() < 2 * MIN_GROUP:
            continue
        for choose in _choices(codes, members, coded) if len(labels) <= _MOST_COUNTS else ():
            counts = members.count(choose(members.table))
            seen, firsts, kinds = np.unique(counts, return_index=True, return_inverse=True)
            if (codes[firsts][kinds] == codes).all():
                found[name] = partial(_by_count, choose, values.iloc[firsts].set_axis(seen))
                break
        for pick, result in picked:
            if name not in found and all(_same(values.iloc[:n], result.iloc[:n]) for n in (20, None)):
                found[name] = pick
    return found


def _choices(
    codes: np.ndarray, members: Members, coded: dict[Hashable, tuple[np.ndarray, pd.Index]]
) -> Iterator[Choice]:
    """Whom a column might count: everyone, or persons of a sort that the households of one value never have."""
    yield lambda persons: np.ones(len(persons), bool)
    n_holders = np.bincount(codes)
    for name, (own, labels) in coded.items():
        is_seen = np.zeros((len(n_holders), len(labels)), bool)
        is_seen[codes[members.homes], own] = True
        for value in np.flatnonzero((n_holders >= 2 * MIN_GROUP) & ~is_seen.all(axis=1)):
            present, absent = labels[is_seen[value]].dropna(), labels[~is_seen[value]]
            if _is_number(members.table[name]) and len(present):
                yield partial(_between, name, -np.inf, present.min())
                yield partial(_between, name, present.max(), np.inf)
            if len(absent) <= min(_MOST_LABELS, (len(codes) - n_holders[value]) / MIN_GROUP):
                yield partial(_among, name, absent)


def _between(name: Hashable, low: float, high: float, persons: pd.DataFrame) -> np.ndarray:
    return persons[name].between(low, high, inclusive="neither").to_numpy(bool, na_value=False)


def _among(name: Hashable, labels: pd.Index, persons: pd.DataFrame) -> np.ndarray:
    values = persons[name]
    return np.where(values.isna(), labels.hasnans, values.isin(labels.dropna()))


def _by_count(choose: Choice, values: pd.Series, members: Members) -> pd.Series:
    """`values` are by count. One that the sample lacks takes the nearest's, unless each value is its count."""
    counts = members.count(choose(members.table))
    if _is_number(values) and _same(values, values.index.to_series()):
        return pd.Series(counts, dtype=values.dtype)
    return values.reindex(counts, method="nearest").reset_index(drop=True)


def _pick(name: Hashable, how: str, members: Members) -> pd.Series:
    values = members.table[name].set_axis(members.homes)
    picked = values[members.places() == 0] if how == "first" else values.groupby(level=0).agg(how)
    return picked.reindex(range(members.n_households))


def _is_number(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def _same(ours: pd.Series, theirs: pd.Series) -> bool:
    return np.array_equal(*(one.astype(object).where(one.notna(), None) for one in (ours, theirs)))
