"""Columns that another column determines, as a zone does its borough: functional dependencies."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.dependents import LEAST_COVERED, OPEN, Dependency, add_marker, fit_dependent
from sdv_nogan2.rules.training_table import TrainingTable

_EVIDENCE = 25.0
"""Nats by which the common values must speak for a rule before it is extended to the rare ones."""

_MIN_COMMON_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Lookup(Dependency):
    determinant: int
    dependent: int
    segments: np.ndarray  # the dependent's segment for each of the determinant's, or OPEN
    rare: Sequence[int] = ()  # labels that too few units hold to be passed on
    least: int = MIN_GROUP  # units that must share a value for it to be passed on
    leads: bool = False  # the dependent is drawn first, so that earlier columns can bear on it
    marker: int | None = None

    @property
    def columns(self) -> Sequence[int]:
        return self.determinant, self.dependent, *self.helpers

    @property
    def results(self) -> Sequence[int]:
        return () if self.leads else (self.dependent,)

    def describe(self, names: Sequence[str]) -> str:
        exception = f", wherever {self.least} units share the value" * (self.least > 1)
        return f"{names[self.dependent]} follows from {names[self.determinant]}{exception}"

    def _entries(self, encoded: EncodedTable) -> np.ndarray:
        return np.nan_to_num(encoded.settled(self.determinant)).astype(np.intp)

    def strays(self, column: int) -> Sequence[int]:
        return self.rare if column == self.dependent else ()

    def implied(self, column: int) -> Sequence[np.ndarray]:
        return [self.segments - self.segments.min(initial=0)] if column == self.determinant else []

    def domains(self, column: int, encoded: EncodedTable) -> Domains | None:
        if column != self.determinant or not encoded.may_be_settled(self.dependent):
            return None
        keys, given = np.flatnonzero(self.segments >= 0), self.segments[self.segments >= 0]
        anywhere = np.meshgrid(np.flatnonzero(self.segments == OPEN), np.unique(given))
        pairs = np.c_[np.array([keys, given]), np.reshape(anywhere, (2, -1))]
        pairs = pairs[:, pairs[1] >= (self.marker is not None)]
        return Domains.matching(pairs, encoded.settled(self.dependent)[None], len(self.segments))


def find_lookups(training: TrainingTable) -> None:
    codecs, n_whole = training.codecs, len(training.columns)
    segments, values = (
        np.array(list(training.positions.values())[:n_whole], np.int32),
        training.codes[:n_whole],
    )
    taken = {column for rule in training.rules for column in rule.columns}
    preference = sorted(range(n_whole), key=lambda j: isinstance(codecs[j], QuantityCodec))
    for key, value in find_determinants(segments, values, preference, training.units):
        if codecs[key].marginal.is_range.any() and isinstance(codecs[value], QuantityCodec):
            continue  # such a number may be a part of its key, as an hour is of a time, and a formula needs it first
        if value not in taken and training.may_compute(value) and not training.depends_on([key], value):
            _add_lookup(training, key, value)
    _link_dependents(training)


def _add_lookup(training: TrainingTable, key: int, value: int) -> None:
    """The dependent also gets a codec of just the values that its lookup passes on."""
    codecs, determinant, dependent = training.codecs, training.columns[key], training.columns[value]
    keys, n_keys = codecs[key].encode(determinant.values).astype(np.intp), len(codecs[key].marginal)
    # A product's price is no fact about its buyers, though with only one it tells what they paid.
    is_public, is_of_things = dependent.description.is_public, determinant.description.names_things
    least = 1 if is_public else 2 if is_of_things else MIN_GROUP
    # If a null key goes with several values, each has a key of its own for now, and is protected like the rest.
    unkeyed = np.flatnonzero(keys < codecs[key].has_null)
    codes, distinct = pd.factorize(dependent.values.iloc[unkeyed], use_na_sentinel=False)
    n_extra = max(len(distinct) - 1, 0)
    keys += n_extra
    keys[unkeyed] = codes
    found = fit_dependent(keys, n_keys + n_extra, dependent.values, codecs[value], training.all_units, least)
    if found is None:
        return
    codecs[value], table, segments, is_hole = found
    positions = segments[training.rows] + 0.5
    if isinstance(codecs[value], QuantityCodec):
        # Later columns follow the real number, for which a stand-in would be an outlier.
        nearest = codecs[value].encode(training.values[value])
        positions = np.where(np.isnan(nearest), positions, np.floor(nearest) + 0.5)
    training.positions[value] = positions
    rare = np.setdiff1d(np.arange(codecs[value].has_null, len(codecs[value].marginal)), table).tolist()
    if n_extra:
        table = np.r_[OPEN, table[n_extra + 1 :]]
        is_hole[unkeyed] = segments[unkeyed] < codecs[value].has_null
    training.rules.append(
        Lookup(key, value, table, rare, least, marker=add_marker(training, value, is_hole[training.rows]))
    )


def implied_table(first: Lookup, second: Lookup, training: TrainingTable) -> np.ndarray:
    """Of two lookups on one key: the second's segment for each of the first's, and OPEN if there is not just one."""
    ours, theirs = (training.codecs[rule.dependent] for rule in (first, second))
    is_used = (first.segments >= ours.has_null) & (second.segments >= theirs.has_null)
    keys, values = first.segments[is_used], second.segments[is_used]
    table = np.full(len(ours.marginal), OPEN)
    table[keys] = values
    table[keys[table[keys] != values]] = OPEN
    return table


def _link_dependents(training: TrainingTable) -> None:
    """Where the town is null, the county must still give the state. Both lookups are there, and imply this one."""
    lookups = [
        one for one in training.rules if isinstance(one, Lookup) and one.results and one.segments[0] == OPEN
    ]
    for first, second in permutations(lookups, 2):
        key, value = first.dependent, second.dependent
        if first.determinant != second.determinant or training.depends_on([key], value):
            continue
        table = implied_table(first, second, training)
        link = Lookup(key, value, table, least=second.least, marker=second.marker)
        is_whole = (table[first.segments[first.segments >= training.codecs[key].has_null]] != OPEN).all()
        if is_whole and not link.breaks(EncodedTable([], len(training.rows), training.positions)).any():
            training.rules.append(link)


@kernel
def find_functions(keys: np.ndarray, values: np.ndarray, seen: np.ndarray, out: np.ndarray) -> None:
    """Clear `out[k, v]` unless row v of `values` is a function of row k of `keys`, where neither is negative.

    `seen` is scratch, all -1.
    """
    for key in range(len(keys)):
        for value in range(len(values)):
            row = 0
            while out[key, value] and row < keys.shape[1]:
                if keys[key, row] >= 0 and values[value, row] >= 0:
                    earlier = seen[keys[key, row]]
                    out[key, value] = earlier < 0 or earlier == values[value, row]
                    seen[keys[key, row]] = values[value, row]
                row += 1
            for visited in range(row):
                seen[keys[key, visited]] = -1


def find_determinants(
    keys: np.ndarray, values: np.ndarray, preference: list[int], units: Units
) -> list[tuple[int, int]]:
    """Pairs (determinant, dependent), from (columns, rows) codes of segments and of exact values.

    No determinant is itself a dependent. Of two columns that determine each other, the earlier in
    `preference` is the determinant.
    """
    sizes = [np.bincount(codes) for codes in keys]
    is_common = [units.count(codes) >= MIN_GROUP for codes in keys]
    can_rule = [
        common.sum() > 1 and size[common].sum() >= _MIN_COMMON_SHARE * size.sum()
        for size, common in zip(sizes, is_common, strict=True)
    ]
    holds = np.outer(can_rule, values.min(1) < values.max(1)) & ~np.eye(len(keys), dtype=bool)
    # A null may be a value like any other. Failing that, its rows are left out.
    is_present, seen = values > 0, np.full(keys.max() + 1, -1)
    has_null = values.min(1) == 0
    if_present = holds & (has_null[:, None] | has_null) & (values.max(1) > 1)
    find_functions(keys, values, seen, holds)
    for key, value in np.argwhere(holds):
        holds[key, value] = _evidence(keys[key], values[value], is_common[key], units) >= _EVIDENCE
        if_present[key, value] = False
    if if_present.any():
        find_functions(np.where(is_present, keys, -1), values - 1, seen, if_present)
    for key, value in np.argwhere(if_present):
        rows = is_present[key] & is_present[value]
        if rows.sum() >= LEAST_COVERED * is_present[value].sum():
            own, holders = keys[key, rows], units.take(rows)
            evidence = _evidence(own, values[value, rows], holders.count(own) >= MIN_GROUP, holders)
            holds[key, value] = evidence >= _EVIDENCE
    is_dependent = np.zeros(len(keys), bool)
    pairs: list[tuple[int, int]] = []
    for key in sorted(preference, key=lambda column: -holds[column].sum()):
        if not is_dependent[key]:
            dependents = [
                value for value in np.flatnonzero(holds[key]).tolist() if all(value != a for a, _ in pairs)
            ]
            is_dependent[dependents] = True
            pairs += [(key, value) for value in dependents]
    return pairs


def _evidence(keys: np.ndarray, values: np.ndarray, is_common: np.ndarray, units: Units) -> float:
    """Minus the log-probability that, among common keys, every repeat agrees with the first by chance."""
    rows = units.one_row_each(keys) if units.repeat else np.arange(len(keys))
    rows = rows[is_common[keys[rows]]]
    keys, values = keys[rows], values[rows]
    surprises = -np.log(np.bincount(values)[values] / len(values))
    return float(surprises @ (1 - 1 / np.bincount(keys)[keys]))
