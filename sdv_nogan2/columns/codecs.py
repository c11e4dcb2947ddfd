"""One column's values to positions in its marginal, and back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.endings import Endings, find_endings
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.numeral_form import NumeralForm
from sdv_nogan2.columns.order_statistics import search
from sdv_nogan2.columns.segments import Segments, Tally, exact_segments, protected_segments, with_tails
from sdv_nogan2.engine.marginal import ALMOST_ONE, Marginal
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.errors import InputError

MAX_CATEGORIES = 1_000_000
_MAX_SINGLE_TICKS = 60_000
_MAX_STRETCHED = 2**40
"""Beyond this a float no longer tells the places within a tick apart."""

_MOST_WEIGHED, _MOST_MOVED = 5000, 3


class Formatting(NamedTuple):
    rounding: bool = True
    within_range: bool = True
    strictness: float = 1.0  # how much evidence the detail of a marginal needs


@dataclass(frozen=True, eq=False)
class CategoryCodec:
    """The null, if there is one, is segment 0."""

    name: str
    dtype: Any
    labels: np.ndarray  # objects, sorted: the order of first appearance would line records up across columns
    counts: np.ndarray
    has_null: bool
    ordered: bool

    @classmethod
    def fit(
        cls, column: pd.Series | Factors, ordered: bool = False, order: list[Any] | None = None
    ) -> "CategoryCodec":
        factors = Factors.of(column)
        distinct, name, dtype = factors.distinct, factors.distinct.name, factors.distinct.dtype
        if len(distinct) > MAX_CATEGORIES:
            raise InputError(
                f"Column {name!r} has {len(distinct):,} categories; the limit is {MAX_CATEGORIES:,}. "
                "Give it the sdtype 'id' or a PII sdtype, or leave it out."
            )
        counts = np.bincount(factors.codes + 1, minlength=1).astype(float)
        labels = _as_objects(distinct)
        if infer_dtype(labels) in ("integer", "floating", "mixed-integer-float"):
            rank = np.argsort(labels)
        elif ordered and (order or isinstance(dtype, pd.CategoricalDtype)):
            rank = np.argsort(pd.Index(order or dtype.categories).get_indexer(labels))
        else:
            rank = np.argsort(np.array([*map(str, labels)], object))
        labels, counts = labels[rank], np.append(counts[0], counts[1:][rank])
        if counts[0]:
            return cls(
                str(name), dtype, np.r_[np.array([factors.null], object), labels], counts, True, ordered
            )
        return cls(str(name), dtype, labels, counts[1:], False, ordered)

    @cached_property
    def marginal(self) -> Marginal:
        codes = np.arange(len(self.counts), dtype=float)
        codes[: self.has_null] = np.nan
        return Marginal(codes, codes, self.counts, self.ordered)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.labels[self.has_null :], dtype=object)

    def encode(self, column: pd.Series | Factors, takes_any_label: bool = False) -> np.ndarray:
        """Positions; NaN for a null where training had none, and with `takes_any_label` for a new label."""
        factors = Factors.of(column)
        labels = _as_objects(factors.distinct)
        found = self._index.get_indexer(pd.Index(labels, dtype=object))
        if (found < 0).any() and not takes_any_label:
            known = ", ".join(map(repr, self._index[np.argsort(-self.counts[self.has_null :])[:5]]))
            raise InputError(
                f"Column {self.name!r} has no category {labels[found.argmin()]!r}. "
                f"Use one from the training data, such as {known}."
            )
        positions = np.where(found < 0, np.nan, found + self.has_null + 0.5)
        return factors.spread(positions, 0.5 if self.has_null else np.nan)

    @cached_property
    def is_number(self) -> bool:
        """If so it is a `Ruler` too, and formulas can use it."""
        return infer_dtype(self._index) in ("integer", "floating", "mixed-integer-float")

    @cached_property
    def _amounts(self) -> np.ndarray:
        return np.r_[[np.nan] * self.has_null, self._index.to_numpy(float)]

    @property
    def extent(self) -> tuple[float, float]:
        return self._amounts[int(self.has_null)], self._amounts[-1]

    @cached_property
    def decimals(self) -> int | None:
        return NumberForm.learn(pd.Series(self._amounts), rounding=True).decimals

    def amounts(self, column: pd.Series | Factors) -> np.ndarray:
        factors = Factors.of(column)
        numbers = pd.to_numeric(_as_objects(factors.distinct), errors="coerce")
        return factors.spread(numbers.astype(float), np.nan)

    def measure(self, positions: np.ndarray) -> np.ndarray:
        return self._amounts[positions.astype(np.intp)]

    def locate(self, amounts: np.ndarray) -> np.ndarray:
        labels = self._amounts[int(self.has_null) :]
        return np.searchsorted((labels[1:] + labels[:-1]) / 2, amounts) + self.has_null + 0.5 + 0 * amounts

    def snap(self, amounts: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(amounts), np.nan, self.measure(np.nan_to_num(self.locate(amounts))))

    def tolerance(self, amounts: np.ndarray) -> np.ndarray:
        return 0.5001 * self.resolution + 1e-12 * np.abs(amounts)

    @cached_property
    def resolution(self) -> float:
        return 0.0 if self.decimals is None else 10.0**-self.decimals

    def bound(self, interval: pd.Interval) -> tuple[float, float]:
        """The positions between which values lie in `interval`."""
        if not self.ordered or infer_dtype(self._index) not in ("integer", "floating"):
            raise InputError(
                f"Column {self.name!r} is not numerical, so it cannot be held to the range {interval}. "
                "Give one condition for each category."
            )
        inside = np.flatnonzero([label in interval for label in self._index]) + self.has_null
        return (inside[0], inside[-1] + 1) if len(inside) else (0, 0)

    def conform(self, column: pd.Series) -> pd.Series:
        """The same values in the training column's dtype, or as they are if it cannot hold them."""
        positions = self.encode(column, takes_any_label=True)
        return column if np.isnan(positions).any() else self.decode(positions)

    def decode(self, positions: np.ndarray, exact: np.ndarray | None = None) -> pd.Series:
        return pd.Series(self._values.take(positions.astype(np.intp)), dtype=self.dtype, copy=False)

    @cached_property
    def _values(self) -> Any:
        values = pd.Series(self.labels, dtype=self.dtype)
        return values.to_numpy() if self.dtype == object else values.array


@dataclass(frozen=True, eq=False)
class QuantityCodec:
    """Numbers or dates. Whole ticks are counted in units of `step` from `origin`. The null is segment 0."""

    name: str
    form: NumberForm | DateForm
    origin: int
    step: int
    low: np.ndarray
    high: np.ndarray
    counts: np.ndarray
    n_nulls: int
    endings: Endings | None = None

    @classmethod
    def fit(
        cls, column: pd.Series | Factors, form: NumberForm | DateForm, units: Units, formatting: Formatting
    ) -> "QuantityCodec":
        factors = Factors.of(column).under(form)
        origin, step, ticks = _on_grid(factors, form)
        holders = units if len(ticks) == len(factors.codes) else units.take(factors.codes >= 0)
        if len(holders) < (3 if len(units) >= 2 * MIN_GROUP else min(len(units), 2)):
            # One or two units' numbers among many nulls could only be given back as they are.
            origin, step, ticks = 0, 1, ticks[:0]
        segments = protected_segments(ticks, holders, formatting.strictness)
        if not formatting.within_range and len(ticks):
            floor, ceiling = (limit / step for limit in form.limits)
            is_size = isinstance(form, NumberForm) and ticks.min() >= 0
            segments = with_tails(segments, 0 if is_size else floor + 1, ceiling - 1)
        n_nulls = len(factors.codes) - len(ticks)
        codec = cls(str(factors.distinct.name), form, origin, step, *segments, n_nulls)
        return codec._with_real_endings(ticks, holders, formatting.strictness) if len(ticks) else codec

    def _with_real_endings(self, ticks: np.ndarray, holders: Units, strictness: float) -> "QuantityCodec":
        """Point masses have their own counts, so only the other values are weighed."""
        periods = [one // self.step for one in self.form.periods if one > self.step and one % self.step == 0]
        if not self._tick or not periods or np.abs(ticks).max() > _MAX_STRETCHED:
            return self
        values, rows, n_holders = Tally.of(ticks, holders)
        segments = np.maximum(self.low.searchsorted(values, "right") - 1, 0)
        is_inside = (self.low[segments] <= values) & (values <= self.high[segments])
        held = np.bincount(segments, rows * is_inside, len(self.low))
        is_smooth = (self.high > self.low) | (held < MIN_GROUP) | (self.counts < held)
        n_holders = n_holders * (is_smooth[segments] & is_inside)
        if n_holders.sum() < 4 * MIN_GROUP:
            return self
        if n_holders.sum() > _MOST_WEIGHED:
            n_holders = np.random.default_rng(0).binomial(n_holders, _MOST_WEIGHED / n_holders.sum())

        def smooth_part(endings: Endings | None) -> Segments:
            return Segments(self.low, self.high, self._weighted(endings, is_smooth) * is_smooth)

        endings = find_endings(
            values[n_holders > 0], n_holders[n_holders > 0], periods, smooth_part, strictness
        )
        return (
            replace(self, endings=endings).with_counts(self._weighted(endings, is_smooth))
            if endings
            else self
        )

    def _weighted(self, endings: Endings | None, is_smooth: np.ndarray) -> np.ndarray:
        """The counts, moved towards the segments with the likelier endings from those within a period of them."""
        if endings is None:
            return self.counts
        low, high, reach = self.low[is_smooth], self.high[is_smooth] + 1, endings.weights.shape[1] // 2
        sizes = np.array([endings.stretch(high) - endings.stretch(low), high - low])
        below = np.concatenate(([[0], [0]], sizes.cumsum(1)), 1)
        nearby = (
            below[:, np.searchsorted(low, high + reach)]
            - below[:, np.searchsorted(high, low - reach, "right")]
        )
        moved = self.counts[is_smooth] * sizes[0] / sizes[1] * nearby[1] / np.maximum(nearby[0], 1e-9)
        # Where point masses have taken every round value but one, that one must not take all that is left.
        moved, counts = (
            np.minimum(moved, _MOST_MOVED * self.counts[is_smooth] + 2 * MIN_GROUP),
            self.counts.copy(),
        )
        counts[is_smooth] = moved * self.counts[is_smooth].sum() / max(moved.sum(), 1e-9)
        return counts if moved.any() else self.counts

    def with_counts(self, counts: np.ndarray) -> "QuantityCodec":
        """Empty segments are dropped."""
        is_kept = counts > 1e-9
        kept = counts[is_kept] * (self.counts.sum() / counts.sum())
        return replace(self, low=self.low[is_kept], high=self.high[is_kept], counts=kept)

    def tick_by_tick(self) -> "QuantityCodec | None":
        """The same marginal with a segment for each tick, which a rule can tell apart. None for too many."""
        if not self._tick or self._widths.sum() > _MAX_SINGLE_TICKS:
            return None
        widths = self._widths.astype(np.intp)
        ticks = np.repeat(self.low - np.cumsum(widths) + widths, widths) + np.arange(widths.sum())
        shares = self._across(ticks, np.repeat(np.arange(len(widths)), widths), 1) - self._across(
            ticks, np.repeat(np.arange(len(widths)), widths), 0
        )
        return replace(self, low=ticks, high=ticks, endings=None).with_counts(
            np.repeat(self.counts, widths) * shares
        )

    @classmethod
    def exact(cls, column: pd.Series | Factors, form: NumberForm | DateForm) -> "QuantityCodec":
        """Keeps every value, so it is only for those that are public, made up or shared by many."""
        origin, step, ticks = _on_grid(factors := Factors.of(column).under(form), form)
        n_nulls = len(factors.codes) - len(ticks)
        return cls(str(factors.distinct.name), form, origin, step, *exact_segments(ticks), n_nulls)

    @property
    def is_number(self) -> bool:
        return len(self.low) > 0

    @property
    def decimals(self) -> int | None:
        return self.form.decimals if isinstance(self.form, NumberForm) else None

    @property
    def has_null(self) -> bool:
        return self.n_nulls > 0

    @property
    def _tick(self) -> int:
        return int(self.low.dtype.kind == "i")

    @cached_property
    def _widths(self) -> np.ndarray:
        return _distance(self.high, self.low) + self._tick

    @cached_property
    def marginal(self) -> Marginal:
        starts = self.low.astype(float)
        if len(starts) and (isinstance(self.form, DateForm) or np.abs(starts).min() > 1e6 * np.ptp(starts)):
            # Measured from zero, timestamps and huge integers would lose their differences.
            starts = _distance(self.low, self.low[0])
        elif isinstance(self.form, NumberForm):
            starts += self.origin / self.step
        is_range = self.high > self.low
        low = starts - is_range * self._tick / 2
        unit = self.step / 10.0 ** (self.form.decimals or 0) if isinstance(self.form, NumberForm) else 1
        null = [np.nan] * self.has_null
        counts = np.append([self.n_nulls] * self.has_null, self.counts)
        return Marginal(
            np.append(null, low * unit), np.append(null, (low + is_range * self._widths) * unit), counts, True
        )

    def _in_steps(self, ticks: np.ndarray) -> np.ndarray:
        return (ticks - self.origin) // self.step if self.step > 1 else ticks

    def _locate(self, ticks: np.ndarray, through: float) -> np.ndarray:
        """Positions `through` of the way across each tick. A tick between segments gets their border."""
        index = np.clip(np.searchsorted(self.low, ticks, "right") - 1, 0, len(self.low) - 1)
        across = self._across(ticks, index, through)
        fractions = np.where(self._widths[index] > 0, across, through + 2 * np.sign(across))
        return index + self.has_null + np.clip(fractions, 0, 1)

    def encode(self, column: pd.Series | Factors) -> np.ndarray:
        """Positions of the nearest values that the marginal holds; NaN for a null where training had none."""
        factors = Factors.of(column).under(self.form)
        for_null = 0.5 if self.has_null else np.nan
        if not len(self.low) or factors.distinct.empty:
            return np.full(len(factors.codes), for_null)
        return factors.spread(self._nearest(self._in_steps(factors.ticks(self.form))), for_null)

    def _nearest(self, ticks: np.ndarray) -> np.ndarray:
        index = np.minimum(search(self.high, ticks), len(self.low) - 1)
        if len(between := np.flatnonzero((ticks < self.low[index]) & (index > 0))):
            strays, above = ticks[between], index[between]
            index[between] -= _distance(strays, self.high[above - 1]) < _distance(self.low[above], strays)
        return index + self.has_null + np.clip(self._across(ticks, index, 0.5), 0, ALMOST_ONE)

    def _across(self, ticks: np.ndarray, index: np.ndarray, through: float) -> np.ndarray:
        """How far across its segment each tick lies, `through` of the way across the tick itself."""
        if self.endings is None:
            passed = _distance(ticks, self.low[index]) + through * self._tick
            return passed / np.where(self._widths > 0, self._widths, 1)[index]
        start, stop = self._stretched[:, index]
        ticks = ticks.clip(self.low[0] - 1, self.high[-1] + 1)
        place = (1 - through) * self.endings.stretch(ticks) + through * self.endings.stretch(ticks + 1)
        return (place - start) / np.maximum(stop - start, 1e-9)

    @cached_property
    def _stretched(self) -> np.ndarray:
        assert self.endings is not None
        return np.array([self.endings.stretch(self.low), self.endings.stretch(self.high + 1)])

    def amounts(self, column: pd.Series | Factors) -> np.ndarray:
        """The values as plain numbers, or as days; NaN for a null."""
        factors = Factors.of(column).under(self.form)
        return factors.spread(self.form.amounts(factors.ticks(self.form)), np.nan)

    def _steps(self, amounts: np.ndarray) -> np.ndarray:
        ticks = self.form.ticks(np.nan_to_num(amounts))
        return (ticks - self.origin + self.step // 2) // self.step if self.step > 1 else ticks

    def locate(self, amounts: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(amounts), np.nan, self._nearest(self._steps(amounts)))

    def snap(self, amounts: np.ndarray) -> np.ndarray:
        """The nearest amounts on the column's grid, within its range or not."""
        snapped = self.form.amounts(self._steps(amounts) * self.step + self.origin)
        return np.where(np.isnan(amounts), np.nan, snapped)

    def tolerance(self, amounts: np.ndarray) -> np.ndarray:
        """How far rounding to the column's grid may have moved each amount."""
        # Long fractions have often passed through single precision.
        is_single = getattr(self.form.dtype, "itemsize", 8) == 4 and self.form.dtype.kind == "f"
        precision = (
            3e-7 if is_single or isinstance(self.form, NumberForm) and self.resolution < 1e-6 else 1e-12
        )
        return 0.5001 * self.resolution + precision * np.abs(amounts)

    @cached_property
    def resolution(self) -> float:
        """The distance between neighbouring amounts on its grid; 0 if they are not rounded."""
        return float(np.ptp(self.form.amounts(np.array([0, self.step], self.low.dtype) * self._tick)))

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The least and greatest amounts."""
        low, high = self.form.amounts(np.array([self.low[0], self.high[-1]]) * self.step + self.origin)
        return low, high

    def bound(self, interval: pd.Interval) -> tuple[float, float]:
        """The positions between which values lie in `interval`."""
        if not len(self.low):
            return 0, 0
        limits = []
        for end, is_closed, is_upper in (
            (interval.left, interval.closed_left, 0),
            (interval.right, interval.closed_right, 1),
        ):
            if end in (-np.inf, pd.Timestamp.min, np.inf, pd.Timestamp.max):
                limits.append(self.has_null + is_upper * len(self.low))
                continue
            tick = self._in_steps(self.form.read(pd.Series([end], name=self.name)))
            # The tick nearest to an end may lie on either side of it.
            is_inside = self._compare(tick, end) * (1 - 2 * is_upper) + is_closed / 2 > 0
            limits.append(self._locate(tick, float(is_inside == is_upper))[0])
        return limits[0], limits[1]

    def _compare(self, tick: np.ndarray, value: Any) -> int:
        written = self.form.write(tick * self.step + self.origin, np.zeros(1, bool))
        written, value = (self.form.exact(part)[0] for part in (written, pd.Series([value])))
        return int(written > value) - int(written < value)

    def conform(self, column: pd.Series) -> pd.Series:
        """The same values in the training column's dtype and form, or as they are if that would change one."""
        if isinstance(self.form, NumeralForm):
            return self.form.conform(column)
        present = column.notna().to_numpy()
        is_text = isinstance(self.form, DateForm) and self.form.pattern and infer_dtype(column) == "string"
        if column.dtype == self.form.dtype and (column.dtype != object or is_text):
            return column
        ticks = np.zeros(len(column), self.low.dtype)
        ticks[present] = self.form.read(column[present])
        written = self.form.write(ticks, ~present)
        return (
            written
            if (self.form.exact(written[present]) == self.form.exact(column[present])).all()
            else column
        )

    def decode(self, positions: np.ndarray, exact: np.ndarray | None = None) -> pd.Series:
        """`exact` amounts, where they are not NaN, stand in place of the positions."""
        ticks, is_null = self._ticks(positions), positions < self.has_null
        if exact is not None:
            is_exact = ~np.isnan(exact)
            ticks[is_exact], is_null[is_exact] = self.form.ticks(exact[is_exact]), False
        return self.form.write(ticks, is_null)

    def measure(self, positions: np.ndarray) -> np.ndarray:
        return np.where(positions < self.has_null, np.nan, self.form.amounts(self._ticks(positions)))

    def _ticks(self, positions: np.ndarray) -> np.ndarray:
        return self._steps_at(positions) * self.step + self.origin

    def _steps_at(self, positions: np.ndarray) -> np.ndarray:
        if not len(self.low):
            return np.zeros(len(positions), self.low.dtype)
        segments = positions.astype(np.intp)
        index = segments - self.has_null
        if self.endings is not None:
            start, stop = self._stretched[:, index]
            places = start + np.clip(positions - segments, 1e-6, 1 - 1e-6) * (stop - start)
            return self.endings.shrink(places).clip(self.low[index], self.high[index])
        offsets = (positions - segments) * self._widths[index]
        if self._tick:
            # A range can be wider than int64 holds. Read as signed, its offsets wrap round to the right sum.
            spans = (self.high - self.low).view(np.uint64)[index]
            offsets = np.minimum(offsets.astype(np.uint64), spans).view(np.int64)
        return np.minimum(self.low[index] + offsets, self.high[index])


def _as_objects(values: pd.Series) -> np.ndarray:
    return np.asarray(values.array.astype(object))


def _distance(to: np.ndarray, start: np.ndarray) -> np.ndarray:
    """`to` minus `start` as floats: exact between near integers, and without overflow between far ones."""
    rough = np.subtract(to, start, dtype=float)
    return np.where(np.abs(rough) < 2.0**62, to - start, rough)


def _on_grid(factors: Factors, form: NumberForm | DateForm) -> tuple[int, int, np.ndarray]:
    """An origin and a step that all ticks share, and the rows that are not null, counted in those steps."""
    ticks, codes = factors.ticks(form), factors.codes[factors.codes >= 0]
    if ticks.dtype.kind != "i" or not len(ticks) or int(ticks.max()) - int(ticks.min()) >= 2**62:
        return 0, 1, ticks[codes]
    step = max(_common_step(ticks), form.step)
    return int(ticks[0]) % step, step, (ticks // step)[codes]


def _common_step(ticks: np.ndarray) -> int:
    step = int(np.gcd.reduce(ticks[:100] - ticks[0]))
    step = step if step == 1 else int(np.gcd.reduce(ticks - ticks[0]))
    # A step seen between only a few values is chance, and would spell those values out.
    return step if step > 1 and len(pd.unique(ticks[:1000])) > MIN_GROUP else 1


Codec = CategoryCodec | QuantityCodec
