"""How rows come in units: which columns stay the same within one, and how many rows each has."""

from dataclasses import dataclass, replace

import numpy as np

from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.marginal import Marginal, Ruler, Strata

_OWN_RATIO_UNITS = 30
_SIZE_DRIFT = 0.05
"""How far the mean size may be bent, so that there are as many units for each row as in the real table."""


@dataclass(frozen=True, eq=False)
class Grouping:
    columns: list[int]  # those that are constant within a unit, in the model's order; the first is its size
    counts: list[np.ndarray]  # for each of them, the units in each segment, where the marginal has the rows
    sizes: Marginal
    ruler: Ruler  # from positions to sizes
    n_rows: float
    may_swap_sizes: bool = True  # False where the rules do not tell of every tie between size and columns

    @classmethod
    def fit(cls, encoded: EncodedTable, columns: list[int], sizes: np.ndarray, ruler: Ruler) -> "Grouping":
        """`sizes` are those of each row's unit."""
        marginals = [encoded.binnings[column].marginal for column in columns]
        counts = [
            _count_units(marginal, encoded.segments(column), 1 / sizes)
            for column, marginal in zip(columns, marginals, strict=True)
        ]
        # Here each segment's own size says how many units its rows make.
        middles = ruler.measure(np.arange(len(marginals[0])) + 0.5)
        n_units = counts[0].sum()
        counts[0] = marginals[0].counts / middles
        counts[0] *= np.clip(n_units / counts[0].sum(), 1 - _SIZE_DRIFT, 1 + _SIZE_DRIFT)
        return cls(columns, counts, replace(marginals[0], counts=counts[0]), ruler, marginals[0].counts.sum())

    @property
    def n_units(self) -> int:
        return round(self.counts[0].sum())

    def draw_sizes(self, n_units: int, rng: np.random.Generator) -> np.ndarray:
        positions = self.sizes.quantiles(Strata.afresh(n_units, rng).levels())
        return rng.permutation(self.ruler.measure(positions).astype(np.int64))

    def split(self, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """Sizes that add up to `n_rows`."""
        sizes = self.draw_sizes(max(round(n_rows * self.counts[0].sum() / self.n_rows), 1), rng)
        most = sizes.max()
        sizes = resize(sizes, n_rows, sizes.min(), most, rng)
        # Where sizes cannot give way, as in a balanced panel, units are added or dropped and the last is cut short.
        n_lacking = max(n_rows - sizes.sum(), 0)
        ends = np.cumsum(np.r_[sizes, np.full(-(-n_lacking // most), most)])
        return np.diff(np.r_[0, ends[ends < n_rows], n_rows])


def resize(sizes: np.ndarray, total: int, least: float, most: float, rng: np.random.Generator) -> np.ndarray:
    """`sizes`, moved a row at a time towards adding up to `total`, as far as `least` and `most` allow."""
    sizes = sizes.copy()
    while gap := total - sizes.sum():
        movable = np.flatnonzero(sizes < most if gap > 0 else sizes > least)
        if not len(movable):
            break
        # A row more or less shows least in a large unit.
        turns = np.argsort(rng.exponential(size=len(movable)) / (sizes[movable] + 0.1) ** 2)
        n_moved = min(abs(gap), len(movable) // 4 + 1)
        sizes[movable[turns[:n_moved]]] += np.sign(gap)
    return sizes


def _count_units(marginal: Marginal, segments: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The marginal's rows times the units for each row, which is pooled over stretches of a number.

    Segment by segment, that ratio would bring back the detail that smoothing took out.
    """
    stretches = np.arange(len(marginal))
    if marginal.ordered and len(marginal) > 12:
        n_stretches = np.cbrt(shares.sum())
        is_own = ~marginal.is_range & (np.bincount(segments, shares, len(marginal)) >= _OWN_RATIO_UNITS)
        is_own |= np.isnan(marginal.low)
        pooled = (marginal.edges[:-1] * n_stretches).astype(np.intp)
        stretches = np.where(is_own, stretches + pooled.max() + 1, pooled)
    n_units, n_rows = (
        np.bincount(stretches[segments], amounts, stretches.max() + 1) for amounts in (shares, None)
    )
    return marginal.counts * np.where(n_rows > 0, n_units / np.maximum(n_rows, 1), shares.mean())[stretches]
