"""A single table with several rows for each unit.

The unit is the parent, and its own columns are drawn first. Its times, and the columns of any groups within it, are
settled next, and so is a track for each column that persists. Any engine then draws the rows given all that, so
marginals and totals hold as they do for lone rows. Series that are about nobody have a skeleton in place of units.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.engine.counts.tracks import Track
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import BlockLayout, Engine
from sdv_nogan2.engine.sizes import family_numbers, places_in
from sdv_nogan2.model.groups.aggregates import Aggregate
from sdv_nogan2.model.groups.panel_times import PanelTimes
from sdv_nogan2.model.groups.skeleton import Skeleton


@dataclass(frozen=True, eq=False)
class Panel:
    time: int | None  # the column that a unit's rows are in order of
    times: PanelTimes | None  # if a unit has one row at a time
    inner_key: str | None  # the made-up column that groups some of a unit's rows, as an order's number does
    inner: list[int]  # the columns that are constant within such a group
    aggregates: Sequence[Aggregate] = ()
    place: int | None = None  # a helper that counts a unit's rows, where no time does
    skeleton: Skeleton | None = None
    tracks: dict[int, Track] = field(default_factory=dict)

    @property
    def leading(self) -> list[int]:
        """The columns that it settles, which should come right after the unit's own."""
        if self.skeleton:
            return list(self.skeleton.known)
        if self.place is not None:
            return [self.place]
        if self.times and not self.inner:
            return self.times.columns
        return self.inner

    def settle(
        self,
        encoded: EncodedTable,
        engine: Engine,
        codecs: list[Codec],
        layout: BlockLayout,
        groups: np.ndarray | None,
        rng: np.random.Generator,
    ) -> None:
        """`groups` number the inner key's values, in the first rows. A column that totals control is left to them."""
        sizes = np.asarray(layout.sizes)
        if self.skeleton:
            self.skeleton.settle(encoded, codecs, np.asarray(layout.cells))
        if self.place is not None:
            places = places_in(sizes).astype(float)
            encoded.know(self.place, codecs[self.place].locate(places), places)
        if self.times and self.times.columns[0] not in encoded.bounds:
            self.times.lay_out(encoded, codecs, sizes, rng)
        if groups is not None:
            self._settle_inner(encoded, engine, groups, rng)
        self.lay_tracks(encoded, sizes, rng)
        for column, track in self.tracks.items():
            if self.skeleton and track.is_ordered:
                self.skeleton.centre(encoded.noise[column], layout)

    def lay_tracks(self, encoded: EncodedTable, sizes: np.ndarray, rng: np.random.Generator) -> None:
        places = places_in(sizes)
        encoded.noise = {column: track.draw(places, rng) for column, track in self.tracks.items()}

    def _settle_inner(
        self, encoded: EncodedTable, engine: Engine, groups: np.ndarray, rng: np.random.Generator
    ) -> None:
        inner = [column for column in self.inner if column not in encoded.bounds]
        if not inner:
            return
        head = engine.head(max(engine.n_joint, *(engine.order.index(column) + 1 for column in inner)))
        firsts = np.r_[np.flatnonzero(np.diff(groups, prepend=-1)), np.arange(len(groups), encoded.n_rows)]
        drawn = head.fill(encoded.take(firsts), None, rng)
        drawn = drawn.take(np.searchsorted(firsts, np.arange(encoded.n_rows), "right") - 1)
        for column in inner:
            encoded.know(column, drawn.positions[column], drawn.exact.get(column))

    def in_order(self, frame: pd.DataFrame, codecs: list[Codec], layout: BlockLayout) -> pd.DataFrame:
        """Finished rows, indexed by their place in the block, with each unit's in order of time."""
        if self.skeleton:
            return frame.take(self.skeleton.real_order(frame.index.to_numpy(), np.asarray(layout.cells)))
        codec = None if self.time is None else codecs[self.time]
        if not isinstance(codec, QuantityCodec) or codec.name not in frame:
            return frame
        units = family_numbers(np.asarray(layout.sizes))[frame.index]
        return frame.take(np.lexsort((codec.amounts(frame[codec.name]), units)))
