"""An engine whose rows meet totals: each is given a cell, and a chain draws it within that cell."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.grouping import Grouping
from sdv_nogan2.engine.interface import MIN_BLOCK, BlockLayout, Engine
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.units import MIN_GROUP


@dataclass(eq=False)
class CalibratedEngine(Engine):
    """A chain whose controlled columns come from a `Calibration`."""

    chain: Chain  # led by the controlled columns, unless the totals are the table's own
    calibration: Calibration
    is_reweighted: bool  # if not, the totals are the table's own, and all columns keep their marginals

    def __post_init__(self) -> None:
        self.binnings = self.chain.binnings
        self.rules = self.chain.rules
        self.order = self.chain.order
        self.models = self.chain.models

    @property
    def n_joint(self) -> int:
        if not self.is_reweighted:
            return 0
        return max(self.order.index(one.column) for one in self.calibration.levels) + 1

    @property
    def segment_counts(self) -> Mapping[int, np.ndarray]:
        counts = {}
        for one, levels in zip(self.calibration.levels[: self.n_joint], self.calibration.cells, strict=False):
            marginal = self.binnings[one.column].marginal
            fitted = np.bincount(levels, self.calibration.shares, len(one))[: one.n_own]
            ratios = fitted / np.diff(marginal.levels(one.borders)) + 1e-9
            counts[one.column] = marginal.counts * ratios[one.of_positions(np.arange(len(marginal)) + 0.5)]
        return counts

    @property
    def novelties(self) -> Mapping[int, np.ndarray]:
        return {one.column: one.novelties for one in self.calibration.levels if len(one.novelties)}

    def head(self, n_columns: int) -> Engine:
        chain = self.chain.head(n_columns)
        if self.is_reweighted:
            return replace(self, chain=chain)
        return chain

    def counting(self, counts: dict[int, np.ndarray]) -> Engine:
        return self.chain.counting(counts)

    def fill(self, encoded: EncodedTable, strata: Strata | None, rng: np.random.Generator) -> EncodedTable:
        if self.is_reweighted or (strata and strata.total < min(self.n_trained, MIN_BLOCK)):
            strata = None  # there is no marginal to meet, or there are too few rows to meet it
        return self.chain.fill(encoded, strata, rng)

    def plan(self, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """The rows of each cell."""
        return self.calibration.counts(n_rows, rng)

    def sample(self, n_rows: int, rng: np.random.Generator, grouping: Grouping | None = None) -> EncodedTable:
        """Rows to learn from. A value that only the totals know of is in a few, however rare, or it would be lost."""
        calibration = self.calibration
        plan = self.plan(n_rows, rng)
        for one, levels in zip(calibration.levels, calibration.cells, strict=True):
            for level in np.unique(levels[levels >= one.n_own]):
                shares = calibration.shares * (levels == level)
                n_lacking = max(MIN_GROUP - plan[levels == level].sum(), 0)
                plan += rng.multinomial(n_lacking, shares / shares.sum())
        layout = self.lay_out(plan, Strata.afresh(int(plan.sum()), rng), grouping, rng)
        return self.fill(self.ask(layout, grouping, rng), layout.strata, rng)

    def lay_out(
        self, plan: np.ndarray | None, strata: Strata, grouping: Grouping | None, rng: np.random.Generator
    ) -> BlockLayout:
        """Give each of the block's rows a cell. A unit's rows agree on the controlled columns that are constant."""
        rows = np.arange(strata.block, strata.total, strata.n_blocks)
        cells = rng.permutation(np.searchsorted(np.cumsum(np.asarray(plan)), rows, "right"))
        if grouping is None:
            return BlockLayout(strata, None, cells)
        kinds = self._kinds(grouping, cells)
        sizes = np.concatenate([grouping.split(n_rows, rng) for n_rows in np.bincount(kinds)])
        turns = rng.permutation(len(sizes))
        rows = np.argsort(kinds, kind="stable")[np.argsort(np.repeat(turns, sizes), kind="stable")]
        return BlockLayout(strata, sizes[np.argsort(turns)], cells[rows])

    def _kinds(self, grouping: Grouping, cells: np.ndarray) -> np.ndarray:
        """A label for each row, shared by those that agree on every controlled column that is constant in a unit."""
        is_constant = [levels.column in grouping.columns for levels in self.calibration.levels]
        return label_columns(self.calibration.cells[is_constant][:, cells])

    def ask(self, layout: BlockLayout, grouping: Grouping | None, rng: np.random.Generator) -> EncodedTable:
        """For units, rows are drawn one by one. The most alike become a unit, with one member's constant columns."""
        cells = np.asarray(layout.cells)
        sizes = layout.sizes
        encoded = self.calibration.ask(self.binnings, cells)
        if grouping is None or sizes is None:
            return encoded
        n_leading = max(map(self.order.index, grouping.columns)) + 1
        drawn = self.chain.head(n_leading).fill(encoded, None, rng)
        kinds = self._kinds(grouping, cells)
        units = np.repeat(np.arange(len(sizes)), sizes)
        alike = np.lexsort([*(drawn.segments(column) for column in grouping.columns[::-1]), kinds])
        sources = np.empty(len(cells), np.intp)
        sources[np.lexsort((units, sizes[units], kinds))] = alike
        middle_rows = np.cumsum(sizes) - 1 - sizes // 2
        shared = drawn.take(sources[middle_rows[units]])
        encoded = self.calibration.ask(self.binnings, cells[sources])
        encoded.know(grouping.columns[0], grouping.ruler.locate(sizes[units].astype(float)))
        for column in grouping.columns[1:]:
            encoded.know(column, shared.positions[column], shared.exact.get(column))
        return encoded
