"""Targets that move within their intervals, as the dual sees them.

Each is a falling, linear function of its multiplier, cut off at the ends of its interval. The dual then stays
convex and smooth. A free target falls so steeply that it follows its constraint's sum, and binds only at an end.
"""

import numpy as np

from sdv_nogan2.ipf.figures import Figures

_FREE_RATE = 1e6
"""In slacks for each unit of the multiplier. A free total keeps a millionth of the pull of a target."""

_MULTIPLIER_AT_AN_END = 10
"""All published figures reach an end at this multiplier, so a conflict is shared as their intervals' widths are."""


class Leeway:
    """Where each target stands. Every array has an entry for each constraint."""

    def __init__(
        self, figures: Figures, sums: np.ndarray, slack: np.ndarray, pliancy: np.ndarray, total: float
    ) -> None:
        """`sums` are the seed's. `pliancy` is the largest coefficient over the importance."""
        self.figures = figures
        self.uncut = np.where(figures.is_free, np.clip(sums, figures.low, figures.high), figures.targets)
        widths = figures.high - figures.low
        widths = np.where(np.isfinite(widths), widths, total) / 2
        self.rates = np.where(figures.is_free, _FREE_RATE * slack, widths * pliancy / _MULTIPLIER_AT_AN_END)

    def restart(self) -> None:
        """Pull towards the published figures again, so that those in no conflict end up met."""
        self.uncut = np.where(self.figures.is_free, self.uncut, self.figures.targets)

    def targets(self, step: np.ndarray | float = 0.0) -> np.ndarray:
        """After the multipliers have changed by `step`."""
        return np.clip(self.uncut - self.rates * step, self.figures.low, self.figures.high)

    def sides(self, step: np.ndarray | float = 0.0) -> np.ndarray:
        """After `step`: -1 for a target that is cut off at its low end, 1 at its high end, and otherwise 0."""
        return np.sign(self.figures.excess(self.uncut - self.rates * step))

    def way_back(self) -> np.ndarray:
        """The step that brings each target to where it is just not cut off."""
        beyond = self.figures.excess(self.uncut)
        return np.divide(beyond, self.rates, out=np.zeros(len(beyond)), where=self.rates > 0)

    def advance(self, step: np.ndarray) -> None:
        self.uncut = self.uncut - self.rates * step
