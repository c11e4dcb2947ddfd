"""Shares of rows by hour of the day and by weekday, in local time."""

from collections.abc import Iterator, Mapping

import numpy as np

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.evaluation.comparison.report.aggregates import BinnedAxis, ShareView, share_views
from sdv_nogan2.evaluation.encoding import Column
from sdv_nogan2.evaluation.rows import EncodedRows

_WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
_MAX_DATES = 4


def time_profiles(
    columns: list[Column],
    real: EncodedRows,
    synthetic: dict[str, EncodedRows],
    copied_from: Mapping[str, EncodedRows],
) -> Iterator[tuple[str, ShareView]]:
    """A title and a view for the hours and the weekdays of each of the first date columns, where they vary."""
    step = 1 if len(real.units) >= 24 * 4 * MIN_GROUP else 3
    hours = BinnedAxis(
        [*(f"{hour}:00" for hour in range(0, 24, step)), "(missing)"], np.arange(step, 24, step)
    )
    weekdays = BinnedAxis([*_WEEKDAYS, "(other)", "(missing)"], kept=np.arange(7))
    dates = [place for place, column in enumerate(columns) if column.sdtype == "datetime"]
    for place in dates[:_MAX_DATES]:
        parts = {
            rows: _hours_and_weekdays(columns[place], place, rows)
            for rows in {real, *synthetic.values(), *copied_from.values()}
        }
        views = share_views(
            [hours, weekdays],
            [(0,), (1,)],
            parts[real],
            {label: parts[rows] for label, rows in synthetic.items()},
            {label: parts[rows] for label, rows in copied_from.items()},
        )
        for part, view, values in zip(("hour", "weekday"), views, parts[real].values.T, strict=True):
            if np.fmin.reduce(values) < np.fmax.reduce(values) and view.real.any():
                yield f"{columns[place].name} by {part}", view


def _hours_and_weekdays(column: Column, place: int, rows: EncodedRows) -> EncodedRows:
    clock = column.stamps(rows.values[:, place]).dt
    return EncodedRows(np.array([clock.hour, clock.weekday], float).T, rows.owners.get(place, rows.units))
