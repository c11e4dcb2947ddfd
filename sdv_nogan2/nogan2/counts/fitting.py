"""Fit a chain: order the columns, choose what each may depend on, and fit the runs."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from sdv_nogan2.nogan2.counts.binning import Binning, make_binning
from sdv_nogan2.nogan2.counts.chain import Chain, Step
from sdv_nogan2.nogan2.counts.conditional import fit_conditional
from sdv_nogan2.nogan2.counts.families import find_families
from sdv_nogan2.nogan2.counts.features import Cross, Feature, Fitted, Plain
from sdv_nogan2.nogan2.counts.location import choose_trend, ordinary_rows
from sdv_nogan2.nogan2.counts.regression import Regression, Trend
from sdv_nogan2.nogan2.counts.screening import Screen
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.counts.trees import DEFAULT_REGULARISATION
from sdv_nogan2.nogan2.marginal import Lookup, Marginal
from sdv_nogan2.nogan2.order import Order
from sdv_nogan2.nogan2.units import Units
from sdv_nogan2.parallel import threaded_map

_MAX_BALANCED = 12
_MAX_PARENTS = 24
_MAX_RESIDUALS = 4
_REGRESSION_ROWS = 20_000
_MIN_CELLS_FOR_THREADS = 30_000


def regularisation_for(privacy: float) -> float:
    """How much evidence a pattern needs, for a `privacy` from 0 to 1."""
    return DEFAULT_REGULARISATION * 9 ** (privacy - 0.5)


def size_factor(n_units: int) -> float:
    """What to multiply regularisation by. The fewer the units, the more of each one shows in whatever is learnt."""
    return float(np.clip((2000 / n_units) ** (0.35 if n_units > 2000 else 0.8), 0.45, 1.8))


def make_sheet(
    marginals: Sequence[Marginal],
    lookups: Sequence[Lookup],
    orders: Sequence[Order],
    positions: dict[int, np.ndarray],
    units: Units,
) -> Sheet:
    binnings = [
        make_binning(
            marginal,
            positions[column].astype(np.intp),
            units,
            find_families(column, marginals, lookups, positions, units),
            [order for order in orders if column in (order.lesser, order.greater)],
        )
        for column, marginal in enumerate(marginals)
    ]
    return Sheet(binnings, len(positions[0]), positions, units)


def order_columns(binnings: Sequence[Binning], lookups: Sequence[Lookup], first: Sequence[int]) -> list[int]:
    """`first`, then the rest from the fewest values to the most, each followed by what it determines.

    So groups come before their amounts, and parts before their total, which is the way round that a
    conditional model has least to learn.
    """
    dependents = {lookup.dependent for lookup in lookups}
    free = [column for column in range(len(binnings)) if column not in dependents]
    order = dict.fromkeys(first)
    for column in [*first, *sorted(free, key=lambda column: _count_values(binnings[column].marginal))]:
        order[column] = None
        order |= {lookup.dependent: None for lookup in lookups if lookup.determinant == column}
    return list(order)


def _count_values(marginal: Marginal) -> float:
    """Each row of a range counts as a value of its own."""
    return float(np.where(marginal.is_range, marginal.counts, 1).sum())


def fit_chain(
    sheet: Sheet,
    lookups: list[Lookup],
    order: list[int],
    n_given: int,
    regularisation: float,
    seed: np.random.SeedSequence,
    n_threads: int,
    advance: Callable[[], object] = lambda: None,
    constant: Collection[int] = (),
) -> Chain:
    """Fit a step for each column of `order` after the first `n_given`. The sheet's rows must be shuffled.

    The columns that are `constant` within a unit are learnt from one row of each.
    """
    screen = Screen(sheet, order)
    n_threads = n_threads if sheet.n_rows * len(order) >= _MIN_CELLS_FOR_THREADS else 1
    looked_up = {
        lookup.dependent: lookup
        for lookup in sorted(lookups, key=lambda lookup: -_place(order, lookup.determinant))
        if _place(order, lookup.determinant) < _place(order, lookup.dependent) < len(order)
    }
    candidates = {column: screen.rank(column, order[:place]) for place, column in enumerate(order)}
    drawn = [column for column in order if column not in looked_up]

    sheets = [sheet, sheet.take(sheet.units.first_rows)] if constant else [sheet]
    heads = [
        one.take(np.arange(_REGRESSION_ROWS)) if one.n_rows > _REGRESSION_ROWS else one for one in sheets
    ]

    def regress(column: int) -> tuple[Trend | None, Fitted | None]:
        head = heads[column in constant]
        trend = choose_trend(head, column, candidates[column][:_MAX_PARENTS], regularisation)
        if trend is None or not _is_telling(head, trend.centre):
            return trend, None
        return trend, Fitted.fit(head, trend.centre, is_residual=True)

    regressed = dict(zip(drawn[::-1], threaded_map(regress, drawn[::-1], n_threads), strict=True))
    trends = {column: trend for column, (trend, _) in regressed.items()}
    residuals = {column: residual for column, (_, residual) in regressed.items() if residual is not None}
    seeds = dict(zip(order, seed.spawn(len(order)), strict=True))

    def fit_step(column: int) -> Step:
        if column in looked_up:
            return looked_up[column]
        parents = candidates[column][:_MAX_PARENTS]
        features: list[Feature] = [Plain(parent) for parent in parents]
        features += [Cross(*pair) for pair in screen.hidden_pairs(column, candidates[column])]
        features += [residuals[parent] for parent in parents if parent in residuals][:_MAX_RESIDUALS]
        rng = np.random.default_rng(seeds[column])
        return fit_conditional(
            sheets[column in constant],
            column,
            features,
            trends[column],
            parents[:_MAX_BALANCED],
            regularisation,
            rng,
        )

    # Late columns take longest, so they start first and no thread is left working alone at the end.
    steps = []
    for step in threaded_map(fit_step, order[n_given:][::-1], n_threads):
        steps.append(step)
        advance()
    return Chain(list(sheet.binnings), lookups, steps[::-1])


def _place(order: list[int], column: int) -> int:
    return order.index(column) if column in order else len(order)


def _is_telling(sheet: Sheet, regression: Regression) -> bool:
    """Whether the residual differs enough from the column itself to be a feature of its own."""
    rows = ordinary_rows(sheet, regression.column)[:5000]
    spread = sheet.curve(regression.column, regression.space)[rows].std()
    return 1e-5 * spread < regression.residuals(sheet)[rows].std() < 0.85 * spread
