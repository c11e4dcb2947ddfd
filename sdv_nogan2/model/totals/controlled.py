"""The columns that have totals, and those totals restated over the columns' levels."""

from dataclasses import replace

import numpy as np

from sdv_nogan2.engine.calibration.cell_margins import CellMargin
from sdv_nogan2.engine.counts.ordering import with_inputs
from sdv_nogan2.ipf.totals import Margin, Marginals, MarginLabels, Statistic
from sdv_nogan2.model.totals.levels import examples_of, levels_of, make_levels, means_of
from sdv_nogan2.rules.training_table import TrainingTable


class ControlledColumns:
    """Each is an axis of the calibration, and a *cell* has one level of each.

    `columns` and `levels` go by axis. `examples` has a value of each level, under the column's name.
    """

    def __init__(self, training: TrainingTable, totals: Marginals) -> None:
        self.training = training
        self._totals = totals
        averaged = [self._place(statistic.column) for statistic in totals.statistics]
        # Two margins may cut one column differently, so a column has a labelling for each margin that it is in.
        self._labellings: dict[int, list[MarginLabels]] = {column: [] for column in averaged}
        for margin in (*totals.margins, *(statistic.by for statistic in totals.statistics)):
            for labels in margin.labels:
                self._labellings.setdefault(self._place(labels.column), []).append(labels)
        self.columns = list(self._labellings)
        self.levels = [
            make_levels(column, training.codecs[column], labellings, has_mean=column in averaged)
            for column, labellings in self._labellings.items()
        ]
        self.examples = {
            training.names[levels.column]: examples_of(levels, training.codecs[levels.column])
            for levels in self.levels
        }

    def drawing_order(self) -> list[int]:
        """Known values lead, so that only the ranges have anything to draw."""

        def rank(column: int) -> tuple[bool, int, str]:
            marginal = self.training.codecs[column].marginal
            return bool(marginal.is_range.any()), len(marginal), self.training.names[column]

        return with_inputs(self.training.rules, sorted(self.columns, key=rank))

    def real_cells(self) -> np.ndarray:
        """The level of each training row, or -1: (axes, rows)."""
        training = self.training
        found = [
            levels_of(training.values[column], levels, training.codecs[column], self._labellings[column])
            for column, levels in zip(self.columns, self.levels, strict=True)
        ]
        return np.array(found)

    def cell_margins(self) -> list[CellMargin]:
        """The margins, then the means and sums. If none holds every row, a margin of one entry does."""
        margins = [self._of_margin(margin) for margin in self._totals.margins]
        if not any(margin.holds_every_row for margin in margins):
            one_label = np.zeros(len(self.levels[0]), int)
            margins.insert(0, CellMargin("All rows", [""], [0], [one_label], np.ones(1)))
        return margins + [self._of_statistic(statistic) for statistic in self._totals.statistics]

    def _place(self, label: object) -> int:
        return self.training.names.index(str(label))

    def _axis(self, label: object) -> int:
        return self.columns.index(self._place(label))

    def _of_margin(self, margin: Margin) -> CellMargin:
        """With no counts among the totals, a margin's figures are shares."""
        total = self._totals.total
        if self._totals.has_counts or margin.groups is not None:
            return self._restated(margin, total)
        return self._restated(replace(margin, figures=margin.figures * (1 / total)), 1.0)

    def _restated(self, margin: Margin, total: float) -> CellMargin:
        figures = margin.figures
        return CellMargin(
            margin.name,
            margin.entry_names,
            [self._axis(column) for column in margin.columns],
            [one.index_of(self.examples[str(one.column)]) for one in margin.labels],
            figures.targets,
            margin.grid,
            intervals=np.array([figures.low, figures.high]),
            total=total,
            groups=margin.groups,
            is_partial=margin.is_partial,
        )

    def _of_statistic(self, statistic: Statistic) -> CellMargin:
        """Its column is a first axis, with one label for all the levels that count."""
        axis = self._axis(statistic.column)
        means = means_of(self.levels[axis], self.training.codecs[self.columns[axis]])
        amounts = statistic.values(means)
        groups = self._restated(statistic.by, self._totals.total)
        return replace(
            groups,
            name=statistic.name,
            axes=[axis, *groups.axes],
            labels=[np.where(np.isnan(amounts), -1, 0), *groups.labels],
            grid=statistic.by.grid[None],
            amounts=np.nan_to_num(amounts),
            is_sum=not statistic.is_mean,
        )
