"""The terms that a regression may have, and the stepwise choice among them."""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.evaluation.inputs.encoding import ScoredColumn
from sdv_nogan2.evaluation.inputs.rows import EncodedRows, inner_range

CLEAR = 3.0
"""The standard errors by which a coefficient must differ from zero, or from another, to count."""

_MAX_TERMS = 10
_MAX_LEVELS = 5
# A term with less than this share of its variance its own restates the terms before it.
_LEAST_OWN = 0.1
# A term that leaves less than this share of the target's variance restates the target.
_LEAST_UNEXPLAINED = 0.02


class CategoryTerm(NamedTuple):
    """One category of a column, as 0 or 1."""

    name: str
    column: int
    code: int

    def of(self, rows: EncodedRows) -> np.ndarray:
        """Its value in each row."""
        return (rows.values[:, self.column] == self.code).astype(float)


class NumberTerm(NamedTuple):
    """A number or a date in standard deviations, with its extremes drawn in and a null as the mean."""

    name: str
    column: int
    low: float
    high: float
    mean: float
    spread: float

    def of(self, rows: EncodedRows) -> np.ndarray:
        """Its value in each row."""
        values = rows.values[:, self.column].clip(self.low, self.high)
        return np.nan_to_num((values - self.mean) / self.spread)


RegressionTerm = CategoryTerm | NumberTerm


def terms_of(column: ScoredColumn, place: int, rows: EncodedRows) -> list[RegressionTerm]:
    """One term for a number or a date. For categories, one for each of the commonest; of just two, the rarer."""
    present = rows.with_value_in(place)
    if len(present.units) < 2 * MIN_GROUP:
        return []
    values = present.values[:, place]

    if column.categories is not None:
        counts = present.units.count(values.astype(int))
        commonest = np.argsort(-counts, kind="stable")[:_MAX_LEVELS]
        codes = [code for code in commonest if counts[code]]
        if len(codes) == 2:
            del codes[0]
        return [CategoryTerm(f"{column.name} = {column.categories[code]}", place, code) for code in codes]

    low, high = inner_range(values, present.units)
    if low >= high:
        return []
    values = values.clip(low, high)
    return [NumberTerm(column.name, place, low, high, values.mean(), values.std())]


def design_matrix(terms: list[RegressionTerm], rows: EncodedRows) -> np.ndarray:
    """(rows, terms)."""
    return np.column_stack([term.of(rows) for term in terms])


def varies(values: np.ndarray, units: Units) -> bool:
    """Whether enough units lie to one side of the median, and enough do not."""
    if not len(values):
        return False
    middle = np.median(values)
    sides = (values > middle, values < middle)
    return any(units.count(side.astype(int), 2).min() >= MIN_GROUP for side in sides)


def forward_selection(design: np.ndarray, outcome: np.ndarray) -> list[int]:
    """The terms that in turn explain the most of what is left, by least squares, while that is clear."""
    design = design - design.mean(axis=0)
    residuals = outcome - outcome.mean()
    full_squares = np.square(design).sum(axis=0)
    total = residuals @ residuals
    chosen: list[int] = []
    while len(chosen) < _MAX_TERMS:
        # `design` holds only what the chosen terms do not explain.
        own_squares = np.square(design).sum(axis=0)
        is_new = own_squares > _LEAST_OWN * full_squares
        gains = np.square(residuals @ design) / np.where(is_new, own_squares, np.inf)
        unexplained = residuals @ residuals
        gains[unexplained - gains < _LEAST_UNEXPLAINED * total] = 0

        best = int(gains.argmax())
        degrees_of_freedom = len(residuals) - len(chosen) - 2
        if gains[best] * degrees_of_freedom <= CLEAR**2 * (unexplained - gains[best]):
            break
        chosen.append(best)
        direction = design[:, best] / np.sqrt(own_squares[best])
        residuals = residuals - direction * (direction @ residuals)
        design = design - np.outer(direction, direction @ design)
    return chosen
