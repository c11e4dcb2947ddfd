"""A single table with several rows for each unit.

The unit is the parent, and its own columns are drawn first. Its times, and the columns of any groups within it, are
settled next. Any engine then draws the rows given all that, so marginals and totals hold as they do for lone rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.sizes import family_numbers
from sdv_nogan2.model.groups.aggregates import Aggregate
from sdv_nogan2.model.groups.panel_times import PanelTimes


@dataclass(frozen=True, eq=False)
class Panel:
    time: int | None  # the column that a unit's rows are in order of
    times: PanelTimes | None  # if a unit has one row at a time
    inner_key: str | None  # the made-up column that groups some of a unit's rows, as an order's number does
    inner: list[int]  # the columns that are constant within such a group
    aggregates: Sequence[Aggregate] = ()

    @property
    def leading(self) -> list[int]:
        """The columns that it settles, which should come right after the unit's own."""
        if self.times and not self.inner:
            return self.times.columns
        return self.inner

    def settle(
        self,
        encoded: EncodedTable,
        engine: Engine,
        codecs: list[Codec],
        sizes: np.ndarray,
        groups: np.ndarray | None,
        rng: np.random.Generator,
    ) -> None:
        """`groups` number the inner key's values, in the first rows. A column that totals control is left to them."""
        if self.times and self.times.columns[0] not in encoded.bounds:
            self.times.lay_out(encoded, codecs, sizes, rng)
        inner = [column for column in self.inner if column not in encoded.bounds]
        if groups is None or not inner:
            return
        head = engine.head(max(engine.n_joint, *(engine.order.index(column) + 1 for column in inner)))
        firsts = np.r_[np.flatnonzero(np.diff(groups, prepend=-1)), np.arange(len(groups), encoded.n_rows)]
        drawn = head.fill(encoded.take(firsts), None, rng)
        drawn = drawn.take(np.searchsorted(firsts, np.arange(encoded.n_rows), "right") - 1)
        for column in inner:
            encoded.know(column, drawn.positions[column], drawn.exact.get(column))

    def in_order(self, frame: pd.DataFrame, codecs: list[Codec], sizes: np.ndarray) -> pd.DataFrame:
        """Finished rows, indexed by their place in the block, with each unit's in order of time."""
        codec = None if self.time is None else codecs[self.time]
        if not isinstance(codec, QuantityCodec) or codec.name not in frame:
            return frame
        units = family_numbers(sizes)[frame.index]
        return frame.take(np.lexsort((codec.amounts(frame[codec.name]), units)))
