"""What the rows of a unit in one table share, beyond its constant columns.

Each thing is settled before the rows are drawn, and any engine then draws them given it. So marginals and totals
hold as they do for lone rows.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.constants import is_constant
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.timeline import Timeline, find_time, find_waves
from sdv_nogan2.rules.training_table import Column, TrainingTable

_ALIKE, _MOST_LEVELS, _FEWEST_UNITS, _MOST_LABELS = 0.15, 12, 30, 32


@dataclass(frozen=True, eq=False)
class Likeness:
    time: int | None  # the column that a unit's rows are in order of
    timeline: Timeline | None
    inner_key: str | None  # the made-up column that groups some of a unit's rows, as an order's number does
    inner: list[int]  # the columns that are constant within such a group

    @classmethod
    def add_to(
        cls,
        training: TrainingTable,
        n_shown: int,
        time: str | None,
        inner: pd.Series | None,
        rng: np.random.Generator,
    ) -> "Likeness":
        """Add each unit's levels, and its first and last times. `inner` numbers the groups within units."""
        varying = [j for j in range(n_shown) if not is_constant(training.values[j], training.units)]
        rulers = {training.names[j]: ruler for j, ruler in training.rulers.items() if j in varying}
        amounts = {
            name: one.amounts(training.columns[training.names.index(name)].values)
            for name, one in rulers.items()
        }
        dates = [training.names[j] for j in training.dates]
        time = time if time in amounts else find_time(amounts, dates, training.all_units.of_rows)
        column = None if time is None else training.names.index(time)
        timeline = None
        if time is not None and not np.isnan(amounts[time]).any():
            timeline = Timeline.add_to(training, training.names.index(time))
        if timeline is None and (waves := find_waves(training, varying)) is not None:
            timeline = Timeline.add_to(training, waves)
        groups = None if inner is None else Units.labelled(inner.to_numpy()[training.rows])
        shared = [j for j in varying if groups is not None and is_constant(training.values[j], groups)]
        settled = [*shared, *([timeline.column] if timeline else [])]
        _add_levels(training, [j for j in varying if j not in settled], amounts, rng)
        return cls(column, timeline, str(inner.name) if inner is not None and shared else None, shared)

    @property
    def leading(self) -> list[int]:
        """The columns that it settles, which should come right after the unit's own."""
        return [self.timeline.column] if self.timeline and not self.inner else self.inner

    def settle(
        self,
        encoded: EncodedTable,
        engine: Engine,
        codecs: list[Codec],
        sizes: np.ndarray,
        groups: np.ndarray | None,
        rng: np.random.Generator,
    ) -> None:
        """`groups` number the inner key's values, in the first rows. A column that totals control is left to them."""
        if self.timeline and self.timeline.column not in encoded.bounds:
            self.timeline.lay_out(encoded, codecs, sizes, rng)
        if groups is not None and (inner := [j for j in self.inner if j not in encoded.bounds]):
            head = engine.head(max(engine.n_joint, *(engine.order.index(j) + 1 for j in inner)))
            firsts = np.flatnonzero(np.diff(groups, prepend=-1))
            firsts = np.r_[firsts, np.arange(len(groups), encoded.n_rows)]
            drawn = head.fill(encoded.take(firsts), None, rng)
            drawn = drawn.take(np.searchsorted(firsts, np.arange(encoded.n_rows), "right") - 1)
            for column in inner:
                encoded.know(column, drawn.positions[column], drawn.exact.get(column))

    def in_order(self, frame: pd.DataFrame, codecs: list[Codec], sizes: np.ndarray) -> pd.DataFrame:
        """Finished rows, indexed by their place in the block, with each unit's in order of time."""
        codec = None if self.time is None else codecs[self.time]
        if not isinstance(codec, QuantityCodec) or codec.name not in frame:
            return frame
        units = np.repeat(np.arange(len(sizes)), sizes)[frame.index]
        return frame.take(np.lexsort((codec.amounts(frame[codec.name]), units)))


def _add_levels(
    training: TrainingTable, columns: list[int], amounts: dict[str, np.ndarray], rng: np.random.Generator
) -> None:
    """For the columns in which siblings are most alike: a number's level in each unit, or a label's favourite."""
    units, likeness = training.all_units, {}
    for column in columns if len(units) >= _FEWEST_UNITS else ():
        codec = training.codecs[column]
        if codec.name in amounts or (isinstance(codec, CategoryCodec) and len(codec.labels) <= _MOST_LABELS):
            segments = training.positions[column].astype(np.intp)
            likeness[column] = training.units.persistence(segments, ordered=codec.name in amounts)
    for column in sorted(likeness, key=lambda j: -likeness[j])[:_MOST_LEVELS]:
        name, share = training.names[column], likeness[column]
        if share < _ALIKE:
            break
        if name in amounts:
            levels, sdtype = _levels(amounts[name], units, share, rng), "numerical"
        else:
            codes = training.codecs[column].encode(training.columns[column].values).astype(np.intp)
            counts = np.bincount(units.of_rows * _MOST_LABELS + codes, minlength=len(units) * _MOST_LABELS)
            levels, sdtype = (
                (counts + rng.random(len(counts))).reshape(len(units), -1).argmax(1),
                "categorical",
            )
        values = pd.Series(units.spread(levels), name=f"level of {name} in the unit")
        training.add_whole(Column(values, Description(sdtype, is_computed=True)))


def _levels(amounts: np.ndarray, units: Units, share: float, rng: np.random.Generator) -> np.ndarray:
    """A draw from what each unit's rows say of its level, were their normal scores that level plus noise.

    Their plain mean would hold some of their noise too, and make siblings too alike.
    """
    scores = ndtri((pd.Series(amounts).rank().to_numpy() - 0.5) / np.count_nonzero(~np.isnan(amounts)))
    counts, sums = (np.bincount(units.of_rows, one) for one in (~np.isnan(scores), np.nan_to_num(scores)))
    weights = share / (counts * share + 1 - share + 1e-9)
    return (weights * sums + np.sqrt(weights * (1 - share)) * rng.standard_normal(len(units))).round(2)
