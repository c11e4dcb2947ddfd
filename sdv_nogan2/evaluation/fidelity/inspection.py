"""The columns that an analyst would add before looking for fakes: calendar parts, durations, digits, arithmetic.

Nothing here uses the synthesizers' own search for rules, so it can show what that search has missed.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.evaluation.fidelity.boosting import detection, most_rows
from sdv_nogan2.evaluation.fidelity.marginals import shares
from sdv_nogan2.evaluation.fidelity.relations import HiddenRelations
from sdv_nogan2.evaluation.inputs.encoding import Encoder, places_of_sdtype
from sdv_nogan2.evaluation.inputs.rows import EncodedRows, at_most

_SECONDS_A_DAY = 86_400
_LEARNING_ROWS = 2000
_MAX_DATES = 6
_MAX_DECIMALS = 3
_MAX_LAST_DIGITS = 4
# Last digits say something of their own only if the values go round them this many times.
_LEAST_CYCLES = 4
# A column has so many decimals if this share of its values do, to within the rounding of floats.
_SHARE_WITH_DECIMALS = 0.95
_FLOAT_ERROR = 1e-4
# Chance takes Kuiper's statistic past this many times its scale in under one column of 10,000.
_CLEAR = 2.6
_NOTABLE = 0.05  # of the rows


class _LastDigits(NamedTuple):
    """The last `n_digits` of a column that is written with `n_decimals`."""

    column: int
    n_decimals: int
    n_digits: int


class Inspector:
    """Decides from the `real` matrix what to add, and then adds the same to any table."""

    def __init__(self, encoder: Encoder, real: np.ndarray, seed: int) -> None:
        self._columns = encoder.columns
        self._is_category = encoder.is_category
        self._seed = seed
        self._dates = places_of_sdtype(self._columns, "datetime")[:_MAX_DATES]
        self._numbers = [place for place, column in enumerate(self._columns) if column.holds_numbers]

        real = np.random.default_rng(seed).permutation(at_most(real, _LEARNING_ROWS, seed))
        self._endings: list[_LastDigits] = []
        for place in places_of_sdtype(self._columns, "numerical"):
            self._endings += _telling_digits(place, real[:, place])
        self._relations = HiddenRelations(self._amounts(real))

    def inspect(self, real: EncodedRows, synthetic: EncodedRows) -> tuple[float | None, list[str]]:
        """Detection with the added columns, or None if none varies; and those that clearly differ, worst first."""
        limit = most_rows(len(self._columns))
        real = real.thinned(limit, self._seed)
        synthetic = synthetic.thinned(limit, self._seed)
        both = np.vstack([real.values, synthetic.values])
        added = {name: values for name, values in self.added(both).items() if len(np.unique(values)) > 1}
        if not added:
            return None, []

        widened = np.column_stack([both, *added.values()])
        wide_real = EncodedRows(widened[: len(real)], real.units)
        wide_synthetic = EncodedRows(widened[len(real) :], synthetic.units)
        is_category = np.pad(self._is_category, (0, len(added)))
        score = detection(wide_real, wide_synthetic, is_category, self._seed)

        gaps = pd.Series({name: _kuiper(values, len(real)) for name, values in added.items()})
        noise = np.sqrt(1 / len(real.units) + 1 / len(synthetic.units))
        clear_gaps = gaps[gaps > max(_NOTABLE, _CLEAR * noise)]
        return score, list(clear_gaps.sort_values(ascending=False, kind="stable").index)

    def added(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Columns of numbers, each under a name that reads in a sentence. There may be none."""
        remainders = self._relations.remainders(self._amounts(rows))
        return self._durations(rows) | remainders | self._last_digits(rows) | self._calendar_parts(rows)

    def _durations(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """The days between each two dates."""
        durations = {}
        for start, end in combinations(self._dates, 2):
            name = f"({self._columns[end].name} - {self._columns[start].name})"
            durations[name] = (rows[:, end] - rows[:, start]) / _SECONDS_A_DAY
        return durations

    def _amounts(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Whatever can take part in arithmetic."""
        numbers = {}
        for place in self._numbers:
            column = self._columns[place]
            numbers[column.name] = column.numbers(rows[:, place])
        return numbers | self._durations(rows)

    def _last_digits(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        added = {}
        for place, n_decimals, n_digits in self._endings:
            digits = "digit" if n_digits == 1 else f"{n_digits} digits"
            ticks = np.round(rows[:, place] * 10**n_decimals)
            added[f"the last {digits} of {self._columns[place].name}"] = ticks % 10**n_digits
        return added

    def _calendar_parts(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        added = {}
        for place in self._dates:
            column = self._columns[place]
            clock = column.stamps(rows[:, place]).dt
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
            for part, values in parts.items():
                added[f"the {part} of {column.name}"] = values.to_numpy(float)
        return added


def _kuiper(values: np.ndarray, n_first: int) -> float:
    """The largest gap in any range between the shares of the first values and of the rest (Kuiper, 1960)."""
    distinct, codes = np.unique(values, return_inverse=True)
    first = shares(codes[:n_first], len(distinct))
    rest = shares(codes[n_first:], len(distinct))
    return float(np.ptp(np.cumsum(first - rest)))


def _telling_digits(column: int, values: np.ndarray) -> list[_LastDigits]:
    """Each number of last digits that a column's values go round several times."""
    values = values[~np.isnan(values)]
    n_decimals = _count_decimals(values)
    if n_decimals is None:
        return []
    low, high = np.quantile(values * 10**n_decimals, [0.05, 0.95])
    return [
        _LastDigits(column, n_decimals, n_digits)
        for n_digits in range(1, _MAX_LAST_DIGITS + 1)
        if _LEAST_CYCLES * 10**n_digits < high - low
    ]


def _count_decimals(values: np.ndarray) -> int | None:
    """How many decimals nearly all the values are written with. None if it is many, or there are no values."""
    if not len(values):
        return None
    for n_decimals in range(_MAX_DECIMALS + 1):
        ticks = values * 10**n_decimals
        is_whole = np.abs(ticks - ticks.round()) < _FLOAT_ERROR
        if is_whole.mean() > _SHARE_WITH_DECIMALS:
            return n_decimals
    return None
