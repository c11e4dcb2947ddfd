"""Learn a `TimeEffect`. A cycle must foretell each round from the others, and a date each series from the others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter
from scipy.stats import skew

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.groups.time_effects import (
    DAY_OF_MONTH,
    DAY_OF_YEAR,
    MONTH,
    TIME_DECIMALS,
    WEEKDAY,
    Cycle,
    Period,
    TimeEffect,
)
from sdv_nogan2.model.groups.values import scores, sdtype_of_codec

FEW_TIMES = 24
"""Trees learn the effects of so few by themselves."""

_EVIDENCE = 4.0
"""Standard errors by which a forecast from the other folds must beat none."""

_FEWEST_FOLDS = 4
_MOST_KNOTS = 10
_TIMES_FOR_A_KNOT = 25
_MOST_CELLS = 96
_MOST_PERIODS = 3
_LABEL_SCORES = 2
_YEAR = 365.25


def measures(codec: Codec, values: np.ndarray) -> Iterator[np.ndarray]:
    """A column on the scales on which effects are likeliest to add up, each standardised. Dates have none."""
    if sdtype_of_codec(codec) == "datetime" or len(codec.marginal) < 2:
        return
    if isinstance(codec, QuantityCodec):
        scales = [_least_skewed(values.clip(*codec.extent))]
    else:
        scales = list(scores(codec, values).T[:_LABEL_SCORES])
    for scale in scales:
        if (spread := np.nanstd(scale)) > 0:
            yield (scale - np.nanmean(scale)) / spread


def _least_skewed(amounts: np.ndarray) -> np.ndarray:
    known = amounts[~np.isnan(amounts)]
    if known.min() < 0 or not np.ptp(known):
        return amounts
    floor = 0 if known.min() else np.quantile(known[known > 0], 0.05)
    if abs(skew(np.log(known + floor))) < abs(skew(known)):
        return np.log(amounts + floor)
    return amounts


def group_means(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of the values that are not NaN; 0 for a group with none."""
    counts = np.bincount(groups, ~np.isnan(values))
    return np.bincount(groups, np.nan_to_num(values)) / np.maximum(counts, 1)


class _Layout(NamedTuple):
    """Rows by the cell whose effect they have, and by the fold within which they cannot vouch for each other."""

    cells: np.ndarray
    folds: np.ndarray
    pairs: np.ndarray  # a number for each combination of the two
    is_shared: np.ndarray  # for each cell, whether enough units have a row in it

    @classmethod
    def of(cls, folds: np.ndarray, cells: np.ndarray, n_cells: int, units: Units) -> "_Layout":
        folds = pd.factorize(folds)[0]
        is_shared = units.count(cells, n_cells) >= min(MIN_GROUP, len(units))
        return cls(cells, folds, pd.factorize(folds * n_cells + cells)[0], is_shared)

    def effects(self, residuals: np.ndarray) -> np.ndarray | None:
        """Each cell's mean, shrunk as far as the other folds fail to foretell it. None if they do not at all."""
        if self.folds.max() + 1 < _FEWEST_FOLDS:
            return None
        is_known = ~np.isnan(residuals)
        centred = np.nan_to_num(residuals - group_means(self.folds, residuals)[self.folds])
        sums = np.bincount(self.cells, centred, len(self.is_shared))
        counts = np.bincount(self.cells, is_known, len(self.is_shared))
        is_kept = self.is_shared & (counts >= MIN_GROUP)
        other_sums = sums[self.cells] - np.bincount(self.pairs, centred)[self.pairs]
        other_counts = counts[self.cells] - np.bincount(self.pairs, is_known)[self.pairs]
        forecasts = other_sums / np.maximum(other_counts, 1) * (is_known & is_kept[self.cells])
        gains = np.bincount(self.folds, forecasts * centred)
        squares = np.bincount(self.folds, forecasts**2)
        if np.count_nonzero(squares > 1e-9) < _FEWEST_FOLDS:
            return None
        slope = gains.sum() / squares.sum()
        if gains.sum() <= _EVIDENCE * np.linalg.norm(gains - slope * squares):
            return None
        return min(slope, 1) * is_kept * sums / np.maximum(counts, 1)


class TimeEffectFitter:
    """For rows at these `times`, none of them null, in these `series`. No effect is that of a few `units`."""

    def __init__(self, times: np.ndarray, are_dates: bool, series: np.ndarray, units: Units) -> None:
        self._times = times
        self._series = series
        self._units = units
        self.dates, self._of_rows = np.unique(times.round(TIME_DECIMALS), return_inverse=True)
        self._by_date = _Layout.of(series, self._of_rows, len(self.dates), units)
        self._step = even_step(self.dates)
        cycles = self._calendar() if are_dates else []
        self._cycles = [(cycle, self._layout(cycle)) for cycle in cycles]

    def fit(self, values: np.ndarray) -> TimeEffect:
        """For a standardised column, which may have nulls."""
        residuals = values - group_means(self._series, values)[self._series]
        rough = np.interp(self._times, *self._trend(residuals, 3))
        residuals, cycles = self._fit_cycles(residuals - rough)
        residuals = residuals + rough
        knots, trend = self._trend(residuals, _MOST_KNOTS)
        effects = self._by_date.effects(residuals - np.interp(self._times, knots, trend))
        if effects is None:
            effects = np.zeros(len(self.dates))
        return TimeEffect(knots, trend, cycles, self.dates[effects != 0], effects[effects != 0])

    def _fit_cycles(self, residuals: np.ndarray) -> tuple[np.ndarray, list[tuple[Cycle, np.ndarray]]]:
        """What is left, and the cycles: the calendar's, and then any others that the spectrum shows."""
        found: list[tuple[Cycle, np.ndarray]] = []
        for cycle, layout in self._cycles:
            if (effects := layout.effects(residuals)) is not None:
                found.append((cycle, effects))
                residuals = residuals - cycle.read(effects, self._times)
        for _ in range(_MOST_PERIODS):
            period = self._strongest_period(residuals)
            if period is None or (effects := self._layout(period).effects(residuals)) is None:
                break
            found.append((period, effects))
            residuals = residuals - period.read(effects, self._times)
        return residuals, found

    def _layout(self, cycle: Cycle) -> _Layout:
        return _Layout.of(*cycle.locate(self._times), cycle.n_cells, self._units)

    def _calendar(self) -> list[Cycle]:
        """The cycles that dates so far apart can show, and that they span several times."""
        gap = np.median(np.diff(self.dates)) if len(self.dates) > 1 else np.inf
        has_clock = np.ptp(self.dates % 1) > 1e-6 and (gap < 1 or not self._step)
        offered: list[tuple[Cycle, float, bool]] = [
            (self._period(1, _MOST_CELLS if self._step else 24), 1, has_clock),
            (WEEKDAY, 7, gap < 7),
            (self._period(7, 7 * 24), 7, has_clock),
            (MONTH, _YEAR, gap > 14),
            (self._period(_YEAR, 26), _YEAR, gap <= 14),
            (DAY_OF_MONTH, 30, gap < 7),
            (DAY_OF_YEAR, _YEAR, gap < 7),
        ]
        span = np.ptp(self.dates)
        return [cycle for cycle, days, shows in offered if shows and span > days * (_FEWEST_FOLDS - 1)]

    def _period(self, length: float, most_cells: int) -> Period:
        """Where times are evenly spaced, its cells lie on them."""
        if not self._step:
            return Period(length, most_cells, 0.0)
        n_cells = int(np.clip(round(length / self._step), 2, most_cells))
        return Period(length, n_cells, float(self.dates[len(self.dates) // 2] % (length / n_cells)))

    def _strongest_period(self, residuals: np.ndarray) -> Period | None:
        """The peak of the periodogram that stands out most from its neighbours, if chance would not give it."""
        if not self._step or len(self.dates) <= FEW_TIMES:
            return None
        places = np.rint((self.dates - self.dates[0]) / self._step).astype(np.intp)
        means = np.zeros(places[-1] + 1)
        means[places] = group_means(self._of_rows, residuals)
        tapered = (means - means.mean()) * np.hanning(len(means))
        powers = np.abs(np.fft.rfft(tapered)) ** 2
        ratios = powers / (median_filter(powers, 21, mode="nearest") + 1e-9)
        ratios[:_FEWEST_FOLDS] = 0
        is_peak = ratios > 3 * np.log(20 * len(powers))
        if not is_peak.any():
            return None
        # Of several, the strongest is likeliest to be the one whose harmonics the others are.
        near = np.argmax(powers * is_peak)
        fine = np.abs(np.fft.rfft(tapered, 16 * len(means)))[16 * near - 16 : 16 * near + 17]
        n_steps = float(len(means) / (near - 1 + fine.argmax() / 16))
        if abs(len(means) / round(n_steps) - len(means) / n_steps) < 0.25:
            n_steps = round(n_steps)
        return self._period(n_steps * self._step, _MOST_CELLS)

    def _trend(self, residuals: np.ndarray, most_knots: int) -> tuple[np.ndarray, np.ndarray]:
        """A broken line, by least squares. Each of its pieces spans many times and several units."""
        n_knots = min(most_knots, len(self.dates) // _TIMES_FOR_A_KNOT + 2)
        if len(self._units) >= MIN_GROUP:
            n_knots = min(n_knots, len(self._units) // MIN_GROUP + 1)
        is_known = ~np.isnan(residuals)
        times = self._times[is_known]
        # The very first and last times may each be one unit's.
        margin = 0.02 * self._units.repeat
        knots = np.unique(np.quantile(times, np.linspace(margin, 1 - margin, n_knots)))
        hats = np.array([np.interp(times, knots, corner) for corner in np.eye(len(knots))])
        return knots, np.linalg.solve(hats @ hats.T + 1e-6 * np.eye(len(knots)), hats @ residuals[is_known])


def even_step(dates: np.ndarray) -> float:
    """The usual gap, if sorted dates fill most of a grid of it; otherwise 0."""
    gaps = np.diff(dates)
    if not len(gaps):
        return 0.0
    is_usual = np.abs(gaps / np.median(gaps) - 1) < 0.2
    if is_usual.mean() < 0.6 or gaps.sum() > 4 * gaps[is_usual].sum():
        return 0.0
    return float(gaps[is_usual].mean())
