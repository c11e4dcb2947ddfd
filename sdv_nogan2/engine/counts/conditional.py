"""A conditional model: one column's distribution given the columns before it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.bin_kernels import exponentiate
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.effects import Effects
from sdv_nogan2.engine.counts.features import Feature, Fitted, Plain, gather
from sdv_nogan2.engine.counts.forecast import Forecast
from sdv_nogan2.engine.counts.lanes import empty, padded
from sdv_nogan2.engine.counts.location import Location, fit_location, ordinary_rows
from sdv_nogan2.engine.counts.number_line import NumberLine, Placement
from sdv_nogan2.engine.counts.raking import Raker
from sdv_nogan2.engine.counts.regression import Trend
from sdv_nogan2.engine.counts.trees import Forest, Scrutiny
from sdv_nogan2.engine.encoded_table import EncodedTable


@dataclass(frozen=True, eq=False)
class ConditionalModel:
    column: int
    features: list[Feature]
    location: Location | None
    forest: Forest  # each bin's log-weight
    balanced: list[int]  # the earlier columns whose joint counts with this one the swaps balance
    parents: np.ndarray  # the earlier columns that were found to matter
    gains: np.ndarray  # nats for each row, credited to each of `parents`

    def weigh(self, encoded: EncodedTable) -> tuple[np.ndarray, Placement | None]:
        """Each row's weight for each bin, in whole vectors and not yet summing to 1, and its placement."""
        binning = encoded.binnings[self.column]
        inputs = gather(encoded, self.features)
        weights = self.forest.predict(inputs)
        first = _first_weights(binning)
        exponentiate(weights, first if self.location is None else np.ones_like(first))
        if self.location is None:
            return weights, None
        placement = self.location.place(encoded, inputs)
        NumberLine(binning, self.location.regression.space).apply_masses(
            weights, placement, self.location.shape
        )
        return weights, placement


def _first_weights(binning: Binning) -> np.ndarray:
    weights = np.zeros(padded(binning.n_bins), np.float32)
    weights[: binning.n_bins] = binning.shares
    return weights


class Predictors(NamedTuple):
    """What a column's model may use."""

    features: list[Feature]
    trend: Trend | None
    balanced: list[int]
    exclusions: dict[int, np.ndarray]  # for some places in `features`, (codes, bins) log-weights


def fit_conditional(
    encoded: EncodedTable,
    column: int,
    predictors: Predictors,
    regularisation: float,
    rng: np.random.Generator,
) -> ConditionalModel:
    features, trend, balanced, exclusions = predictors
    binning = encoded.binnings[column]
    features = [
        *features,
        *(Fitted.fit(encoded, one, is_residual=False) for one in trend or () if len(one.terms) > 1),
    ]
    inputs = gather(encoded, features)
    persistences = np.array([*map(encoded.units.persistence, inputs.codes, inputs.ordered)])
    scrutiny = Scrutiny(
        regularisation, encoded.units, encoded.units.design_effect(persistences * encoded.persistence(column))
    )
    gains = np.zeros(len(encoded.binnings))
    location, location_gains = None, np.zeros(len(features))
    probabilities = empty(encoded.n_rows, padded(binning.n_bins))
    probabilities[:] = 1 if trend else _first_weights(binning)
    if trend:
        location, location_gains = fit_location(encoded, trend, inputs, scrutiny, rng)
        NumberLine(binning, trend.centre.space).apply_masses(
            probabilities, location.place(encoded, inputs), location.shape
        )
        gains += _regression_gains(encoded, trend)
    forecast, regressors = (
        Forecast(binning, encoded.bins(column), probabilities),
        trend.centre.inputs if trend else [],
    )
    confirmed = np.array([isinstance(one, Plain) and one.column in regressors for one in features], bool)
    raker = Raker(forecast, inputs, scrutiny, rng)
    forest = raker.fit(exclusions, Effects(forecast, encoded, features, confirmed, scrutiny))
    for feature, gain in zip(features, raker.gains + location_gains, strict=True):
        gains[feature.columns] += gain / len(feature.columns)
    parents = np.flatnonzero(gains > 0)
    return ConditionalModel(column, features, location, forest, balanced, parents, gains[parents])


def _regression_gains(encoded: EncodedTable, trend: Trend) -> np.ndarray:
    """The regressions' nats for each row, shared out by the size of each column's terms."""
    gains = np.zeros(len(encoded.binnings))
    rows = ordinary_rows(encoded, trend.centre.column)
    spread = encoded.curve(trend.centre.column, trend.centre.space)[rows].std() + 1e-12
    centre_nats = -np.log(min(max(trend.centre.residuals(encoded)[rows].std() / spread, 1e-3), 1))
    for regression, nats in zip(trend, (centre_nats, trend.spread.predict(encoded)[rows].var()), strict=True):
        sizes = regression.variances(encoded, rows[: tuning.TRIAL_ROWS])
        gains[regression.inputs] += sizes / (sizes.sum() + 1e-300) * nats * len(rows) / encoded.n_rows
    return gains
