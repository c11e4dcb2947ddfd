"""A fitted table: its codec and its engine. DataFrames in, DataFrames out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from tqdm import tqdm

from sdv_nogan2.columns.orders import find_orders
from sdv_nogan2.columns.table import Formatting, TableCodec, fit_table
from sdv_nogan2.errors import InputError
from sdv_nogan2.nogan2.conditions import Conditioner
from sdv_nogan2.nogan2.counts.chain import Chain
from sdv_nogan2.nogan2.counts.completion import Bounds
from sdv_nogan2.nogan2.counts.fitting import fit_chain, make_sheet, order_columns, size_factor
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.marginal import Strata
from sdv_nogan2.nogan2.moment_model import MomentModel

_MAX_ROWS_ON_ONE_THREAD = 50_000
_LEARNING_CELLS = 3_000_000
MIN_BLOCK = 256


class FitOptions(NamedTuple):
    descriptions: Mapping[str, Mapping[str, Any]]  # SDV's metadata for each column that has any
    formatting: Formatting
    caution: float
    seed: int
    n_threads: int
    verbose: bool


@dataclass(frozen=True, eq=False)
class TableModel:
    codec: TableCodec
    engine: Chain | MomentModel
    n_rows: int

    @property
    def chain(self) -> Chain:
        if not isinstance(self.engine, Chain):
            raise InputError("With loss='moments' all columns move together. Use get_moments_table instead.")
        return self.engine

    @cached_property
    def _conditioner(self) -> Conditioner:
        return Conditioner(self.engine, self.n_rows)

    def draw(self, strata: Strata, rng: np.random.Generator) -> tuple[dict[int, np.ndarray], Any]:
        """One block's positions, and the engine's record of its swaps.

        Too few rows to meet a marginal are cut from a block that can.
        """
        n_rows = strata.n_rows
        if strata.total < min(self.n_rows, MIN_BLOCK):
            strata = strata._replace(total=min(self.n_rows, MIN_BLOCK))
        positions, record = self.engine.sample(strata, rng)
        return {column: values[:n_rows] for column, values in positions.items()}, record

    def complete(
        self, bounds: Bounds, n_rows: int, seed: np.random.SeedSequence, n_threads: int = 1
    ) -> dict[int, np.ndarray]:
        return self._conditioner.complete(bounds, n_rows, seed, n_threads)


def encode(frame: pd.DataFrame, options: FitOptions) -> tuple[TableCodec, Sheet, np.ndarray]:
    """A codec with every row's marginals, and a shuffled sheet of enough rows to learn from, with their numbers."""
    n_learning = min(len(frame), int(np.clip(_LEARNING_CELLS // frame.shape[1], 10_000, 200_000)))
    rows = np.random.default_rng(options.seed).choice(len(frame), n_learning, replace=False)
    n_threads = options.n_threads if len(frame) > _MAX_ROWS_ON_ONE_THREAD else 1
    codec, positions = fit_table(frame, options.descriptions, options.formatting, rows, n_threads)
    orders = find_orders(frame, codec.codecs, rows, n_threads)
    return codec, make_sheet(codec.marginals, codec.lookups, orders, positions), rows


def fit_counts(codec: TableCodec, sheet: Sheet, options: FitOptions, first: Sequence[str] = ()) -> Chain:
    """A chain that starts with the columns in `first`."""
    order = order_columns(sheet.schemes, codec.lookups, [codec.names.index(name) for name in first])
    seed = np.random.SeedSequence(options.seed)
    caution = options.caution * size_factor(sheet.n_rows)
    with tqdm(total=len(order), desc="Fitting columns", disable=not options.verbose) as bar:
        return fit_chain(sheet, codec.lookups, order, 0, caution, seed, options.n_threads, bar.update)
