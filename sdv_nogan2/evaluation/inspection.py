"""The columns that an analyst would add before looking for fakes: calendar parts, durations, digits, arithmetic.

Nothing here uses the synthesizers' own search for rules, so it can show what that search has missed.
"""

from itertools import combinations

import numpy as np

from sdv_nogan2.evaluation.encoding import DAY, Column, at_most
from sdv_nogan2.evaluation.relations import Relations

_LEARNING_ROWS = 2000
_MAX_DATES = 6
_MAX_PLACES = 3


class Inspector:
    """Decides from the `real` matrix what to add, and then adds the same to any table."""

    def __init__(self, columns: list[Column], real: np.ndarray, seed: int) -> None:
        real = np.random.default_rng(seed).permutation(at_most(real, _LEARNING_ROWS, seed))
        self._columns = columns
        self._dates = [j for j, column in enumerate(columns) if column.sdtype == "datetime"][:_MAX_DATES]
        self._numbers = [j for j, column in enumerate(columns) if column.holds_numbers]
        self._endings = [
            (j, *ending)
            for j, column in enumerate(columns)
            if column.sdtype == "numerical"
            for ending in _endings(real[:, j])
        ]
        self._relations = Relations(self._amounts(real))

    def added(self, rows: np.ndarray) -> np.ndarray:
        """(rows, added columns), all of them numbers. There may be none."""
        added = self._durations(rows) + self._relations.remainders(self._amounts(rows))
        added += [np.round(rows[:, j] * 10**places) % modulus for j, places, modulus in self._endings]
        for j in self._dates:
            clock = self._columns[j].stamps(rows[:, j]).dt
            minutes = clock.minute + clock.second / 60
            added += [clock.hour + minutes / 60, minutes, minutes % 5, clock.second]
            added += [clock.weekday, clock.day, clock.days_in_month - clock.day, clock.month]
        return np.array(added, float).reshape(-1, len(rows)).T

    def _durations(self, rows: np.ndarray) -> list[np.ndarray]:
        return [(rows[:, end] - rows[:, start]) / DAY for start, end in combinations(self._dates, 2)]

    def _amounts(self, rows: np.ndarray) -> np.ndarray:
        """(amounts, rows): whatever can take part in arithmetic."""
        numbers = [self._columns[j].numbers(rows[:, j]) for j in self._numbers]
        return np.array(numbers + self._durations(rows)).reshape(-1, len(rows))


def _endings(values: np.ndarray) -> list[tuple[int, int]]:
    """The column's decimal places, with each power of ten that its values go round several times."""
    values = values[~np.isnan(values)]
    for places in range(_MAX_PLACES + 1 if len(values) else 0):
        ticks = values * 10**places
        if np.mean(np.abs(ticks - ticks.round()) < 1e-4) > 0.95:
            low, high = np.quantile(ticks, [0.05, 0.95])
            return [(places, 10**digits) for digits in range(1, 5) if 4 * 10**digits < high - low]
    return []
