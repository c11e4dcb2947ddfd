"""OpenDP's mechanisms, and the account of what they cost.

Costs are in zero-concentrated differential privacy (rho), in which they add up. Every input is an integer, so
OpenDP draws exact discrete noise, from randomness that takes no seed.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sdv_nogan2.errors import InputError

_MARGIN = 1 + 1e-9
"""OpenDP rounds costs up, so each scale is a shade wider than its formula gives."""


class Entry(NamedTuple):
    """A line of the ledger."""

    measurement: str
    mechanism: str
    sensitivity: float
    scale: float
    rho: float
    delta: float


def opendp() -> Any:
    try:
        import opendp.prelude as dp
    except ImportError as error:
        raise InputError("Differential privacy needs OpenDP. Run: pip install 'sdv-nogan2[dp]'") from error
    dp.enable_features("contrib")
    return dp


def deviation(sensitivity: float, rho: float) -> float:
    """Of the Gaussian noise that costs `rho`."""
    return _MARGIN * sensitivity / math.sqrt(2 * rho)


def _gaussian(scale: float) -> Any:
    dp = opendp()
    return dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="i64"), scale)


def _gaussian_threshold(scale: float, threshold: int) -> Any:
    dp = opendp()
    domain = dp.map_domain(dp.atom_domain(T="i32"), dp.atom_domain(T="i64"))
    metric = dp.l02inf_distance(dp.absolute_distance(T="i64"))
    return dp.m.make_gaussian_threshold(domain, metric, scale, threshold)


@lru_cache
def rho_for(epsilon: float, delta: float) -> float:
    """The most that OpenDP converts to (epsilon, delta)."""
    dp = opendp()

    def is_within(scale: float) -> bool:
        return dp.c.make_zCDP_to_approxDP(_gaussian(scale)).map(1).delta(epsilon) <= delta

    least_scale = dp.binary_search(is_within, (deviation(1, epsilon + 1), 1e7))
    return _gaussian(least_scale).map(1)


class Budget:
    """`label_delta` is the part of `delta` set aside for `above_threshold`. The rest converts rho to epsilon."""

    def __init__(self, epsilon: float, delta: float, label_delta: float = 0.0) -> None:
        self.rho = rho_for(epsilon, delta - label_delta)
        self.delta = delta
        self.label_delta = label_delta
        self.ledger = [Entry("conversion of rho to epsilon", "none", 0, 0.0, 0.0, delta - label_delta)]

    @property
    def left(self) -> float:
        return self.rho - math.fsum(entry.rho for entry in self.ledger)

    def _charge(self, entry: Entry) -> None:
        if entry.rho > self.left or math.fsum(one.delta for one in [*self.ledger, entry]) > self.delta:
            raise RuntimeError(f"Measuring {entry.measurement} would overspend the privacy budget.")
        self.ledger.append(entry)

    def noisy(self, what: str, counts: np.ndarray, sensitivity: int, rho: float) -> np.ndarray:
        """One unit moves `counts` by at most `sensitivity`, in Euclidean length."""
        scale = deviation(sensitivity, rho)
        mechanism = _gaussian(scale)
        self._charge(Entry(what, "Gaussian", sensitivity, scale, mechanism.map(sensitivity), 0.0))
        return np.array(mechanism(counts.astype(np.int64)), float)

    def noisy_max(self, what: str, scores: np.ndarray, sensitivity: int, rho: float) -> int:
        """One unit moves each score by at most `sensitivity`, up or down."""
        dp = opendp()
        scale = deviation(sensitivity, rho)
        space = dp.vector_domain(dp.atom_domain(T="i64")), dp.linf_distance(T="i64")
        mechanism = dp.m.make_noisy_max(*space, dp.zero_concentrated_divergence(), scale)
        self._charge(Entry(what, "exponential", sensitivity, scale, mechanism.map(sensitivity), 0.0))
        return mechanism(scores.astype(np.int64))

    def above_threshold(
        self, what: str, counts: dict[Any, int], n_moved: int, rho: float, delta: float
    ) -> list[Any]:
        """The keys with large noisy counts, sorted. One unit moves at most `n_moved` counts, each by 1."""
        sensitivity = math.ceil(math.sqrt(n_moved))
        scale = deviation(sensitivity, rho)
        distance = (n_moved, sensitivity, 1)  # counts moved, their Euclidean length, and the most for one
        delta = delta / _MARGIN

        def is_high_enough(threshold: int) -> bool:
            return _gaussian_threshold(scale, threshold).map(distance)[1] <= delta

        highest = int(20 * scale) + 20
        if not is_high_enough(highest):
            raise InputError(f"delta is too small to learn the {what}. List them in domain, or raise delta.")
        # OpenDP 0.16 prices the chance of passing the threshold, yet also releases a count that only reaches it.
        threshold = 1 + opendp().binary_search(is_high_enough, (1, highest))
        mechanism = _gaussian_threshold(scale, threshold)
        cost = mechanism.map(distance)[0]
        self._charge(Entry(what, "Gaussian with a threshold", sensitivity, scale, cost, delta))
        # Each key has noise of its own, so numbering them changes nothing, and keeps odd text from OpenDP.
        keys = list(counts)
        passed = mechanism(dict(enumerate(counts.values())))
        return sorted(keys[number] for number in passed)
