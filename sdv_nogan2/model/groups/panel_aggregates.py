"""Make the aggregates of a single table's units hold, once its rows are drawn."""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.sizes import family_numbers, first_rows
from sdv_nogan2.model.groups.aggregates import Aggregate
from sdv_nogan2.model.groups.family_retries import FamilyRetries
from sdv_nogan2.model.groups.panel import Panel
from sdv_nogan2.model.groups.values import Values, from_encoded


class PanelAggregates:
    def __init__(self, panel: Panel, engine: Engine, codecs: Sequence[Codec]) -> None:
        self._panel = panel
        self._aggregates = panel.aggregates
        self._engine = engine
        self._codecs = codecs
        self._columns = {codec.name: column for column, codec in enumerate(codecs)}

    def keep(
        self, drawn: EncodedTable, asked: EncodedTable, sizes: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Change the `drawn` rows in place. `asked` has them as they were before they were drawn."""
        engine = self._engine
        if not any(rule.is_between_rows for rule in engine.rules):
            retries = FamilyRetries(self._agreements(drawn, sizes), sizes)
            for rows, their_sizes in retries:
                again = asked.take(rows)
                self._panel.lay_tracks(again, their_sizes, rng)
                again = engine.fill(again, None, rng)
                kept = retries.keep(self._agreements(again, their_sizes), their_sizes)
                drawn.put(rows[kept], again.take(kept), engine.order)
        controlled = engine.order[: engine.n_joint]
        for aggregate in self._aggregates:
            if self._columns[aggregate.column] not in controlled:
                self._set_unit(aggregate, drawn, sizes)

    def _values(self, aggregate: Aggregate, encoded: EncodedTable) -> Values:
        columns = [self._columns[name] for name in (aggregate.column, *aggregate.sources)]
        return {self._codecs[one].name: from_encoded(encoded, one, self._codecs[one]) for one in columns}

    def _agreements(self, encoded: EncodedTable, sizes: np.ndarray) -> list[np.ndarray]:
        agreements = []
        for aggregate in self._aggregates:
            values = self._values(aggregate, encoded)
            agreements.append(aggregate.is_met(values, values[aggregate.column], sizes))
        return agreements

    def _set_unit(self, aggregate: Aggregate, encoded: EncodedTable, sizes: np.ndarray) -> None:
        column = self._columns[aggregate.column]
        codec = self._codecs[column]
        values = self._values(aggregate, encoded)
        units = family_numbers(sizes)
        computed = aggregate.compute(values, units, values[aggregate.column][first_rows(sizes)])[units]
        if isinstance(codec, QuantityCodec):
            _replace(encoded, column, codec.locate(computed), computed)
        else:
            _replace(encoded, column, computed + 0.5, None)
        self._compute_from(column, encoded)

    def _compute_from(self, source: int, encoded: EncodedTable) -> None:
        """Whatever rules compute from a column that has changed."""
        changed = {source}
        aggregated = {self._columns[aggregate.column] for aggregate in self._aggregates}
        for column in [one for one in self._engine.order if one not in aggregated]:
            for rule in self._engine.rules:
                if column not in rule.results or changed.isdisjoint(rule.columns):
                    continue
                without = encoded.copy()
                for cells in (without.positions, without.bounds, without.exact):
                    cells.pop(column, None)
                if (solved := rule.solve(column, without)) is not None:
                    _replace(encoded, column, *solved)
                    changed.add(column)


def _replace(encoded: EncodedTable, column: int, positions: np.ndarray, amounts: np.ndarray | None) -> None:
    """Change placed cells, but for those whose new position is NaN."""
    rows = np.flatnonzero(~np.isnan(positions))
    changed = EncodedTable(encoded.binnings, len(rows), {column: positions[rows]})
    if amounts is not None:
        changed.exact[column] = amounts[rows]
    encoded.put(rows, changed, [column])
