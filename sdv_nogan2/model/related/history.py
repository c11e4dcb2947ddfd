"""What a row knows of its elder siblings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.model.related.values import Given, Values, places_in, scores

PLACE, LEFT = "(rows before)", "(rows after)"
_MOST_REMEMBERED = 12
_PRIOR_ROWS = 1

_SMALL_STEPS = 0.2
"""A number is drawn by steps if these are so small beside the distance between two random rows."""


_MANY_VALUES, _OFTEN = 8, 0.02


def last_of(name: str) -> str:
    return f"(last) {name}"


class Trace(NamedTuple):
    """One column of each row's elder siblings."""

    last: np.ndarray
    earlier: np.ndarray  # the one before the last
    sums: np.ndarray  # (rows, terms)
    n_known: np.ndarray  # of those that were not null

    def take(self, rows: np.ndarray | slice) -> "Trace":
        return Trace(*(part[rows] for part in self))


class Memory(NamedTuple):
    """How one column carries on from row to row."""

    codec: Codec
    is_stepped: bool
    is_repeated: bool
    persistence: float  # the slope of a value on the last one

    def terms(self, values: np.ndarray) -> np.ndarray:
        """What is summed along a family: a quantity's scores and amounts, or a label's scores alone."""
        found = scores(self.codec, values)
        return found if isinstance(self.codec, CategoryCodec) else np.c_[found, np.nan_to_num(values)]


def _study(
    codec: Codec, now: np.ndarray, last: np.ndarray, is_time: bool, has_nulls: bool
) -> tuple[Memory, float]:
    """From pairs of successive values. Also says how much the one tells of the other, from 0 to 1."""
    if not len(now):
        return Memory(codec, False, False, 0), 0
    others, stays = np.random.default_rng(0).permutation(now), now == last
    excess = stays.mean() - np.mean(others == last)
    # A few values that often stay are learnt like any other effect.
    is_varied = (pd.Series(now[stays]).value_counts(normalize=True) ** 2).sum() * _MANY_VALUES < 1
    if isinstance(codec, CategoryCodec):
        return Memory(codec, False, bool(is_varied and excess > _OFTEN), 0), abs(excess)
    steps, spread = now - last, np.abs(now - others).sum()
    is_peak = stays.mean() > np.mean(~stays & (np.abs(steps) < 2.5 * codec.resolution))
    ratio = np.abs(steps - np.median(steps)).sum() / spread if spread else 1
    is_one_way = is_time or (len(steps) > 30 and steps.any() and ((steps >= 0).all() or (steps <= 0).all()))
    slope = 1 if is_one_way or not np.var(last) else np.cov(now, last, bias=True)[0, 1] / np.var(last)
    is_stepped, is_repeated = (
        not has_nulls and (is_one_way or ratio < _SMALL_STEPS),
        is_varied and is_peak and excess > _OFTEN,
    )
    return Memory(codec, bool(is_stepped), bool(is_repeated), float(np.clip(slope, 0, 1))), abs(1 - ratio)


@dataclass(frozen=True, eq=False)
class History:
    memories: dict[str, Memory]

    @classmethod
    def fit(
        cls,
        values: Values,
        codecs: Mapping[str, Codec],
        later: np.ndarray,
        needed: list[str],
        time: str | None,
    ) -> "History":
        """`later` are some rows that follow a sibling. It remembers the `needed` columns, and the most telling."""
        memories, likeness = {}, {}
        for name, column in values.items():
            now, last = column[later], column[later - 1]
            is_pair = ~np.isnan(now + last)
            if is_pair.sum() < 2 and name not in needed:
                continue
            memories[name], likeness[name] = _study(
                codecs[name], now[is_pair], last[is_pair], name == time, bool(np.isnan(column).any())
            )
        telling = sorted(likeness, key=lambda name: -likeness[name])[:_MOST_REMEMBERED]
        return cls(
            {
                name: one
                for name, one in memories.items()
                if name in (*needed, *telling) or one.is_stepped or one.is_repeated
            }
        )

    def start(self, n_rows: int) -> dict[str, Trace]:
        """For rows that have no elder sibling."""
        nulls = np.full(n_rows, np.nan)
        return {
            name: Trace(nulls, nulls, 0 * memory.terms(nulls), np.zeros(n_rows))
            for name, memory in self.memories.items()
        }

    def advance(self, traces: Mapping[str, Trace], drawn: Values) -> dict[str, Trace]:
        """For the rows that follow those `drawn`."""
        return {
            name: Trace(
                drawn[name],
                one.last,
                one.sums + self.memories[name].terms(drawn[name]),
                one.n_known + ~np.isnan(drawn[name]),
            )
            for name, one in traces.items()
        }

    def recall(self, values: Values, sizes: np.ndarray, rows: np.ndarray) -> dict[str, Trace]:
        """What `advance` would have come to at these `rows` of whole families."""
        places, traces = places_in(sizes)[rows], {}

        def before(amounts: np.ndarray) -> np.ndarray:
            totals = np.cumsum(amounts, axis=0) - amounts
            return totals[rows] - totals[rows - places]

        for name, memory in self.memories.items():
            column = values[name]
            last, earlier = (
                np.where(places >= lag, column[np.maximum(rows - lag, 0)], np.nan) for lag in (1, 2)
            )
            traces[name] = Trace(last, earlier, before(memory.terms(column)), before(1.0 * ~np.isnan(column)))
        return traces

    def features(self, traces: Mapping[str, Trace]) -> dict[str, Given]:
        found = {}
        for name, trace in traces.items():
            memory = self.memories[name]
            found[last_of(name)] = last = Given.like(memory.codec, trace.last)
            if memory.is_stepped:
                found[f"(last step) {name}"] = Given(np.round(trace.last - trace.earlier, 8), "numerical")
            if last.sdtype == "datetime":
                found[f"(last weekday) {name}"] = Given(np.floor(trace.last + 1e-9) % 7, "categorical")
                continue
            # Scores centre on zero, so a mean of few rows is drawn towards everyone's.
            for n, sums in enumerate(trace.sums.T[: -1 if last.sdtype == "numerical" else None]):
                found[f"(mean {n}) {name}"] = Given.of_scores(sums / (trace.n_known + _PRIOR_ROWS))
        return found
