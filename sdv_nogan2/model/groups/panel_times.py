"""The times of a unit's rows in one table, drawn as `Siblings` whose parent is the unit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.sizes import family_numbers, first_rows, places_in
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.groups.aggregates import Aggregate
from sdv_nogan2.model.groups.copies import NEARLY_ALL
from sdv_nogan2.model.groups.families import Ancestor
from sdv_nogan2.model.groups.orders import find_inherited_orders
from sdv_nogan2.model.groups.siblings import Siblings
from sdv_nogan2.model.groups.siblings_fit import RealFamilies, fit_siblings
from sdv_nogan2.model.groups.time_column import EVEN
from sdv_nogan2.model.groups.values import Given, as_series, from_encoded
from sdv_nogan2.model.settings import Settings

_MOSTLY = 0.9


class RealTimes(NamedTuple):
    """The times of the real rows. Labels, and the set times of a schedule, count as their ranks."""

    column: int
    is_ranked: bool
    codec: QuantityCodec
    amounts: np.ndarray
    segments: np.ndarray | None = None  # of each rank, where those are not in the column's own order

    @classmethod
    def of(cls, column: int, codec: Codec, values: np.ndarray, units: Units) -> "RealTimes":
        if isinstance(codec, CategoryCodec) and not codec.has_null:
            segments = _order_of_labels(values.astype(np.intp), len(codec.marginal), units)
            return cls(
                column, True, rank_codec(codec), np.argsort(segments)[values.astype(np.intp)] * 1.0, segments
            )
        if isinstance(codec, CategoryCodec):
            return cls(column, True, rank_codec(codec), values)
        if _is_a_schedule(codec):
            return cls(column, True, rank_codec(codec), np.floor(codec.locate(values)))
        return cls(column, False, codec, values)

    def come_one_at_a_time(self, units: Units) -> bool:
        """False where siblings share times, or where times are so fine and uneven that drawn ones will not."""
        if np.isnan(self.amounts).any():
            return False
        order = np.lexsort((self.amounts, units.of_rows))
        gaps = np.diff(self.codec.form.ticks(self.amounts[order]))[np.diff(units.of_rows[order]) == 0]
        if not len(gaps) or np.mean(gaps > 0) < NEARLY_ALL:
            return False
        is_coarse = gaps.dtype.kind == "i" and getattr(self.codec.form, "tick", "D") in ("M", "D", "weekday")
        return is_coarse or bool(np.mean(gaps == np.median(gaps)) >= EVEN)

    def rows_in_order(self, units: Units) -> np.ndarray:
        """Unit by unit. The few rows that have a sibling's time are slips, and are left out."""
        rows = np.lexsort((self.amounts, units.of_rows))
        is_new_unit = np.diff(units.of_rows[rows], prepend=-1) != 0
        return rows[is_new_unit | (np.diff(self.amounts[rows], prepend=0) != 0)]


def rank_codec(codec: Codec) -> QuantityCodec:
    ranks = pd.Series(np.arange(len(codec.marginal)), name=codec.name)
    return QuantityCodec.exact(ranks, NumberForm(ranks.dtype, 0, True))


def _order_of_labels(codes: np.ndarray, n_labels: int, units: Units) -> np.ndarray:
    """The order in which most units' rows came, as grade K comes before grade 1; or else the column's own."""
    codes = codes[units.by_unit]
    are_siblings = np.diff(units.of_rows[units.by_unit]) == 0
    offsets = places_in(units.sizes) - np.repeat(units.sizes - 1, units.sizes) / 2
    order = np.argsort(np.bincount(codes, offsets, n_labels) / np.bincount(codes, None, n_labels).clip(1))
    share_in_order = np.mean(np.diff(np.argsort(order)[codes])[are_siblings] > 0)
    if share_in_order > max(_MOSTLY, np.mean(np.diff(codes)[are_siblings] > 0)):
        return order
    return np.arange(n_labels)


def _is_a_schedule(codec: QuantityCodec) -> bool:
    """Whether the times are set ones at uneven intervals, as the days on which a trial measures everyone."""
    return not codec.has_null and bool((codec.low == codec.high).all()) and len(set(np.diff(codec.low))) > 1


class PanelTimes(NamedTuple):
    columns: list[int]  # the time, and whatever rises with it, as an age does with the year
    ranked: list[int]  # those of them that are drawn as ranks
    given: list[int]  # the unit's own columns
    siblings: Siblings
    segments: Mapping[int, np.ndarray] = {}  # as `RealTimes` has them

    @classmethod
    def fit(
        cls,
        times: Sequence[RealTimes],
        of_units: Mapping[int, tuple[Codec, np.ndarray]],
        units: Units,
        settings: Settings,
        aggregates: Sequence[Aggregate] = (),
    ) -> "PanelTimes":
        """The first of the `times` is the clock. `of_units` has the unit's own columns, with a value for each row.

        The times are drawn to meet the `aggregates`, such as the day of a unit's last visit.
        """
        rows = times[0].rows_in_order(units)
        units = units.take(rows)
        own = {one.codec.name: Given.like(one.codec, one.amounts[rows]) for one in times}
        inherited = {
            codec.name: Given.like(codec, values[rows])._replace(is_only_predictor=True)
            for codec, values in of_units.values()
        }
        frame = pd.DataFrame({name: as_series(name, one.values, one.sdtype) for name, one in own.items()})
        unranked = {one.codec.name: own[one.codec.name] for one in times if not one.is_ranked}
        real = RealFamilies(
            table=Protected(
                frame, {name: Description(one.sdtype) for name, one in own.items()}, Protection()
            ),
            codecs={one.codec.name: one.codec for one in times},
            values={name: one.values for name, one in own.items()},
            inherited=inherited,
            sizes=units.sizes,
            units=units,
            time=times[0].codec.name,
            orders=find_inherited_orders(unranked, inherited, units),
            aggregates={one.column: one for one in aggregates},
            longest=int(units.sizes.max()),
        )
        ranked = [one.column for one in times if one.is_ranked]
        segments = {one.column: one.segments for one in times if one.segments is not None}
        return cls(
            [one.column for one in times], ranked, list(of_units), fit_siblings(real, settings), segments
        )

    def lay_out(
        self, encoded: EncodedTable, codecs: Sequence[Codec], sizes: np.ndarray, rng: np.random.Generator
    ) -> None:
        """Make each row's times known, given its unit's own columns."""
        units = encoded.take(first_rows(sizes))
        of_units = {codecs[column].name: from_encoded(units, column, codecs[column]) for column in self.given}
        drawn = self.siblings.draw([Ancestor(of_units, family_numbers(sizes))], sizes, rng, {})
        for column in [column for column in self.columns if column not in encoded.bounds]:
            codec = codecs[column]
            amounts = drawn[codec.name]
            if column in self.ranked:
                segments = self.segments.get(column, np.arange(len(codec.marginal)))
                encoded.know(column, segments.take(amounts.astype(np.intp), mode="clip") + 0.5)
            else:
                encoded.know(column, codec.locate(amounts), amounts)
