"""Choose the runs when the user gives none, by trying a few plans on the training rows.

The loss cannot judge a plan: many tables bring it to zero, and which of them the swaps reach depends
on the path (section 2.4 of the paper). So each plan is judged by the joint distribution it leads to.
"""

from collections.abc import Hashable
from dataclasses import replace
from itertools import compress

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.moments.blocks import NO_VIEW, sizes
from sdv_nogan2.engine.moments.model import Correlations
from sdv_nogan2.engine.moments.resampling import resample
from sdv_nogan2.engine.moments.settings import Run

Plan = tuple[Run, ...]

# The first is best on most tables.
STYLES = (
    Run(loss="squares", temperature=0.01, guided=True),
    Run(loss="squares", guided=True),
    Run(loss="sum"),
)


def choose_runs(model: Correlations, values: np.ndarray) -> Plan:
    """Choose the kind of loss and cooling, and then the grouping of columns into runs."""
    best: Plan = (STYLES[0],)
    n_rows = min(tuning.MOST_TRIAL_ROWS, tuning.TRIAL_VALUES // max(1, values.shape[1]))
    if min(n_rows, len(values)) < tuning.FEWEST_TRIAL_ROWS or len(model.targets) == 0:
        return best
    trial = _PlanContest(model, values, n_rows)
    for style in STYLES[1:]:
        best = trial.better(best, (style,))
    (style,) = best
    for core in _cores(model):
        rest = [name for name in model.names if name not in core]
        best = trial.better(best, (replace(style, flags=core), replace(style, probabilities=rest)))
    return best


def _cores(model: Correlations) -> list[tuple[Hashable, ...]]:
    """Groups of closely tied columns, to be placed first and then held while the rest follow."""
    is_pair = model.blocks.views[:, 2] == NO_VIEW
    strongest = np.zeros(len(model.names))
    strengths = sizes(model.targets, model.blocks)[is_pair, None]
    np.maximum.at(strongest, model.blocks.columns[is_pair, :2], strengths)
    bars = np.array(tuning.CORE_SHARES) * strongest.max()
    cores = dict.fromkeys(tuple(compress(model.names, strongest >= bar)) for bar in bars)
    return [core for core in cores if len(core) < len(model.names)]


class _PlanContest:
    """Every plan starts from the same shuffled columns, and is judged at the same nodes."""

    def __init__(self, model: Correlations, values: np.ndarray, n_rows: int) -> None:
        rng = np.random.default_rng(0)
        n_real, n_columns = values.shape
        ordered = np.sort(values, axis=0)
        self._model = model
        self._initial = rng.permuted(ordered[np.linspace(0, n_real - 1, n_rows).round().astype(int)], axis=0)
        # High quantiles, as in the paper's KS, or no row would lie below a node in every column.
        levels = rng.random((tuning.N_NODES, n_columns)) ** (1 / n_columns)
        self._nodes = np.take_along_axis(ordered, (levels * (n_real - 1)).astype(int), axis=0)
        self._real_shares = self._shares_below(values)
        self._distances: dict[Plan, float] = {}

    def better(self, holder: Plan, challenger: Plan) -> Plan:
        """The `holder`, unless the `challenger` is clearly nearer to the real rows."""
        if self._distance(challenger) < tuning.PLAN_MARGIN * self._distance(holder):
            return challenger
        return holder

    def _distance(self, plan: Plan) -> float:
        """The root mean square gap between the joint distribution functions: steadier than its maximum."""
        if plan not in self._distances:
            order = resample(replace(self._model, runs=plan), self._initial, np.random.default_rng(1)).order
            gaps = self._shares_below(np.take_along_axis(self._initial, order, axis=0)) - self._real_shares
            self._distances[plan] = float(np.sqrt(np.mean(gaps**2)))
        return self._distances[plan]

    def _shares_below(self, table: np.ndarray) -> np.ndarray:
        """For each node, the share of rows that lie at or below it in every column."""
        is_above = np.zeros((tuning.N_NODES, len(table)), bool)
        for column, limits in zip(np.ascontiguousarray(table.T), self._nodes.T, strict=True):
            is_above |= column > limits[:, None]
        return 1 - is_above.mean(axis=1)
