"""From margins over levels, and the sample's rows in those levels, to fitted cells."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.calibration.levels import Levels
from sdv_nogan2.engine.calibration.seeding import CellSpace, LevelRows, Support
from sdv_nogan2.engine.calibration.tuning import BETAS, cross_validate
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.errors import InputError

_POOL_ROWS = 60_000
_TRIAL_POOL_ROWS = 12_000


@dataclass
class Calibrator:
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
        is_paper = smoothing == 0 and space.is_dense

        def support_without(is_held: np.ndarray) -> Support:
            kept = np.flatnonzero(~is_held)
            pool = None if is_paper else self._pool(self.encoded.take(rows[kept]), _TRIAL_POOL_ROWS)[0]
            return Support(space, sample.take(kept), pool, self.rng)

        # Held-out rows stand for the population only once they are raked.
        raked = sample._replace(weights=space.rake(sample.levels, sample.weights, space.targets))
        # Only a beta of 1 keeps the proportions within an entry, so the others are then a last resort.
        is_ranked = given_beta is not None or not space.pools_levels
        betas, smoothing = cross_validate(
            raked, support_without, given_beta if is_ranked else 1.0, smoothing, self.rng
        )
        betas = betas if is_ranked else list(BETAS)
        pool, weight_classes = self._pool(self.encoded, _POOL_ROWS)
        support = Support(space, sample, None if is_paper else pool, self.rng)
        # Of betas that cross-validation ranked, the first that can meet the totals wins.
        for beta in betas:
            solution = support.fit(beta, smoothing)
            if solution.converged:
                break
        else:
            _report_failure(support, solution.residuals, beta, smoothing)
        is_used = solution.weights > 0
        cells, shares = support.cells[:, is_used], solution.weights[is_used] / solution.weights.sum()
        unseen, levels = float(shares[support.n_seen[is_used] == 0].sum()), self.levels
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
        classes, n_classes = self.encoded.segments(self.weight_levels.column), len(self.weight_levels)
        sums, sizes = (np.bincount(classes, amounts, n_classes) for amounts in (self.weights, None))
        drawn = positions[self.weight_levels.column].astype(np.intp)
        return LevelRows(levels, (sums / np.maximum(sizes, 1))[drawn]), drawn


def _report_failure(support: Support, residuals: np.ndarray, beta: float, smoothing: float) -> None:
    names = [(control.name, entry) for control in support.problem.controls for entry in control.entry_names]
    fillable = (support.seed(smoothing) > 0) | (beta > 1)
    if len(empty := np.flatnonzero((support.matrix @ fillable.astype(float) == 0) & (support.targets > 0))):
        margin, entry = names[empty[0]]
        raise InputError(
            f"The totals for {margin!r} ask for {entry!r}, which no row of the sample has or can be given. "
            "Set beta above 1 or turn smoothing on, and check structural_zeros, the constraints and the other totals."
        )
    worst = np.argsort(-np.abs(residuals))[:3]
    misses = "; ".join(f"{names[i][1]!r} of {names[i][0]!r} by {residuals[i]:+.2%}" for i in worst)
    warnings.warn(
        "The fit did not converge: the totals conflict, or the seed cannot reach them. "
        f"It misses {misses} of all rows.",
        stacklevel=2,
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
    return np.vstack([cells[:, cell], weight_class]), (table * (shares / table.sum(1))[:, None])[
        cell, weight_class
    ]
