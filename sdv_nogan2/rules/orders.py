"""Pairs of numbers, or of dates, of which one is never above the other, as a start and its end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.common.parallel import threaded_map
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.marginal import Ruler
from sdv_nogan2.engine.rule import LimitsOf, Rule
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.rules.training_table import TrainingTable

_EVIDENCE = 15.0
"""Rows that would break the order if the columns were independent. Chance gives none once in three million."""

_NEAREST = 5
"""Columns kept on each side of one. The others mostly follow from these, and all pairs would be too many."""

_MAX_WORK, _MOST_ROWS = 2e8, 20_000
_SLIPS = 0.002
_FIRST_ROWS = 64
_COMMON_TIES = 0.02


@dataclass(frozen=True, eq=False)
class Order(Rule):
    lesser: int
    greater: int
    ties: float  # the share of rows in which the two are equal
    lesser_ruler: Ruler
    greater_ruler: Ruler

    has_firm_limits = True

    @property
    def columns(self) -> Sequence[int]:
        return self.lesser, self.greater

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.lesser]} {'<=' if self.ties else '<'} {names[self.greater]}"

    def holds(self, encoded: EncodedTable) -> np.ndarray:
        gaps = encoded.amounts(self.greater, self.greater_ruler) - encoded.amounts(
            self.lesser, self.lesser_ruler
        )
        return np.where(np.isnan(gaps), np.nan, gaps >= 0 if self.ties else gaps > 0)

    def flaws(self, encoded: EncodedTable) -> np.ndarray:
        return self.holds(encoded) == 0

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        is_greater, rulers = column == self.greater, (self.lesser_ruler, self.greater_ruler)
        other = self.columns[not is_greater]
        if not encoded.may_be_settled(other):
            return None
        limit, none = encoded.amounts(other, rulers[not is_greater]), np.full(encoded.n_rows, np.nan)
        limit = limit if self.ties else np.nextafter(limit, np.inf if is_greater else -np.inf)
        low, high = (limit, none) if is_greater else (none, limit)
        return Limits(low, high, rulers[is_greater], self.ties >= _COMMON_TIES)


def find_orders(training: TrainingTable) -> None:
    known = {tuple(rule.columns) for rule in training.rules if isinstance(rule, Order)}
    for kind in (NumberForm, DateForm):
        rulers = {
            j: one for j, one in training.rulers.items() if isinstance(one.form, kind) and len(one.low) > 1
        }
        if len(rulers) < 2:
            continue
        columns, amounts = list(rulers), np.array([training.amounts(column) for column in rulers])
        pairs = sorted(set(_candidates(amounts)))
        ties = threaded_map(partial(_share_tied_if_ordered, amounts), pairs, training.n_threads)
        for pair, share_tied in zip(pairs, ties, strict=True):
            a, b = (columns[place] for place in pair)
            if share_tied is not None and (a, b) not in known:
                training.rules.append(Order(a, b, share_tied, rulers[a], rulers[b]))


def _share_tied_if_ordered(amounts: np.ndarray, pair: tuple[int, int]) -> float | None:
    """None where a row breaks the order, or where the two ranges overlap too little for it to mean anything."""
    low, high = (amounts[place] for place in pair)
    if not (is_shared := ~np.isnan(low - high)).all():
        low, high = low[is_shared], high[is_shared]
    # So few exceptions could not be shown in any case.
    is_kept = np.count_nonzero(low > high) <= min(MIN_GROUP - 1, _SLIPS * len(low))
    if is_kept and _n_crossings(low, high) > _EVIDENCE * len(low):
        return float((low == high).mean())
    return None


def _n_crossings(low: np.ndarray, high: np.ndarray) -> int:
    """The pairs of any two rows that break the order."""
    return int(np.sort(high[high < low.max()]).searchsorted(np.sort(low[low > high.min()])).sum())


def _candidates(amounts: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs (lesser, greater) of the rows of `amounts`: for each, the nearest that keep to one side at first."""
    head = amounts[:, : int(np.clip(_MAX_WORK / len(amounts) ** 2, _FIRST_ROWS, _MOST_ROWS))]
    gaps = np.full((len(head), len(head)), np.inf)
    for lesser, values in enumerate(head):
        above = np.flatnonzero(~(head[:, :_FIRST_ROWS] < values[:_FIRST_ROWS]).any(1))
        for other in above[above != lesser]:
            differences = head[other] - values
            shared = differences[~np.isnan(differences)]
            if len(shared) and np.count_nonzero(shared < 0) <= _SLIPS * len(shared):
                gaps[lesser, other] = shared.sum() / len(shared)
    for column in range(len(gaps)):
        pairs = [(column, other) for other in np.argsort(gaps[column], kind="stable")[:_NEAREST].tolist()]
        pairs += [(other, column) for other in np.argsort(gaps[:, column], kind="stable")[:_NEAREST].tolist()]
        yield from (pair for pair in pairs if np.isfinite(gaps[pair]))
