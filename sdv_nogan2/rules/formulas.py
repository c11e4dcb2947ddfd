"""A column that is an expression of others. Whichever of them comes last is computed, not drawn."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.expressions import read, value_of
from sdv_nogan2.nogan2.counts.limits import Limits
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.rule import Rule, Solved

_COLUMN = re.compile(r"\bc(\d+)\b(?!['\"])")
_NULL = 0.5


def columns_in(expression: str) -> list[int]:
    """An expression names model column 3 as `c3`."""
    return list(dict.fromkeys(map(int, _COLUMN.findall(expression))))


@lru_cache(4096)
def _tree(expression: str) -> ast.expr:
    return read(expression)


def evaluate(expression: str, amounts: Mapping[int, Any]) -> np.ndarray:
    """NaN where an input is null, or the result is not finite."""
    with np.errstate(all="ignore"):
        values = value_of(_tree(expression), lambda node: amounts[int(getattr(node, "id")[1:])])  # noqa: B009
    return np.where(np.isfinite(values := np.asarray(values, float)), values, np.nan)


@dataclass(frozen=True, eq=False)
class Formula(Rule):
    """Real rules are seldom exact, so the expression may hold a helper, its *remainder*, with a model of its own.

    Where the expression is null, because its remainder or an input is, the result is the helper `exception`.
    """

    result: int
    expression: str
    codecs: dict[int, Codec]  # of each column
    remainder: int | None = None
    exception: int | None = None
    share: float = 1.0
    is_declared: bool = False
    words: str = ""  # how to describe the remainder

    @cached_property
    def columns(self) -> Sequence[int]:
        return list(self.codecs)

    @cached_property
    def _inputs(self) -> list[int]:
        """The remainder first: it is drawn before the last input, which can then be solved for."""
        return sorted(columns_in(self.expression), key=lambda column: column != self.remainder)

    @property
    def results(self) -> Sequence[int]:
        return (self.result,)

    def describe(self, names: Sequence[str]) -> str:
        named = {column: names[column] for column in self.columns} | {self.remainder: self.words}
        text = _COLUMN.sub(lambda match: named[int(match[1])], self.expression)
        return f"{names[self.result]} = {text}".removesuffix(" + 0").replace("= 1 * ", "= ")

    def inputs(self, column: int) -> Sequence[int]:
        return [j for j in (*self._inputs, self.exception) if j is not None and column == self.result]

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        real = [other for other in self.columns if other not in (self.remainder, self.exception)]
        is_late = column in real and sum(other not in placed for other in real) <= 2
        return [self.remainder] if self.remainder is not None and is_late else []

    def _needs(self, column: int) -> list[int]:
        if column == self.exception:
            return [self.result, *self._inputs]
        return [j for j in self.columns if j != column and (j != self.exception or column == self.result)]

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return isinstance(self.codecs[column], QuantityCodec) and all(
            j in placed for j in self._needs(column)
        )

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        return column in (self.result, self.remainder, self.exception) and self.solves(column, placed)

    def _ruler(self, column: int) -> QuantityCodec:
        ruler = self.codecs[column]
        assert isinstance(ruler, QuantityCodec)
        return ruler

    def _amounts(self, sheet: Sheet, columns: Collection[int]) -> dict[int, Any]:
        amounts: dict[int, Any] = {}
        for column in columns:
            if isinstance(codec := self.codecs[column], QuantityCodec):
                amounts[column] = sheet.amounts(column, codec)
            else:
                amounts[column] = codec.decode(np.nan_to_num(sheet.settled(column)))
        return amounts

    def compute(self, amounts: Mapping[int, Any]) -> np.ndarray:
        return self._ruler(self.result).snap(evaluate(self.expression, amounts))

    def misses(self, amounts: Mapping[int, Any]) -> np.ndarray:
        """Whether the result is further from the expression than rounding explains. False for a null."""
        errors = np.abs(evaluate(self.expression, amounts) - amounts[self.result])
        return errors > self._ruler(self.result).tolerance(amounts[self.result])

    def _invert(self, column: int, amounts: Mapping[int, Any], targets: np.ndarray) -> np.ndarray:
        """The input that gives the targets. It is exact where the result, or its reciprocal, is linear in it."""
        low, high = self._ruler(column).extent
        trials = low + (high - low + (high == low)) * np.array([0.25, 0.5, 0.75])
        first, middle, last = (
            evaluate(self.expression, {**amounts, column: np.full(len(targets), one)}) for one in trials
        )
        with np.errstate(all="ignore"):
            is_linear = np.abs(first + last - 2 * middle) <= 1e-3 * np.abs(last - first)
            way = np.where(
                is_linear,
                (targets - first) / (last - first),
                (1 / targets - 1 / first) / (1 / last - 1 / first),
            )
        return np.where(np.isfinite(way), trials[0] + way * (trials[2] - trials[0]), np.nan)

    def solve(self, column: int, sheet: Sheet) -> Solved | None:
        needed = self._needs(column)
        if not isinstance(self.codecs[column], QuantityCodec) or not all(map(sheet.may_be_settled, needed)):
            return None
        amounts, ruler = self._amounts(sheet, needed), self._ruler(column)
        if column == self.result:
            values = self.compute(amounts)
            values = (
                values
                if self.exception is None
                else np.where(np.isnan(values), amounts[self.exception], values)
            )
        elif column == self.exception:
            values = np.where(np.isnan(self.compute(amounts)), amounts[self.result], np.nan)
        else:
            values = ruler.snap(self._invert(column, amounts, amounts[self.result]))
        if column == self.remainder and self.exception is not None:
            nearest = ruler.measure(np.nan_to_num(ruler.locate(values)))
            values = np.where(self.misses({**amounts, column: nearest}), np.nan, nearest)
        is_ready = np.all(
            [~np.isnan(sheet.settled(j)) for j in needed if j not in sheet.positions] or [True], axis=0
        )
        null = _NULL if column in (self.remainder, self.exception) and ruler.has_null else np.nan
        return Solved(np.where(is_ready, np.nan_to_num(ruler.locate(values), nan=null), np.nan), values)

    def breaks(self, sheet: Sheet) -> np.ndarray:
        return self.misses(self._amounts(sheet, [self.result, *self._inputs]))

    def limits(self, column: int, sheet: Sheet) -> Limits | None:
        """What leaves the result room to fall within its range, or the range that was asked for."""
        if column not in self._inputs or not isinstance(self.codecs[column], QuantityCodec):
            return None
        ruler, asked = self._ruler(self.result), sheet.bounds.get(self.result)
        others = [other for other in self._inputs if other != column]
        is_last = all(map(sheet.may_be_settled, others))
        if (
            asked is None
            and not is_last
            or not all(isinstance(self.codecs[j], QuantityCodec) for j in others)
        ):
            return None
        ends = np.repeat(np.array(ruler.extent)[:, None], sheet.n_rows, 1)
        if asked is not None:
            inner = np.nan_to_num(asked + [[1e-9], [-1e-9]], nan=_NULL).clip(0, len(ruler.marginal) - 1e-9)
            ends = np.where(asked[0] < asked[1], [ruler.measure(end) for end in inner], ends)
            ends = np.where(np.isnan(known := sheet.amounts(self.result, ruler)), ends, known)
        amounts, solved = self._amounts(sheet, others), []
        for end in (0, 1):
            # To reach one end of the result, each open input goes as far the other way as it can.
            far = {j: self._ruler(j).extent[self._rises_with[j] ^ end] for j in others}
            corner = {j: np.where(np.isnan(sheet.settled(j)), far[j], amounts[j]) for j in others}
            solved.append(self._invert(column, corner, ends[end]))
        low, high = np.minimum(*solved), np.maximum(*solved)
        slack = 1e-12 * np.fmax(np.abs(low), np.abs(high))
        return Limits(low - slack, high + slack, self._ruler(column), is_asked=asked is not None)

    @cached_property
    def _rises_with(self) -> dict[int, bool]:
        middles = {j: np.full(2, np.mean(self._ruler(j).extent)) for j in self._inputs}
        ends = {
            j: evaluate(self.expression, {**middles, j: np.array(self._ruler(j).extent)}) for j in middles
        }
        return {j: not high < low for j, (low, high) in ends.items()}
