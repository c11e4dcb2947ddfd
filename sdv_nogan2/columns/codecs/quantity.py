"""The codec of a column of numbers or dates.

A value takes four shapes here. Its *amount* is a float: the number itself, or days since 1970. Its *tick* counts the
column's last decimal place or unit of time. Its *step* counts along the column's grid. Its *position* is the number
of a segment of the marginal, plus the share of the way across that segment.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from sdv_nogan2.columns.codecs.grid import distance, on_grid, on_usual_grid
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.ending_search import fit_endings
from sdv_nogan2.columns.endings import Endings
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.numbers import NumberForm, rounding_error
from sdv_nogan2.columns.numeral_form import NumeralForm
from sdv_nogan2.columns.order_statistics import search
from sdv_nogan2.columns.segments import Segments, exact_segments, protected_segments, with_tails
from sdv_nogan2.engine.marginal import ALMOST_ONE, Marginal
from sdv_nogan2.engine.units import MIN_GROUP, Units

_MAX_SINGLE_TICKS = 60_000
"""The most segments that `tick_by_tick` makes."""

_SHORTFALLS = (0.03, 0.1, 0.3)
"""A loss is told only as the greatest of these that it passes, since its exact size would give an extreme away."""

_ENDLESS = (-np.inf, pd.Timestamp.min, np.inf, pd.Timestamp.max)


class Formatting(NamedTuple):
    """The user's choices that bear on every codec."""

    rounding: bool = True
    within_range: bool = True
    strictness: float = 1.0  # how much evidence the detail of a marginal needs


@dataclass(frozen=True, eq=False)
class QuantityCodec:
    """Segments run from `low` to `high`, in steps from `origin`. The null, if there is one, comes before them."""

    name: str
    form: NumberForm | DateForm
    origin: int
    step: int
    low: np.ndarray
    high: np.ndarray
    counts: np.ndarray
    n_nulls: int
    endings: Endings | None = None
    shortfall: float = 0.0  # hiding its extremes took more than this share from the total

    @classmethod
    def fit(
        cls, column: pd.Series | Factors, form: NumberForm | DateForm, units: Units, formatting: Formatting
    ) -> "QuantityCodec":
        """Learn a marginal that describes no single one of the `units`."""
        factors = Factors.of(column).under(form)
        name = str(factors.distinct.name)
        origin, step, steps = on_usual_grid(factors, form)
        n_nulls = len(factors.codes) - len(steps)
        holders = units.take(factors.codes >= 0) if n_nulls else units
        if not len(steps) or _are_too_few(len(holders), len(units)):
            return cls(name, form, 0, 1, *exact_segments(steps[:0]), len(factors.codes))

        segments = protected_segments(steps, holders, formatting.strictness)
        shortfall = 0.0
        if isinstance(form, NumberForm) and not form.clock:
            shortfall = _shortfall(segments, steps, origin / step)
        if not formatting.within_range:
            floor = form.limits[0] / step + 1
            if isinstance(form, NumberForm) and steps.min() >= 0:
                floor = 0  # sizes do not turn negative
            segments = with_tails(segments, floor, form.limits[1] / step - 1)
        periods = [period // step for period in form.periods if period > step and period % step == 0]
        endings, counts = fit_endings(segments, steps, holders, periods, formatting.strictness)
        codec = cls(name, form, origin, step, *segments, n_nulls, endings, shortfall)
        if endings is None:
            return codec
        return codec.with_counts(counts)

    @classmethod
    def exact(cls, column: pd.Series | Factors, form: NumberForm | DateForm) -> "QuantityCodec":
        """Keep every value. It is only for those that are public, made up or shared by many."""
        factors = Factors.of(column).under(form)
        origin, step, steps = on_grid(factors, form)
        n_nulls = len(factors.codes) - len(steps)
        return cls(str(factors.distinct.name), form, origin, step, *exact_segments(steps), n_nulls)

    def with_counts(self, counts: np.ndarray) -> "QuantityCodec":
        """Share the same rows out in proportion to `counts`. Empty segments are dropped."""
        is_kept = counts > 1e-9
        kept = counts[is_kept] * (self.counts.sum() / counts.sum())
        return replace(self, low=self.low[is_kept], high=self.high[is_kept], counts=kept)

    def tick_by_tick(self) -> "QuantityCodec | None":
        """The same marginal with a segment for each step, which a rule can tell apart. None for too many."""
        if not self._step_width or self._widths.sum() > _MAX_SINGLE_TICKS:
            return None
        widths = self._widths.astype(np.intp)
        segments = np.repeat(np.arange(len(widths)), widths)
        n_before = np.cumsum(widths) - widths
        steps = (self.low - n_before)[segments] + np.arange(len(segments))
        shares = self._across(steps, segments, 1) - self._across(steps, segments, 0)
        return replace(self, low=steps, high=steps, endings=None).with_counts(self.counts[segments] * shares)

    @property
    def is_number(self) -> bool:
        """Whether it has any amounts, and not only nulls."""
        return len(self.low) > 0

    @property
    def has_null(self) -> bool:
        return self.n_nulls > 0

    @property
    def decimals(self) -> int | None:
        if isinstance(self.form, NumberForm):
            return self.form.decimals
        return None

    @cached_property
    def resolution(self) -> float:
        """The distance between neighbouring amounts on its grid; 0 if they are not rounded."""
        if not self._step_width:
            return 0.0
        return float(np.ptp(self.form.amounts(np.array([0, self.step], self.low.dtype))))

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The least and greatest amounts."""
        low, high = self.form.amounts(self._in_ticks(np.array([self.low[0], self.high[-1]])))
        return low, high

    @cached_property
    def marginal(self) -> Marginal:
        """The segments as the engine sees them, on a line of floats."""
        starts = self.low.astype(float)
        if len(starts) and (isinstance(self.form, DateForm) or np.abs(starts).min() > 1e6 * np.ptp(starts)):
            # Measured from zero, timestamps and huge integers would lose their differences.
            starts = distance(self.low, self.low[0])
        elif isinstance(self.form, NumberForm):
            starts += self.origin / self.step
        is_range = self.high > self.low
        low = np.where(is_range, starts - self._step_width / 2, starts)
        high = np.where(is_range, low + self._widths, low)
        unit = 1.0
        if isinstance(self.form, NumberForm):
            unit = self.step / 10.0 ** (self.form.decimals or 0)
        if not self.has_null:
            return Marginal(low * unit, high * unit, self.counts.astype(float), True)
        counts = np.append(self.n_nulls, self.counts)
        return Marginal(np.append(np.nan, low * unit), np.append(np.nan, high * unit), counts, True)

    def encode(self, column: pd.Series | Factors) -> np.ndarray:
        """Positions of the nearest values that the marginal holds; NaN for a null where training had none."""
        factors = Factors.of(column).under(self.form)
        for_null = 0.5 if self.has_null else np.nan
        if not len(self.low) or factors.distinct.empty:
            return np.full(len(factors.codes), for_null)
        steps = self._in_steps(factors.ticks(self.form))
        return factors.spread(self._nearest(steps), for_null)

    def decode(self, positions: np.ndarray, exact: np.ndarray | None = None) -> pd.Series:
        """The values at these positions. `exact` amounts, where they are not NaN, stand in their place."""
        ticks = self._in_ticks(self._steps_at(positions))
        is_null = positions < self.has_null
        if exact is not None:
            is_exact = ~np.isnan(exact)
            ticks[is_exact] = self.form.ticks(exact[is_exact])
            is_null[is_exact] = False
        return self.form.write(ticks, is_null)

    def values_of(self, amounts: np.ndarray) -> pd.Series:
        """The opposite of `amounts`. They may lie outside the marginal."""
        return self.decode(np.nan_to_num(self.locate(amounts)), amounts)

    def amounts(self, column: pd.Series | Factors) -> np.ndarray:
        """The values as plain numbers, or as days; NaN for a null."""
        factors = Factors.of(column).under(self.form)
        return factors.spread(self.form.amounts(factors.ticks(self.form)), np.nan)

    def measure(self, positions: np.ndarray) -> np.ndarray:
        """The amounts at these positions."""
        amounts = self.form.amounts(self._in_ticks(self._steps_at(positions)))
        if self.has_null:
            amounts[positions < 1] = np.nan
        return amounts

    def locate(self, amounts: np.ndarray) -> np.ndarray:
        """The positions of the nearest amounts that the marginal holds."""
        return np.where(np.isnan(amounts), np.nan, self._nearest(self._rounded_steps(amounts)))

    def snap(self, amounts: np.ndarray) -> np.ndarray:
        """The nearest amounts on the column's grid, within its range or not."""
        snapped = self.form.amounts(self._in_ticks(self._rounded_steps(amounts)))
        return np.where(np.isnan(amounts), np.nan, snapped)

    def tolerance(self, amounts: np.ndarray) -> np.ndarray:
        """How far rounding to the column's grid may have moved each amount."""
        dtype = self.form.dtype
        is_single = getattr(dtype, "itemsize", 8) == 4 and dtype.kind == "f"
        # Long fractions have often passed through single precision.
        is_long = isinstance(self.form, NumberForm) and self.resolution < 1e-6
        return rounding_error(amounts, self.resolution, is_single or is_long)

    def bound(self, interval: pd.Interval) -> tuple[float, float]:
        """The positions between which values lie in `interval`."""
        if not len(self.low):
            return 0, 0
        start: float = int(self.has_null)
        stop = start + len(self.low)
        if interval.left not in _ENDLESS:
            start = self._cut(interval.left, interval.open_left)
        if interval.right not in _ENDLESS:
            stop = self._cut(interval.right, interval.closed_right)
        return start, stop

    def _cut(self, value: Any, is_value_below: bool) -> float:
        """The position that parts the lesser values from the greater, with `value` itself on the side given."""
        given = pd.Series([value], name=self.name)
        steps = self._in_steps(self.form.read(given))
        # The step nearest to the value may lie on either side of it.
        on_step = self.form.exact(self.form.write(self._in_ticks(steps), np.zeros(1, bool)))[0]
        exact = self.form.exact(given)[0]
        through = float(on_step < exact or (on_step == exact and is_value_below))

        segments = np.clip(np.searchsorted(self.low, steps, "right") - 1, 0, len(self.low) - 1)
        across = self._across(steps, segments, through)[0]
        if self._widths[segments[0]] == 0 and across == 0:
            across = through
        elif self._widths[segments[0]] == 0:
            across = np.sign(across)  # a point has nothing inside it
        return segments[0] + self.has_null + np.clip(across, 0, 1)

    def conform(self, column: pd.Series) -> pd.Series:
        """The same values in the training column's dtype and form, or as they are if that would change one."""
        if isinstance(self.form, NumeralForm):
            return self.form.conform(column)
        is_text = isinstance(self.form, DateForm) and self.form.pattern and infer_dtype(column) == "string"
        if column.dtype == self.form.dtype and (column.dtype != object or is_text):
            return column
        present = column.notna().to_numpy()
        ticks = np.zeros(len(column), self.low.dtype)
        ticks[present] = self.form.read(column[present])
        written = self.form.write(ticks, ~present)
        if (self.form.exact(written[present]) == self.form.exact(column[present])).all():
            return written
        return column

    @property
    def _step_width(self) -> int:
        """The room that one value takes up: 1 on a grid, and 0 for numbers that are not rounded."""
        return int(self.low.dtype.kind == "i")

    @cached_property
    def _widths(self) -> np.ndarray:
        return distance(self.high, self.low) + self._step_width

    @cached_property
    def _stretched(self) -> np.ndarray:
        """(2, segments): where each starts and stops on the line that the endings stretch."""
        assert self.endings is not None
        return np.array([self.endings.stretch(self.low), self.endings.stretch(self.high + 1)])

    def _in_ticks(self, steps: np.ndarray) -> np.ndarray:
        return steps * self.step + self.origin

    def _in_steps(self, ticks: np.ndarray) -> np.ndarray:
        """Rounded down."""
        if self.step == 1:
            return ticks
        return (ticks - self.origin) // self.step

    def _rounded_steps(self, amounts: np.ndarray) -> np.ndarray:
        return self._in_steps(self.form.ticks(np.nan_to_num(amounts)) + self.step // 2)

    def _nearest(self, steps: np.ndarray) -> np.ndarray:
        """The positions of these steps. One that lies between two segments goes to the nearer."""
        segments = np.minimum(search(self.high, steps), len(self.low) - 1)
        between = np.flatnonzero((steps < self.low[segments]) & (segments > 0))
        if len(between):
            above = segments[between]
            down = distance(steps[between], self.high[above - 1])
            up = distance(self.low[above], steps[between])
            segments[between] -= down < up
        return segments + self.has_null + np.clip(self._across(steps, segments, 0.5), 0, ALMOST_ONE)

    def _across(self, steps: np.ndarray, segments: np.ndarray, through: float) -> np.ndarray:
        """How far across its segment each step lies, `through` of the way across the step itself."""
        if self.endings is None:
            passed = distance(steps, self.low[segments]) + through * self._step_width
            return passed / np.where(self._widths > 0, self._widths, 1)[segments]
        start, stop = self._stretched.take(segments, 1)
        steps = steps.clip(self.low[0] - 1, self.high[-1] + 1)
        places = (1 - through) * self.endings.stretch(steps) + through * self.endings.stretch(steps + 1)
        return (places - start) / np.maximum(stop - start, 1e-9)

    def _steps_at(self, positions: np.ndarray) -> np.ndarray:
        """The steps at these positions. What a null gets has no meaning."""
        if not len(self.low):
            return np.zeros(len(positions), self.low.dtype)
        whole = positions.astype(np.intp)
        across = positions - whole
        segments = whole - self.has_null
        if self.endings is not None:
            start, stop = self._stretched.take(segments, 1)
            places = start + np.clip(across, 1e-6, 1 - 1e-6) * (stop - start)
            return self.endings.shrink(places).clip(self.low[segments], self.high[segments])
        offsets = across * self._widths[segments]
        if self._step_width:
            # A range can be wider than int64 holds. Read as signed, its offsets wrap round to the right sum.
            spans = (self.high - self.low).view(np.uint64)[segments]
            offsets = np.minimum(offsets.astype(np.uint64), spans).view(np.int64)
        return np.minimum(self.low[segments] + offsets, self.high[segments])


def _shortfall(segments: Segments, steps: np.ndarray, offset: float) -> float:
    """Roughly what share of the total the segments lack, for amounts that are never negative."""
    if steps.min() + offset < 0:
        return 0.0
    real = steps.mean(dtype=float) + offset
    kept = np.average(segments.low / 2 + segments.high / 2, weights=segments.counts) + offset
    return max((share for share in _SHORTFALLS if kept < (1 - share) * real), default=0.0)


def _are_too_few(n_holders: int, n_units: int) -> bool:
    """Whether so few units have a number among nulls that it could only be given back as it is."""
    if n_units >= 2 * MIN_GROUP:
        return n_holders < 3
    return n_holders < min(n_units, 2)
