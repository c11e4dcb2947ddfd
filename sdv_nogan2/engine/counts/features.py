"""What a conditional model's trees may split on: earlier columns, and a few things computed from them."""

from dataclasses import dataclass

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.regression import Regression
from sdv_nogan2.engine.counts.trees import Inputs
from sdv_nogan2.engine.encoded_table import EncodedTable

_GRID = 2048  # cells in which a fitted value is looked up


@dataclass(frozen=True)
class Plain:
    """An earlier column, by its own codes."""

    column: int

    @property
    def columns(self) -> list[int]:
        return [self.column]

    def describe(self, binnings: list[Binning]) -> tuple[int, bool]:
        """The number of codes, and whether they are ordered."""
        binning = binnings[self.column]
        return binning.n_codes, binning.marginal.ordered

    def codes(self, encoded: EncodedTable) -> np.ndarray:
        return encoded.codes(self.column)


@dataclass(frozen=True, eq=False)
class Cross:
    """Two columns' contexts as one category, for an effect that neither has alone."""

    first: int
    second: int

    @property
    def columns(self) -> list[int]:
        return [self.first, self.second]

    def describe(self, binnings: list[Binning]) -> tuple[int, bool]:
        n_first, n_second = (int(binnings[column].contexts.max()) + 1 for column in self.columns)
        return n_first * n_second, False

    def codes(self, encoded: EncodedTable) -> np.ndarray:
        n_second = encoded.binnings[self.second].contexts.max() + np.uint8(1)
        return encoded.contexts(self.first) * n_second + encoded.contexts(self.second)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A regression's prediction or residual, in quantile bins.

    An earlier column's residual is a ratio or a difference, such as rooms for each household, which
    splits on single columns could only approach in steps.
    """

    regression: Regression
    is_residual: bool
    middle: float
    spread: float
    table: np.ndarray  # the code of each cell of a grid, which is quicker to read than a search

    @classmethod
    def fit(cls, encoded: EncodedTable, regression: Regression, is_residual: bool) -> "Fitted":
        values = _fitted_values(encoded, regression, is_residual)
        glance = np.sort(values[: tuning.GLANCE_ROWS])
        low, middle, high = (glance[len(glance) * tenths // 10] for tenths in (1, 5, 9))
        spread = (high - low) / 2 + 1e-9
        counts = np.bincount(_grid_cells(values, middle, spread), minlength=_GRID + 1)
        n_codes = min(np.sqrt(len(values)), tuning.FITTED_CODES)
        table = (np.cumsum(counts) - counts / 2) * (n_codes / (len(values) + 1))
        return cls(regression, is_residual, float(middle), float(spread), table.astype(np.uint8))

    @property
    def columns(self) -> list[int]:
        if self.is_residual:
            return [*self.regression.inputs, self.regression.column]
        return self.regression.inputs

    def describe(self, binnings: list[Binning]) -> tuple[int, bool]:
        return int(self.table[-1]) + 1, True

    def codes(self, encoded: EncodedTable) -> np.ndarray:
        def compute() -> np.ndarray:
            values = _fitted_values(encoded, self.regression, self.is_residual)
            return self.table.take(_grid_cells(values, self.middle, self.spread))

        return encoded.derive(("fitted", self.is_residual, self.regression.key), compute)


def _fitted_values(encoded: EncodedTable, regression: Regression, is_residual: bool) -> np.ndarray:
    return regression.residuals(encoded) if is_residual else regression.predict(encoded)


def _grid_cells(values: np.ndarray, middle: float, spread: float) -> np.ndarray:
    """Squash the whole line into the grid, most finely around the middle."""
    gaps = values - middle
    return ((gaps / (spread + np.abs(gaps)) + 1) * (_GRID / 2)).astype(np.intp)


Feature = Plain | Cross | Fitted


def gather(encoded: EncodedTable, features: list[Feature]) -> Inputs:
    """The features' codes, in the form that trees read."""
    codes = np.array([feature.codes(encoded) for feature in features], np.uint8).reshape(-1, encoded.n_rows)
    descriptions = [feature.describe(encoded.binnings) for feature in features]
    starts = np.cumsum([0, *(n_codes for n_codes, _ in descriptions)])
    return Inputs(codes, starts, np.array([ordered for _, ordered in descriptions], bool))
