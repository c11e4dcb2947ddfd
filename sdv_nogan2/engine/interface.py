"""What every engine offers: NumPy in, NumPy out.

A sample is planned as a whole, and laid out in blocks. Each block is then asked for and filled on its own.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.conditional import ConditionalModel
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.grouping import Grouping
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.size_swaps import match_sizes

MIN_BLOCK = 256
"""Fewer rows cannot meet a marginal without bending their relations, so they are cut from this many."""


class BlockLayout(NamedTuple):
    """One block, before anything is drawn."""

    strata: Strata  # it may have more rows than are wanted
    sizes: np.ndarray | None = None  # of its units, whose rows come together; None if each row is one
    cells: np.ndarray | None = None  # each row's cell of the totals


class Engine(ABC):
    binnings: list[Binning]
    rules: list[Rule]
    order: list[int]
    models: dict[int, ConditionalModel]

    @property
    def n_joint(self) -> int:
        """How many columns lead the order and are drawn together. `models` and `rules` give each later one."""
        return 0

    @property
    def segment_counts(self) -> Mapping[int, np.ndarray]:
        """The counts that samples follow, for the columns where those are not the marginal's."""
        return {}

    @property
    def novelties(self) -> Mapping[int, np.ndarray]:
        """Values that samples hold, though the column's marginal does not."""
        return {}

    @abstractmethod
    def head(self, n_columns: int) -> "Engine":
        """An engine for so many leading columns, and at least `n_joint`."""

    @abstractmethod
    def counting(self, counts: dict[int, np.ndarray]) -> "Engine":
        """An engine that draws these leading columns to other counts: those of units."""

    @abstractmethod
    def fill(self, encoded: EncodedTable, strata: Strata | None, rng: np.random.Generator) -> EncodedTable:
        """Place every column, within the encoded table's bounds. With `strata`, the others meet their marginals."""

    @property
    def n_trained(self) -> int:
        return round(self.binnings[0].marginal.counts.sum()) if self.binnings else 0

    def plan(self, n_rows: int, rng: np.random.Generator) -> np.ndarray | None:
        """Whatever all the blocks of one sample must agree on."""
        return None

    def lay_out(
        self, plan: np.ndarray | None, strata: Strata, grouping: Grouping | None, rng: np.random.Generator
    ) -> BlockLayout:
        sizes = grouping.split(strata.n_rows, rng) if grouping else None
        n_spare = min(self.n_trained, MIN_BLOCK) - strata.total
        if n_spare > 0:
            strata = strata._replace(total=strata.total + n_spare)
            sizes = np.r_[sizes, grouping.split(n_spare, rng)] if grouping else None
        return BlockLayout(strata, sizes)

    def ask(self, layout: BlockLayout, grouping: Grouping | None, rng: np.random.Generator) -> EncodedTable:
        """Rows with nothing placed, which know what the layout settles: here, each unit's constant columns."""
        encoded = EncodedTable(self.binnings, layout.strata.n_rows)
        if grouping and layout.sizes is not None:
            n_spare = min(grouping.n_units, MIN_BLOCK) - len(layout.sizes)
            sizes = np.r_[layout.sizes, grouping.draw_sizes(n_spare, rng)] if n_spare > 0 else layout.sizes
            units = EncodedTable(self.binnings, len(sizes))
            units.know(grouping.columns[0], grouping.ruler.locate(sizes.astype(float)))
            engine = self.counting(dict(zip(grouping.columns, grouping.counts, strict=True)))
            strata = Strata.afresh(len(sizes), rng)._replace(is_rough=layout.strata.is_rough)
            units = engine.fill(units, strata, rng)
            units = self._with_sizes_matched(units, grouping, sizes, rng)
            rows = units.take(np.repeat(np.arange(len(layout.sizes)), layout.sizes))
            for column in grouping.columns:
                encoded.know(column, rows.positions[column], rows.exact.get(column))
        return encoded

    def _with_sizes_matched(
        self, units: EncodedTable, grouping: Grouping, sizes: np.ndarray, rng: np.random.Generator
    ) -> EncodedTable:
        """The units in another order, and their sizes as they were, unless a rule ties those to their columns."""
        size, *facts = grouping.columns
        is_tied = any(size in rule.columns and set(facts) & set(rule.columns) for rule in self.rules)
        if is_tied or not grouping.may_swap_sizes:
            return units
        matched = units.take(match_sizes(units, facts, sizes, rng))
        matched.positions[size] = units.positions[size]
        return matched

    def sample(self, n_rows: int, rng: np.random.Generator, grouping: Grouping | None = None) -> EncodedTable:
        """All the stages, for one block of at least `n_rows`."""
        layout = self.lay_out(self.plan(n_rows, rng), Strata.afresh(n_rows, rng), grouping, rng)
        return self.fill(self.ask(layout, grouping, rng), layout.strata, rng)
