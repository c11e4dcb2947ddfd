"""Columns that another column determines, as a zone does its borough: functional dependencies."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.compiled import kernel
from sdv_nogan2.nogan2.counts.domains import Domains
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.rule import Rule, Solved
from sdv_nogan2.nogan2.units import MIN_GROUP, Units
from sdv_nogan2.rules.dependents import fit_dependent
from sdv_nogan2.rules.draft import Draft

_EVIDENCE = 25.0
"""Nats by which the common values must speak for a rule before it is extended to the rare ones."""

_MIN_COMMON_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Lookup(Rule):
    determinant: int
    dependent: int
    segments: np.ndarray  # the dependent's segment for each of the determinant's
    rare: Sequence[int] = ()  # the dependent's labels that too few units hold to be passed on
    least: int = MIN_GROUP  # units that must share a value for it to be passed on
    leads: bool = False  # the dependent is drawn first, so that earlier columns can bear on it

    @property
    def columns(self) -> Sequence[int]:
        return self.determinant, self.dependent

    @property
    def results(self) -> Sequence[int]:
        return () if self.leads else (self.dependent,)

    def describe(self, names: Sequence[str]) -> str:
        exception = f", wherever {self.least} units share the value" * (self.least > 1)
        return f"{names[self.dependent]} follows from {names[self.determinant]}{exception}"

    def holds(self, sheet: Sheet) -> np.ndarray:
        keys, own = sheet.settled(self.determinant), np.floor(sheet.settled(self.dependent))
        return np.where(np.isnan(keys), np.nan, self.segments[np.nan_to_num(keys).astype(np.intp)] == own)

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return column == self.dependent and self.determinant in placed

    def solve(self, column: int, sheet: Sheet) -> Solved | None:
        if column != self.dependent or not sheet.may_be_settled(self.determinant):
            return None
        keys = sheet.settled(self.determinant)
        return Solved(
            np.where(np.isnan(keys), np.nan, self.segments[np.nan_to_num(keys).astype(np.intp)] + 0.5)
        )

    def strays(self, column: int) -> Sequence[int]:
        return self.rare if column == self.dependent else ()

    def implied(self, column: int) -> Sequence[np.ndarray]:
        return [self.segments] if column == self.determinant else []

    def domains(self, column: int, sheet: Sheet) -> Domains | None:
        if column != self.determinant or not sheet.may_be_settled(self.dependent):
            return None
        pairs = np.array([np.arange(len(self.segments)), self.segments])
        return Domains.matching(pairs, sheet.settled(self.dependent)[None], len(self.segments))


def find_lookups(draft: Draft) -> None:
    """Each dependent also gets a codec of just the values that its lookup passes on."""
    codecs, positions = draft.codecs, draft.positions
    n_whole = len(draft.columns)
    segments, values = np.array(list(positions.values())[:n_whole], np.int32), draft.codes[:n_whole]
    taken = {column for rule in draft.rules for column in rule.columns}
    preference = sorted(range(n_whole), key=lambda j: isinstance(codecs[j], QuantityCodec))
    for key, value in find_determinants(segments, values, preference, draft.units):
        if codecs[key].marginal.is_range.any() and isinstance(codecs[value], QuantityCodec):
            continue  # such a number may be a part of its key, as an hour is of a time, and a formula needs it first
        if value in taken or not draft.may_compute(value) or draft.depends_on([key], value):
            continue
        determinant, dependent = draft.columns[key], draft.columns[value]
        keys = codecs[key].encode(determinant.values).astype(np.intp)
        # A product's price is no fact about its buyers, though with only one it tells what they paid.
        is_public, is_of_things = dependent.description.get("public"), determinant.description.get("things")
        least = 1 if is_public else 2 if is_of_things else MIN_GROUP
        n_keys = len(codecs[key].marginal)
        if found := fit_dependent(keys, n_keys, dependent.values, codecs[value], draft.all_units, least):
            codecs[value], table, rare = found
            positions[value] = table[keys[draft.rows]] + 0.5
            if isinstance(codecs[value], QuantityCodec):
                # Later columns follow the real number, for which a stand-in would be an outlier.
                nearest = codecs[value].encode(draft.values[value])
                positions[value] = np.where(np.isnan(nearest), positions[value], np.floor(nearest) + 0.5)
            draft.rules.append(Lookup(key, value, table, rare.tolist(), least))


@kernel
def find_functions(keys: np.ndarray, values: np.ndarray, seen: np.ndarray, out: np.ndarray) -> None:
    """Clear `out[k, v]` unless row v of `values` is a function of row k of `keys`. `seen` is scratch, all -1."""
    for key in range(len(keys)):
        for value in range(len(values)):
            row = 0
            while out[key, value] and row < keys.shape[1]:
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
    find_functions(keys, values, np.full(keys.max() + 1, -1), holds)
    for key, value in np.argwhere(holds):
        holds[key, value] = _evidence(keys[key], values[value], is_common[key], units) >= _EVIDENCE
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
