"""One column's distribution: the quantile function that the paper's step 1 draws from."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

ALMOST_ONE = 1 - 1e-9

Positions = dict[int, np.ndarray]
"""The positions of some rows, by column."""


@dataclass(frozen=True, eq=False)
class Marginal:
    """A column cut into segments: a category, a null, one common number, or a narrow range.

    A cell is a *position*: its segment's index plus how far through the segment it lies.
    """

    low: np.ndarray  # (segments,) ascending where ordered; NaN marks the null, which comes first
    high: np.ndarray  # equal to `low`, except for a range
    counts: np.ndarray  # training rows in each segment
    ordered: bool

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def edges(self) -> np.ndarray:
        """The share of rows below each segment, and a closing 1."""
        return np.r_[0.0, np.cumsum(self.counts)] / self.counts.sum()

    @property
    def has_null(self) -> bool:
        return bool(np.isnan(self.low[0]))

    @cached_property
    def is_range(self) -> np.ndarray:
        return self.high > self.low

    def values(self, positions: np.ndarray) -> np.ndarray:
        """The numbers at these positions, not rounded to the column's grid."""
        segments = positions.astype(np.intp)
        return self.low[segments] + (positions - segments) * (self.high - self.low)[segments]

    def levels(self, positions: np.ndarray) -> np.ndarray:
        """The cumulative distribution function."""
        positions = np.clip(positions, 0, len(self))
        segments = np.fmin(positions, len(self) - 1).astype(np.intp)
        return self.edges.take(segments) + (positions - segments) * np.diff(self.edges).take(segments)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Positions at `levels` in [0, 1)."""
        return locate(self.edges, levels)


class Ruler(Protocol):
    """Between a column's positions and its *amounts*: the numbers as they will be written, NaN for a null."""

    def measure(self, positions: np.ndarray) -> np.ndarray: ...

    def locate(self, amounts: np.ndarray) -> np.ndarray:
        """The positions of the nearest values that the marginal holds; NaN for NaN."""

    def snap(self, amounts: np.ndarray) -> np.ndarray:
        """The nearest amounts on the column's grid, whether the marginal holds them or not."""

    @property
    def resolution(self) -> float:
        """The distance between neighbouring amounts on that grid; 0 if they are not rounded."""


def locate(edges: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The index of the interval that holds each point, plus the fraction of it passed."""
    index = np.clip(np.searchsorted(edges, points, "right") - 1, 0, len(edges) - 2)
    width = np.maximum(np.diff(edges), 1e-300)
    return index + np.clip((points - edges[index]) / width[index], 0, ALMOST_ONE)


class Strata(NamedTuple):
    """One block's part of `total` evenly spaced levels.

    Block b takes every `n_blocks`-th level from the b-th on. So each block follows the marginal, and
    all of them together meet it to within a row, without a word passing between them.
    """

    total: int
    n_blocks: int
    block: int
    phase: float  # in [0, 1), shared by all blocks and columns
    is_rough: bool = (
        False  # each row is drawn by itself, which is quicker, and meets the marginal only by chance
    )

    @property
    def n_rows(self) -> int:
        return len(range(self.block, self.total, self.n_blocks))

    @staticmethod
    def afresh(n_rows: int, rng: np.random.Generator) -> "Strata":
        """A single block. Its phase keeps clear of 0 and 1, where rounding could cross into the next segment."""
        return Strata(n_rows, 1, 0, rng.uniform(0.001, 0.999))

    @staticmethod
    def rough(n_rows: int) -> "Strata":
        """For rows of which only some will be kept, or none."""
        return Strata(n_rows, 1, 0, 0.5, is_rough=True)

    def levels(self) -> np.ndarray:
        """The block's own levels, ascending."""
        return (np.arange(self.block, self.total, self.n_blocks) + self.phase) / self.total


def block_rows(n_columns: int) -> int:
    """The most rows drawn at once. It depends on the table alone, so that threads do not change the rows."""
    return int(np.clip(4_000_000 // max(n_columns, 1), 4096, 65_536))
