"""The beta divergence, seen from the dual.

The optimum is x = [p^(β-1) + (β-1) Aᵀλ]₊^(1/(β-1)) for seed p, constraints A and multipliers λ. A cell's
*level* is the bracket over β-1, or log x at β = 1, so that levels are linear in the multipliers.

Survey calibration (Deville and Särndal, 1992) measures each weight's ratio to its design weight instead, and
weights that divergence by the design weight. Bounds on the ratio then only truncate the optimum.
"""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from sdv_nogan2.common.arguments import check_between
from sdv_nogan2.errors import InputError

Bounds = tuple[float, float]


def read_bounds(bounds: Any) -> Bounds | None:
    """A user's limits on the ratio of weights to design weights. Either may be None."""
    if bounds is None:
        return None
    if np.shape(bounds) == (2,):
        low, high = bounds
        if low is None:
            low = 0
        if high is None:
            high = np.inf
        if isinstance(low, Real) and isinstance(high, Real) and 0 <= float(low) < 1 < float(high):
            return float(low), float(high)
    raise InputError(
        f"bounds is {bounds!r}. Give (low, high), such as (0.5, 4): ratios to the design weights, which are "
        "scaled to the total, so low must be from 0 to below 1, and high above 1."
    )


@dataclass(frozen=True, eq=False)
class BetaDivergence:
    """Maps between the weights of cells and their levels."""

    beta: float
    scale: np.ndarray | float = 1.0
    """What each cell's weight is measured in."""
    bounds: Bounds | None = None
    """On the weights, in that scale."""

    def __post_init__(self) -> None:
        check_between("beta", self.beta, 0, np.inf)

    def levels(self, weights: np.ndarray) -> np.ndarray:
        """The inverse of `weights`."""
        if self.beta == 1:
            return np.log(weights / self.scale)
        return (weights / self.scale) ** (self.beta - 1) / (self.beta - 1)

    def weights(self, levels: np.ndarray) -> np.ndarray:
        """The weight at each level. Outside its domain it is zero for β > 1, and infinite for β < 1."""
        power = self.beta - 1
        weights = np.exp(levels) if power == 0 else np.maximum(power * levels, 0) ** (1 / power)
        if self.bounds:
            weights.clip(*self.bounds, out=weights)
        weights *= self.scale
        return weights

    def slopes(self, weights: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """The derivative of each weight by its level."""
        if self.bounds:
            low, high = self.bounds
            weights = weights * ((low * self.scale < weights) & (weights < high * self.scale))
        if self.beta == 1:
            return weights
        return np.divide(weights, (self.beta - 1) * levels, out=np.zeros_like(weights), where=weights > 0)
