"""A chain that draws some columns given others, in plain floats.

A sequence asks it once for each step, so no DataFrame is made on the way.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.holding.counts import KeptCounts
from sdv_nogan2.engine.holding.rounds import Draw, Holder, row_seats
from sdv_nogan2.engine.holding.statistics import HeldStatistics
from sdv_nogan2.engine.interface import MIN_BLOCK
from sdv_nogan2.engine.marginal import Strata, block_rows
from sdv_nogan2.model.groups.values import Values, to_values
from sdv_nogan2.model.sampling.conditioner import Conditioner
from sdv_nogan2.rules.declared import Ascending
from sdv_nogan2.rules.orders import Order
from sdv_nogan2.rules.uniqueness import key_of


@dataclass(frozen=True, eq=False)
class Drawer:
    engine: Chain
    codecs: list[Codec]  # of the engine's columns, as fitted to the rows that it learnt from
    given: list[str]
    drawn: dict[str, Codec]  # as fitted to the whole table: the codes that it gives out are theirs
    statistics: HeldStatistics | None = None

    @classmethod
    def of_nothing(cls) -> "Drawer":
        return cls(Chain([], [], [], {}), [], [], {})

    @cached_property
    def names(self) -> list[str]:
        return [codec.name for codec in self.codecs]

    @cached_property
    def drawn_in_turn(self) -> dict[str, Codec]:
        names = [self.names[column] for column in self.engine.order]
        return {name: self.drawn[name] for name in names if name in self.drawn}

    @cached_property
    def orders(self) -> list[Ascending]:
        rules = [rule for rule in self.engine.rules if isinstance(rule, Order) and rule.sign > 0]
        return [Ascending((self.names[one.lesser], self.names[one.greater]), not one.ties) for one in rules]

    def draw(self, known: Values, n_rows: int, rng: np.random.Generator, is_whole: bool = False) -> Values:
        """`known` has the given columns, and any others that are settled already.

        If the rows are an `is_whole` sample of those that it learnt from, each column meets its marginal, and
        they are held to its statistics.
        """
        if not n_rows or not self.drawn:
            return {name: np.empty(n_rows) for name in self.drawn}
        known = {name: values for name, values in known.items() if name in self._columns}
        is_pinned = not known.keys().isdisjoint(self.drawn)
        meets_marginals = is_whole and not is_pinned
        n_drawn = n_rows
        if self.given:
            meets_marginals &= n_rows >= min(self.engine.n_trained / 2, MIN_BLOCK)
        elif meets_marginals:
            n_drawn = max(n_rows, min(self.engine.n_trained, MIN_BLOCK))
        drawn = self._draw_blocks(known, n_drawn, is_pinned, meets_marginals, rng)
        return {name: values[:n_rows] for name, values in drawn.items()}

    def _draw_blocks(
        self, known: Values, n_rows: int, is_pinned: bool, meets_marginals: bool, rng: np.random.Generator
    ) -> Values:
        """`is_pinned` says that some of the columns to draw are among the `known`."""
        n_blocks = -(-n_rows // block_rows(len(self.codecs)))
        all_strata = Strata.afresh(n_rows, rng)._replace(n_blocks=n_blocks)
        drawn = {name: np.empty(n_rows) for name in self.drawn}
        for block in range(n_blocks):
            strata = all_strata._replace(block=block)
            encoded = EncodedTable(self.engine.binnings, strata.n_rows)
            for name, values in known.items():
                self._know(encoded, name, values[block::n_blocks])
            if is_pinned and not self.given:
                encoded = self._conditioner.complete(encoded, np.random.SeedSequence(rng.integers(2**63)), 1)
            elif meets_marginals:
                encoded = self._held(Draw(encoded, self.engine.fill(encoded.copy(), strata, rng)), rng)
            else:
                encoded = self.engine.fill(encoded, None, rng)
            for name in self.drawn:
                drawn[name][block::n_blocks] = self._read(encoded, name)
        return drawn

    def _held(self, draw: Draw, rng: np.random.Generator) -> EncodedTable:
        if self.statistics is None:
            return draw.drawn
        counts = KeptCounts(self.engine, draw.drawn, [self._columns[name] for name in self.drawn])
        holder = Holder([self.statistics.leading(draw.drawn.n_rows)], counts, draw, rng)
        holder.hold(row_seats(self.engine, draw.asked, key_of(self.engine.rules), rng))
        return holder.draw.drawn

    def _know(self, encoded: EncodedTable, name: str, values: np.ndarray) -> None:
        """A value that the model never saw counts as a typical one if it is given, and is left open otherwise."""
        column = self._columns[name]
        codec = self.codecs[column]
        if isinstance(codec, CategoryCodec):
            segments = self._segment_values[name].get_indexer(values)
            positions = np.where(segments < 0, np.nan, segments + 0.5)
        else:
            positions = codec.locate(values) if len(codec.low) else np.full(len(values), np.nan)
            positions[np.isnan(values)] = 0.5 if codec.has_null else np.nan
            encoded.exact[column] = values
        is_unseen = np.isnan(positions)
        if name in self.given and is_unseen.any():
            positions[is_unseen] = codec.marginal.quantiles(np.array([0.5]))[0]
        encoded.bounds[column] = np.array([positions, positions])

    def _read(self, encoded: EncodedTable, name: str) -> np.ndarray:
        column = self._columns[name]
        codec = self.codecs[column]
        if isinstance(codec, CategoryCodec):
            return self._segment_values[name].to_numpy()[encoded.segments(column)]
        amounts = encoded.amounts(column, codec)
        whole = self.drawn[name]
        # Its own rows may have had too few values to show that all lie on a coarser grid.
        return whole.snap(amounts) if isinstance(whole, QuantityCodec) and whole.step > 1 else amounts

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def _segment_values(self) -> dict[str, pd.Index]:
        return {
            codec.name: pd.Index(segment_values(codec, self.drawn.get(codec.name)))
            for codec in self.codecs
            if isinstance(codec, CategoryCodec) and (codec.name in self.drawn or codec.name in self.given)
        }

    @cached_property
    def _conditioner(self) -> Conditioner:
        return Conditioner(self.engine, self.codecs)


def segment_values(codec: CategoryCodec, whole: Codec | None) -> np.ndarray:
    """The value that each segment stands for: its code in the `whole` table's codec, or else its own label."""
    labels = pd.Series(codec.labels, dtype=object)
    if whole is None:
        return labels.to_numpy(float, na_value=np.nan)
    return to_values(whole, labels)
