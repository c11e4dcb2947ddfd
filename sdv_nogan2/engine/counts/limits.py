"""Mend the rows of a freshly drawn column whose amounts break the limits that rules set."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.counts.limit_kernels import Needs, Offers, trade
from sdv_nogan2.engine.marginal import ALMOST_ONE, Marginal, Ruler

_DOMAIN_REACH = 40  # segments


class Limits(NamedTuple):
    """The least and greatest amount for each row, both allowed. NaN sets none."""

    low: np.ndarray
    high: np.ndarray
    ruler: Ruler
    is_met_often: bool = False  # real rows gather at the limit
    is_asked: bool = False  # they follow from a condition, so they may cut off most of what the model expects
    domains: Domains | None = None  # which no mending may leave

    def intersect(self, other: "Limits") -> "Limits":
        low, high = np.fmax(self.low, other.low), np.fmin(self.high, other.high)
        return Limits(
            low, high, self.ruler, self.is_met_often or other.is_met_often, self.is_asked or other.is_asked
        )

    def bounds(self, marginal: Marginal) -> np.ndarray:
        """(2, rows) positions that span them, NaN where there are none."""
        ends = self.ruler.locate(np.array([self.low, self.high]).ravel()).reshape(2, -1)
        ends = np.where(
            marginal.is_range[np.nan_to_num(ends).astype(np.intp)],
            ends + [[-1e-6], [1e-6]],
            np.floor(ends) + [[0], [1]],
        )
        return np.where(np.isnan(ends) & ~np.isnan(ends[::-1]), [[0], [len(marginal)]], ends)

    def exclude(self, amounts: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return (amounts < self.low[rows]) | (amounts > self.high[rows])


def keep_within(
    limits: Limits,
    binning: Binning,
    positions: np.ndarray,
    probabilities: np.ndarray | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """Positions within the limits: by swaps, given the bins' `probabilities`, and failing that by new values."""
    amounts = limits.ruler.measure(positions)
    if not limits.exclude(amounts).any():
        return positions
    targets = np.where(np.isnan(amounts), np.nan, np.fmin(np.fmax(amounts, limits.low), limits.high))
    if not limits.is_met_often:
        # A value aims as far inside as it was outside.
        room = np.nan_to_num(np.maximum(limits.high - limits.low, 0) / 2, nan=np.inf)
        targets += np.clip(targets - amounts, -room, room)
    if probabilities is not None:
        sources = _swap(amounts, targets, limits, positions.astype(np.intp), binning, probabilities, rng=rng)
        positions, amounts = positions[sources], amounts[sources]
    for is_outside, side in ((amounts < limits.low, 1), (amounts > limits.high, 0)):
        if is_outside.any():
            rows, reached = (
                np.flatnonzero(is_outside),
                _reach(binning.marginal, limits.ruler, targets[is_outside], side),
            )
            if limits.domains:
                allow, steps = limits.domains.allower(), np.arange(_DOMAIN_REACH) * (2 * side - 1)
                options = (reached[:, None] + steps).clip(0.5, len(binning.marginal) - 0.5)
                are_allowed = allow(np.repeat(rows, len(steps)), options.ravel().astype(np.intp)).reshape(
                    options.shape
                )
                reached = np.where(
                    are_allowed.any(1), options[np.arange(len(rows)), are_allowed.argmax(1)], positions[rows]
                )
            positions[rows] = reached
    return positions


def _swap(
    values: np.ndarray,
    targets: np.ndarray,
    limits: Limits,
    segments: np.ndarray,
    binning: Binning,
    probabilities: np.ndarray,
    *,
    rng: np.random.Generator,
) -> np.ndarray:
    """The row whose value each row ends with."""
    origins = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    ascending, domains = (
        values[origins],
        limits.domains or Domains.unrestricted(len(binning.marginal), len(values)),
    )
    offers = Offers(ascending, segments[origins], binning.bins[segments[origins]], origins.copy())
    low, high = (np.array(one, float) for one in (limits.low, limits.high))
    unfit = np.flatnonzero(limits.exclude(ascending, origins))
    rows = origins[unfit]
    first, beyond = (np.searchsorted(ascending, targets[rows], side) for side in ("left", "right"))
    aims = np.where(values[rows] < low[rows], first, beyond - 1)
    reaches = (2 * (len(origins) / 6 + 1) ** np.linspace(0, 1, tuning.MENDING_ROUNDS)).astype(np.intp)
    trade(Needs(low, high, *domains.keys(), probabilities), offers, unfit, aims, reaches, rng)
    sources = np.arange(len(values))
    sources[offers.holders] = origins
    return sources


def _reach(marginal: Marginal, ruler: Ruler, targets: np.ndarray, side: int) -> np.ndarray:
    """The position of the nearest value at or above (side 1), or at or below (side 0), each target."""
    low, high = np.repeat([[marginal.has_null], [len(marginal) - 1 + ALMOST_ONE]], len(targets), 1)
    # A call costs as much as a thousand values, so a few targets are each sought in many parts at once.
    bits = int(np.clip(np.log2(1000 / len(targets)), 1, 6))
    steps = np.arange(1, 2**bits)[:, None] / 2**bits
    # Stopping well short of float precision keeps the result clear of rounding at a segment's border.
    for _ in range((int(np.log2(len(marginal))) + 26) // bits + 1):
        values = ruler.measure((low + steps * (high - low)).ravel()).reshape(len(steps), -1)
        n_short, part = (values < targets if side else values <= targets).sum(0), (high - low) / 2**bits
        low, high = low + n_short * part, low + (n_short + 1) * part
    return high if side else low
