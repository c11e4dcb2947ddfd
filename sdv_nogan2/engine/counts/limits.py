"""Restrict a column's amounts to the limits that rules set.

Limits differ from row to row and cut through bins, so they are imposed just after the draw, on that column alone.
Rows first trade values, which keeps the count of each. Ruling out bins before the draw would not keep them.
"""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.counts.limit_kernels import Needs, Offers, trade
from sdv_nogan2.engine.marginal import ALMOST_ONE, Marginal, Ruler

_UP = 1
_DOWN = -1
_DOMAIN_REACH = 40  # segments inside a limit that are searched for one in the row's domain
_GRID_REACH = 8  # half steps of a grid that pass its widest gap, which is a weekend


class Limits(NamedTuple):
    """The least and greatest amount for each row, both allowed. NaN sets none."""

    low: np.ndarray
    high: np.ndarray
    ruler: Ruler
    is_met_often: bool = False  # real rows gather at the limit
    is_asked: bool = False  # they follow from a condition, so they may cut off most of what the model expects
    domains: Domains | None = None  # which no swap or move may leave

    def intersect(self, other: "Limits") -> "Limits":
        """What both allow."""
        return Limits(
            low=np.fmax(self.low, other.low),
            high=np.fmin(self.high, other.high),
            ruler=self.ruler,
            is_met_often=self.is_met_often or other.is_met_often,
            is_asked=self.is_asked or other.is_asked,
        )

    def bounds(self, marginal: Marginal) -> np.ndarray:
        """(2, rows) positions that span them, NaN where there are none."""
        ends = self.ruler.locate(np.array([self.low, self.high]).ravel()).reshape(2, -1)
        is_in_range = marginal.is_range[np.nan_to_num(ends).astype(np.intp)]
        ends = np.where(is_in_range, ends + [[-1e-6], [1e-6]], np.floor(ends) + [[0], [1]])
        is_only_open_end = np.isnan(ends) & ~np.isnan(ends[::-1])
        return np.where(is_only_open_end, [[0], [len(marginal)]], ends)

    def exclude(self, amounts: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Whether each of the `amounts`, which belong to these `rows`, lies outside its limits."""
        return (amounts < self.low[rows]) | (amounts > self.high[rows])

    def nearest_allowed(self, amounts: np.ndarray) -> np.ndarray:
        """For each excluded amount, the nearest allowed one on the column's grid, be it in the marginal or not.

        NaN for the other rows, and where the limits leave no such amount.
        """
        nearest = np.full(len(amounts), np.nan)
        for is_outside, limit, direction in (
            (amounts < self.low, self.low, _UP),
            (amounts > self.high, self.high, _DOWN),
        ):
            rows = np.flatnonzero(is_outside & np.isfinite(limit))
            step = direction * np.maximum(self.ruler.resolution / 2, np.spacing(np.abs(limit[rows])))
            # From the furthest in, so that the nearest is written last.
            for n_steps in reversed(range(_GRID_REACH if len(rows) else 0)):
                option = self.ruler.snap(limit[rows] + n_steps * step)
                is_allowed = ~((option < self.low[rows]) | (option > self.high[rows]))
                nearest[rows[is_allowed]] = option[is_allowed]
        return nearest


def keep_within(
    limits: Limits,
    binning: Binning,
    positions: np.ndarray,
    probabilities: np.ndarray | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """Positions within the limits: by swaps, given the bins' `probabilities`, and failing that by new values.

    Where the marginal has no value within them, the position is as near as its values go.
    """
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
        positions = positions[sources]
        amounts = amounts[sources]
    return _move(limits, binning.marginal, positions, amounts, targets)


def move_inside(limits: Limits, marginal: Marginal, positions: np.ndarray) -> np.ndarray:
    """`positions`, with those outside the limits moved to the marginal's first value past the limit."""
    amounts = limits.ruler.measure(positions)
    return _move(limits, marginal, positions, amounts, np.fmin(np.fmax(amounts, limits.low), limits.high))


def _move(
    limits: Limits, marginal: Marginal, positions: np.ndarray, amounts: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """`positions`, with each one whose amount is outside the limits moved to its target."""
    positions = positions.copy()
    for is_outside, direction in ((amounts < limits.low, _UP), (amounts > limits.high, _DOWN)):
        rows = np.flatnonzero(is_outside)
        if not len(rows):
            continue
        reached = _reach(marginal, limits.ruler, targets[rows], direction)
        if limits.domains:
            reached = _into_domains(limits.domains, rows, reached, direction, len(marginal))
        positions[rows] = np.where(np.isnan(reached), positions[rows], reached)
    return positions


def _into_domains(
    domains: Domains, rows: np.ndarray, starts: np.ndarray, direction: int, n_segments: int
) -> np.ndarray:
    """For each of `rows`, the first position from its start onwards that is in its domain; NaN if none is near."""
    options = (starts[:, None] + direction * np.arange(_DOMAIN_REACH)).clip(0.5, n_segments - 0.5)
    are_allowed = domains.allower()(np.repeat(rows, _DOMAIN_REACH), options.ravel().astype(np.intp))
    are_allowed = are_allowed.reshape(options.shape)
    firsts = options[np.arange(len(rows)), are_allowed.argmax(1)]
    return np.where(are_allowed.any(1), firsts, np.nan)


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
    ascending = values[origins]
    offers = Offers(ascending, segments[origins], binning.bins[segments[origins]], origins.copy())
    domains = limits.domains or Domains.unrestricted(len(binning.marginal), len(values))
    needs = Needs(np.array(limits.low, float), np.array(limits.high, float), *domains.keys(), probabilities)
    unfit = np.flatnonzero(limits.exclude(ascending, origins))
    rows = origins[unfit]
    first_above = np.searchsorted(ascending, targets[rows], "left")
    last_below = np.searchsorted(ascending, targets[rows], "right") - 1
    aims = np.where(values[rows] < needs.low[rows], first_above, last_below)
    # Partners are sought ever further from the aim: from 2 places off to a third of the rows.
    reaches = (2 * (len(origins) / 6 + 1) ** np.linspace(0, 1, tuning.LIMIT_ROUNDS)).astype(np.intp)
    trade(needs, offers, unfit, aims, reaches, rng)
    sources = np.arange(len(values))
    sources[offers.holders] = origins
    return sources


def _reach(marginal: Marginal, ruler: Ruler, targets: np.ndarray, direction: int) -> np.ndarray:
    """The position of the nearest value at or beyond each target, going up (1) or down (-1)."""
    low = np.full(len(targets), float(marginal.has_null))
    high = np.full(len(targets), len(marginal) - 1 + ALMOST_ONE)
    is_short = np.less if direction == _UP else np.less_equal
    # A call costs as much as a thousand values, so a few targets are each sought in many parts at once.
    bits = int(np.clip(np.log2(1000 / len(targets)), 1, 6))
    steps = np.arange(1, 2**bits)[:, None] / 2**bits
    # Stopping well short of float precision keeps the result clear of rounding at a segment's border.
    for _ in range((int(np.log2(len(marginal))) + 26) // bits + 1):
        values = ruler.measure((low + steps * (high - low)).ravel()).reshape(len(steps), -1)
        n_short = is_short(values, targets).sum(0)
        part = (high - low) / 2**bits
        high = low + (n_short + 1) * part
        low = low + n_short * part
    return high if direction == _UP else low
