"""A conditional model: one column's distribution given the columns before it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.bin_kernels import exponentiate
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.effects import MainEffects
from sdv_nogan2.engine.counts.features import Feature, Fitted, Plain, gather
from sdv_nogan2.engine.counts.forecast import Forecast
from sdv_nogan2.engine.counts.lanes import empty, padded
from sdv_nogan2.engine.counts.location import Location, fit_location, ordinary_rows
from sdv_nogan2.engine.counts.number_line import Placement
from sdv_nogan2.engine.counts.raking import Raker
from sdv_nogan2.engine.counts.regression import Trend
from sdv_nogan2.engine.counts.trees import Forest, Scrutiny
from sdv_nogan2.engine.encoded_table import EncodedTable


@dataclass(frozen=True, eq=False)
class ConditionalModel:
    """A bin's weight is its share, or for a number its mass under the `location`, times the `forest`'s weight."""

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
        if self.location is None:
            exponentiate(weights, _padded_shares(binning))
            return weights, None
        exponentiate(weights, np.ones(weights.shape[1], np.float32))
        return weights, self.location.apply(encoded, inputs, weights)


def _padded_shares(binning: Binning) -> np.ndarray:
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
    """Fit the column's location, if it has a trend, and then rake the probabilities of its bins."""
    trend = predictors.trend
    features = list(predictors.features)
    for regression in trend or ():
        if len(regression.terms) > 1:
            features.append(Fitted.fit(encoded, regression, is_residual=False))
    inputs = gather(encoded, features)
    persistences = np.array([*map(encoded.units.persistence, inputs.codes, inputs.ordered)])
    design_effects = encoded.units.design_effect(persistences * encoded.persistence(column))
    scrutiny = Scrutiny(regularisation, encoded.units, design_effects)

    binning = encoded.binnings[column]
    probabilities = empty(encoded.n_rows, padded(binning.n_bins))
    gains = np.zeros(len(encoded.binnings))
    location = None
    location_gains = np.zeros(len(features))
    regressors = []
    if trend:
        location, location_gains = fit_location(encoded, trend, inputs, scrutiny, rng)
        probabilities[:] = 1
        location.apply(encoded, inputs, probabilities)
        gains += _regression_gains(encoded, trend)
        regressors = trend.centre.inputs
    else:
        probabilities[:] = _padded_shares(binning)

    forecast = Forecast(binning, encoded.bins(column), probabilities)
    confirmed = np.array([isinstance(one, Plain) and one.column in regressors for one in features], bool)
    raker = Raker(forecast, inputs, scrutiny, rng)
    forest = raker.fit(predictors.exclusions, MainEffects(forecast, encoded, features, confirmed, scrutiny))
    for feature, gain in zip(features, raker.gains + location_gains, strict=True):
        gains[feature.columns] += gain / len(feature.columns)
    parents = np.flatnonzero(gains > 0)
    return ConditionalModel(column, features, location, forest, predictors.balanced, parents, gains[parents])


def _regression_gains(encoded: EncodedTable, trend: Trend) -> np.ndarray:
    """The regressions' nats for each row, shared out by the size of each column's terms."""
    gains = np.zeros(len(encoded.binnings))
    rows = ordinary_rows(encoded, trend.centre.column)
    spread = encoded.curve(trend.centre.column, trend.centre.space)[rows].std() + 1e-12
    unexplained = trend.centre.residuals(encoded)[rows].std() / spread
    centre_nats = -np.log(np.clip(unexplained, 1e-3, 1))
    spread_nats = trend.spread.predict(encoded)[rows].var()
    for regression, nats in ((trend.centre, centre_nats), (trend.spread, spread_nats)):
        sizes = regression.variances(encoded, rows[: tuning.TRIAL_ROWS])
        gains[regression.inputs] += sizes / (sizes.sum() + 1e-300) * nats * len(rows) / encoded.n_rows
    return gains
