"""Numbers that name the subjects of a panel, though their heading says nothing and they fix no fact."""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.hints import names_a_measure, names_a_time
from sdv_nogan2.columns.people.facts import Sample
from sdv_nogan2.columns.people.profile import MIN_LEVELS, Profile
from sdv_nogan2.columns.people.public import are_times
from sdv_nogan2.engine.units import Units

_FULL = 0.5
"""Of all combinations of a subject and a time."""

_ALIKE = 0.3
_SMOOTH = 0.5


def names_subjects(profile: Profile, sample: Sample) -> bool:
    """Whether each whole number has one row at each time, and rows that are alike in a way of their own.

    An age has one row in each year of a life table too, but is much like the next age.
    """
    column = sample.profiles.index(profile)
    n_values = sample.n_values[column]
    is_listed = MIN_LEVELS <= n_values <= len(sample.rows) / 2 and not sample.has_null[column]
    if not is_listed or not profile.is_quantity or _is_time(column, sample) or names_a_measure(profile.name):
        return False
    if (sample.amounts(column) % 1).any():
        return False
    subjects = Units.labelled(sample.codes[column])
    times = [other for other in range(len(sample.profiles)) if _is_wave(other, subjects, sample)]
    if not times:
        return False
    in_order = np.argsort(sample.amounts(column)[subjects.first_rows])
    figures = [
        other
        for other, one in enumerate(sample.profiles)
        if one.is_quantity and other not in (column, *times)
    ]
    differ = False
    for figure in figures:
        ranks = _ranks_at_their_time(figure, times[0], sample)
        means = np.bincount(subjects.of_rows, ranks) / subjects.sizes
        alike = subjects.persistence(np.rint(ranks * 100).astype(np.intp), ordered=True)
        is_own = subjects.count(sample.codes[figure] + 1).sum() > len(subjects)
        if is_own and alike > _ALIKE and np.mean(np.diff(means[in_order]) ** 2) < _SMOOTH * means.var():
            return False
        differ |= alike > _ALIKE
    return differ


def _is_time(column: int, sample: Sample) -> bool:
    profile = sample.profiles[column]
    return (
        profile.is_date
        or names_a_time(profile.name)
        or (profile.is_quantity and are_times(sample.amounts(column)))
    )


def _is_wave(column: int, subjects: Units, sample: Sample) -> bool:
    n_rows = len(sample.rows)
    n_cells = float(len(subjects)) * sample.n_values[column] * n_rows / len(sample.profiles[column].codes)
    if n_rows < _FULL * n_cells or not _is_time(column, sample):
        return False
    return subjects.count(sample.codes[column] + 1).sum() == n_rows


def _ranks_at_their_time(figure: int, time: int, sample: Sample) -> np.ndarray:
    """From 0 to 1, with a null in the middle."""
    return pd.Series(sample.amounts(figure)).groupby(sample.codes[time]).rank(pct=True).fillna(0.5).to_numpy()
