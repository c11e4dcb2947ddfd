"""Fit a chain: choose what each column may depend on, and fit its conditional model."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sdv_nogan2.common.parallel import threaded_map
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning, make_binning
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.counts.conditional import ConditionalModel, Predictors, fit_conditional
from sdv_nogan2.engine.counts.empty_cells import find_empty_cells
from sdv_nogan2.engine.counts.families import find_families
from sdv_nogan2.engine.counts.features import Cross, Feature, Fitted, Plain
from sdv_nogan2.engine.counts.location import choose_trend, ordinary_rows
from sdv_nogan2.engine.counts.regression import Regression, Trend
from sdv_nogan2.engine.counts.screening import Screen
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.marginal import Marginal, Positions
from sdv_nogan2.engine.rule import Rule, rules_by_column
from sdv_nogan2.engine.units import Units

_MIN_CELLS_FOR_THREADS = 30_000  # with fewer, threads cost more than they save


class ChainOptions(NamedTuple):
    """How to fit a chain."""

    regularisation: float
    seed: np.random.SeedSequence
    n_threads: int = 1
    n_given: int = 0  # leading columns that will be known in every row, and so need no model
    constant: Collection[int] = ()  # within a unit; they are learnt from one row of each
    advance: Callable[[], object] = lambda: None  # called as each column is done


def regularisation_for(privacy: float) -> float:
    """How much evidence a pattern needs, for a `privacy` from 0 to 1."""
    return tuning.DEFAULT_REGULARISATION * tuning.PRIVACY_RANGE ** (privacy - 0.5)


def size_factor(n_units: int) -> float:
    """What to multiply regularisation by. The fewer the units, the more of each one shows in whatever is learnt."""
    power = tuning.SIZE_POWER_ABOVE if n_units > tuning.USUAL_UNITS else tuning.SIZE_POWER_BELOW
    factor = (tuning.USUAL_UNITS / n_units) ** power
    return float(np.clip(factor, tuning.LEAST_SIZE_FACTOR, tuning.MOST_SIZE_FACTOR))


def bin_column(
    column: int, marginals: Sequence[Marginal], rules: Sequence[Rule], positions: Positions, units: Units
) -> Binning:
    """Group a column's segments into bins, keeping apart the categories that a rule or another column tells apart."""
    implied = [labels for rule in rules for labels in rule.implied(column)]
    families = find_families(column, marginals, implied, positions, units)
    return make_binning(marginals[column], positions[column].astype(np.intp), units, families)


def fit_chain(encoded: EncodedTable, rules: list[Rule], order: list[int], options: ChainOptions) -> Chain:
    """Fit a model for each column of `order` that no rule fixes. The encoded table's rows must be shuffled."""
    n_threads = options.n_threads if encoded.n_rows * len(order) >= _MIN_CELLS_FOR_THREADS else 1
    fitter = _ColumnFitter(encoded, order, options)
    # Late columns take longest, so they start first and no thread is left working alone at the end.
    rules_of = rules_by_column(rules)
    drawn = [
        column
        for place, column in enumerate(order)
        if not any(rule.fixes(column, order[:place]) for rule in rules_of[column])
    ]
    drawn.reverse()
    regressed = dict(zip(drawn, threaded_map(fitter.regress, drawn, n_threads), strict=True))
    modelled = [column for column in drawn if column not in order[: options.n_given]]
    models = {}
    for model in threaded_map(partial(fitter.fit, regressed), modelled, n_threads):
        models[model.column] = model
        options.advance()
    return Chain(list(encoded.binnings), list(rules), order, models)


class _Regressed(NamedTuple):
    """The first pass over a column. It is made for all of them first, since later columns use the residuals."""

    ranked: list[int]  # the earlier columns, the most telling first
    trend: Trend | None
    residual: Fitted | None


class _ColumnFitter:
    """What the fits of all the columns share. They may run in any order, on any threads."""

    def __init__(self, encoded: EncodedTable, order: list[int], options: ChainOptions) -> None:
        self._order = order
        self._options = options
        self._screen = Screen(encoded, order)
        self._seeds = dict(zip(order, options.seed.spawn(len(order)), strict=True))
        self._rows = encoded
        self._units = encoded.take(encoded.units.first_rows) if options.constant else encoded

    def _table_for(self, column: int) -> EncodedTable:
        return self._units if column in self._options.constant else self._rows

    def regress(self, column: int) -> _Regressed:
        encoded = self._table_for(column)
        ranked = self._screen.rank(column, self._order[: self._order.index(column)])
        trend = choose_trend(encoded, column, ranked[: tuning.MAX_PARENTS], self._options.regularisation)
        if trend is None or not _is_telling(encoded, trend.centre):
            return _Regressed(ranked, trend, None)
        return _Regressed(ranked, trend, Fitted.fit(encoded, trend.centre, is_residual=True))

    def fit(self, regressed: dict[int, _Regressed], column: int) -> ConditionalModel:
        encoded = self._table_for(column)
        ranked, trend, _ = regressed[column]
        parents = ranked[: tuning.MAX_PARENTS]
        features: list[Feature] = [Plain(parent) for parent in parents]
        features += [Cross(*pair) for pair in self._screen.hidden_pairs(column, ranked)]
        exclusions = find_empty_cells(encoded, column, features)
        residuals = [regressed[parent].residual for parent in parents if parent in regressed]
        features += [residual for residual in residuals if residual][: tuning.MAX_RESIDUALS]
        predictors = Predictors(features, trend, parents[: tuning.MAX_BALANCED], exclusions)
        rng = np.random.default_rng(self._seeds[column])
        return fit_conditional(encoded, column, predictors, self._options.regularisation, rng)


def _is_telling(encoded: EncodedTable, regression: Regression) -> bool:
    """Whether the residual can be a feature of its own: it is neither the column itself, nor nothing."""
    if not len(regression.terms):
        return False
    rows = ordinary_rows(encoded, regression.column)[: tuning.GLANCE_ROWS]
    spread = encoded.curve(regression.column, regression.space)[rows].std()
    return bool(regression.residuals(encoded)[rows].std() > 1e-5 * spread)
