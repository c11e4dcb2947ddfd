"""From margins over levels, and the sample's rows in those levels, to fitted cells."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.calibration.cross_validation import BETAS, cross_validate
from sdv_nogan2.engine.calibration.levels import Levels
from sdv_nogan2.engine.calibration.seeding import CellSpace, LevelRows, Support
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf import Solution

_POOL_ROWS = 60_000  # of the model, which say what cells there are and how likely each is
_TRIAL_POOL_ROWS = 12_000  # the same, for a fold of cross-validation


@dataclass
class Calibrator:
    """Fits the shares of the cells to the totals, from a seed that blends the sample with a model of it."""

    encoded: EncodedTable  # the sample
    weights: np.ndarray
    levels: list[Levels]  # of the controlled columns
    weight_levels: Levels | None  # of the class of sample weight, if the weights differ
    refit: Callable[[EncodedTable], Engine]  # an engine of those columns alone
    rng: np.random.Generator

    def fit(
        self, space: CellSpace, found: np.ndarray, given_beta: float | None, smoothing: float | None
    ) -> Calibration:
        """`found` is (controlled columns, rows): each row's level, or -1."""
        rows = np.flatnonzero((found >= 0).all(0))
        sample = LevelRows(found, self.weights, self.encoded.units).take(rows)
        needs_model = smoothing != 0 or not space.is_dense  # the paper's method has none

        def support_without(is_held: np.ndarray) -> Support:
            kept = np.flatnonzero(~is_held)
            pool = None
            if needs_model:
                pool, _ = self._pool(self.encoded.take(rows[kept]), _TRIAL_POOL_ROWS)
            return Support(space, sample.take(kept), pool, self.rng)

        # Held-out rows stand for the population only once they are raked.
        raked = sample._replace(weights=space.rake(sample.levels, sample.weights))
        if given_beta is None and space.pools_levels:
            # Only a beta of 1 keeps the proportions within an entry, so the others are then a last resort.
            _, smoothing = cross_validate(raked, support_without, 1.0, smoothing, self.rng)
            betas = list(BETAS)
        else:
            betas, smoothing = cross_validate(raked, support_without, given_beta, smoothing, self.rng)

        pool, weight_classes = self._pool(self.encoded, _POOL_ROWS)
        support = Support(space, sample, pool if needs_model else None, self.rng)
        beta, solution = _first_to_converge(support, betas, smoothing)
        is_used = solution.weights > 0
        cells = support.cells[:, is_used]
        shares = solution.weights[is_used] / solution.weights.sum()
        unseen = float(shares[support.n_seen[is_used] == 0].sum())

        levels = self.levels
        if self.weight_levels and all(one.column != self.weight_levels.column for one in levels):
            levels = [*levels, self.weight_levels]
            cells, shares = _split_by_weight(cells, shares, pool, weight_classes)
        return Calibration(
            levels, space.controls, cells, shares, float(beta), float(smoothing), solution.converged, unseen
        )

    def _pool(self, encoded: EncodedTable, n_rows: int) -> tuple[LevelRows, np.ndarray]:
        """Rows of a model of `encoded`, each with the mean sample weight of its class, and those classes."""
        positions = self.refit(encoded).sample(n_rows, self.rng).positions
        levels = np.array([one.of_positions(positions[one.column]) for one in self.levels])
        if self.weight_levels is None:
            return LevelRows(levels, np.ones(n_rows)), np.zeros(n_rows, np.intp)
        classes = self.encoded.segments(self.weight_levels.column)
        sums = np.bincount(classes, self.weights, len(self.weight_levels))
        sizes = np.bincount(classes, minlength=len(self.weight_levels))
        drawn = positions[self.weight_levels.column].astype(np.intp)
        return LevelRows(levels, (sums / np.maximum(sizes, 1))[drawn]), drawn


def _first_to_converge(support: Support, betas: list[float], smoothing: float) -> tuple[float, Solution]:
    """The first of the `betas` that can meet the totals, or else the last, and its solution."""
    for beta in betas:
        solution = support.fit(beta, smoothing)
        if solution.converged:
            return beta, solution
    _report_failure(support, solution.residuals, beta, smoothing)
    return beta, solution


def _report_failure(support: Support, residuals: np.ndarray, beta: float, smoothing: float) -> None:
    """Raise if some entry of the totals can have no row at all. Otherwise warn of the worst misses."""
    names = [(control.name, entry) for control in support.space.controls for entry in control.entry_names]
    is_fillable = (support.seed(smoothing) > 0) | (beta > 1)
    n_fillable = abs(support.totals.sums) @ is_fillable.astype(float)
    empty = np.flatnonzero((n_fillable == 0) & (support.totals.figures.least > 0))
    if len(empty):
        margin, entry = names[empty[0]]
        raise InputError(
            f"The totals for {margin!r} ask for {entry!r}, which no row of the sample has or can be given. "
            "Set beta above 1 or turn smoothing on, and check structural_zeros, the constraints and the other totals."
        )
    worst = np.argsort(-np.abs(residuals))[:3]
    misses = "; ".join(f"{names[i][1]!r} of {names[i][0]!r} by {residuals[i]:+.2%}" for i in worst)
    warn_user(
        "The fit did not converge: the totals conflict, or the seed cannot reach them. "
        f"It misses {misses} of all rows."
    )


def _split_by_weight(
    cells: np.ndarray, shares: np.ndarray, pool: LevelRows, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Part each cell between the classes of sample weight, so that columns without totals are weighted too."""
    labels = label_columns(np.hstack([cells, pool.levels]))
    table = np.zeros((labels.max() + 1, classes.max() + 1))
    np.add.at(table, (labels[len(shares) :], classes), pool.weights)
    overall = table.sum(0)
    table = table[labels[: len(shares)]]
    table[table.sum(1) == 0] = overall
    cell, weight_class = np.nonzero(table)
    split_shares = table * (shares / table.sum(1))[:, None]
    return np.vstack([cells[:, cell], weight_class]), split_shares[cell, weight_class]
