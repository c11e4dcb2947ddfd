"""The levels of a controlled column: the coarsest cut of its values that every margin's labels respect."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Levels:
    """The model's own levels come first. After them come any that only the totals know of."""

    column: int
    borders: np.ndarray  # (own levels + 1,) positions
    bounds: np.ndarray  # (2, levels) what to ask of the model; for a novel level, a stand-in
    novelties: np.ndarray  # objects: the value to write for each novel level

    def __len__(self) -> int:
        return self.bounds.shape[1]

    @property
    def n_own(self) -> int:
        return len(self.borders) - 1

    def of_positions(self, positions: np.ndarray) -> np.ndarray:
        """The level that holds each position."""
        return np.clip(np.searchsorted(self.borders, positions, "right") - 1, 0, self.n_own - 1)
