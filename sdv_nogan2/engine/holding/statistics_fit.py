"""Choose the statistics to hold.

Each one says a little about who was in the table, so three rules bound them:

1. Their number is a fixed share of the units. A wide table keeps those that a trial sample misses most.
2. A regressor goes if one unit alone sets it apart from the others, as a differencing attack would need.
3. A product goes if one unit makes most of it.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.holding.regressors import Described, Magnitude, Regressor, describe, read_all
from sdv_nogan2.engine.holding.statistics import HeldStatistics
from sdv_nogan2.engine.marginal import Ruler
from sdv_nogan2.engine.units import Units

_RIDGE = 0.05
"""Added to each variance before whitening, so that rounding error is not held as if it were a relation."""

_LEAST_VARIANCE = 0.1
"""Added to that of a product, so that one which hardly varies does not outweigh the rest."""

_CACHED_CELLS = 100_000


class HoldingRequest(NamedTuple):
    """What to hold of a real table."""

    rulers: Mapping[int, Ruler | None]  # of each column that users see; None for labels
    privacy: float
    weights: np.ndarray | None = None  # of the real rows, where samples stand for another population
    given: Collection[int] = ()  # columns that are settled before a row is drawn: no exchange moves them
    bands: Mapping[int, Sequence[float]] = MappingProxyType({})  # the borders of those that have totals
    survey_weight: int | None = None  # the column by which users will weigh a sample


class _Scores(NamedTuple):
    """The transform from regressors to scores, and what each score is."""

    transform: np.ndarray
    whitened: np.ndarray  # places of the scores that are uncorrelated
    plain: np.ndarray  # of each regressor by itself
    totals: np.ndarray  # of the skewed amounts
    is_given: np.ndarray  # for each score
    is_departure: np.ndarray

    @property
    def one(self) -> int:
        return len(self.transform) - 1


def fit_statistics(
    real: EncodedTable, request: HoldingRequest, draw_trial: Callable[[], EncodedTable]
) -> HeldStatistics | None:
    """None if nothing may be held. `draw_trial` is called only if there are more statistics than may be."""
    shares = np.ones(real.n_rows) if request.weights is None else request.weights
    shares = shares / shares.sum()
    n_rows = 1 / (shares @ shares)  # Kish (1965)
    n_units = len(real.units) * n_rows / real.n_rows
    budget = min(int(n_units * tuning.HELD_FOR_A_UNIT * 2 * (1 - request.privacy)), tuning.MOST_HELD)
    if not budget:
        return None
    columns = [
        describe(real, column, ruler, request.bands.get(column, ()))
        for column, ruler in request.rulers.items()
    ]
    regressors, tiers = _usable(columns, real, request.given)
    totals = [one for one in columns if one.total and one.regressors[0] in regressors]
    if all(one.column in request.given for one in regressors):
        return None
    weight = _survey_weight(columns, request.survey_weight)
    everything = [*regressors, *(one.total for one in totals if one.total)]
    # A row with no weight counts for nothing.
    everything += [replace(one, centre=0.0) for one in weight]
    values = read_all(everything, real)
    # The marginal has the real sum, which the clipped amounts lack.
    values[len(regressors) : len(regressors) + len(totals)] += np.array(
        [[one.missed] for one in totals]
    ).reshape(-1, 1)
    is_given = np.array([one.column in request.given for one in everything])
    scores = _make_scores(values, shares, tiers, len(totals), is_given, n_rows)
    if weight:
        scores = _with_weight(scores, weight[0])

    real_scores = (scores.transform @ values).astype(np.float32)
    means = _means(scores, bool(weight))
    products = _products(scores, bool(weight), budget)
    if len(products) > budget:
        trial = scores.transform @ read_all(everything, draw_trial())
        gaps = _gaps(real_scores, trial, shares, products)
        gaps[scores.is_departure[products[:, :2]].any(1)] *= tuning.DEPARTURE_WORTH
        products = products[np.argsort(-gaps, kind="stable")[:budget]]
    factors = np.vstack([means, products])
    centres, variances, largest_parts = _measure(real_scores, factors, shares, real.units)
    scales = (_priorities(factors, scores) / np.sqrt(variances + _LEAST_VARIANCE)).astype(np.float32)
    is_shared = largest_parts < tuning.LARGEST_PART
    is_shared[: len(means)] = True
    return HeldStatistics(
        everything, scores.transform, factors[is_shared], centres[is_shared], scales[is_shared], n_rows
    )


def _measure(scores: np.ndarray, factors: np.ndarray, shares: np.ndarray, units: Units) -> np.ndarray:
    """(3, statistics): each one's mean, its variance, and the largest part of that which one unit makes."""
    weights = shares.astype(np.float32)
    n_at_once = _CACHED_CELLS // len(weights) + 1
    parts = []
    for start in range(0, len(factors), n_at_once):
        first, second, third = factors[start : start + n_at_once].T
        terms = scores[first] * scores[second] * scores[third]
        centres = terms @ weights
        terms -= centres[:, None]
        squares = np.square(terms, out=terms)
        parts.append([centres, squares @ weights, _largest_part(squares, units)])
    return np.hstack(parts)


def _usable(
    columns: Sequence[Described], real: EncodedTable, given: Collection[int]
) -> tuple[list[Regressor], np.ndarray]:
    """The regressors, and their ascending tiers: those of `given` columns, the others, and the departures."""
    # Every column has its first regressor before any has its second, in case there are too many.
    turns = [
        (turn, one, 0 if one.column in given else 1 + (turn >= len(column.regressors)))
        for column in columns
        for turn, one in enumerate([*column.regressors, *column.departures])
    ]
    turns = sorted(turns, key=lambda entry: entry[0])[: tuning.MOST_REGRESSORS]
    is_shared = _are_shared(read_all([one for _, one, _ in turns], real)[:-1], real.units)
    turns = sorted(compress(turns, is_shared), key=lambda entry: entry[2])
    return [one for _, one, _ in turns], np.array([tier for _, _, tier in turns])


def _are_shared(values: np.ndarray, units: Units) -> np.ndarray:
    """Whether what each of (regressors, rows) adds to the kept ones before it, if anything, is several units'."""
    basis = np.empty_like(values)
    is_shared = np.zeros(len(values), bool)
    n_kept = 0
    for place, own in enumerate(values):
        own = own - own.mean()
        residuals = own - (basis[:n_kept] @ own) @ basis[:n_kept]
        squares = np.square(residuals)
        if squares.sum() <= 1e-6 * (own @ own):
            is_shared[place] = np.ptp(own) > 0
        elif _largest_part(squares[None], units)[0] < tuning.LARGEST_PART:
            is_shared[place] = True
            basis[n_kept] = residuals / np.sqrt(squares.sum())
            n_kept += 1
    return is_shared


def _largest_part(squares: np.ndarray, units: Units) -> np.ndarray:
    """For each of (statistics, rows), the greatest share that one unit has of its sum."""
    if units.repeat:
        squares = np.add.reduceat(squares[:, units.by_unit], units.starts, axis=1)
    return squares.max(1) / (squares.sum(1) + 1e-30)


def _survey_weight(columns: Sequence[Described], column: int | None) -> list[Magnitude]:
    amounts = [one.total or next(iter(one.regressors), None) for one in columns]
    return [one for one in amounts if isinstance(one, Magnitude) and one.column == column]


def _make_scores(
    values: np.ndarray,
    shares: np.ndarray,
    tiers: np.ndarray,
    n_totals: int,
    is_given: np.ndarray,
    n_rows: float,
) -> _Scores:
    """The whitened regressors, then every regressor and total in standard units, then the constant."""
    n_regressors = len(tiers)
    n_plain = n_regressors + n_totals
    means = values[:n_plain] @ shares
    centred = values[:n_plain] - means[:, None]
    covariance = (centred * shares) @ centred.T
    # Totals may leave next to no weight on the rows in which a regressor varies.
    spreads = np.maximum(np.sqrt(np.diag(covariance)), centred.std(1) / len(shares)) + 1e-30
    plain = np.zeros((n_plain, len(values)))
    plain[:, :n_plain] = np.diag(1 / spreads)
    plain[:, -1] = -means / spreads
    correlations = (covariance / np.outer(spreads, spreads))[:n_regressors, :n_regressors]
    whitening = _whitening(correlations, tiers, n_rows)
    transform = np.vstack([whitening @ plain[:n_regressors], plain, np.eye(len(values))[-1]])
    places = np.split(np.arange(n_regressors + n_plain), [n_regressors, 2 * n_regressors])
    are_given = np.r_[is_given[:n_regressors], is_given[:n_plain], True]
    are_departures = np.r_[tiers == 2, tiers == 2, np.zeros(n_totals + 2, bool)]
    return _Scores(transform.astype(np.float32), places[0], places[1], places[2], are_given, are_departures)


def _whitening(correlations: np.ndarray, tiers: np.ndarray, n_rows: float) -> np.ndarray:
    """Uncorrelated scores that stay as near as they can to the regressors (Kessy, Lewin and Strimmer, 2018).

    None draws on a later tier. A coefficient in any regression is then about a mean of one product.
    """
    ridged = correlations + _RIDGE * np.eye(len(correlations))
    factor = np.linalg.cholesky(ridged)
    whitening = np.linalg.inv(factor)
    for tier in np.unique(tiers):
        block = tiers == tier
        left, _, right = np.linalg.svd(factor[np.ix_(block, block)])
        whitening[block] = left @ right @ whitening[block]
    # Exact entries would give away every correlation of a saved model's table, held or not.
    steps = tuning.WHITENING_STEP * np.sqrt(np.outer(np.diag(whitening), np.diag(whitening)) / n_rows)
    return np.round(whitening / steps) * steps


def _with_weight(scores: _Scores, weight: Magnitude) -> _Scores:
    """With the weight over its mean as the last score but one. It is the last regressor."""
    relative = np.zeros(scores.transform.shape[1], np.float32)
    relative[-2] = 1 / weight.centre
    transform = np.insert(scores.transform, -1, relative, axis=0)
    return scores._replace(transform=transform, is_given=np.insert(scores.is_given, -1, False))


def _pairs(first: np.ndarray, second: np.ndarray, third: int, scores: _Scores) -> np.ndarray:
    """(products, 3): each pair once, unless no exchange could move it."""
    a, b = (one.ravel() for one in np.meshgrid(first, second, indexing="ij"))
    is_new = (a <= b) | (first is not second)
    is_movable = ~(scores.is_given[a] & scores.is_given[b] & scores.is_given[third])
    is_usual = ~(scores.is_departure[a] & scores.is_departure[b])
    return np.column_stack([a, b, np.full(len(a), third)])[is_new & is_movable & is_usual]


def _means(scores: _Scores, is_weighted: bool) -> np.ndarray:
    """The marginals give these away already, so they are outside the budget."""
    one = np.array([scores.one])
    means = _pairs(np.r_[scores.whitened, scores.totals], one, scores.one, scores)
    if not is_weighted:
        return means
    weighted = _pairs(np.r_[scores.one, scores.plain, scores.totals], one, scores.one - 1, scores)
    return np.vstack([weighted, means])


def _products(scores: _Scores, is_weighted: bool, budget: int) -> np.ndarray:
    """Those of whitened scores make regressions, and those of a total make its means by group."""
    products = [
        _pairs(scores.whitened, scores.whitened, scores.one, scores),
        _pairs(scores.totals, scores.plain, scores.one, scores),
    ]
    if is_weighted:
        products.append(_pairs(scores.whitened, scores.whitened, scores.one - 1, scores))
    if sum(map(len, products)) > budget:
        # A plain correlation is spread over many whitened products, which will not all be held.
        products.append(_pairs(scores.plain, scores.plain, scores.one, scores))
    return np.vstack(products)


def _priorities(factors: np.ndarray, scores: _Scores) -> np.ndarray:
    """Means come before products. One with a given score is a mean too: that of a group which has a total."""
    is_mean = scores.is_given[factors[:, :2]].any(1)
    is_weighted_mean = (factors[:, 1] == scores.one) & (factors[:, 2] != scores.one)
    return np.select([is_weighted_mean, is_mean], [tuning.WEIGHTED_PRIORITY, tuning.MEAN_PRIORITY], 1)


def _gaps(real: np.ndarray, trial: np.ndarray, shares: np.ndarray, products: np.ndarray) -> np.ndarray:
    """How far the trial's mean of each product is from the real one, in the product's standard deviations."""
    gaps = np.empty(len(products))
    for third in np.unique(products[:, 2]):
        is_own = products[:, 2] == third
        cells = products[is_own, 0], products[is_own, 1]
        weights = (shares * real[third]).astype(np.float32)
        means = ((real * weights) @ real.T)[cells]
        squares = np.square(real)
        variances = ((squares * (weights * real[third])) @ squares.T)[cells] - means**2
        drawn = ((trial * trial[third]) @ trial.T)[cells] / trial.shape[1]
        gaps[is_own] = np.abs(drawn - means) / np.sqrt(np.maximum(variances, 0) + _LEAST_VARIANCE)
    return gaps
