"""The numbers that an analyst would make of a row: amounts, their logarithms, and marks of common labels and nulls."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.marginal import Marginal, Ruler, Strata
from sdv_nogan2.engine.units import MIN_GROUP


@dataclass(frozen=True, eq=False)
class Magnitude:
    """A column's amounts, or with no `ruler` the places of its ordered labels."""

    column: int
    ruler: Ruler | None
    low: float  # the marginal's own ends, so that no real extreme counts for more than a sample's can
    high: float
    offset: float  # added before taking the logarithm; 0 for the amounts as they are
    centre: float  # what a null counts as

    def read(self, encoded: EncodedTable) -> np.ndarray:
        values = np.clip(_amounts(encoded, self.column, self.ruler), self.low, self.high)
        if self.offset:
            values = np.log(values + self.offset)
        return np.nan_to_num(values - self.centre, copy=False)


@dataclass(frozen=True, eq=False)
class Square:
    """Of a magnitude in standard units. It lets a relation bend."""

    magnitude: Magnitude
    deviation: float

    @property
    def column(self) -> int:
        return self.magnitude.column

    def read(self, encoded: EncodedTable) -> np.ndarray:
        return np.square(self.magnitude.read(encoded) / self.deviation)


@dataclass(frozen=True, eq=False)
class Indicator:
    """Whether a cell's position lies in a range: a label, the null, or a band of numbers."""

    column: int
    start: float
    stop: float

    def read(self, encoded: EncodedTable) -> np.ndarray:
        positions = encoded.positions[self.column]
        return (positions >= self.start) & (positions < self.stop)


Regressor = Magnitude | Square | Indicator


class Described(NamedTuple):
    """One column, for statistics."""

    regressors: list[Regressor]  # as a regression would take it
    total: Magnitude | None = None  # the plain amounts, where the regressors have their logarithm
    missed: float = 0.0  # by how much the marginal's mean lies above that of the real amounts, once clipped
    departures: Sequence[Regressor] = ()  # from a straight line


def read_all(regressors: Sequence[Regressor], encoded: EncodedTable) -> np.ndarray:
    """(regressors + 1, rows). The last is a constant 1."""
    values = np.ones((len(regressors) + 1, encoded.n_rows), np.float32)
    for place, regressor in enumerate(regressors):
        values[place] = regressor.read(encoded)
    return values


def describe(
    real: EncodedTable, column: int, ruler: Ruler | None, borders: Sequence[float] = ()
) -> Described:
    """`ruler` is None for labels that are not numbers. `borders` are the positions of any bands that users know."""
    marginal = real.binnings[column].marginal
    holders = real.units.count(real.segments(column), len(marginal))
    n_values = len(marginal) - marginal.has_null
    if n_values < 2 or not marginal.ordered and (ruler is None or n_values == 2):
        return Described(_indicators(column, holders))

    described = _as_amounts(real, column, ruler)
    if marginal.has_null and min(holders[0], holders[1:].sum()) >= MIN_GROUP:
        described.regressors.append(Indicator(column, 0, 1))
    if marginal.ordered and len(borders) > 3:
        return described._replace(departures=[Indicator(column, *band) for band in pairwise(borders)])
    if marginal.ordered:
        return described
    # Labels that are numbers may be a scale, or codes. The amounts say as much as one of their indicators.
    holders[: int(marginal.has_null)] = 0
    return described._replace(departures=_indicators(column, holders)[:-1])


def _as_amounts(real: EncodedTable, column: int, ruler: Ruler | None) -> Described:
    # Ends, centres and offsets come from the marginal, so that none is a real value.
    spread = _evenly_spread(real.binnings[column].marginal, ruler, real.n_rows)
    if not len(spread) or not np.ptp(spread):
        return Described([])
    amounts = _amounts(real, column, ruler)
    if real.units.count_marked(np.isfinite(amounts) & (amounts != np.median(spread))) < MIN_GROUP:
        return Described([])
    low = float(spread.min())
    high = float(spread.max())
    plain = Magnitude(column, ruler, low, high, 0.0, float(spread.mean()))
    if low < 0 or not _is_skewed(spread):
        return Described([plain], departures=[Square(plain, float(spread.std()))])
    offset = float(np.quantile(spread[spread > 0], tuning.LOGARITHM_OFFSET))
    logarithms = np.log(spread + offset)
    logarithm = Magnitude(column, ruler, low, high, offset, float(logarithms.mean()))
    square = Square(logarithm, float(logarithms.std()))
    return Described([logarithm], plain, -float(plain.read(real).mean()), [square])


def _amounts(encoded: EncodedTable, column: int, ruler: Ruler | None) -> np.ndarray:
    if ruler is not None:
        return encoded.amounts(column, ruler)
    return encoded.binnings[column].marginal.low.take(encoded.segments(column))


def _indicators(column: int, holders: np.ndarray) -> list[Regressor]:
    """Of the common segments. The commonest is what the others leave."""
    commonest = np.argsort(-holders, kind="stable")[1 : tuning.HELD_LABELS]
    return [Indicator(column, int(one), int(one) + 1) for one in commonest if holders[one] >= MIN_GROUP]


def _evenly_spread(marginal: Marginal, ruler: Ruler | None, n_rows: int) -> np.ndarray:
    """The finite amounts of a sample that meets the marginal exactly."""
    positions = marginal.quantiles(Strata(n_rows, 1, 0, 0.5).levels())
    amounts = marginal.values(positions) if ruler is None else ruler.measure(positions)
    return amounts[np.isfinite(amounts)]


def _is_skewed(amounts: np.ndarray) -> bool:
    """Whether it has a long upper tail, which a column of two values has not."""
    if not ((amounts > amounts.min()) & (amounts < amounts.max())).any():
        return False
    scores = (amounts - amounts.mean()) / amounts.std()
    return bool(np.mean(scores * scores * scores) > tuning.SKEWNESS)
