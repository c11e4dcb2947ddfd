"""A field's counts, estimated from every noisy table that it is in."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.model.private.edges import can_split
from sdv_nogan2.model.private.schemes import Axis, BinScheme, LabelScheme, Scheme

_SURE = 4.0
"""Standard deviations. Nulls or unknown labels with a smaller count are taken to be noise."""

_ROUGHNESS = (0.03, 0.06, 0.12, 0.25, 0.5, 1.0, 100.0)
"""How much neighbouring bins' densities may differ, as a share. The smoother takes one of these."""

_RESOLUTIONS = (3, 6, 16, 48)
"""The numbers of groups in which a field is on offer for a cross-tabulation."""


class _GroupSums(NamedTuple):
    """What a noisy cross-tabulation says of one of its fields."""

    groups: np.ndarray  # of each cell
    sums: np.ndarray  # of each group
    variance: float  # of each sum


class NoisyMargin:
    """`noisy` has a count for each cell of the scheme, and `noise` is their standard deviation."""

    def __init__(
        self, place: int, scheme: Scheme, noisy: np.ndarray, noise: float, is_ordered: bool, is_nullable: bool
    ) -> None:
        self.place = place
        self.scheme = scheme
        self.noisy = noisy
        self.noise = noise
        self.is_ordered = is_ordered
        self.is_used = _used_cells(scheme, noisy > _SURE * noise, is_nullable)
        self._smoother = _choose_smoother(scheme, noisy, noise) if isinstance(scheme, BinScheme) else None
        self._from_tables: list[_GroupSums] = []

    def add_sums(self, groups: np.ndarray, sums: np.ndarray, variance: float) -> None:
        """Take account of a cross-tabulation, summed over its other fields."""
        self._from_tables.append(_GroupSums(groups, sums, variance))

    def estimate(self, n_rows: float) -> np.ndarray:
        """Shares: least squares, weighted by precision, then the nearest counts that are none of them negative."""
        counts = self._smoothed(self.noisy)
        if self._from_tables:
            counts = counts + self._correction(counts)
        shares = np.zeros(len(counts))
        shares[self.is_used] = onto_simplex(counts[self.is_used] / n_rows)
        return shares

    def _correction(self, counts: np.ndarray) -> np.ndarray:
        """What the tables add. The system is in their groups, and not in the cells, of which there may be thousands."""
        tables = self._from_tables
        members = np.hstack([one.groups[:, None] == np.arange(len(one.sums)) for one in tables])
        members = members * self.is_used[:, None].astype(float)
        variances = np.concatenate([np.full(len(one.sums), one.variance) for one in tables])
        surprise = np.concatenate([one.sums for one in tables]) - counts @ members
        gains = self.noise**2 * self._smoothed(members)
        return gains @ np.linalg.solve(members.T @ gains + np.diag(variances), surprise)

    def _smoothed(self, counts: np.ndarray) -> np.ndarray:
        if self._smoother is None:
            return counts
        return self._smoother @ counts

    def axes(self, n_rows: float) -> list[Axis]:
        """The field at each resolution that is finer than the last. There is none for a field that does not vary."""
        shares = self.estimate(n_rows)
        axes = []
        finest = 1
        for n_groups in _RESOLUTIONS:
            _, groups = np.unique(self._grouped(shares, n_groups), return_inverse=True)
            axis = Axis(self.place, self.scheme, groups)
            if axis.size > finest:
                axes.append(axis)
                finest = axis.size
        return axes

    def _grouped(self, shares: np.ndarray, n_groups: int) -> np.ndarray:
        """Neighbours share a group where there is an order, and otherwise the rarest do."""
        if self.is_ordered:
            null_group = -1 if self.is_used[0] else 0
            return np.r_[null_group, _even_groups(shares[1:], n_groups)]
        ranks = np.argsort(np.argsort(-shares, kind="stable"))
        return np.minimum(ranks, min(n_groups, int(np.count_nonzero(shares))) - 1)


def _used_cells(scheme: Scheme, is_sure: np.ndarray, is_nullable: bool) -> np.ndarray:
    """A mark on the cells that synthetic rows may be in. At least one has it."""
    if isinstance(scheme, BinScheme) and scheme.is_empty:
        return np.arange(len(scheme)) == 0
    is_used = np.ones(len(scheme), bool)
    is_used[0] = is_nullable and is_sure[0]
    if isinstance(scheme, LabelScheme):
        is_used[scheme.other] = is_sure[scheme.other] or not is_used[: scheme.other].any()
    return is_used


def _choose_smoother(scheme: BinScheme, noisy: np.ndarray, noise: float) -> np.ndarray:
    """A matrix that draws the densities of neighbouring bins together.

    Its strength has the least risk by Stein's unbiased estimate, so a spiky column is left as it is.
    """

    def risk(smoother: np.ndarray) -> float:
        return np.sum((smoother @ noisy - noisy) ** 2) + 2 * noise**2 * np.trace(smoother)

    steps = _density_steps(scheme, np.maximum(noisy[1:], 0) + noise)
    penalty = noise**2 * steps.T @ steps
    smoothers = (np.linalg.inv(np.eye(len(noisy)) + penalty / roughness**2) for roughness in _ROUGHNESS)
    return min(smoothers, key=risk)


def _density_steps(scheme: BinScheme, sizes: np.ndarray) -> np.ndarray:
    """A matrix from counts to the relative change in density between neighbouring bins. Zero's own is left out."""
    widths = np.diff(scheme.edges)
    is_zero = (scheme.edges[:-1] == 0) & ~can_split(scheme.edges, scheme.step)
    steps = np.zeros((len(scheme), len(scheme)))
    for j in np.flatnonzero(~is_zero[:-1] & ~is_zero[1:]):
        pair = slice(j, j + 2)
        scales = widths[pair].min() / widths[pair]
        steps[j, j + 1 : j + 3] = [1, -1] * scales / (sizes[pair] * scales).max()
    return steps


def onto_simplex(values: np.ndarray) -> np.ndarray:
    """The nearest values that are not negative and sum to 1."""
    cuts = (np.cumsum(np.sort(values)[::-1]) - 1) / np.arange(1, len(values) + 1)
    return np.maximum(values - cuts.max(), 0)


def _even_groups(shares: np.ndarray, n_groups: int) -> np.ndarray:
    """Runs of cells, made by joining the two lightest neighbours until few enough are left."""
    starts = list(range(len(shares)))
    weights = shares.tolist()
    while len(starts) > 1 and (len(starts) > n_groups or min(weights) == 0):
        roots = np.sqrt(weights)
        # The product is least where one of the two is next to empty, so a tail is not swallowed by a spike.
        j = int(np.argmin(roots[:-1] * roots[1:] + 1e-9 * (roots[:-1] + roots[1:])))
        weights[j : j + 2] = [weights[j] + weights[j + 1]]
        del starts[j + 1]
    return np.searchsorted(starts, np.arange(len(shares)), "right") - 1
