"""The real rows beside a sample, and how far apart chance may put them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, rel_entr, stdtrit

from sdv_nogan2.checks.faults.following import follows_real_rows
from sdv_nogan2.checks.faults.rows import Rows

FALSE_ALARMS = 0.004
"""The chance that a fresh real sample is beyond chance in any test of one kind."""


@dataclass(frozen=True, eq=False)
class Contrast:
    """See `Reference.faults` for `is_strict` and `least_size`."""

    real: Rows
    made: Rows
    is_strict: bool
    least_size: float

    @property
    def scale(self) -> float:
        """The sample's rows for each real one."""
        return len(self.made) / len(self.real)

    @cached_property
    def allowance(self) -> float:
        """The part of the error of a difference that is allowed for.

        When strict, or for a sample that follows the real rows, it is the error of the smaller table alone.
        """
        if self.is_strict or follows_real_rows(self.real, self.made):
            return (max(1, self.scale) / (1 + self.scale)) ** 0.5
        return 1.0

    def critical(self, n_tests: int, freedom: float | None = None) -> float:
        """How many standard errors chance allows the worst of so many tests, by Bonferroni's bound."""
        tail = FALSE_ALARMS / (2 * max(n_tests, 1))
        if freedom is None:
            return -float(ndtri(tail)) * self.allowance
        return -float(stdtrit(max(freedom, 1), tail)) * self.allowance

    def error(self, real_influence: np.ndarray, made_influence: np.ndarray) -> float:
        """The standard error of a difference, from each unit's influence on the two statistics."""
        real_variance = real_influence @ real_influence
        made_variance = made_influence @ made_influence
        # A small sample may hold none of the rare values that make a statistic vary, so the tables also pool.
        pooled_variance = real_variance / self.scale + made_variance * self.scale
        return float(max(real_variance + made_variance, pooled_variance, 1e-300) ** 0.5)

    def shares_apart(self, real_shares: np.ndarray, made_shares: np.ndarray, n_real: float) -> np.ndarray:
        """In standard errors, by the ratio of likelihoods, which still holds for rare labels in small samples."""
        pooled = (real_shares + self.scale * made_shares) / (1 + self.scale)
        divergence = _divergence(real_shares, pooled) + self.scale * _divergence(made_shares, pooled)
        return np.sqrt(2 * n_real * divergence.clip(min=0))


def _divergence(shares: np.ndarray, expected: np.ndarray) -> np.ndarray:
    shares = shares.clip(0, 1)
    expected = expected.clip(1e-12, 1 - 1e-12)
    return rel_entr(shares, expected) + rel_entr(1 - shares, 1 - expected)
