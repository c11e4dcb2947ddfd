"""A column that is a sum of products of others. Whichever of them comes last is computed, not drawn."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.nogan2.counts.limits import Limits
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.rule import Rule, Solved

Monomial = tuple[float, tuple[int, ...]]
"""A coefficient, and the different columns that it multiplies."""


@dataclass(frozen=True, eq=False)
class Formula(Rule):
    result: int
    terms: list[Monomial]
    remainder: int | None  # a helper among the terms, which is always drawn before the last real column
    rulers: dict[int, QuantityCodec]  # of each column
    fixed: list[int]  # the columns that are null wherever another is, and so never need a model

    @cached_property
    def columns(self) -> Sequence[int]:
        return list(self.rulers)

    @property
    def results(self) -> Sequence[int]:
        return (self.result,)

    def describe(self, names: Sequence[str]) -> str:
        products = [
            " * ".join([f"{size:g}"] * (size != 1 or not factors) + [names[j] for j in factors])
            for size, factors in self.terms
        ]
        return f"{names[self.result]} = {' + '.join(products)}".replace("+ -1 * ", "- ").replace("+ -", "- ")

    def precursors(self, column: int, placed: Collection[int]) -> Sequence[int]:
        n_left = sum(other not in placed and other != self.remainder for other in self.columns)
        return [self.remainder] if self.remainder is not None and column != self.remainder and n_left <= 2 else []

    def solves(self, column: int, placed: Collection[int]) -> bool:
        return all(other in placed for other in self.columns if other != column)

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        return column in self.fixed and self.solves(column, placed)

    def _solve(self, column: int, amounts: Mapping[int, np.ndarray]) -> np.ndarray:
        """The equation is linear in each column alone."""
        sides = [0.0, 0.0]
        for size, factors in [*self.terms, (-1.0, (self.result,))]:
            for factor in factors:
                size = size if factor == column else size * amounts[factor]
            sides[column in factors] += size
        with np.errstate(all="ignore"):
            solved = np.divide(-sides[0], sides[1])
        return np.where(np.isfinite(solved), solved, np.nan)

    def solve(self, column: int, sheet: Sheet) -> Solved | None:
        others = [other for other in self.columns if other != column]
        if not all(map(sheet.may_be_settled, others)):
            return None
        ruler = self.rulers[column]
        amounts = ruler.snap(self._solve(column, {j: sheet.amounts(j, self.rulers[j]) for j in others}))
        return Solved(ruler.locate(amounts), amounts)

    def limits(self, column: int, sheet: Sheet) -> Limits | None:
        """In the rows where just one other column is open, what keeps that one within its range."""
        others = [other for other in self.columns if other != column]
        if sum(not sheet.may_be_settled(other) for other in others) > 1:
            return None
        is_open = {other: np.isnan(sheet.settled(other)) for other in others}
        amounts = {other: sheet.amounts(other, self.rulers[other]) for other in others}
        ends = [
            self._solve(column, {j: np.where(is_open[j], self.rulers[j].extent[end], amounts[j]) for j in others})
            for end in (0, 1)
        ]
        low, high = np.where(sum(is_open.values()) == 1, [np.minimum(*ends), np.maximum(*ends)], np.nan)
        return Limits(low, high, self.rulers[column])
