"""Combinations that never occur, too consistently for chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.features import Feature, Plain
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.units import MIN_GROUP, Units

IMPOSSIBLE = -200.0
"""A log-weight that is zero in float32: never drawn, even if a count must give way."""

UNSEEN = -14.0
"""A log-weight that is drawn only where a count cannot be met otherwise."""

_EVIDENCE = 15.0
"""Units that independence must expect where there are none. Chance does that once in three million."""

_DOUBT = 3


@dataclass(frozen=True, eq=False)
class Exclusion(Rule):
    column: int
    feature: Feature  # one earlier column, or two
    log_weights: np.ndarray  # (the feature's codes, the column's bins)

    @property
    def columns(self) -> Sequence[int]:
        return self.column, *self.feature.columns

    def describe(self, names: Sequence[str]) -> str:
        others = " and ".join(names[other] for other in self.feature.columns)
        return f"some values of {names[self.column]} never occur with some of {others}"

    def exclusions(self, column: int) -> Sequence[tuple[Feature, np.ndarray]]:
        return [(self.feature, self.log_weights.astype(float))] if column == self.column else []


def find_exclusions(encoded: EncodedTable, column: int, features: list[Feature]) -> list[Rule]:
    bin_groups = _value_groups(encoded.binnings[column], encoded.binnings[column].bins)
    if not bin_groups.any():
        return []
    found: list[Rule] = []
    bins, n_bins = bin_groups.take(encoded.bins(column)), bin_groups.max() + 1
    for feature in features:
        if isinstance(feature, Plain):
            code_groups = _value_groups(
                encoded.binnings[feature.column], encoded.binnings[feature.column].codes
            )
        else:
            code_groups = np.arange(feature.describe(encoded.binnings)[0])
        if not code_groups.any():
            continue
        table = _excluded(feature.codes(encoded), code_groups, bins, n_bins, encoded.units)
        if table is not None:
            found.append(Exclusion(column, feature, table[np.ix_(code_groups, bin_groups)].astype(np.int16)))
    return found


def _value_groups(binning: Binning, grouping: np.ndarray) -> np.ndarray:
    """Number a grouping's bins so that those that span several numbers count as one."""
    if not binning.marginal.ordered:
        return np.arange(int(grouping.max()) + 1)
    is_single = np.bincount(grouping, 1 + binning.marginal.is_range) < 2
    return is_single.cumsum() * is_single - is_single.all()


def _excluded(
    codes: np.ndarray, code_groups: np.ndarray, bins: np.ndarray, n_bins: int, units: Units
) -> np.ndarray | None:
    """(code groups, bins): log-weights that rule such combinations out, or None if there are none."""
    n_codes = code_groups.max() + 1
    codes = code_groups.take(codes)
    table = units.count(codes * n_bins + bins, n_codes * n_bins).reshape(n_codes, n_bins)
    if table.all():
        return None
    code_sizes, bin_sizes = table.sum(1), table.sum(0)
    if units.repeat:
        code_sizes, bin_sizes = units.count(codes, n_codes), units.count(bins, n_bins)
    missed, excluded = weigh_empty_cells(table, code_sizes, bin_sizes)
    if missed.sum() < _EVIDENCE or (has_once := (table == 1).any()) and not excluded.any():
        return None
    # Where the table falls into separate blocks the rule runs both ways, and nothing may cross.
    crosses = _crosses_blocks(table > 0) & (bin_sizes >= MIN_GROUP)
    if not has_once and missed[crosses].sum() >= _EVIDENCE:
        excluded |= crosses & (missed > 0)
    return excluded * np.where(crosses, IMPOSSIBLE, UNSEEN) if excluded.any() else None


@kernel
def weigh_empty_cells(
    table: np.ndarray, code_sizes: np.ndarray, bin_sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The units that independence expects in each empty cell of a common code, and the cells ruled out."""
    n_codes, n_bins = table.shape
    # Each of these margins lists the codes and then the bins.
    held, n_seen, n_once, evidence = np.zeros((4, n_codes + n_bins))
    for code, place in np.ndindex(table.shape):
        count = table[code, place]
        for margin in (code, n_codes + place):
            held[margin] += count
            n_seen[margin] += count > 0
            n_once[margin] += count == 1
    missed, excluded, total = np.zeros(table.shape), np.zeros(table.shape, np.bool_), table.sum()
    for code, place in np.ndindex(table.shape):
        if table[code, place] == 0 and code_sizes[code] >= MIN_GROUP:
            missed[code, place] = held[code] * held[n_codes + place] / total
            for margin in (code, n_codes + place):
                evidence[margin] += missed[code, place]
    for code, place in np.ndindex(table.shape):
        # Good and Turing: where no combination was seen just once, few are waiting to be seen.
        # A value that goes with just one other is the plainest of rules, and needs the least evidence.
        is_common, is_closed = bin_sizes[place] >= MIN_GROUP, False
        for margin in (code, n_codes + place if is_common else code):
            least = _EVIDENCE * (1 if n_seen[margin] == 1 else _DOUBT)
            is_closed |= n_once[margin] == 0 and evidence[margin] >= least
        # Closing a code to a rare bin points at where its few rows are, unless the code has one value only.
        is_closed &= bool((is_common or n_seen[code] == 1) and missed[code, place] > 0)
        excluded[code, place] = is_closed or missed[code, place] >= _DOUBT * _EVIDENCE
    return missed, excluded


def _crosses_blocks(seen: np.ndarray) -> np.ndarray:
    """Whether no path of seen cells joins each cell's code to its bin."""
    n_bins = seen.shape[1]
    bin_blocks = np.arange(n_bins)
    while True:
        code_blocks = np.where(seen, bin_blocks, n_bins).min(1)
        merged = np.minimum(bin_blocks, np.where(seen, code_blocks[:, None], n_bins).min(0))
        if (merged == bin_blocks).all():
            return code_blocks[:, None] != bin_blocks
        bin_blocks = merged
