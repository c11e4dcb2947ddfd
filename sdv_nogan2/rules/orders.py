"""Pairs of numbers, or of dates, of which one is never above the other, as a start and its end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.common.parallel import threaded_map
from sdv_nogan2.engine.counts.limits import Limits
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.marginal import Ruler
from sdv_nogan2.engine.rule import LimitsOf, Rule
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.training_table import TrainingTable

_EVIDENCE = 15.0
"""Rows that would break the order if the columns were independent. Chance gives none once in three million."""

_DATE_EVIDENCE = 3.0
"""An order between two dates is so often meant that less is asked of it."""

_NEAREST = 5
"""Columns on each side of one whose order is kept directly, so that it leaves room for those between."""

_MINGLED = 0.1
"""Of all pairs of rows, those in which the lesser of one is above the greater of the other."""

_MAX_WORK = 2e8
_MOST_ROWS = 20_000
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
    sign: int = 1  # of the lesser: with -1, the two never add up to less than 0, as a level and its change
    is_telling: bool = True  # the two meet or mingle, and are no unlike things that merely lie apart

    has_firm_limits = True

    @property
    def columns(self) -> Sequence[int]:
        return self.lesser, self.greater

    def describe(self, names: Sequence[str]) -> str:
        if self.sign < 0:
            return f"{names[self.greater]} + {names[self.lesser]} >= 0"
        return f"{names[self.lesser]} {'<=' if self.ties else '<'} {names[self.greater]}"

    def holds(self, encoded: EncodedTable) -> np.ndarray:
        lesser = self.sign * encoded.amounts(self.lesser, self.lesser_ruler)
        greater = encoded.amounts(self.greater, self.greater_ruler)
        is_kept = lesser <= greater if self.ties else lesser < greater
        return np.where(np.isnan(greater - lesser), np.nan, is_kept)

    def flaws(self, encoded: EncodedTable) -> np.ndarray:
        return self.holds(encoded) == 0

    def limits(self, column: int, encoded: EncodedTable, limits_of: LimitsOf) -> Limits | None:
        other = self.lesser if column == self.greater else self.greater
        if not encoded.may_be_settled(other):
            return None
        none = np.full(encoded.n_rows, np.nan)
        is_met_often = self.ties >= _COMMON_TIES
        if column == self.greater:
            low = self._beyond(self.sign * encoded.amounts(other, self.lesser_ruler), np.inf)
            return Limits(low, none, self.greater_ruler, is_met_often)
        high = self._beyond(encoded.amounts(other, self.greater_ruler), -np.inf)
        if self.sign < 0:
            return Limits(-high, none, self.lesser_ruler, is_met_often)
        return Limits(none, high, self.lesser_ruler, is_met_often)

    def _beyond(self, amounts: np.ndarray, towards: float) -> np.ndarray:
        return amounts if self.ties else np.nextafter(amounts, towards)


def add_order(training: TrainingTable, lesser: int, greater: int, is_strict: bool) -> None:
    """Unless the rules have it already, or a column has no values."""
    rulers = training.rulers
    if lesser not in rulers or greater not in rulers:
        return
    if any(isinstance(rule, Order) and rule.columns == (lesser, greater) for rule in training.rules):
        return
    # A share of 0 would forbid ties.
    ties = max(np.mean(training.amounts(lesser) == training.amounts(greater)), np.finfo(float).eps)
    ties = 0.0 if is_strict else float(ties)
    training.rules.append(Order(lesser, greater, ties, rulers[lesser], rulers[greater]))


def find_orders(training: TrainingTable) -> None:
    rulers = {column: ruler for column, ruler in training.rulers.items() if len(ruler.low) > 1}
    for kind in (NumberForm, DateForm):
        columns = [column for column, ruler in rulers.items() if isinstance(ruler.form, kind)]
        if len(columns) > 1:
            _find_among(training, columns, are_dates=kind is DateForm)


def _find_among(training: TrainingTable, columns: list[int], are_dates: bool) -> None:
    rulers = training.rulers
    known = {tuple(rule.columns) for rule in training.rules if isinstance(rule, Order)}
    terms = _signed_terms(training, columns, are_dates)
    amounts = np.array([sign * training.amounts(column) for column, sign in terms])

    def share_tied(pair: tuple[int, int]) -> float | None:
        return share_tied_if_ordered(amounts[pair[0]], amounts[pair[1]], are_dates)

    least = np.fmin.reduce(amounts, axis=1)
    greatest = np.fmax.reduce(amounts, axis=1)
    # Columns that merely lie apart give no evidence.
    pairs = sorted(pair for pair in _candidates(amounts, len(columns)) if greatest[pair[0]] > least[pair[1]])
    for (place, other), ties in zip(pairs, threaded_map(share_tied, pairs, training.n_threads), strict=True):
        if ties is None:
            continue
        low, sign = terms[place]
        high = columns[other]
        # A sum that never reaches 0 has no bound there.
        is_bound = sign > 0 or training.units.count_marked(amounts[place] == amounts[other]) >= MIN_GROUP
        is_new = low != high and (low, high) not in known
        if is_bound and is_new and not training.is_ignored([low, high]):
            is_telling = are_dates or _meet_or_mingle(amounts[place], amounts[other])
            training.rules.append(Order(low, high, ties, rulers[low], rulers[high], sign, is_telling))


def _signed_terms(training: TrainingTable, columns: list[int], are_dates: bool) -> list[tuple[int, int]]:
    """Each column, and then the negative of each that may be a change in another."""
    terms = [(column, 1) for column in columns]
    for column in columns:
        if not are_dates and column < training.n_own and training.rulers[column].extent[0] < 0:
            terms.append((column, -1))
    return terms


def _meet_or_mingle(low: np.ndarray, high: np.ndarray) -> bool:
    """Rows in which both are 0 say nothing, since unlike things often are."""
    is_telling = ~np.isnan(low - high) & ((low != 0) | (high != 0))
    if np.count_nonzero(is_telling & (low == high)) >= MIN_GROUP:
        return True
    rows = np.flatnonzero(is_telling)[:_MOST_ROWS]
    return _n_crossings(low[rows], high[rows]) > _MINGLED * len(rows) ** 2


def share_tied_if_ordered(
    low: np.ndarray, high: np.ndarray, are_dates: bool, units: Units | None = None
) -> float | None:
    """The one test of an order. None where rows break it, or where the ranges overlap too little for it to tell.

    Give `units` if either column is a unit's own, and so is no new evidence in each of its rows.
    """
    # So few exceptions could not be shown in any case.
    n_broken = np.count_nonzero(low > high)
    if n_broken >= MIN_GROUP:
        return None
    rows = np.flatnonzero(~np.isnan(low - high))
    if not len(rows) or n_broken > _SLIPS * len(rows):
        return None
    low = low[rows]
    high = high[rows]
    share_tied = np.count_nonzero(low == high) / len(low)
    if units is not None:
        units = units.take(rows)
        low = np.maximum.reduceat(low[units.by_unit], units.starts)
        high = np.minimum.reduceat(high[units.by_unit], units.starts)
    evidence = _DATE_EVIDENCE if are_dates else _EVIDENCE
    return share_tied if _n_crossings(low, high) > evidence * len(low) else None


def _n_crossings(low: np.ndarray, high: np.ndarray) -> int:
    """The pairs of any two rows that break the order."""
    return int(np.sort(high[high < low.max()]).searchsorted(np.sort(low[low > high.min()])).sum())


def _candidates(amounts: np.ndarray, n_greater: int) -> set[tuple[int, int]]:
    """Pairs (lesser, greater) of the rows of `amounts` that keep to one side at first. Only leading rows are greater.

    Of those that follow from two others, only each row's nearest are given, since all would be too many.
    """
    head = amounts[:, : int(np.clip(_MAX_WORK / len(amounts) ** 2, _FIRST_ROWS, _MOST_ROWS))]
    has_null = np.isnan(head).any(1)
    gaps = np.full((len(head), len(head)), np.inf)
    for lesser, values in enumerate(head):
        above = np.flatnonzero(~(head[:n_greater, :_FIRST_ROWS] < values[:_FIRST_ROWS]).any(1))
        for other in above[above != lesser].tolist():
            differences = head[other] - values
            if has_null[lesser] or has_null[other]:
                differences = differences[~np.isnan(differences)]
            if len(differences) and np.count_nonzero(differences < 0) <= _SLIPS * len(differences):
                gaps[lesser, other] = differences.sum() / len(differences)
    is_ordered = np.isfinite(gaps)
    # Nothing follows through a column that may be null, or that is a copy of another.
    steps = (is_ordered & (gaps > 0)).astype(np.float32)
    is_wanted = steps * ~has_null @ steps == 0
    for axis in (0, 1):
        is_wanted |= np.argsort(np.argsort(gaps, axis, kind="stable"), axis) < _NEAREST
    return {(lesser, greater) for lesser, greater in np.argwhere(is_ordered & is_wanted).tolist()}
