"""A fitted table: its codec and its engine. DataFrames in, DataFrames out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.constants import SIZE
from sdv_nogan2.columns.table import TableCodec
from sdv_nogan2.errors import InputError
from sdv_nogan2.nogan2.conditions import Conditioner
from sdv_nogan2.nogan2.counts.chain import Chain
from sdv_nogan2.nogan2.counts.completion import Bounds
from sdv_nogan2.nogan2.grouping import Grouping
from sdv_nogan2.nogan2.marginal import Positions, Strata
from sdv_nogan2.nogan2.moment_model import MomentsEngine

MIN_BLOCK = 256


@dataclass(frozen=True, eq=False)
class TableModel:
    codec: TableCodec
    engine: Chain | MomentsEngine
    n_rows: int
    grouping: Grouping | None = None

    @property
    def chain(self) -> Chain:
        if not isinstance(self.engine, Chain):
            raise InputError("With loss='moments' all columns move together. Use get_moments_table instead.")
        return self.engine

    @cached_property
    def _conditioner(self) -> Conditioner:
        return Conditioner(self.engine, self.n_rows)

    def draw(
        self, strata: Strata, rng: np.random.Generator, given: Positions | None = None
    ) -> tuple[Positions, Any]:
        """One block's positions, and the engine's record of its swaps. `given` is what `draw_units` returned.

        Too few rows to meet a marginal are cut from a block that can.
        """
        n_rows = strata.n_rows
        if strata.total < min(self.n_rows, MIN_BLOCK):
            strata = strata._replace(
                total=len(next(iter(given.values()))) if given else min(self.n_rows, MIN_BLOCK)
            )
        positions, record = self.engine.sample(strata, rng, given)
        return {column: values[:n_rows] for column, values in positions.items()}, record

    def draw_units(self, sizes: np.ndarray, rng: np.random.Generator) -> Positions:
        """The constant columns of units of these sizes, repeated for each row, and for enough more to make a block."""
        assert self.grouping is not None
        grouping, n_rows = self.grouping, max(sizes.sum(), min(self.n_rows, MIN_BLOCK))
        if (n_lacking := min(grouping.n_units, MIN_BLOCK) - len(sizes)) > 0:
            sizes = np.r_[sizes, grouping.draw_sizes(n_lacking, rng)]
        counts = dict(zip(grouping.columns, grouping.counts, strict=True))
        units = self.engine.sample_units(
            Strata.afresh(len(sizes), rng), rng, self.locate_sizes(sizes), counts
        )
        of_rows = np.repeat(np.arange(len(sizes)), sizes)[:n_rows]
        return {column: values[of_rows] for column, values in units.items()}

    def locate_sizes(self, sizes: np.ndarray) -> Positions:
        column = self.codec.names.index(SIZE)
        return {column: self.codec.codecs[column].encode(pd.Series(sizes))}

    def complete(
        self, bounds: Bounds, n_rows: int, seed: np.random.SeedSequence, n_threads: int = 1
    ) -> Positions:
        return self._conditioner.complete(bounds, n_rows, seed, n_threads)
