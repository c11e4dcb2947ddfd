"""The columns that have totals, and those totals restated over the columns' levels."""

import numpy as np

from sdv_nogan2.engine.calibration.seeding import CellMargin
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
        for margin in totals.margins:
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
        """The margins, then the means. If there are only means, a margin of one entry holds the total."""
        margins = [self._of_margin(margin) for margin in self._totals.margins]
        if not margins:
            one_label = np.zeros(len(self.levels[0]), int)
            margins.append(CellMargin("All rows", [""], [0], [one_label], np.ones(1)))
        return margins + [self._of_statistic(statistic) for statistic in self._totals.statistics]

    def _place(self, label: object) -> int:
        return self.training.names.index(str(label))

    def _axis(self, label: object) -> int:
        return self.columns.index(self._place(label))

    def _of_margin(self, margin: Margin) -> CellMargin:
        axes = [self._axis(column) for column in margin.columns]
        labels = [one.index_of(self.examples[str(one.column)]) for one in margin.labels]
        scale = 1 if self._totals.has_counts else self._totals.total
        return CellMargin(margin.name, margin.entry_names, axes, labels, margin.targets / scale, margin.grid)

    def _of_statistic(self, statistic: Statistic) -> CellMargin:
        """A sum is the mean of its values times the number of rows."""
        axis = self._axis(statistic.column)
        means = means_of(self.levels[axis], self.training.codecs[self.columns[axis]])
        amounts = statistic.values(means)
        if not statistic.is_mean:
            amounts = amounts * self._totals.total
        labels = np.where(np.isnan(amounts), -1, 0)
        target = np.array([statistic.amount])
        return CellMargin(statistic.name, [""], [axis], [labels], target, amounts=np.nan_to_num(amounts))
