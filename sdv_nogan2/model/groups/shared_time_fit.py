"""What the time does to all families alike, as helpers for the rows that follow a sibling."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.engine.sizes import family_numbers, places_in
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.groups.history import History, last_of
from sdv_nogan2.model.groups.time_effects import Expectation, TimeEffect, add_usual
from sdv_nogan2.model.groups.time_effects_fit import FEW_TIMES, TimeEffectFitter, measures
from sdv_nogan2.model.groups.values import Values, sdtype_of_codec
from sdv_nogan2.rules.training_table import TrainingTable

_MOST_ROWS = 200_000
_MOST_EFFECTS = 16

TimeEffects = dict[tuple[str, int], TimeEffect]
"""By column, and by the number of its measure."""


def find_time_effects(
    codecs: Mapping[str, Codec], values: Values, time: Codec, sizes: np.ndarray, units: Units
) -> TimeEffects:
    """For whole families. Among many, trees learn a plain trend well enough."""
    n_rows = sizes.sum()
    rows = np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, _MOST_ROWS), replace=False))
    times = values[time.name][rows]
    if not codecs or len(np.unique(times)) <= FEW_TIMES:
        return {}
    are_dates = sdtype_of_codec(time) == "datetime"
    fitter = TimeEffectFitter(times, are_dates, family_numbers(sizes)[rows], units.take(rows))
    effects = {}
    for name, codec in codecs.items():
        for number, measure in enumerate(measures(codec, values[name][rows])):
            effect = fitter.fit(measure)
            if len(sizes) < MIN_GROUP or not effect.is_only_trend:
                effects[name, number] = effect
    strongest = sorted(effects, key=lambda key: -effects[key].at(times).var())[:_MOST_EFFECTS]
    return {key: effects[key] for key in strongest}


def net_of_time(
    history: History, effects: TimeEffects, values: Values, time: str, sizes: np.ndarray
) -> History:
    """With the persistence of what the effects leave. A reading that is off its daily cycle soon returns to it."""
    memories = dict(history.memories)
    later = np.flatnonzero(places_in(sizes))
    for (name, _), effect in effects.items():
        memory = memories.get(name)
        if memory and memory.is_stepped and memory.persistence < 1:
            left = next(measures(memory.codec, values[name])) - effect.at(values[time])
            slope = left[later] @ left[later - 1] / (left[later - 1] @ left[later - 1] + 1e-12)
            memories[name] = memory._replace(persistence=float(np.clip(slope, 0, 1)))
    return replace(history, memories=memories)


def add_time_effects(training: TrainingTable, effects: TimeEffects, time: str) -> list[int]:
    """Returns the helpers: for each effect, its size now and its change since the row before."""
    now = training.names.index(time)
    before = training.names.index(last_of(time))
    helpers = []
    for (name, number), effect in effects.items():
        if {now, before} <= training.rulers.keys() and not training.is_computed(training.names.index(name)):
            helpers += add_usual(training, f"usual {name} {number}", Expectation(effect, now))
            helpers += add_usual(training, f"usual step of {name} {number}", Expectation(effect, now, before))
    return helpers
