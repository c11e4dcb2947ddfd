"""What columns do over time, real beside synthetic: their autocorrelations, their cycles and their transitions.

Only what the real rows plainly show is listed, and only what several units share.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults.columns import MOST_LABELS, ComparedColumn
from sdv_nogan2.checks.handover.timelines import Timeline
from sdv_nogan2.engine.units import MIN_GROUP, Units

_LAGS = (1, 5)
_CYCLES = {"hour": 1, "weekday": 7, "month": 365}
"""Each with its length in days."""

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_FEWEST_ROUNDS = 3
_EVIDENCE = 5.0
_NOTABLE = 0.2
_MOST_TRANSITIONS = 4
_MOST_COLUMNS = 40


class Course(NamedTuple):
    column: str
    kind: str  # "autocorrelation", "cycle" or "transition"
    measure: str
    real: float
    synthetic: float


class _InOrder:
    """A table's rows, series by series and each in order of time."""

    def __init__(self, frame: pd.DataFrame, timeline: Timeline) -> None:
        series, times = timeline.read(frame)
        self.order = np.lexsort((times, series))
        self.times = times[self.order]
        self._series = series[self.order]
        self._frame = frame

    def values(self, column: ComparedColumn) -> np.ndarray:
        """A number's ranks, from 0 to 1, or else a label's codes."""
        cells = column.read(self._frame[column.name])
        if cells.numbers is None:
            return np.asarray(cells.codes)[self.order]
        return pd.Series(cells.numbers[self.order]).rank(pct=True).to_numpy()

    def later_rows(self, values: np.ndarray, lag: int) -> np.ndarray:
        """Those with a value, and with one so many rows before in their series."""
        are_known = ~np.isnan(values[lag:] + values[:-lag])
        return np.flatnonzero((self._series[lag:] == self._series[:-lag]) & are_known) + lag

    def parts(self, cycle: str) -> np.ndarray:
        return np.asarray(getattr(pd.to_datetime(self.times, unit="s"), cycle), float)


class _Probe(NamedTuple):
    kind: str
    measure: str
    take: Callable[[_InOrder, np.ndarray], float]


class Courses:
    """The real table's, to hold any number of samples against."""

    def __init__(
        self, real: pd.DataFrame, columns: Sequence[ComparedColumn], timeline: Timeline, units: Units
    ) -> None:
        self._timeline = timeline
        self._real = _InOrder(real, timeline)
        self._units = units.take(self._real.order)
        self._probes = []
        for column in [one for one in columns if one.name not in timeline.names and not one.is_date][
            :_MOST_COLUMNS
        ]:
            values = self._real.values(column)
            later = self._real.later_rows(values, 1)
            if self._are_enough(later[values[later] != values[later - 1]]):
                probes = self._of_number(values) if column.is_quantity else self._transitions(column, values)
                self._probes += [(column, probe, probe.take(self._real, values)) for probe in probes]

    def compare(self, made: pd.DataFrame) -> list[Course]:
        """NaN for what the sample does not show."""
        if not self._probes or len(made) <= max(_LAGS) or not set(self._timeline.names) <= set(made):
            return []
        rows = _InOrder(made, self._timeline)
        probes = [one for one in self._probes if one[0].name in made]
        values = {column: rows.values(column) for column in {column for column, _, _ in probes}}
        return [
            Course(column.name, probe.kind, probe.measure, real, probe.take(rows, values[column]))
            for column, probe, real in probes
        ]

    def _are_enough(self, rows: np.ndarray) -> bool:
        return len(np.unique(self._units.of_rows[rows])) >= MIN_GROUP

    def _of_number(self, ranks: np.ndarray) -> Iterator[_Probe]:
        for lag in _LAGS:
            later = self._real.later_rows(ranks, lag)
            least = max(_NOTABLE, _EVIDENCE / np.sqrt(len(later) + 1))
            if self._are_enough(later) and abs(_autocorrelation(lag, self._real, ranks)) > least:
                yield _Probe("autocorrelation", f"at lag {lag}", partial(_autocorrelation, lag))
        time = self._timeline.time
        if time and time.is_date:
            n_days = (np.nanmax(self._real.times) - np.nanmin(self._real.times)) / 86_400
            for cycle, length in _CYCLES.items():
                if n_days >= _FEWEST_ROUNDS * length:
                    yield from self._cycle(cycle, ranks)

    def _cycle(self, cycle: str, ranks: np.ndarray) -> Iterator[_Probe]:
        known = pd.DataFrame(
            {"part": self._real.parts(cycle), "rank": ranks, "unit": self._units.of_rows}
        ).dropna()
        parts = known.groupby("part").agg(
            mean=("rank", "mean"), n_units=("unit", "nunique"), size=("rank", "size")
        )
        parts = parts[parts["n_units"] >= MIN_GROUP].sort_values("mean")
        if len(parts) < 2:
            return
        ends = parts.iloc[[-1, 0]]
        error = known["rank"].std() * np.sqrt((1 / ends["size"]).sum())
        if np.ptp(ends["mean"]) > max(_NOTABLE / 2, _EVIDENCE * error):
            high, low = ends.index.astype(int)
            measure = f"{_name_of(cycle, high)} less {_name_of(cycle, low)}"
            yield _Probe("cycle", measure, partial(_swing, cycle, high, low))

    def _transitions(self, column: ComparedColumn, codes: np.ndarray) -> Iterator[_Probe]:
        """Those that chance foretells worst. One that never happens is of interest too."""
        later = self._real.later_rows(codes, 1)
        n_labels = min(len(column.labels), MOST_LABELS)
        surprises = {}
        for source in range(n_labels):
            rows = later[codes[later - 1] == source]
            for target in range(n_labels if self._are_enough(rows) else 0):
                moved = rows[codes[rows] == target]
                usual = np.mean(codes[later] == target)
                excess = len(moved) / len(rows) - usual
                surprise = abs(excess) * np.sqrt(len(rows) / (usual * (1 - usual) + 1e-9))
                if (
                    abs(excess) > _NOTABLE / 2
                    and surprise > _EVIDENCE
                    and (not len(moved) or self._are_enough(moved))
                ):
                    surprises[source, target] = surprise
        for source, target in sorted(surprises, key=lambda move: -surprises[move])[:_MOST_TRANSITIONS]:
            measure = f"{column.labels[source]} to {column.labels[target]}"
            yield _Probe("transition", measure, partial(_share_moving, source, target))


def _autocorrelation(lag: int, rows: _InOrder, ranks: np.ndarray) -> float:
    later = rows.later_rows(ranks, lag)
    if len(later) < 2 or not np.ptp(ranks[later]) or not np.ptp(ranks[later - lag]):
        return np.nan
    return float(np.corrcoef(ranks[later], ranks[later - lag])[0, 1])


def _swing(cycle: str, high: int, low: int, rows: _InOrder, ranks: np.ndarray) -> float:
    means = pd.Series(ranks).groupby(rows.parts(cycle)).mean()
    return float(means.get(high, np.nan) - means.get(low, np.nan))


def _share_moving(source: int, target: int, rows: _InOrder, codes: np.ndarray) -> float:
    later = rows.later_rows(codes, 1)
    return float(pd.Series(codes[later][codes[later - 1] == source] == target).mean())


def _name_of(cycle: str, part: int) -> str:
    if cycle == "hour":
        return f"{part}:00"
    if cycle == "weekday":
        return _WEEKDAYS[part]
    return pd.Timestamp(2000, part, 1).month_name()[:3]
