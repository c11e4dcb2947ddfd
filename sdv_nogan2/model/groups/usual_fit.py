"""Give the columns of one table their `Usual` helpers."""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.model.groups.time_effects import Expectation, add_usual
from sdv_nogan2.model.groups.time_effects_fit import FEW_TIMES, TimeEffectFitter, group_means, measures
from sdv_nogan2.model.groups.values import sdtype_of_codec, to_values
from sdv_nogan2.rules.training_table import TrainingTable


def add_usual_columns(
    training: TrainingTable,
    time: int,
    columns: Sequence[int],
    series: np.ndarray,
    keys: Sequence[int] | None = None,
) -> None:
    """Series that are about nobody have `keys`, or else an empty list, and each key's labels then get their levels."""

    def read(column: int) -> np.ndarray:
        return to_values(training.codecs[column], training.columns[column].values)

    times = read(time)
    if keys is None and len(np.unique(times)) <= FEW_TIMES:
        return
    are_dates = sdtype_of_codec(training.codecs[time]) == "datetime"
    fitter = TimeEffectFitter(times, are_dates, series, training.all_units)
    segments = {
        key: training.codecs[key].encode(training.columns[key].values).astype(np.intp) for key in keys or ()
    }
    for column in [column for column in columns if not training.is_computed(column)]:
        for number, values in enumerate(measures(training.codecs[column], read(column))):
            effect = fitter.fit(values)
            if keys is None and effect.is_only_trend:
                continue
            levels = _levels(values - effect.at(times), segments)
            name = f"usual {training.names[column]}" + "'" * number
            add_usual(training, name, Expectation(effect, time, None, levels))


def _levels(residuals: np.ndarray, segments: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    levels = {}
    for key, of_rows in segments.items():
        is_common = np.bincount(of_rows, ~np.isnan(residuals)) >= MIN_GROUP
        levels[key] = group_means(of_rows, residuals) * is_common
        residuals = residuals - levels[key][of_rows]
    return levels
