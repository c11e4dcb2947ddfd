"""How far rounding may have moved published figures, as far as their digits show."""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.ipf.figures import Figures

_ERROR_OF_BASE = {1000: 500, 100: 50, 10: 5, 5: 4, 3: 2}
"""Offices round to 3 and to 5 at random, so a count can go to the further multiple."""

_FEWEST_TELLING = 4
"""Fewer distinct counts can be multiples of a base by chance."""

_MULTIPLES_OF_A_LARGE_BASE = 20
"""People type round hundreds too, but seldom with more than one digit before them."""

_MOST_DECIMALS = 6
_WHOLE_SHARE = 0.01
"""A whole count may be a rounded estimate. It moves by half, but by at most this share: 3 households are exact."""


def base_errors(tables: Sequence[np.ndarray]) -> list[float]:
    """For each table of counts, how far rounding to a base may have moved them. A few counts go by all the tables."""
    counts = [np.unique(given[given > 0]) for given in tables]
    everyone = np.unique(np.concatenate([[], *counts]))
    return [_error_of(own if len(own) >= _FEWEST_TELLING else everyone) for own in counts]


def _error_of(counts: np.ndarray) -> float:
    if len(counts) >= _FEWEST_TELLING:
        for base, error in _ERROR_OF_BASE.items():
            is_telling = base < 10 or counts.max() >= _MULTIPLES_OF_A_LARGE_BASE * base
            if is_telling and not (counts % base).any():
                return error
    return 0


def last_digit_errors(given: np.ndarray, are_shares: bool) -> np.ndarray:
    """Half a unit of the last digit that any of the figures is written to. A share has at least two decimals."""
    known = given[~np.isnan(given)]
    for decimals in range(2 * are_shares, _MOST_DECIMALS + 1):
        units = known * 10**decimals
        if np.allclose(units, units.round(), rtol=1e-13, atol=1e-9):
            if decimals == 0:
                return np.minimum(0.5, _WHOLE_SHARE * np.abs(np.nan_to_num(given)))
            return np.full(given.shape, 0.5 / 10**decimals)
    return np.zeros(given.shape)


def to_last_digit(figures: Figures, are_shares: bool = False) -> Figures:
    """With intervals that take in the rounding of the last digit."""
    return figures.give_or_take(last_digit_errors(figures.targets, are_shares))
