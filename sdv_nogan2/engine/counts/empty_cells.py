"""Cells of a column's table against one of its features that are empty too consistently for chance.

A conditional model starts from these zeros, which raking would only approach. They are part of that model, and no rule.
"""

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.features import Feature, Plain
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import MIN_GROUP, Units

IMPOSSIBLE = -200.0
"""A log-weight that is zero in float32: never drawn, even if a count must give way."""

UNSEEN = -14.0
"""A log-weight that is drawn only where a count cannot be met otherwise."""

_EVIDENCE = 15.0
"""Units that independence must expect where there are none. Chance does that once in three million."""

_DOUBT = 3
"""How many times more it must expect, unless a value goes with just one other."""


def find_empty_cells(encoded: EncodedTable, column: int, features: list[Feature]) -> dict[int, np.ndarray]:
    """For some places in `features`, the (codes, bins) log-weights that rule cells out."""
    binning = encoded.binnings[column]
    bin_groups = _value_groups(binning, binning.bins)
    if not bin_groups.any():
        return {}
    bins = bin_groups.take(encoded.bins(column))
    found = {}
    for place, feature in enumerate(features):
        code_groups = _code_groups(feature, encoded)
        if not code_groups.any():
            continue
        codes = code_groups.take(feature.codes(encoded))
        table = _log_weights(codes, bins, (code_groups.max() + 1, bin_groups.max() + 1), encoded.units)
        if table is not None:
            found[place] = table[np.ix_(code_groups, bin_groups)]
    return found


def _code_groups(feature: Feature, encoded: EncodedTable) -> np.ndarray:
    if isinstance(feature, Plain):
        binning = encoded.binnings[feature.column]
        return _value_groups(binning, binning.codes)
    return np.arange(feature.describe(encoded.binnings)[0])


def _value_groups(binning: Binning, grouping: np.ndarray) -> np.ndarray:
    """Number a grouping's bins so that those that span several numbers count as one."""
    if not binning.marginal.ordered:
        return np.arange(int(grouping.max()) + 1)
    is_single = np.bincount(grouping, 1 + binning.marginal.is_range) < 2
    return is_single.cumsum() * is_single - is_single.all()


def _log_weights(
    codes: np.ndarray, bins: np.ndarray, shape: tuple[int, int], units: Units
) -> np.ndarray | None:
    """(codes, bins): those that rule some combinations out, or None if there are none."""
    n_codes, n_bins = shape
    table = units.count(codes * n_bins + bins, n_codes * n_bins).reshape(shape)
    if table.all():
        return None
    if units.repeat:
        code_sizes = units.count(codes, n_codes)
        bin_sizes = units.count(bins, n_bins)
    else:
        code_sizes = table.sum(1)
        bin_sizes = table.sum(0)
    missed, excluded = weigh_empty_cells(table, code_sizes, bin_sizes)
    has_lone_units = (table == 1).any()
    if missed.sum() < _EVIDENCE or (has_lone_units and not excluded.any()):
        return None
    # Where the table falls into separate blocks the rule runs both ways, and nothing may cross.
    crosses = _crosses_blocks(table > 0) & (bin_sizes >= MIN_GROUP)
    if not has_lone_units and missed[crosses].sum() >= _EVIDENCE:
        excluded |= crosses & (missed > 0)
    if not excluded.any():
        return None
    return excluded * np.where(crosses, IMPOSSIBLE, UNSEEN)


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

    missed = np.zeros(table.shape)
    total = table.sum()
    for code, place in np.ndindex(table.shape):
        if table[code, place] == 0 and code_sizes[code] >= MIN_GROUP:
            missed[code, place] = held[code] * held[n_codes + place] / total
            evidence[code] += missed[code, place]
            evidence[n_codes + place] += missed[code, place]

    # Good and Turing: where no combination was seen just once, few are waiting to be seen.
    is_closed = np.zeros(n_codes + n_bins, np.bool_)
    for margin in range(n_codes + n_bins):
        least = _EVIDENCE if n_seen[margin] == 1 else _DOUBT * _EVIDENCE
        is_closed[margin] = n_once[margin] == 0 and evidence[margin] >= least

    excluded = np.zeros(table.shape, np.bool_)
    for code, place in np.ndindex(table.shape):
        if bin_sizes[place] >= MIN_GROUP:
            is_shut = is_closed[code] | is_closed[n_codes + place]
        else:
            # Closing a code to a rare bin points at where its few rows are, unless the code has one value only.
            is_shut = is_closed[code] & (n_seen[code] == 1)
        excluded[code, place] = (is_shut & (missed[code, place] > 0)) | (
            missed[code, place] >= _DOUBT * _EVIDENCE
        )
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
