"""The columns that an analyst would add before looking for fakes: calendar parts, durations, digits, arithmetic.

Nothing here uses the synthesizers' own search for rules, so it can show what that search has missed.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from sdv_nogan2.evaluation.boosting import detection, most_rows
from sdv_nogan2.evaluation.encoding import DAY, Column, at_most
from sdv_nogan2.evaluation.relations import Relations
from sdv_nogan2.evaluation.rows import EncodedRows

_LEARNING_ROWS = 2000
_MAX_DATES = 6
_MAX_PLACES = 3
# Chance takes Kuiper's statistic past this many times its scale in under one column of 10,000.
_CLEAR = 2.6
_NOTABLE = 0.05  # of the rows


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

    def added(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Columns of numbers, each under a name that reads in a sentence. There may be none."""
        added = self._durations(rows) | self._relations.remainders(self._amounts(rows))
        for j, places, digits in self._endings:
            ending = "digit" if digits == 1 else f"{digits} digits"
            added[f"the last {ending} of {self._columns[j].name}"] = (
                np.round(rows[:, j] * 10**places) % 10**digits
            )
        for j in self._dates:
            clock = self._columns[j].stamps(rows[:, j]).dt
            minutes = clock.minute + clock.second / 60
            parts = {
                "time of day": clock.hour + minutes / 60,
                "minutes": minutes,
                "five-minute slots": minutes % 5,
                "seconds": clock.second,
                "weekday": clock.weekday,
                "day of the month": clock.day,
                "month ends": clock.days_in_month - clock.day,
                "month": clock.month,
            }
            added |= {
                f"the {part} of {self._columns[j].name}": one.to_numpy(float) for part, one in parts.items()
            }
        return added

    def _durations(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return {
            f"({self._columns[end].name} - {self._columns[start].name})": (rows[:, end] - rows[:, start])
            / DAY
            for start, end in combinations(self._dates, 2)
        }

    def _amounts(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Whatever can take part in arithmetic."""
        numbers = {self._columns[j].name: self._columns[j].numbers(rows[:, j]) for j in self._numbers}
        return numbers | self._durations(rows)

    def inspect(self, real: EncodedRows, synthetic: EncodedRows, seed: int) -> tuple[float | None, list[str]]:
        """Detection with the added columns, or None if none varies; and those that clearly differ, worst first."""
        real, synthetic = (rows.thinned(most_rows(len(self._columns)), seed) for rows in (real, synthetic))
        both = np.vstack([real.values, synthetic.values])
        added = {name: one for name, one in self.added(both).items() if len(np.unique(one)) > 1}
        if not added:
            return None, []
        halves = np.split(np.column_stack([both, *added.values()]), [len(real)])
        is_category = np.array([column.categories is not None for column in self._columns])
        tables = EncodedRows(halves[0], real.units), EncodedRows(halves[1], synthetic.units)
        score = detection(*tables, np.pad(is_category, (0, len(added))), seed)

        gaps = pd.Series({name: _kuiper(values, len(real)) for name, values in added.items()})
        limit = max(_NOTABLE, _CLEAR * np.sqrt(1 / len(real.units) + 1 / len(synthetic.units)))
        return score, list(gaps[gaps > limit].sort_values(ascending=False, kind="stable").index)


def _kuiper(values: np.ndarray, n_first: int) -> float:
    """The largest gap in any range between the shares of the first values and of the rest (Kuiper, 1960)."""
    distinct, codes = np.unique(values, return_inverse=True)
    first, rest = (
        np.bincount(part, minlength=len(distinct)) / len(part) for part in np.split(codes, [n_first])
    )
    return float(np.ptp(np.cumsum(first - rest)))


def _endings(values: np.ndarray) -> list[tuple[int, int]]:
    """The column's decimal places, with each number of last digits that its values go round several times."""
    values = values[~np.isnan(values)]
    for places in range(_MAX_PLACES + 1 if len(values) else 0):
        ticks = values * 10**places
        if np.mean(np.abs(ticks - ticks.round()) < 1e-4) > 0.95:
            low, high = np.quantile(ticks, [0.05, 0.95])
            return [(places, digits) for digits in range(1, 5) if 4 * 10**digits < high - low]
    return []
