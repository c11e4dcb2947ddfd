"""The encoded rows of one block: ask for them, fill them, and hold them to the real table's statistics."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.holding.counts import KeptCounts
from sdv_nogan2.engine.holding.rounds import Draw, Holder, Seats, row_seats
from sdv_nogan2.engine.interface import BlockLayout
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.sizes import family_numbers, rows_of
from sdv_nogan2.model.groups.panel_aggregates import PanelAggregates
from sdv_nogan2.model.groups.skeleton import OneWay
from sdv_nogan2.model.holding import Show
from sdv_nogan2.rules.uniqueness import key_of

if TYPE_CHECKING:
    from sdv_nogan2.model.table import TableModel


@dataclass(frozen=True)
class BlockDrawer:
    model: "TableModel"
    layout: BlockLayout
    groups: np.ndarray | None  # numbers the values of a panel's inner key, in the first rows

    def ask(self, rng: np.random.Generator) -> EncodedTable:
        """Rows that know all that their unit settles."""
        model = self.model
        encoded = model.engine.ask(self.layout, model.grouping, rng)
        if model.panel and self.layout.sizes is not None:
            model.panel.settle(encoded, model.engine, model.codecs, self.layout, self.groups, rng)
        return encoded

    def draw(self, rng: np.random.Generator) -> Draw:
        model = self.model
        sizes = self.layout.sizes
        asked = self.ask(rng)
        drawn = model.engine.fill(asked.copy(), self.layout.strata, rng)
        if model.panel and model.panel.aggregates and sizes is not None:
            PanelAggregates(model.panel, model.engine, model.codecs).keep(drawn, asked, sizes, rng)
        return Draw(asked, drawn)

    def hold(self, draw: Draw, show: Show, rng: np.random.Generator) -> Draw:
        """Whole units are exchanged first, since no exchange of rows could change what a unit settles."""
        model = self.model
        sizes = self.layout.sizes
        n_units = draw.drawn.n_rows if sizes is None else len(sizes)
        targets = model.holding.targets(n_units, show)
        if not targets:
            return draw
        holder = Holder(targets, KeptCounts(model.engine, draw.drawn, range(model.n_shown)), draw, rng)
        key = key_of(model.engine.rules)
        # Units must together fill the cells of any totals, and keep any key.
        if sizes is not None and self.layout.cells is None and not key:
            holder.hold(self._unit_seats(sizes, rng))
        is_sorted = any(isinstance(rule, OneWay) for rule in model.engine.rules)
        if not (model.panel and model.panel.aggregates) and not is_sorted:
            holder.hold(row_seats(model.engine, holder.draw.asked, key, rng))
        return holder.draw

    def _unit_seats(self, sizes: np.ndarray, rng: np.random.Generator) -> Seats:
        def redraw(_: Draw, places: np.ndarray) -> Draw:
            layout = BlockLayout(Strata.rough(int(sizes[places].sum())), sizes[places])
            return replace(self, layout=layout, groups=self._groups_of(places, sizes)).draw(rng)

        # The groups within a unit belong to its place, so only its own twins can take that.
        kinds = sizes if self.groups is None else np.arange(len(sizes))
        return Seats(sizes, kinds, redraw)

    def _groups_of(self, places: np.ndarray, sizes: np.ndarray) -> np.ndarray | None:
        if self.groups is None:
            return None
        lone = len(self.groups) + np.arange(sizes.sum() - len(self.groups))
        groups = np.r_[self.groups, lone][rows_of(places, sizes)]
        is_new = (np.diff(groups, prepend=-1) != 0) | (
            np.diff(family_numbers(sizes[places]), prepend=-1) != 0
        )
        return np.cumsum(is_new) - 1
