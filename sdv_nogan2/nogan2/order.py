"""Two columns of which one is never above the other, as a start and its end."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Ruler(Protocol):
    def measure(self, positions: np.ndarray) -> np.ndarray:
        """The values as they will be written, on a scale that both columns share. NaN for a null."""


@dataclass(frozen=True, eq=False)
class Order:
    lesser: int
    greater: int
    ties: float  # the share of rows in which the two are equal
    lesser_ruler: Ruler
    greater_ruler: Ruler

    def ruler(self, column: int) -> Ruler:
        return self.lesser_ruler if column == self.lesser else self.greater_ruler
