"""Sums and ratios of columns whose results pile up on a few values, as a total less its parts does on zero."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

_MAX_AMOUNTS = 40
_SCREENING_ROWS = 128
_SHORTLIST, _MAX_RELATIONS = 300, 20
_LEAST_GAIN = 0.02
# Ratios within about 0.2% count as equal, since a total is rounded after it is multiplied out.
_RATIO_STEP = 0.002
_SUM_STEP = 1e-4
# Of a standard deviation. A weighted sum that varies less than this is an identity.
_FLAT = 1e-3


class _Candidates(NamedTuple):
    """Each is one amount less two others, on a plain or a log scale. The last amount is zero, and may stand in."""

    scales: np.ndarray  # 0 for plain, 1 for logs
    members: np.ndarray  # (3, candidates)

    def take(self, places: np.ndarray) -> "_Candidates":
        return _Candidates(self.scales[places], self.members[:, places])

    def in_words(self, names: list[str]) -> list[str]:
        return [
            (" / " if scale else " - ").join(names[member] for member in members if member < len(names))
            for scale, members in zip(self.scales, self.members.T, strict=True)
        ]

    def remainders(self, scaled: np.ndarray, displaced: int | None = None) -> np.ndarray:
        """(candidates, rows). The member at `displaced` comes from the next row, which undoes any relation."""
        whole, first, second = (
            (np.roll(scaled, 1, axis=2) if place == displaced else scaled)[self.scales, members]
            for place, members in enumerate(self.members)
        )
        return np.round(whole - first - second)

    def gains(self, scaled: np.ndarray) -> np.ndarray:
        """How much more each piles up than it does with any one member displaced."""
        chance = np.array([_piling(self.remainders(scaled, place)) for place in range(3)])
        chance[self.members == scaled.shape[1] - 1] = 0
        return _piling(self.remainders(scaled)) - chance.max(axis=0)


class Relations:
    """Found in the `real` amounts, given by name, whose rows are in random order."""

    def __init__(self, real: Mapping[str, np.ndarray]) -> None:
        n_values = {name: len(np.unique(amount[~np.isnan(amount)])) for name, amount in real.items()}
        finest = sorted(real, key=lambda name: -n_values[name])[:_MAX_AMOUNTS]
        self._used = [name for name in finest if n_values[name] > 2]
        self._piled = _piled(_scaled(_stacked(real, self._used)))
        self._complete = [name for name in self._used if np.isnan(real[name]).mean() < 0.1]
        self._weights, self._offsets = _identities(_stacked(real, self._complete))

    def remainders(self, amounts: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """For each relation, in words, what is left over in each row."""
        piled = self._piled.remainders(_scaled(_stacked(amounts, self._used)))
        found = dict(zip(self._piled.in_words(self._used), piled, strict=True))
        for number, (weights, offset) in enumerate(zip(self._weights, self._offsets, strict=True), 1):
            terms = [name for name, weight in zip(self._complete, weights, strict=True) if weight]
            total = weights[weights != 0] @ _stacked(amounts, terms)
            found[f"weighted sum {number} of {', '.join(terms)}"] = np.round((total - offset) / _FLAT)
        return found


def _stacked(amounts: Mapping[str, np.ndarray], names: list[str]) -> np.ndarray:
    return np.array([amounts[name] for name in names]) if names else np.zeros((0, 1))


def _scaled(amounts: np.ndarray) -> np.ndarray:
    """(2, amounts + 1, rows): plain and as logs, in steps within which two results are equal."""
    logs = np.log(np.where(amounts == 0, np.nan, np.abs(amounts)))
    return np.pad(np.array([amounts / _SUM_STEP, logs / _RATIO_STEP]), [(0, 0), (0, 1), (0, 0)])


def _piling(remainders: np.ndarray) -> np.ndarray:
    """For each candidate, the root of the chance that two rows agree: about the share in its one pile."""
    ordered, places = np.sort(remainders, axis=1), np.arange(1, remainders.shape[1], dtype=np.int16)
    run_starts = np.maximum.accumulate((ordered[:, 1:] != ordered[:, :-1]) * places, axis=1)
    return np.sqrt(2 * (places - run_starts).sum(axis=1)) / remainders.shape[1]


def _piled(scaled: np.ndarray) -> _Candidates:
    """Screened on a few rows, one whole at a time to bound the memory, and then confirmed on all."""
    zero = scaled.shape[1] - 1
    scales, whole, first, second = np.indices((2, zero, zero, zero + 1)).reshape(4, -1)
    is_new = (first < second) & (whole != first) & (whole != second) & ((second < zero) | (whole < first))
    candidates = _Candidates(scales, np.array([whole, first, second])).take(is_new)
    gains, few = np.zeros(len(candidates.scales)), scaled[:, :, :_SCREENING_ROWS].copy()
    for amount in range(zero):
        is_its = candidates.members[0] == amount
        gains[is_its] = candidates.take(is_its).gains(few)
    shortlist = candidates.take(np.argsort(-gains, kind="stable")[:_SHORTLIST])
    gains = shortlist.gains(scaled)
    best = np.argsort(-gains, kind="stable")[:_MAX_RELATIONS]
    return shortlist.take(best[gains[best] > _LEAST_GAIN])


def _identities(amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights (identities, amounts) of sums with any number of terms that never vary, and their values."""
    amounts = amounts[:, ~np.isnan(amounts).any(axis=0)]
    if not 1 < len(amounts) < amounts.shape[1] / 3:
        return np.zeros((0, len(amounts))), np.zeros(0)
    means, spreads = amounts.mean(axis=1), amounts.std(axis=1)
    spreads[spreads == 0] = 1
    variances, directions = np.linalg.eigh(np.cov(amounts / spreads[:, None]))
    flat = directions.T[variances < _FLAT**2]
    weights = np.where(np.abs(flat) > _FLAT / 10, flat, 0) / spreads
    return weights, weights @ means
