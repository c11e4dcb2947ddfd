"""A table of series that are about nobody: one long series, or one for each place or product.

Which series has a row at which time is no secret, so samples keep just that, and draw every other column afresh.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import BlockLayout
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.sizes import places_in, rows_of
from sdv_nogan2.engine.units import MIN_GROUP


class Skeleton(NamedTuple):
    """Its rows come series by series, each in order of time."""

    known: dict[
        int, np.ndarray
    ]  # by column, as `values.to_values` has them: names, times and the series' facts
    sizes: np.ndarray
    real_places: np.ndarray  # of its rows in the real table
    keys: Sequence[int] = ()  # the columns that name a series

    @property
    def n_rows(self) -> int:
        return len(self.real_places)

    def lay_out(self, n_rows: int, rng: np.random.Generator) -> BlockLayout:
        """Whole copies of it, enough for so many rows. Its `cells` are the skeleton's rows."""
        n_copies = -(-n_rows // self.n_rows)
        series = np.concatenate([rng.permutation(len(self.sizes)) for _ in range(n_copies)])
        rows = rows_of(series, self.sizes)
        return BlockLayout(Strata.afresh(len(rows), rng), self.sizes[series], rows)

    def settle(self, encoded: EncodedTable, codecs: Sequence[Codec], rows: np.ndarray) -> None:
        for column, values in self.known.items():
            codec = codecs[column]
            if isinstance(codec, QuantityCodec):
                encoded.know(column, np.nan_to_num(codec.locate(values), nan=0.5)[rows], values[rows])
            else:
                encoded.know(column, np.nan_to_num(values[rows]) + 0.5)

    def centre(self, noise: np.ndarray, layout: BlockLayout) -> None:
        """Take from a track, in place, its level in each series and its slope in time. The model has those already."""
        sizes = np.asarray(layout.sizes)
        if sizes.mean() < MIN_GROUP:
            return
        places = places_in(sizes) - np.repeat(sizes - 1, sizes) / 2
        copies = np.arange(len(places)) // self.n_rows
        scores = noise[0]
        slopes = np.bincount(copies, scores * places) / np.bincount(copies, places**2)
        scores -= slopes[copies] * places
        for labels in [self.known[key][layout.cells] for key in self.keys] or [copies]:
            scores -= pd.Series(scores).groupby([copies, labels]).transform("mean").to_numpy()

    def real_order(self, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Sorts the rows at these `places` of a block as the real ones came, one copy after another."""
        return np.lexsort((self.real_places[rows[places]], places // self.n_rows))


@dataclass(frozen=True, eq=False)
class OneWay(Rule):
    """A number that never falls along a series, as a count of cases so far; or one that never rises."""

    column: int
    time: int
    keys: Sequence[int]
    is_rising: bool

    is_between_rows = True

    @property
    def columns(self) -> Sequence[int]:
        return (self.column,)

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.column]} never {'falls' if self.is_rising else 'rises'} over time"

    def spread(self, column: int, encoded: EncodedTable, positions: np.ndarray) -> np.ndarray:
        """A series' values are sorted along it."""
        rows = np.flatnonzero(positions >= encoded.binnings[column].marginal.has_null)
        series = [np.floor(encoded.settled(key)[rows]) for key in self.keys]
        values = positions[rows] if self.is_rising else -positions[rows]
        in_time = rows[np.lexsort([encoded.settled(self.time)[rows], *series])]
        arranged = positions.copy()
        arranged[in_time] = positions[rows[np.lexsort([values, *series])]]
        return arranged
