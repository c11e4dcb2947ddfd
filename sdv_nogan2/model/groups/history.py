"""What a row knows of its elder siblings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.model.groups.families import sums_before
from sdv_nogan2.model.groups.values import Given, Values, scores, sdtype_of_codec

_MOST_REMEMBERED = 12

_SMALL_STEPS = 0.2
"""A number is drawn by steps if these are so small beside the distance between two random rows."""

_STEPS_ONE_WAY = 30
"""Chance sends so many steps the same way once in 500 million."""

_MANY_VALUES = 8
"""Fewer values that often stay are learnt like any other effect."""

_OFTEN = 0.02


def last_of(name: str) -> str:
    return f"(last) {name}"


class Trace(NamedTuple):
    """One column of each row's elder siblings."""

    last: np.ndarray
    earlier: np.ndarray  # the one before the last
    sums: np.ndarray  # (rows, scores)
    n_known: np.ndarray  # of those that were not null

    def take(self, rows: np.ndarray | slice) -> "Trace":
        return Trace(*(part[rows] for part in self))


class Memory(NamedTuple):
    """How one column carries on from row to row."""

    codec: Codec
    is_stepped: bool = False  # it is drawn as a change from the last value
    is_repeated: bool = False  # it often keeps the last value
    persistence: float = 0.0  # the slope of a value on the last one
    anchor: str | None = None  # a stepped column that it keeps nearer to than to its own last value


class _Pairs:
    """A column's successive values, where both are known, beside the values of random rows."""

    def __init__(self, column: np.ndarray, later: np.ndarray) -> None:
        later = later[~np.isnan(column[later] + column[later - 1])]
        self.has_nulls = bool(np.isnan(column).any())
        self.now = column[later]
        self.last = column[later - 1]
        self.random = np.random.default_rng(0).permutation(self.now)
        self.steps = self.now - self.last
        self.stays = self.steps == 0

    def __len__(self) -> int:
        return len(self.now)

    def study(self, codec: Codec, is_time: bool) -> tuple[Memory, float]:
        """Also says how much the last value tells of the next, from 0 to 1."""
        if not len(self):
            return Memory(codec), 0
        excess = self.stays.mean() - np.mean(self.random == self.last)
        shares = pd.Series(self.now[self.stays]).value_counts(normalize=True)
        is_repeated = bool(excess > _OFTEN and (shares**2).sum() * _MANY_VALUES < 1)
        if isinstance(codec, CategoryCodec):
            return Memory(codec, is_repeated=is_repeated), abs(excess)

        is_one_way = is_time or go_one_way(self.steps)
        step_size = self._relative_step_size()
        is_stepped = not self.has_nulls and (is_one_way or step_size < _SMALL_STEPS)
        slope = 1.0 if is_one_way else self._slope()
        return Memory(codec, is_stepped, is_repeated and self._peak_at_zero(codec), slope), abs(1 - step_size)

    def _relative_step_size(self) -> float:
        spread = np.abs(self.now - self.random).sum()
        return float(_scatter(self.steps) / spread) if spread else 1.0

    def _slope(self) -> float:
        if not (variance := np.var(self.last)):
            return 1.0
        return float(np.clip(np.cov(self.now, self.last, bias=True)[0, 1] / variance, 0, 1))

    def _peak_at_zero(self, codec: QuantityCodec) -> bool:
        """Whether to stay is commoner than all the four smallest steps together."""
        is_small = ~self.stays & (np.abs(self.steps) < 2.5 * codec.resolution)
        return bool(self.stays.sum() > is_small.sum())


def go_one_way(steps: np.ndarray) -> bool:
    """Whether they never rise, or never fall, and move too often for that to be chance."""
    is_mixed = (steps > 0).any() == (steps < 0).any()
    return bool(np.count_nonzero(steps) > _STEPS_ONE_WAY and not is_mixed)


def _scatter(amounts: np.ndarray) -> float:
    return np.abs(amounts - np.median(amounts)).sum()


def _with_anchors(memories: dict[str, Memory], pairs: Mapping[str, _Pairs]) -> dict[str, Memory]:
    """A day's high stays by its close. Drawn by steps of its own, it would wander off."""
    stepped = [name for name, memory in memories.items() if memory.is_stepped]
    anchored = dict(memories)
    for place, name in enumerate(stepped):
        sdtype = sdtype_of_codec(memories[name].codec)
        # A number that only ever rises might fall if it followed another.
        if sdtype == "numerical" and go_one_way(pairs[name].steps):
            continue
        alike = [other for other in stepped[:place] if sdtype_of_codec(memories[other].codec) == sdtype]
        gaps = {other: _scatter(pairs[name].now - pairs[other].now) for other in alike}
        nearest = min(gaps, key=gaps.__getitem__, default=None)
        if nearest is not None and gaps[nearest] < _scatter(pairs[name].steps):
            anchored[name] = memories[name]._replace(anchor=nearest)
    return anchored


@dataclass(frozen=True, eq=False)
class History:
    memories: dict[str, Memory]  # time comes first, and an anchor before the columns that follow it

    @classmethod
    def fit(
        cls,
        values: Values,
        codecs: Mapping[str, Codec],
        later: np.ndarray,
        needed: Collection[str],
        time: str | None,
    ) -> "History":
        """`later` are some rows that follow a sibling. It remembers the `needed` columns, and the most telling."""
        pairs = {name: _Pairs(values[name], later) for name in sorted(values, key=lambda name: name != time)}
        memories = {}
        strengths = {}
        for name, own in pairs.items():
            if len(own) > 1 or name in needed:
                memories[name], strengths[name] = own.study(codecs[name], name == time)
        memories = _with_anchors(memories, pairs)
        telling = sorted(strengths, key=lambda name: -strengths[name])[:_MOST_REMEMBERED]
        kept = {
            *needed,
            *telling,
            *(name for name, one in memories.items() if one.is_stepped or one.is_repeated),
        }
        return cls({name: memory for name, memory in memories.items() if name in kept})

    def start(self, n_rows: int) -> dict[str, Trace]:
        """For rows that have no elder sibling."""
        nulls = np.full(n_rows, np.nan)
        return {
            name: Trace(nulls, nulls, 0 * scores(memory.codec, nulls), np.zeros(n_rows))
            for name, memory in self.memories.items()
        }

    def advance(self, traces: Mapping[str, Trace], drawn: Values) -> dict[str, Trace]:
        """For the rows that follow those `drawn`."""
        advanced = {}
        for name, trace in traces.items():
            values = drawn[name]
            sums = trace.sums + scores(self.memories[name].codec, values)
            advanced[name] = Trace(values, trace.last, sums, trace.n_known + ~np.isnan(values))
        return advanced

    def recall(self, values: Values, rows: np.ndarray, places: np.ndarray) -> dict[str, Trace]:
        """What `advance` would have come to at some `rows` of whole families, which have these `places`."""

        def lagged(column: np.ndarray, lag: int) -> np.ndarray:
            return np.where(places >= lag, column[np.maximum(rows - lag, 0)], np.nan)

        traces = {}
        for name, memory in self.memories.items():
            column = values[name]
            sums = sums_before(scores(memory.codec, column), rows, places)
            n_known = sums_before(1.0 * ~np.isnan(column), rows, places)
            traces[name] = Trace(lagged(column, 1), lagged(column, 2), sums, n_known)
        return traces

    def features(self, traces: Mapping[str, Trace]) -> dict[str, Given]:
        found = {}
        for name, trace in traces.items():
            memory = self.memories[name]
            last = Given.like(memory.codec, trace.last)
            found[last_of(name)] = last
            if memory.is_stepped:
                found[f"(last step) {name}"] = Given(np.round(trace.last - trace.earlier, 8), "numerical")
            if last.sdtype == "datetime":
                found[f"(last weekday) {name}"] = Given(np.floor(trace.last + 1e-9) % 7, "categorical")
                continue
            # Scores centre on zero, so counting one row more draws a mean of few rows towards everyone's.
            for number, sums in enumerate(trace.sums.T):
                found[f"(mean {number}) {name}"] = Given.of_scores(sums / (trace.n_known + 1))
        return found
