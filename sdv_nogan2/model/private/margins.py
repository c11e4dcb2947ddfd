"""A field's counts, estimated from every noisy table that it is in."""

from dataclasses import dataclass, field

import numpy as np

from sdv_nogan2.model.private.views import Bins, Labels, View

_SURE = 4.0
"""Standard deviations. Nulls or unknown labels with a smaller count are taken to be noise."""

_ROUGHNESS = (0.03, 0.06, 0.12, 0.25, 0.5, 1.0, 100.0)
_LEVELS = (3, 6, 16, 48)


@dataclass(eq=False)
class Margin:
    place: int
    scheme: Bins | Labels
    noisy: np.ndarray
    noise: float
    is_ordered: bool
    is_nullable: bool
    sums: list[tuple[np.ndarray, np.ndarray, float]] = field(default_factory=list)  # groups, sums, variance

    def __post_init__(self) -> None:
        self.is_used = np.ones(len(self.noisy), bool)
        self.is_used[0] = self.is_nullable and self.noisy[0] > _SURE * self.noise
        if isinstance(self.scheme, Labels):
            self.is_used[-1] = self.noisy[-1] > _SURE * self.noise or not self.is_used[:-1].any()
        elif not np.ptp(self.scheme.edges):
            self.is_used = np.arange(len(self.noisy)) == 0
        self._smoother = self._choose_smoother() if isinstance(self.scheme, Bins) else None

    def _choose_smoother(self) -> np.ndarray:
        """A matrix that draws the densities of neighbouring bins together.

        Its strength has the least risk by Stein's unbiased estimate, so a spiky column is left as it is.
        """
        assert isinstance(self.scheme, Bins)
        edges, size = self.scheme.edges, len(self.noisy)
        widths, sizes = np.diff(edges), np.maximum(self.noisy[1:], 0) + self.noise
        is_zero = (edges[:-1] == 0) & (widths <= (1 if self.scheme.step else 1e-300))
        steps = np.zeros((size, size))
        for j in np.flatnonzero(~is_zero[:-1] & ~is_zero[1:]):
            scales = widths[j : j + 2].min() / widths[j : j + 2]
            steps[j, j + 1 : j + 3] = [1, -1] * scales / (sizes[j : j + 2] * scales).max()

        def risk(smoother: np.ndarray) -> float:
            return np.sum((smoother @ self.noisy - self.noisy) ** 2) + 2 * self.noise**2 * np.trace(smoother)

        penalty = self.noise**2 * steps.T @ steps
        return min((np.linalg.inv(np.eye(size) + penalty / one**2) for one in _ROUGHNESS), key=risk)

    def estimate(self, n_rows: float) -> np.ndarray:
        """Shares: least squares, weighted by precision, then the nearest counts that are none of them negative."""
        used, shares = self.is_used, np.zeros(len(self.noisy))
        counts = self._smoothed(self.noisy)
        if self.sums:
            # The system is in the tables' groups and not in the cells, of which there may be thousands.
            members = np.hstack([groups[:, None] == np.arange(len(sums)) for groups, sums, _ in self.sums])
            members = members * used[:, None].astype(float)
            variances = np.concatenate([np.full(len(sums), variance) for _, sums, variance in self.sums])
            surprise = np.concatenate([sums for _, sums, _ in self.sums]) - counts @ members
            gains = self.noise**2 * self._smoothed(members)
            counts = counts + gains @ np.linalg.solve(members.T @ gains + np.diag(variances), surprise)
        shares[used] = onto_simplex(counts[used] / n_rows)
        return shares

    def _smoothed(self, counts: np.ndarray) -> np.ndarray:
        return counts if self._smoother is None else self._smoother @ counts

    def views(self, n_rows: float) -> list[View]:
        """From coarse to fine. Neighbours share a group where there is an order, and otherwise the rarest do."""
        shares = self.estimate(n_rows)
        views: list[View] = []
        for n_groups in _LEVELS:
            if self.is_ordered:
                groups = np.r_[-int(self.is_used[0]), _even_groups(shares[1:], n_groups)]
            else:
                ranks = np.argsort(np.argsort(-shares, kind="stable"))
                groups = np.minimum(ranks, min(n_groups, int(np.count_nonzero(shares))) - 1)
            view = View(self.place, self.scheme, np.unique(groups, return_inverse=True)[1])
            if view.size > (views[-1].size if views else 1):
                views.append(view)
        return views


def onto_simplex(values: np.ndarray) -> np.ndarray:
    """The nearest values that are not negative and sum to 1."""
    cuts = (np.cumsum(np.sort(values)[::-1]) - 1) / np.arange(1, len(values) + 1)
    return np.maximum(values - cuts.max(), 0)


def _even_groups(shares: np.ndarray, n_groups: int) -> np.ndarray:
    """Runs of cells, made by joining the two lightest neighbours until few enough are left."""
    starts, weights = list(range(len(shares))), shares.tolist()
    while len(starts) > 1 and (len(starts) > n_groups or min(weights) == 0):
        roots = np.sqrt(weights)
        # The product is least where one of the two is next to empty, so a tail is not swallowed by a spike.
        j = int(np.argmin(roots[:-1] * roots[1:] + 1e-9 * (roots[:-1] + roots[1:])))
        weights[j : j + 2] = [weights[j] + weights[j + 1]]
        del starts[j + 1]
    return np.searchsorted(starts, np.arange(len(shares)), "right") - 1
