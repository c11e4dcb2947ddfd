"""Times as these packages hold them: numbers, whose display format says what they count.

pyreadstat knows only some of those formats, and wraps a duration round at a day, so it is asked for the numbers.
"""

from typing import NamedTuple, Protocol

import numpy as np

SECOND = np.timedelta64(1, "s")
DAY = np.timedelta64(1, "D")
MILLISECOND = np.timedelta64(1, "ms")
_WEEKS_IN_A_YEAR = 52


class TimeScale(Protocol):
    """Neither method is given a null."""

    def times(self, numbers: np.ndarray) -> np.ndarray: ...

    def numbers(self, times: np.ndarray) -> np.ndarray: ...


class Ticks(NamedTuple):
    """Ticks of one length. Durations count from an `origin` that is itself a duration."""

    origin: np.datetime64 | np.timedelta64
    tick: np.timedelta64

    def times(self, numbers: np.ndarray) -> np.ndarray:
        return self.origin + np.round(numbers * (self.tick / MILLISECOND)).astype("m8[ms]")

    def numbers(self, times: np.ndarray) -> np.ndarray:
        return (times - self.origin) / self.tick


class Months(NamedTuple):
    """Months, quarters or half years, each read as its first day."""

    origin: np.datetime64
    n_months: int

    def times(self, numbers: np.ndarray) -> np.ndarray:
        return self.origin.astype("M8[M]") + (np.floor(numbers) * self.n_months).astype("m8[M]")

    def numbers(self, times: np.ndarray) -> np.ndarray:
        return (times.astype("M8[M]") - self.origin.astype("M8[M]")).astype(np.int64) // self.n_months


class Weeks(NamedTuple):
    """Stata's weeks begin again each 1 January, and the last of a year has eight or nine days."""

    origin: np.datetime64

    def times(self, numbers: np.ndarray) -> np.ndarray:
        years, weeks = np.divmod(np.floor(numbers), _WEEKS_IN_A_YEAR)
        return self.origin.astype("M8[Y]") + years.astype("m8[Y]") + weeks.astype("m8[W]").astype("m8[D]")

    def numbers(self, times: np.ndarray) -> np.ndarray:
        years = times.astype("M8[Y]")
        weeks = np.minimum((times - years) // (7 * DAY), _WEEKS_IN_A_YEAR - 1)
        return (years - self.origin.astype("M8[Y]")).astype(np.int64) * _WEEKS_IN_A_YEAR + weeks


DURATIONS = Ticks(0 * SECOND, SECOND)
