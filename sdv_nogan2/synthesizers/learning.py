"""From a processed table to what an engine learns from, and to the chain that it learns."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from tqdm import tqdm

from sdv_nogan2.columns.codecs import Formatting, QuantityCodec
from sdv_nogan2.columns.constants import SIZE, UNIT, find_constants
from sdv_nogan2.columns.orders import find_orders
from sdv_nogan2.columns.table import TableCodec, fit_table
from sdv_nogan2.nogan2.counts.chain import Chain
from sdv_nogan2.nogan2.counts.fitting import fit_chain, make_sheet, order_columns, size_factor
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.grouping import Grouping
from sdv_nogan2.nogan2.units import MIN_GROUP, Units

_MAX_ROWS_ON_ONE_THREAD = 50_000
_LEARNING_CELLS = 3_000_000
_FEW_SIBLINGS = 0.05


class FitOptions(NamedTuple):
    descriptions: Mapping[str, Mapping[str, Any]]  # SDV's metadata for each column that has any
    formatting: Formatting
    regularisation: float
    seed: int
    n_threads: int
    verbose: bool
    units_have_names: bool = False  # so a sample must have units too, however few of them repeat


class Encoded(NamedTuple):
    codec: TableCodec  # with every row's marginals
    sheet: Sheet  # enough rows to learn from, shuffled
    rows: np.ndarray  # their numbers
    constant: list[int]  # the columns that are constant within a unit
    grouping: Grouping | None


def encode(frame: pd.DataFrame, options: FitOptions) -> Encoded:
    """The column UNIT, if there is one, numbers each row's unit."""
    units, constant_names, is_grouped = Units.single(len(frame)), [], False
    if UNIT in frame:
        frame = frame.copy(deep=False)
        units = Units.labelled(frame.pop(UNIT).to_numpy())
        constant_names = find_constants(frame, units)
        # Rows that only repeat each other, or do so only here and there, are not worth repeating in a sample.
        is_common = len(units) < (1 - _FEW_SIBLINGS) * len(frame) and len(constant_names) < frame.shape[1]
        several_repeat = int(np.sum(units.sizes > 1)) >= min(MIN_GROUP, len(units))
        is_grouped = frame.empty or (several_repeat and (options.units_have_names or is_common))
        if is_grouped:
            frame[SIZE] = units.spread(units.sizes)
    rows = _learning_rows(units, frame.shape[1], np.random.default_rng(options.seed))
    n_threads = options.n_threads if len(frame) > _MAX_ROWS_ON_ONE_THREAD else 1
    codec, positions = fit_table(frame, options.descriptions, options.formatting, units, rows, n_threads)
    orders = find_orders(frame, codec.codecs, rows, n_threads)
    sheet = make_sheet(codec.marginals, codec.lookups, orders, positions, units.take(rows))
    constant = [
        one for one in order_columns(sheet.binnings, codec.lookups, []) if codec.names[one] in constant_names
    ]
    grouping = None
    if is_grouped and isinstance(ruler := codec.codecs[-1], QuantityCodec):
        grouping = Grouping.fit(
            sheet, [len(codec.codecs) - 1, *constant], frame[SIZE].to_numpy()[rows], ruler
        )
    return Encoded(codec, sheet, rows, constant, grouping)


def _learning_rows(units: Units, n_columns: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffled rows. No unit has more of them than several others do, or it would pass for a pattern."""
    n_rows = len(units.of_rows)
    n_learning = min(n_rows, int(np.clip(_LEARNING_CELLS // n_columns, 10_000, 200_000)))
    rows = rng.choice(n_rows, n_learning, replace=False)
    if not units.repeat:
        return rows
    chosen = units.take(rows)
    turns = np.empty(len(rows), np.int64)
    turns[chosen.by_unit] = np.arange(len(rows)) - np.repeat(chosen.starts, chosen.sizes)
    return rows[turns < np.sort(chosen.sizes)[-MIN_GROUP:][0]]


def fit_counts(encoded: Encoded, options: FitOptions, first: Sequence[str] = ()) -> Chain:
    """A chain that starts with the columns in `first`, and then has those of the unit."""
    codec, sheet, _, constant, grouping = encoded
    leading = [*map(codec.names.index, first), *(grouping.columns if grouping else [])]
    order = order_columns(sheet.binnings, codec.lookups, leading)
    seed = np.random.SeedSequence(options.seed)
    regularisation = options.regularisation * size_factor(len(sheet.units))
    with tqdm(total=len(order), desc="Fitting columns", disable=not options.verbose) as bar:
        return fit_chain(
            sheet, codec.lookups, order, 0, regularisation, seed, options.n_threads, bar.update, constant
        )
