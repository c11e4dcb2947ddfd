"""From margins in the user's words, and an encoded table, to fitted cells."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.calibration.calibrated import Calibrated
from sdv_nogan2.calibration.levels import make_levels
from sdv_nogan2.calibration.seeding import CellMargin, CellSpace, LevelRows, Support
from sdv_nogan2.calibration.tuning import cross_validate
from sdv_nogan2.columns.table import TableCodec
from sdv_nogan2.errors import InputError
from sdv_nogan2.nogan2.counts.chain import Chain
from sdv_nogan2.nogan2.counts.domains import label_columns
from sdv_nogan2.nogan2.counts.fitting import fit_chain
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.marginal import Strata
from sdv_nogan2.totals import Labels, Margin, match_labels

WEIGHT_CLASS = "class of sample weight"
_POOL_ROWS = 60_000
_TRIAL_POOL_ROWS = 12_000


@dataclass
class Calibrator:
    frame: pd.DataFrame  # the rows of `sheet`
    weights: np.ndarray
    codec: TableCodec
    sheet: Sheet
    chain: Chain  # led by the controlled columns
    regularisation: float
    margins: list[Margin]
    rng: np.random.Generator
    constant: list[int]  # the columns that are constant within a unit

    def fit(
        self, given_beta: float | None, smoothing: float | None, structural_zeros: Sequence[Mapping[Any, Any]]
    ) -> Calibrated:
        labellings: dict[str, list[Labels]] = {}
        for labels in (labels for margin in self.margins for labels in margin.labels):
            labellings.setdefault(str(labels.column), []).append(labels)
        names = list(labellings)
        codecs = [self.codec.codecs[self.codec.names.index(name)] for name in names]
        self.levels = [
            make_levels(self.codec.names.index(one.name), one, labellings[one.name]) for one in codecs
        ]
        examples = {one.name: levels.examples(one) for one, levels in zip(codecs, self.levels, strict=True)}
        controls = [_control(margin, examples) for margin in self.margins]
        forbidden = [self._marks(zero, examples) for zero in structural_zeros]
        problem = CellSpace([len(levels) for levels in self.levels], controls, forbidden)
        found = [
            levels.of_values(one, self.frame[one.name], labellings[one.name])
            for one, levels in zip(codecs, self.levels, strict=True)
        ]
        self.rows = np.flatnonzero((np.array(found) >= 0).all(0))
        sample = LevelRows(np.array(found), self.weights, self.sheet.units).take(self.rows)
        is_paper = smoothing == 0 and problem.is_dense

        def support_without(is_held: np.ndarray) -> Support:
            kept = np.flatnonzero(~is_held)
            pool = None if is_paper else self._pool(self._refit(self.rows[kept]), _TRIAL_POOL_ROWS)[0]
            return Support(problem, sample.take(kept), pool, self.rng)

        betas, smoothing = cross_validate(sample, support_without, given_beta, smoothing, self.rng)
        pool, weight_classes = self._pool(self._refit(np.arange(self.sheet.n_rows)), _POOL_ROWS)
        support = Support(problem, sample, None if is_paper else pool, self.rng)
        # Of betas that cross-validation ranked, the first that can meet the totals wins.
        for beta in betas:
            solution = support.fit(beta, smoothing)
            if solution.converged:
                break
        else:
            _report_failure(support, solution.residuals, beta, smoothing)
        is_used = solution.weights > 0
        cells, shares = support.cells[:, is_used], solution.weights[is_used] / solution.weights.sum()
        unseen = float(shares[support.n_seen[is_used] == 0].sum())
        levels = self.levels
        if weight_classes is not None and WEIGHT_CLASS not in names:
            column = self.codec.names.index(WEIGHT_CLASS)
            levels = [*levels, make_levels(column, self.codec.codecs[column], [])]
            cells, shares = _split_by_weight(cells, shares, pool, weight_classes)
        return Calibrated(
            levels, controls, cells, shares, float(beta), float(smoothing), solution.converged, unseen
        )

    def _marks(self, zero: Mapping[Any, Any], examples: dict[str, pd.Series]) -> dict[int, np.ndarray]:
        marks = {}
        for column, names in zero.items():
            if str(column) not in examples:
                raise InputError(
                    f"structural_zeros names column {column!r}, which has no totals. Use one of {list(examples)}."
                )
            values = examples[str(column)].infer_objects().rename(column)
            labels = match_labels(names if isinstance(names, list) else [names], values)
            marks[list(examples).index(str(column))] = mark = labels.index_of(values) >= 0
            if not mark.any():
                raise InputError(
                    f"structural_zeros names {names!r} in column {column!r}, which has no such label. "
                    "Use a label of its totals."
                )
        return marks

    @property
    def _n_leading(self) -> int:
        return max(self.chain.order.index(levels.column) for levels in self.levels) + 1

    def _refit(self, rows: np.ndarray) -> Chain:
        """A chain of the controlled columns alone."""
        seed = np.random.SeedSequence(self.rng.integers(2**32))
        order = self.chain.order[: self._n_leading]
        return fit_chain(
            self.sheet.take(rows),
            self.chain.lookups,
            order,
            0,
            self.regularisation,
            seed,
            1,
            constant=self.constant,
        )

    def _pool(self, chain: Chain, n_rows: int) -> tuple[LevelRows, np.ndarray | None]:
        """Rows of the model, each with the mean sample weight of its class, and those classes."""
        positions = chain.head(self._n_leading).sample(Strata(n_rows, 1, 0, 0.5), self.rng)[0]
        levels = np.array([one.of_positions(positions[one.column]) for one in self.levels])
        if WEIGHT_CLASS not in self.codec.names:
            return LevelRows(levels, np.ones(n_rows)), None
        column = self.codec.names.index(WEIGHT_CLASS)
        classes, n_classes = self.sheet.segments(column), len(self.codec.marginals[column])
        means = np.bincount(classes, self.weights, n_classes) / np.maximum(
            np.bincount(classes, minlength=n_classes), 1
        )
        drawn = positions[column].astype(np.intp)
        return LevelRows(levels, means[drawn]), drawn


def _control(margin: Margin, examples: dict[str, pd.Series]) -> CellMargin:
    axes = [list(examples).index(str(column)) for column in margin.columns]
    labels = [one.index_of(examples[str(one.column)]) for one in margin.labels]
    names = pd.MultiIndex.from_product([list(map(str, one.names)) for one in margin.labels])
    return CellMargin(margin.name, [", ".join(name) for name in names], axes, labels, margin.targets)


def _report_failure(support: Support, residuals: np.ndarray, beta: float, smoothing: float) -> None:
    names = [(control.name, entry) for control in support.problem.controls for entry in control.entry_names]
    fillable = (support.seed(smoothing) > 0) | (beta > 1)
    if len(empty := np.flatnonzero((support.matrix @ fillable.astype(float) == 0) & (support.targets > 0))):
        margin, entry = names[empty[0]]
        raise InputError(
            f"The totals for {margin!r} ask for {entry!r}, which no row of the sample has or can be given. "
            "Set beta above 1 or turn smoothing on, and check structural_zeros and the other totals."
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
