"""Where a number is expected to fall, and how widely: centre + scale * residual.

This gives each row its first probability of each bin, and its place within the bin that it draws.
Trees refine a regression for each of the two, by gradient boosting (Friedman, 2001).
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts import bin_kernels
from sdv_nogan2.engine.counts.bin_kernels import SHAPE_CELLS
from sdv_nogan2.engine.counts.binning import SPACES
from sdv_nogan2.engine.counts.lanes import empty, padded
from sdv_nogan2.engine.counts.location_kernels import MIN_SCALE, step_leaves, write_gradients
from sdv_nogan2.engine.counts.number_line import NumberLine, Placement
from sdv_nogan2.engine.counts.regression import Design, Regression, Trend
from sdv_nogan2.engine.counts.trees import Forest, Grower, Inputs, Scrutiny
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import MIN_GROUP

_SHAPE_GRID = np.linspace(-1, 1, SHAPE_CELLS + 1)
_CELL_GAPS = np.subtract.outer(np.arange(SHAPE_CELLS), np.arange(SHAPE_CELLS)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Location:
    """A number's centre and scale in each row, and the shape of what is left over."""

    regression: Regression
    spread: Regression
    forest: Forest  # lane 0 adds to the centre; lane 1 to the logarithm of the scale
    shape: np.ndarray  # the residual's distribution function, as `bin_kernels` tabulates it
    sharpness: float  # the width of a typical bin, in units of a typical row's scale
    is_exact: bool  # so little is left over that even meeting the marginal would blur the relation

    def place(self, encoded: EncodedTable, inputs: Inputs) -> Placement:
        """Each row's centre and scale."""
        sums = self.forest.predict(inputs)
        scales = np.maximum(np.exp(np.minimum(sums[:, 1] + self.spread.predict(encoded), 5)), MIN_SCALE)
        return Placement(self.regression.predict(encoded) + sums[:, 0], scales)

    def apply(self, encoded: EncodedTable, inputs: Inputs, weights: np.ndarray) -> Placement:
        """Multiply the `weights` of the bins by each row's probability of landing in them, and return its placement."""
        placement = self.place(encoded, inputs)
        line = NumberLine(encoded.binnings[self.regression.column], self.regression.space)
        line.apply_masses(weights, placement, self.shape)
        return placement

    def draw(
        self, line: NumberLine, placement: Placement, bins: np.ndarray, fractions: np.ndarray
    ) -> np.ndarray:
        """A point on `line` within each row's bin, with these `fractions` of its chance there below it."""
        points = np.empty(len(bins))
        lows = line.edges[:-1][bins]
        highs = line.edges[1:][bins]
        bin_kernels.draw_between(placement, lows, highs, self.shape, fractions, points)
        return points

    def density(
        self, line: NumberLine, placement: Placement, bins: np.ndarray, points: np.ndarray
    ) -> np.ndarray:
        """Each row's density at its point given its bin, up to a factor that depends on the point alone."""
        lows = line.edges[:-1][bins]
        highs = line.edges[1:][bins]
        reach = (np.minimum(highs, line.ends[-1]) - np.maximum(lows, line.starts[0])) / 32
        gaps = np.array([points - reach, points + reach, lows, highs]) - placement.centres
        below = np.interp(gaps / (placement.scales + np.abs(gaps)), _SHAPE_GRID, self.shape[:-1])
        return (below[1] - below[0] + 1e-12) / (below[3] - below[2] + 16e-12)


@lru_cache(maxsize=8)
def _bells(n_rows: int) -> np.ndarray:
    """(cells, cells): over which cells a residual in each one is spread."""
    # Far out a cell spans many scales, so there the smoothing must be narrow.
    widths = tuning.SHAPE_BANDWIDTH * n_rows ** (-1 / 3) * (1 - np.abs(_SHAPE_GRID[1:] - 1 / SHAPE_CELLS))
    bells = np.exp(-0.5 * np.minimum((_CELL_GAPS / widths[:, None].astype(np.float32)) ** 2, 100))
    return bells / bells.sum(1, keepdims=True)


def _tabulate(standardised: np.ndarray) -> np.ndarray:
    """A kernel estimate of the residuals' distribution function, with a spare entry at its very end."""
    cells = (standardised / (1 + np.abs(standardised)) + 1) * (SHAPE_CELLS / 2)
    counts = np.bincount(np.minimum(cells.astype(np.intp), SHAPE_CELLS - 1), minlength=SHAPE_CELLS)
    below = np.cumsum(counts.astype(np.float32) @ _bells(len(cells)) + 1e-7 * len(cells), dtype=float)
    return np.concatenate([[0], below / below[-1], [1]])


def ordinary_rows(encoded: EncodedTable, column: int) -> np.ndarray:
    """Those in which the column holds neither a null nor a point mass that stands apart."""
    apart = encoded.binnings[column].apart
    return encoded.derive(("ordinary", column), lambda: np.flatnonzero(~apart.take(encoded.bins(column))))


def _regression_rows(encoded: EncodedTable, column: int) -> np.ndarray:
    """The leading ordinary rows."""
    share = encoded.n_rows * tuning.REGRESSION_SHARE
    n_rows = int(np.clip(share, tuning.FEWEST_REGRESSION_ROWS, tuning.MOST_REGRESSION_ROWS))
    return ordinary_rows(encoded, column)[:n_rows]


def choose_trend(
    encoded: EncodedTable, column: int, parents: list[int], regularisation: float
) -> Trend | None:
    """The trend, in whichever space best predicts the column's bins; None if there is no call for one."""
    binning = encoded.binnings[column]
    rows = _regression_rows(encoded, column)
    if not parents or len(rows) < tuning.MIN_TREND_ROWS or (~binning.apart).sum() < tuning.MIN_TREND_BINS:
        return None
    design = Design(encoded, column, parents, rows)
    if len(design.units) < MIN_GROUP:
        return None
    bins = encoded.bins(column)[rows[: tuning.TRIAL_ROWS]]
    trials = []
    for space in SPACES:
        chosen = design.select(space, regularisation)
        centres, residuals = design.try_out(space, chosen, len(bins))
        likelihood = _likelihood(NumberLine(binning, space), bins, centres, residuals)
        trials.append((likelihood - len(chosen) / len(rows), space, chosen))
    _, space, chosen = max(trials)
    centre, residuals = design.fit(space, chosen, regularisation)
    return Trend(centre, design.fit_spread(space, residuals, regularisation))


def _likelihood(line: NumberLine, bins: np.ndarray, centres: np.ndarray, residuals: np.ndarray) -> float:
    """Mean log-probability of `bins`, once each bin is weighted to its share."""
    scale = max(float(np.abs(residuals).mean()), MIN_SCALE)
    weights = empty(len(bins), padded(line.binning.n_bins))
    weights[:] = 1
    line.apply_masses(weights, Placement(centres, np.full(len(bins), scale)), _tabulate(residuals / scale))
    counts = np.bincount(bins, minlength=weights.shape[1]).astype(np.float32)
    factors = (counts > 0).astype(np.float32)
    for _ in range(tuning.MARGIN_PASSES):
        factors = counts / (1 / (weights @ factors) @ weights + 1e-30)
    return float(np.log(weights[np.arange(len(bins)), bins] * factors[bins] / (weights @ factors)).mean())


def _random_effects(
    codes: np.ndarray, holders: np.ndarray, residuals: np.ndarray, scales: np.ndarray, strictness: float
) -> np.ndarray:
    """A shift for each of many categories, shrunk by how much they truly differ (empirical Bayes; Morris, 1983).

    Trees would need a split for each. All are zero unless the categories explain a good part of the residuals.
    """
    precisions = np.bincount(codes, scales**-2.0, len(holders)) + 1e-300
    pulls = np.clip(residuals / scales, -tuning.MAX_SIZE, tuning.MAX_SIZE)
    means = np.bincount(codes, pulls / scales, len(holders)) / precisions
    is_common = holders >= MIN_GROUP
    # The variance of each mean by chance. A unit's rows count as one.
    variance = np.mean((pulls - means[codes] / scales) ** 2)
    noises = variance / precisions * np.bincount(codes, minlength=len(holders)) / holders.clip(1)
    signal = 0.0
    if is_common.sum() > 2:
        signal = np.average(means**2 - 1.2 * noises, weights=is_common * holders + 1e-300)
    if signal < tuning.LEAST_RANDOM_EFFECT * np.mean(pulls**2) * np.median(scales) ** 2:
        return np.zeros(len(holders))
    return is_common * means * signal / (signal + 2 * strictness * noises)


def fit_location(
    encoded: EncodedTable, trend: Trend, inputs: Inputs, scrutiny: Scrutiny, rng: np.random.Generator
) -> tuple[Location, np.ndarray]:
    """Boost the regression's centre and scale. Also returns the nats a row gains from each feature."""
    regression, spread = trend
    rows = ordinary_rows(encoded, regression.column)
    line = NumberLine(encoded.binnings[regression.column], regression.space)
    values = encoded.curve(regression.column, regression.space)[rows]
    deviations = np.abs(values - np.median(values))
    residuals = regression.residuals(encoded)[rows]
    scales = np.maximum(np.exp(spread.predict(encoded)[rows]), MIN_SCALE)
    inputs = inputs._replace(codes=inputs.codes.take(rows, axis=1))
    units = encoded.units.take(rows)
    grower = Grower(inputs, scrutiny._replace(units=units), rng)
    credit = np.zeros(len(inputs.ordered))
    nats = np.log(scales).sum()
    tables = {}
    for feature in np.flatnonzero(~inputs.ordered & (np.diff(inputs.starts) > tuning.FEW_VALUES)).tolist():
        codes = inputs.codes[feature]
        n_codes = inputs.starts[feature + 1] - inputs.starts[feature]
        shifts = _random_effects(codes, units.count(codes, n_codes), residuals, scales, scrutiny.strictness)
        if shifts.any():
            stretch = np.abs((residuals - shifts[codes]) / scales).mean() / np.abs(residuals / scales).mean()
            residuals = residuals - shifts[codes]
            scales = np.maximum(scales * stretch, MIN_SCALE)
            tables[feature] = np.c_[shifts, np.full(n_codes, np.log(stretch))]
            credit[feature] -= np.log(min(stretch, 1)) * len(rows)
    for _ in range(tuning.MAX_LOCATION_TREES):
        window = grower.window
        write_gradients(residuals[window], scales[window], grower.gradients[window])
        tree = grower.grow(1.0)
        if tree:
            steps = np.empty((tree.n_leaves, 2))
            step_leaves(tree.leaves, residuals, scales, steps)
            steps[:, 1] = np.log(steps[:, 1])
            grower.keep(tree, steps)
            credit += tree.credit
        if grower.is_spent:
            break
    gains = credit / (credit.sum() or 1) * max(nats - np.log(scales).sum(), 0) / encoded.n_rows
    is_exact = bool(np.abs(residuals).mean() < tuning.EXACT_SCALE * deviations.mean())
    sharpness = float(np.median(line.widths[encoded.bins(regression.column)[rows]] / scales))
    forest = grower.forest(np.zeros(2), tables)
    shape = _tabulate(residuals / scales)
    return Location(regression, spread, forest, shape, sharpness, is_exact), gains
