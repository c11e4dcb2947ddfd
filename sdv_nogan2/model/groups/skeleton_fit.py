"""Learn what the series of a `Skeleton` share, and what each has of its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.engine.sizes import family_numbers, first_rows, places_in
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.encoding import EngineInput
from sdv_nogan2.model.groups.copies import are_equal
from sdv_nogan2.model.groups.history import go_one_way
from sdv_nogan2.model.groups.innovations import Innovations
from sdv_nogan2.model.groups.panel import Panel
from sdv_nogan2.model.groups.skeleton import OneWay, Skeleton
from sdv_nogan2.model.groups.skeleton_search import RealSeries, find_series
from sdv_nogan2.model.groups.usual_fit import add_usual_columns
from sdv_nogan2.model.groups.values import to_values
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.training_table import Column, TrainingTable

_FEWEST_STRETCHES = 24
_STRETCHES_OF_A_SERIES = 6


class SkeletonFit:
    """As `PanelFit`, for series that are about nobody."""

    def __init__(
        self, training: TrainingTable, series: RealSeries, shown: Sequence[int], is_public: bool
    ) -> None:
        """The facts of series that are known to be public are kept too, as a county's area is."""
        self._training = training
        self._series = series
        self._sizes = np.bincount(series.of_rows)
        self._clocks = list(series.clocks)
        if len(series.clocks) > 1:
            times = pd.Series(series.times, name="time in years")
            self._clocks.insert(
                0, training.add_whole(Column(times, Description("numerical", is_computed=True)))
            )
        self._known = [*series.keys, *self._clocks]
        if is_public:
            self._known += [column for column in shown if column not in self._known and self._is_fact(column)]
        self._free = [column for column in shown if column not in self._known]
        for column in self._known:
            values, description = training.columns[column]
            training.columns[column] = Column(values, replace(description, is_public=True))
            training.recode(
                column, fit_codec(*training.columns[column], training.all_units, training.formatting)
            )

    @classmethod
    def search(
        cls, training: TrainingTable, n_shown: int, protection: Protection, settings: Settings
    ) -> "SkeletonFit | None":
        if training.all_units.repeat:
            return None
        shown = {
            column: codec
            for column, codec in enumerate(training.codecs[:n_shown])
            if not protection[codec.name]
        }
        public = [
            column for column, codec in shown.items() if codec.name in (*protection.things, *settings.public)
        ]
        series = find_series(training, shown, public, settings.time)
        if series is None:
            return None
        return cls(training, series, list(shown), set(series.keys) <= set(public))

    @property
    def order(self) -> np.ndarray:
        return self._series.order

    @property
    def sizes(self) -> np.ndarray:
        return self._sizes

    def _values(self, column: int) -> np.ndarray:
        return to_values(self._training.codecs[column], self._training.columns[column].values)

    def _is_fact(self, column: int) -> bool:
        values = self._values(column)[self.order]
        return bool(are_equal(values, np.repeat(values[first_rows(self._sizes)], self._sizes)).all())

    def finish(self) -> Panel:
        series = self._series
        time = self._clocks[0]
        add_usual_columns(self._training, time, self._free, series.of_rows, series.keys)
        self._add_one_ways(time)

        _, firsts, ticks = np.unique(series.times, return_index=True, return_inverse=True)
        cells = _without_repeats(series.of_rows * len(firsts) + ticks, len(self._sizes) * len(firsts))
        order = np.argsort(cells, kind="stable")
        of_rows, ticks = np.divmod(cells[order], len(firsts))
        examples = series.order[first_rows(self._sizes)][of_rows]
        known = {column: self._values(column)[examples] for column in self._known}
        known |= {column: self._values(column)[firsts[ticks]] for column in self._clocks}
        return Panel(time, None, None, [], skeleton=Skeleton(known, np.bincount(of_rows), order, series.keys))

    def _add_one_ways(self, time: int) -> None:
        training = self._training
        for column in training.rulers.keys() & self._free:
            steps = np.diff(self._values(column)[self.order])[places_in(self._sizes)[1:] > 0]
            if go_one_way(steps[~np.isnan(steps)]) and not training.is_computed(column):
                training.rules.append(OneWay(column, time, self._series.keys, bool(np.nanmax(steps) > 0)))

    def adapt(self, engine_input: EngineInput) -> EngineInput:
        engine_input.encoded.units = self._stretches()
        rulers = self._training.rulers
        numbers = [
            column for column in self._free if column in rulers and rulers[column].marginal.is_range.any()
        ]
        return engine_input._replace(smoothest=sorted(numbers, key=self._roughness))

    def _roughness(self, column: int) -> float:
        ranks = pd.Series(self._values(column)[self.order]).rank(pct=True)
        return float(np.nan_to_num(ranks.diff()[places_in(self._sizes) > 0].abs().mean(), nan=1))

    def _stretches(self) -> Units:
        """Stretches of time. A pattern must hold in several, or the model would learn the real series by heart."""
        sizes = self._sizes
        n_each = max(_STRETCHES_OF_A_SERIES, -(-_FEWEST_STRETCHES // len(sizes)))
        stretches = np.empty(len(self.order), np.intp)
        stretches[self.order] = family_numbers(sizes) * n_each + places_in(sizes) * n_each // np.repeat(
            sizes, sizes
        )
        return Innovations.of(Units.labelled(stretches[self._training.rows]))


def _without_repeats(cells: np.ndarray, n_cells: int) -> np.ndarray:
    """The few rows that have another's series and time are slips. They move to cells that are empty, if any are."""
    repeats = np.flatnonzero(pd.Index(cells).duplicated())
    empty = np.setdiff1d(np.arange(min(n_cells, 2 * len(cells))), cells)[: len(repeats)]
    moved = cells.copy()
    moved[repeats[: len(empty)]] = empty
    return moved
