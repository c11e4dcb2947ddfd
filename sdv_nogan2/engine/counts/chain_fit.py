"""Fit a chain: choose what each column may depend on, and fit its conditional model."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from sdv_nogan2.common.parallel import threaded_map
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning, make_binning
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.counts.conditional import ConditionalModel, Predictors, fit_conditional
from sdv_nogan2.engine.counts.families import find_families
from sdv_nogan2.engine.counts.features import Cross, Feature, Fitted, Plain
from sdv_nogan2.engine.counts.location import choose_trend, ordinary_rows
from sdv_nogan2.engine.counts.regression import Regression, Trend
from sdv_nogan2.engine.counts.screening import Screen
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.marginal import Marginal, Positions
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.units import Units

_MIN_CELLS_FOR_THREADS = 30_000

RuleFinder = Callable[[EncodedTable, int, list[Feature]], list[Rule]]
"""Finds the rules between a column and the features that were chosen for it."""


class ChainOptions(NamedTuple):
    regularisation: float
    seed: np.random.SeedSequence
    find_rules: RuleFinder
    n_threads: int = 1
    n_given: int = 0  # leading columns that will be known in every row, and so need no model
    constant: Collection[
        int
    ] = ()  # the columns that are constant within a unit are learnt from one row of each
    advance: Callable[[], object] = lambda: None


def regularisation_for(privacy: float) -> float:
    """How much evidence a pattern needs, for a `privacy` from 0 to 1."""
    return tuning.DEFAULT_REGULARISATION * tuning.PRIVACY_RANGE ** (privacy - 0.5)


def size_factor(n_units: int) -> float:
    """What to multiply regularisation by. The fewer the units, the more of each one shows in whatever is learnt."""
    return float(
        np.clip(
            (tuning.USUAL_UNITS / n_units) ** tuning.SIZE_POWERS[n_units > tuning.USUAL_UNITS],
            *tuning.SIZE_FACTORS,
        )
    )


def bin_column(
    column: int, marginals: Sequence[Marginal], rules: Sequence[Rule], positions: Positions, units: Units
) -> Binning:
    implied = [labels for rule in rules for labels in rule.implied(column)]
    families = find_families(column, marginals, implied, positions, units)
    return make_binning(marginals[column], positions[column].astype(np.intp), units, families)


def fit_chain(encoded: EncodedTable, rules: list[Rule], order: list[int], options: ChainOptions) -> Chain:
    """The encoded table's rows must be shuffled."""
    screen, regularisation = Screen(encoded, order), options.regularisation
    n_threads = options.n_threads if encoded.n_rows * len(order) >= _MIN_CELLS_FOR_THREADS else 1
    candidates = {
        column: screen.rank(column, order[:place])
        for place, column in enumerate(order)
        if not any(column in rule.columns and rule.fixes(column, order[:place]) for rule in rules)
    }
    encoded_tables = [encoded, encoded.take(encoded.units.first_rows)] if options.constant else [encoded]

    def regress(column: int) -> tuple[Trend | None, Fitted | None]:
        own = encoded_tables[column in options.constant]
        trend = choose_trend(own, column, candidates[column][: tuning.MAX_PARENTS], regularisation)
        if trend is None or not _is_telling(own, trend.centre):
            return trend, None
        return trend, Fitted.fit(own, trend.centre, is_residual=True)

    # Late columns take longest, so they start first and no thread is left working alone at the end.
    drawn = list(candidates)[::-1]
    regressed = dict(zip(drawn, threaded_map(regress, drawn, n_threads), strict=True))
    residuals = {column: residual for column, (_, residual) in regressed.items() if residual is not None}
    seeds = dict(zip(order, options.seed.spawn(len(order)), strict=True))

    def fit_column(column: int) -> tuple[ConditionalModel, list[Rule]]:
        own, parents = encoded_tables[column in options.constant], candidates[column][: tuning.MAX_PARENTS]
        features: list[Feature] = [Plain(parent) for parent in parents]
        features += [Cross(*pair) for pair in screen.hidden_pairs(column, candidates[column])]
        found = options.find_rules(own, column, features)
        exclusions = {features.index(one): table for rule in found for one, table in rule.exclusions(column)}
        features += [residuals[parent] for parent in parents if parent in residuals][: tuning.MAX_RESIDUALS]
        predictors = Predictors(features, regressed[column][0], parents[: tuning.MAX_BALANCED], exclusions)
        rng = np.random.default_rng(seeds[column])
        return fit_conditional(own, column, predictors, regularisation, rng), found

    models, rules = {}, list(rules)
    modelled = [column for column in drawn if column not in order[: options.n_given]]
    for model, found in threaded_map(fit_column, modelled, n_threads):
        models[model.column] = model
        rules += found
        options.advance()
    return Chain(list(encoded.binnings), rules, order, models)


def _is_telling(encoded: EncodedTable, regression: Regression) -> bool:
    """Whether the residual differs enough from the column itself to be a feature of its own."""
    rows = ordinary_rows(encoded, regression.column)[: tuning.GLANCE_ROWS]
    spread = encoded.curve(regression.column, regression.space)[rows].std()
    return 1e-5 * spread < regression.residuals(encoded)[rows].std() < tuning.TELLING_RESIDUAL * spread
