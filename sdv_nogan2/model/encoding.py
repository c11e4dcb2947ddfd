"""From a screened table to what an engine learns from: its model columns, their rules, and their positions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.constants import is_constant
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.people.protection import UNIT, Protection
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.engine.counts.chain_fit import bin_column
from sdv_nogan2.engine.counts.ordering import order_columns, simplest_first
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.grouping import Grouping
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.rules.training_table import Column, TrainingTable

_MAX_ROWS_ON_ONE_THREAD = 50_000
_LEARNING_CELLS = 3_000_000
_FEWEST_LEARNING_ROWS = 10_000
_MOST_LEARNING_ROWS = 200_000
_FEW_SIBLINGS = 0.05


class Protected(NamedTuple):
    """A table with no personal value in it."""

    frame: pd.DataFrame  # its column UNIT, if there is one, numbers each row's unit
    columns: Mapping[str, Description]  # of a sample's columns, in order; those that are made up too
    protection: Protection
    declared: Sequence[Declared] = ()
    inner: pd.Series | None = None  # numbers the groups within units, under the name of their made-up key

    def description(self, name: str, public: Sequence[str]) -> Description:
        """As the model is to treat it."""
        description = self.columns.get(name, Description())
        if name in self.protection.quantities:
            description = Description.of(self.protection.quantities[name])
        if self.protection[name]:
            description = Description("categorical")
        elif name in public:
            if description.sdtype not in (*MODELLED_SDTYPES, "id"):
                description = Description()
            description = replace(description, is_public=True)
        for rule in self.declared:
            if name in rule.names:
                description = rule.described(name, description)
        return replace(description, names_things=name in self.protection.things)


def make_training_table(
    table: Protected, helpers: Sequence[Column], settings: Settings
) -> tuple[TrainingTable, int | None]:
    """The table's columns, then the `helpers`. If samples are to have units, their size is last: its number."""
    frame = table.frame.copy(deep=False)
    units = Units.single(len(table.frame))
    if UNIT in frame:
        units = Units.labelled(frame.pop(UNIT).to_numpy())
    columns = [Column(frame[name], table.description(name, settings.public)) for name in frame]
    is_grouped = settings.whole_units and units.repeat and _are_worth_keeping(units, frame, table.protection)
    columns += helpers
    if is_grouped:
        columns.append(Column(pd.Series(units.spread(units.sizes), name="rows of the unit"), Description()))
    rows = learning_rows(units, len(columns), np.random.default_rng(settings.seed))
    n_threads = settings.n_threads if len(frame) > _MAX_ROWS_ON_ONE_THREAD else 1
    training = TrainingTable(columns, units, rows, settings.formatting, n_threads, settings.struck_out)
    size_column = len(columns) - 1 if is_grouped else None
    return training, size_column


def _are_worth_keeping(units: Units, frame: pd.DataFrame, protection: Protection) -> bool:
    """Rows that only repeat each other, or do so only here and there, are not worth repeating in a sample."""
    if frame.empty:
        return True
    have_names = any(one.renewal < 1 and one.is_whole for one in protection.made_up)
    is_common = len(units) < (1 - _FEW_SIBLINGS) * len(frame)
    several_repeat = int(np.sum(units.sizes > 1)) >= min(MIN_GROUP, len(units))
    return several_repeat and (
        have_names or is_common and not all(is_constant(frame[n], units) for n in frame)
    )


def learning_rows(units: Units, n_columns: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffled rows. No unit has more of them than several others do, or it would pass for a pattern."""
    n_rows = len(units.of_rows)
    most = int(np.clip(_LEARNING_CELLS // max(n_columns, 1), _FEWEST_LEARNING_ROWS, _MOST_LEARNING_ROWS))
    rows = rng.choice(n_rows, min(n_rows, most), replace=False)
    if not units.repeat:
        return rows
    chosen = units.take(rows)
    turns = np.empty(len(rows), np.int64)
    turns[chosen.by_unit] = np.arange(len(rows)) - np.repeat(chosen.starts, chosen.sizes)
    return rows[turns < np.sort(chosen.sizes)[-MIN_GROUP:][0]]


class EngineInput(NamedTuple):
    training: TrainingTable
    encoded: EncodedTable
    constant: list[int]  # the columns that are constant within a unit
    grouping: Grouping | None
    settled: Sequence[int] = ()  # further columns that will be known before a unit's rows are drawn
    smoothest: Sequence[
        int
    ] = ()  # numbers that take each other's turns, so that none inherits another's jitter

    @classmethod
    def of(cls, training: TrainingTable, size: int | None, settled: Sequence[int] = ()) -> "EngineInput":
        marginals = [codec.marginal for codec in training.codecs]
        binnings = [
            bin_column(j, marginals, training.rules, training.positions, training.units)
            for j in training.positions
        ]
        encoded = EncodedTable(binnings, len(training.rows), training.positions, training.units)
        constant = [j for j in simplest_first(binnings) if training.is_constant(j)]
        grouping = None
        if size is not None:
            columns = order_columns(training.rules, [size], constant)
            grouping = Grouping.fit(encoded, columns, training.values[size].to_numpy(), training.rulers[size])
        return cls(training, encoded, constant, grouping, settled)

    def order(self, first: Sequence[int] = ()) -> list[int]:
        """The columns in `first`, then those of the unit, then the rest."""
        leading = list(
            dict.fromkeys([*first, *(self.grouping.columns if self.grouping else []), *self.settled])
        )
        rest = np.array(simplest_first(self.encoded.binnings), np.intp)
        rest[np.isin(rest, self.smoothest)] = self.smoothest
        return order_columns(self.training.rules, leading, rest.tolist())
