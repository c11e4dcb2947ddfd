"""Sums and ratios of columns whose results pile up on a few values, as a total less its parts does on zero.

This is the arithmetic that `inspection` adds. Unlike a rule, a relation need hold in only a few rows.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

_MAX_AMOUNTS = 40
_MAX_RELATIONS = 20
# Every candidate is tried on a few rows, and the best of them on all.
_SCREENING_ROWS = 128
_SHORTLIST = 300
_LEAST_GAIN = 0.02  # of the rows, in the pile beyond chance
# Ratios within about 0.2% count as equal, since a total is rounded after it is multiplied out.
_RATIO_STEP = 0.002
_SUM_STEP = 1e-4
# Of a standard deviation. A weighted sum that varies less than this is an identity.
_FLAT = 1e-3
# Identities are found in the rows with no null, so an amount with a larger share of nulls is left out.
_FEW_NULLS = 0.1
# With fewer rows than this for each amount, some weighted sum would be flat by chance.
_LEAST_ROWS_PER_AMOUNT = 3

_OPERATORS = (" - ", " / ")
"""What a difference means on each scale: plain, and of logs."""


class _Differences(NamedTuple):
    """Each is one amount less two others, on the plain or the log scale.

    The amounts are followed by a zero, which stands in for the third member where there are only two.
    """

    scales: np.ndarray  # 0 for plain, 1 for logs
    members: np.ndarray  # (3, differences)

    @classmethod
    def every(cls, n_amounts: int) -> "_Differences":
        """All that differ by more than the order of their members or their sign."""
        zero = n_amounts
        scales, whole, first, second = np.indices((2, n_amounts, n_amounts, n_amounts + 1)).reshape(4, -1)
        are_distinct = (first < second) & (whole != first) & (whole != second)
        is_mirror_of_a_pair = (second == zero) & (whole > first)
        return cls(scales, np.array([whole, first, second])).take(are_distinct & ~is_mirror_of_a_pair)

    def take(self, places: np.ndarray) -> "_Differences":
        return _Differences(self.scales[places], self.members[:, places])

    def in_words(self, names: list[str]) -> list[str]:
        """Such as "total / price / units"."""
        texts = []
        for scale, members in zip(self.scales, self.members.T, strict=True):
            named = [names[member] for member in members if member < len(names)]
            texts.append(_OPERATORS[scale].join(named))
        return texts

    def remainders(self, scaled: np.ndarray, displaced: int | None = None) -> np.ndarray:
        """(differences, rows). The member at `displaced` comes from another row, which undoes any relation."""
        terms = [scaled[self.scales, members] for members in self.members]
        if displaced is not None:
            terms[displaced] = np.roll(terms[displaced], 1, axis=1)
        whole, first, second = terms
        return np.round(whole - first - second)

    def gains(self, scaled: np.ndarray) -> np.ndarray:
        """How much more each piles up than it does with any one member displaced."""
        by_chance = np.array([_piling(self.remainders(scaled, member)) for member in range(3)])
        zero = scaled.shape[1] - 1
        by_chance[self.members == zero] = 0  # displacing the zero undoes nothing
        return _piling(self.remainders(scaled)) - by_chance.max(axis=0)


class HiddenRelations:
    """The relations among the `real` amounts, given by name, whose rows are in random order."""

    def __init__(self, real: Mapping[str, np.ndarray]) -> None:
        n_values = {name: len(np.unique(amount[~np.isnan(amount)])) for name, amount in real.items()}
        finest = sorted(real, key=lambda name: -n_values[name])[:_MAX_AMOUNTS]
        self._used = [name for name in finest if n_values[name] > 2]
        self._piled = _find_piled(_scaled(_as_matrix(real, self._used)))
        self._complete = [name for name in self._used if np.isnan(real[name]).mean() < _FEW_NULLS]
        self._weights, self._totals = _find_identities(_as_matrix(real, self._complete))

    def remainders(self, amounts: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """For each relation, in words, what is left over in each row."""
        piled = self._piled.remainders(_scaled(_as_matrix(amounts, self._used)))
        found = dict(zip(self._piled.in_words(self._used), piled, strict=True))
        for number, (weights, real_total) in enumerate(zip(self._weights, self._totals, strict=True), 1):
            terms = [name for name, weight in zip(self._complete, weights, strict=True) if weight]
            totals = weights[weights != 0] @ _as_matrix(amounts, terms)
            found[f"weighted sum {number} of {', '.join(terms)}"] = np.round((totals - real_total) / _FLAT)
        return found


def _as_matrix(amounts: Mapping[str, np.ndarray], names: list[str]) -> np.ndarray:
    """(amounts, rows)."""
    if not names:
        return np.zeros((0, 1))
    return np.array([amounts[name] for name in names])


def _scaled(amounts: np.ndarray) -> np.ndarray:
    """(2, amounts + 1, rows): plain and as logs, in steps within which two results are equal; and then a zero."""
    logs = np.log(np.where(amounts == 0, np.nan, np.abs(amounts)))
    scaled = np.array([amounts / _SUM_STEP, logs / _RATIO_STEP])
    return np.pad(scaled, [(0, 0), (0, 1), (0, 0)])


def _piling(remainders: np.ndarray) -> np.ndarray:
    """For each difference, the root of the chance that two rows agree: about the share in its one pile."""
    n_rows = remainders.shape[1]
    ordered = np.sort(remainders, axis=1)
    places = np.arange(1, n_rows, dtype=np.int16)
    starts_a_run = ordered[:, 1:] != ordered[:, :-1]
    run_starts = np.maximum.accumulate(starts_a_run * places, axis=1)
    n_equal_pairs = (places - run_starts).sum(axis=1)
    return np.sqrt(2 * n_equal_pairs) / n_rows


def _find_piled(scaled: np.ndarray) -> _Differences:
    """The differences that pile up most beyond chance."""
    n_amounts = scaled.shape[1] - 1
    candidates = _Differences.every(n_amounts)
    few_rows = scaled[:, :, :_SCREENING_ROWS].copy()
    gains = np.zeros(len(candidates.scales))
    for whole in range(n_amounts):  # one at a time, to bound the memory
        is_of_whole = candidates.members[0] == whole
        gains[is_of_whole] = candidates.take(is_of_whole).gains(few_rows)

    shortlist = candidates.take(np.argsort(-gains, kind="stable")[:_SHORTLIST])
    gains = shortlist.gains(scaled)
    best = np.argsort(-gains, kind="stable")[:_MAX_RELATIONS]
    return shortlist.take(best[gains[best] > _LEAST_GAIN])


def _find_identities(amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights (identities, amounts) of sums with any number of terms that never vary, and their values."""
    amounts = amounts[:, ~np.isnan(amounts).any(axis=0)]
    n_amounts, n_rows = amounts.shape
    if n_amounts < 2 or n_rows <= _LEAST_ROWS_PER_AMOUNT * n_amounts:
        return np.zeros((0, n_amounts)), np.zeros(0)
    spreads = amounts.std(axis=1)
    spreads[spreads == 0] = 1
    variances, directions = np.linalg.eigh(np.cov(amounts / spreads[:, None]))
    flat = directions.T[variances < _FLAT**2]
    weights = np.where(np.abs(flat) > _FLAT / 10, flat, 0) / spreads
    return weights, weights @ amounts.mean(axis=1)
