"""The beta divergence, seen from the dual.

The optimum is x = [p^(β-1) + (β-1) Aᵀλ]₊^(1/(β-1)) for seed p, constraints A and multipliers λ. A cell's
*level* is the bracket over β-1, or log x at β = 1, so that levels are linear in the multipliers.
"""

from dataclasses import dataclass

import numpy as np

from sdv_nogan2.arguments import check_between


@dataclass(frozen=True)
class BetaDivergence:
    """Maps between the weights of cells and their levels."""

    beta: float

    def __post_init__(self) -> None:
        check_between("beta", self.beta, 0, np.inf)

    def levels(self, weights: np.ndarray) -> np.ndarray:
        if self.beta == 1:
            return np.log(weights)
        return weights ** (self.beta - 1) / (self.beta - 1)

    def weights(self, levels: np.ndarray) -> np.ndarray:
        """Outside its domain a weight is zero for β > 1, and infinite for β < 1."""
        if self.beta == 1:
            return np.exp(levels)
        return np.maximum((self.beta - 1) * levels, 0) ** (1 / (self.beta - 1))

    def slopes(self, weights: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """The derivative of each weight by its level."""
        if self.beta == 1:
            return weights
        return np.divide(weights, (self.beta - 1) * levels, out=np.zeros_like(weights), where=weights > 0)
