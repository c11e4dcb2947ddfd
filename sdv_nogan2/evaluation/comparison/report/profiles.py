"""Shares of rows by hour of the day and by weekday, in local time."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from sdv_nogan2.evaluation.comparison.report.bins import MISSING, OTHER, UNITS_PER_BIN, BinnedAxis
from sdv_nogan2.evaluation.comparison.report.shares import PlottedTables, ShareView, share_views
from sdv_nogan2.evaluation.inputs.encoding import ScoredColumn, places_of_sdtype
from sdv_nogan2.evaluation.inputs.rows import EncodedRows

_WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
_MAX_DATES = 4


def time_profiles(columns: list[ScoredColumn], tables: PlottedTables) -> Iterator[tuple[str, ShareView]]:
    """A title and a view for the hours and the weekdays of each of the first date columns, where they vary."""
    weekdays = BinnedAxis([*_WEEKDAYS, OTHER, MISSING], kept=np.arange(7))
    axes = [_hours_axis(len(tables.real.units)), weekdays]
    for place in places_of_sdtype(columns, "datetime")[:_MAX_DATES]:
        column = columns[place]
        clocks = tables.converted(partial(_hours_and_weekdays, column, place))
        views = share_views(axes, [(0,), (1,)], clocks)
        for part, view, values in zip(("hour", "weekday"), views, clocks.real.values.T, strict=True):
            varies = np.fmin.reduce(values) < np.fmax.reduce(values)
            if varies and view.real.any():
                yield f"{column.name} by {part}", view


def _hours_axis(n_units: int) -> BinnedAxis:
    """A bin for each hour, or for every three if that would leave too few units in each."""
    step = 1 if n_units >= 24 * UNITS_PER_BIN else 3
    labels = [f"{hour}:00" for hour in range(0, 24, step)]
    return BinnedAxis([*labels, MISSING], edges=np.arange(step, 24, step))


def _hours_and_weekdays(column: ScoredColumn, place: int, rows: EncodedRows) -> EncodedRows:
    clock = column.stamps(rows.values[:, place]).dt
    return EncodedRows(np.array([clock.hour, clock.weekday], float).T, rows.parties_of(place))
