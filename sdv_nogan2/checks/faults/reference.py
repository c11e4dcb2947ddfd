"""The real table, read once, to hold any number of samples against."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults.columns import ComparedColumn
from sdv_nogan2.checks.faults.contrast import Contrast
from sdv_nogan2.checks.faults.effects import moved_effects
from sdv_nogan2.checks.faults.fault import Fault, worst_of_each
from sdv_nogan2.checks.faults.features import Feature, find_marks, find_variables
from sdv_nogan2.checks.faults.impossible import Prohibitions
from sdv_nogan2.checks.faults.persistence import lost_persistence
from sdv_nogan2.checks.faults.relations import Relations
from sdv_nogan2.checks.faults.rows import Rows, choose_rows
from sdv_nogan2.checks.faults.spoilt import spoilt_columns
from sdv_nogan2.checks.faults.totals import find_amounts, moved_totals
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.units import Units

MOST_ROWS = 20_000
"""Enough to tell any gross fault from chance, but for one in a rare tail."""

_BLOCK_FEATURES = 400
"""A wider table is compared in blocks of neighbouring columns, so that the work grows no faster than it does."""


class Block(NamedTuple):
    """Columns that are compared in pairs."""

    columns: list[ComparedColumn]
    marks: list[Feature]
    variables: list[Feature]


class Reference:
    """It holds real values, so it is never saved.

    Args:
        real: The rows.
        descriptions: Of the columns to compare. Those that they have made up are left out.
        units: Whom each row is about. By default each is a unit.
        weights: Of each row. Every figure is then weighted.
        made_up: Further columns to leave out, since they are rightly made up.
        most_rows: A longer table, real or synthetic, is thinned to about so many.
        owners: For a column that is about other parties than the units, as a doctor's pay is, those parties.
    """

    def __init__(
        self,
        real: pd.DataFrame,
        descriptions: Mapping[str, Description],
        units: Units | None = None,
        weights: np.ndarray | None = None,
        made_up: Collection[str] = (),
        most_rows: int = MOST_ROWS,
        owners: Mapping[str, Sequence[Units]] | None = None,
    ) -> None:
        is_kept, units, weights = choose_rows(len(real), units, weights, most_rows)
        real = _taken(real, is_kept)
        self.owners = {
            name: [one.take(is_kept) for one in parties] for name, parties in (owners or {}).items()
        }
        self.columns = [
            ComparedColumn.learn(real[name], description, [units, *self.owners.get(name, [])])
            for name, description in descriptions.items()
            if name in real
            and name not in made_up
            and (description.sdtype is None or not description.is_made_up)
        ]
        self.rows = Rows(real, self.columns, units, weights)
        self._most_rows = most_rows
        self._amounts = find_amounts(self.rows, self.columns)
        blocks = list(self._blocks())
        self._variables = [variable for block in blocks for variable in block.variables]
        self._variables_by_block = [block.variables for block in blocks]
        self._relations = [Relations(self.rows, block.variables) for block in blocks]
        self._prohibitions = [Prohibitions(self.rows, block.columns, block.marks) for block in blocks]
        self._n_pairs = sum(len(block.variables) * (len(block.variables) - 1) // 2 for block in blocks)

    def faults(
        self,
        made: pd.DataFrame,
        units: Units | None = None,
        weights: np.ndarray | None = None,
        *,
        is_strict: bool = False,
        least_size: float = 1.0,
    ) -> list[Fault]:
        """A sample's faults, largest first, and at most one of a kind for the same columns.

        Args:
            made: The sample. Columns that it lacks are passed over.
            units: Its own. Without them, persistence is not tested.
            weights: Its own.
            is_strict: Hold it to the real rows themselves, and not to their population. The limits then allow for
                the error of one table alone, a rule may be broken by no fresh row either, and floats must be
                exact. This suits a fit that is choosing what to correct: a fresh real sample may well fail.
                Effects with the rest held equal are then left out, since any column may be the cause of one.
            least_size: Under 1, it also lists the differences that come so near to being faults.
        """
        rows = self.read(made, units, weights)
        if not len(rows) or not len(self.rows):
            return []
        contrast = Contrast(self.rows, rows, is_strict, least_size)
        faults = [
            *spoilt_columns(contrast, [column for column in self.columns if column.name in rows.cells]),
            *moved_totals(contrast, [name for name in self._amounts if name in rows.cells]),
            *lost_persistence(contrast, [one for one in self._variables if one.column in rows.cells]),
        ]
        for relations in self._relations:
            faults += relations.moved(contrast, self._n_pairs)
        for prohibitions in self._prohibitions:
            faults += prohibitions.broken(contrast, sum(map(len, self._prohibitions)))
        # One gross fault shifts the effects of many columns that are sound.
        if not is_strict and not any(fault.kind in ("column", "relation") for fault in faults):
            faults += self._moved_effects(contrast)
        return worst_of_each(faults)

    def _moved_effects(self, contrast: Contrast) -> Iterator[Fault]:
        for variables in self._variables_by_block:
            present = [variable for variable in variables if variable.column in contrast.made.cells]
            yield from moved_effects(contrast, present, self._n_pairs)

    def read(self, made: pd.DataFrame, units: Units | None = None, weights: np.ndarray | None = None) -> Rows:
        """A sample, coded as the real rows are."""
        is_kept, units, weights = choose_rows(len(made), units, weights, self._most_rows)
        columns = [column for column in self.columns if column.name in made]
        return Rows(_taken(made, is_kept), columns, units, weights)

    def _blocks(self) -> Iterator[Block]:
        block = Block([], [], [])
        for column in self.columns:
            if len(block.marks) + len(block.columns) > _BLOCK_FEATURES:
                yield block
                block = Block([], [], [])
            marks = find_marks(self.rows, column)
            block.columns.append(column)
            block.marks.extend(marks)
            block.variables.extend(find_variables(self.rows, column, marks))
        yield block


def _taken(frame: pd.DataFrame, is_kept: np.ndarray) -> pd.DataFrame:
    return frame if is_kept.all() else frame[is_kept]
