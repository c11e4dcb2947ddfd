"""Select, measure and swap: each round measures the table that the synthetic rows fit worst.

The outline is that of AIM (McKenna et al., 2022). Here rows stand in for its graphical model, and each table is on
offer at several resolutions, so that a small budget buys coarse tables in place of noise.
"""

import math
from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from sdv_nogan2.model.private.budget import Budget, deviation
from sdv_nogan2.model.private.curator import Curator
from sdv_nogan2.model.private.fields import Field, Labelled, Quantity, can_be_null
from sdv_nogan2.model.private.margins import Margin
from sdv_nogan2.model.private.survey import Survey, learn_bound
from sdv_nogan2.model.private.swaps import Rows
from sdv_nogan2.model.private.views import Bins, Labels, Table, View

_COUNT_SHARE, _MARGINS_SHARE, _CHOICE_SHARE = (
    0.01,
    0.3,
    0.2,
)  # of the whole, of what the survey leaves, of a round
_HANDICAP = 0.55
"""For each cell of a table, in deviations of its noise: about the error that measuring it would leave."""

_TEMPERATURE = 0.25
"""In deviations of the noise. A cell that should hold far fewer rows than this stays near what others imply."""

_OWN_SWEEPS, _SWEEPS, _LAST_SWEEPS, _ROUNDS_BETWEEN_DEALS = 3, 2, 10, 4
_MOST_CLAIMED_CELLS, _ROWS_FOR_A_ROW = 64, 2
_MOST_PAIRS, _MOST_TRIPLES, _MOST_ROUNDS = 1500, 500, 60
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 10_000, 60_000, 1_500_000
_ALL = 1 - 1e-7
"""Of what is left, so that rounding cannot overspend."""


class Release(NamedTuple):
    """Everything here is a function of public knowledge and noisy answers."""

    margins: list[Margin]
    cells: np.ndarray  # (fields, synthetic rows)
    n_rows: int
    bound: int


def measure(
    curator: Curator, budget: Budget, fields: Sequence[Field], bound: int | None, rng: np.random.Generator
) -> Release:
    """Spends the whole budget. `rng` adds no noise: it only arranges synthetic rows."""
    bound = bound or learn_bound(curator, budget)
    curator.keep_at_most(bound)
    rho = _COUNT_SHARE * budget.rho if fields else _ALL * budget.left
    counted, noise = curator.count("number of rows", (), rho)[0], deviation(bound, rho)
    if not fields:
        return Release([], np.zeros((0, _FEWEST_ROWS), int), max(round(counted), 1), bound)
    # A count that noise took to nothing would have the survey give up on a table that is only small.
    survey = Survey(curator, budget, fields, bound, max(counted, noise, 1))
    schemes = [survey.scheme(place) for place in range(len(fields))]

    n_rounds = _count_rounds(survey.n_rows / deviation(bound, budget.left), len(fields))
    share = max(_MARGINS_SHARE, 1 - n_rounds / len(fields)) if n_rounds else _ALL
    margins = _measure_margins(survey, schemes, share * budget.left)
    totals = [counted, *(one.noisy.sum() for one in margins)]
    variances = np.array([noise**2, *(len(one.noisy) * one.noise**2 for one in margins)])
    n_rows = max(float(np.average(totals, weights=1 / variances)), 1)

    size = int(max(min(_ROWS_FOR_A_ROW * n_rows, _MOST_ROWS, _MOST_CELLS / len(fields)), _FEWEST_ROWS))
    rows = Rows([margin.estimate(n_rows) for margin in margins], size, rng)
    if n_rounds:
        _run_rounds(survey, margins, rows, n_rows, n_rounds)
    return Release(margins, rows.cells, round(n_rows), bound)


def _measure_margins(survey: Survey, schemes: Sequence[Bins | Labels], rho: float) -> list[Margin]:
    """Shares of `rho` that go as the cells to the power 2/3 give the least absolute error."""
    claims, margins = np.minimum(list(map(len, schemes)), _MOST_CLAIMED_CELLS) ** (2 / 3), []
    for place, (field, scheme) in enumerate(zip(survey.fields, schemes, strict=True)):
        own = rho * claims[place] / claims.sum()
        noisy = survey.curator.count(f"counts of {field.name}", (View.whole(place, scheme),), own)
        is_ordered = isinstance(field, Quantity) or field.is_ordered
        is_nullable = any(map(can_be_null, field.dtypes if isinstance(field, Labelled) else [field.dtype]))
        margins.append(Margin(place, scheme, noisy, deviation(survey.bound, own), is_ordered, is_nullable))
    return margins


def _run_rounds(survey: Survey, margins: list[Margin], rows: Rows, n_rows: float, n_rounds: int) -> None:
    curator, rho, scale = survey.curator, _ALL * survey.budget.left / n_rounds, rows.cells.shape[1] / n_rows
    noise = deviation(survey.bound, (1 - _CHOICE_SHARE) * rho)
    offered = _candidates([margin.views(n_rows) for margin in margins], n_rows / noise, rows.rng)
    if not offered:
        # At most one field varies. The rest is spent all the same, so that every ledger sums to its budget.
        curator.count("number of rows", (), n_rounds * rho)
        return
    handicaps = _HANDICAP * noise * np.array([math.prod(view.size for view in table) for table in offered])
    for turn in range(1, n_rounds + 1):
        guesses = [np.rint(counts / scale) for counts in rows.count(offered)]
        table = offered[curator.worst_fitted(offered, guesses, handicaps, _CHOICE_SHARE * rho)]
        what = "counts of " + " by ".join(survey.fields[view.field].name for view in table)
        noisy = curator.count(what, table, (1 - _CHOICE_SHARE) * rho)
        # However little the noise, rows are whole, so some warmth is needed for them to move at all.
        rows.aim_at(table, noisy * scale, 1 / (_TEMPERATURE * noise * scale + 0.5))
        for axis, view in enumerate(table):
            sums = np.moveaxis(noisy.reshape([one.size for one in table]), axis, 0).reshape(view.size, -1)
            margins[view.field].sums.append((view.groups, sums.sum(axis=1), sums.shape[1] * noise**2))
        rows.swap(_moves([table], rows.tables), _OWN_SWEEPS)
        if turn % _ROUNDS_BETWEEN_DEALS == 0 or turn == n_rounds:
            rows.deal([margin.estimate(n_rows) for margin in margins])
            rows.swap(_moves(rows.tables, rows.tables), _LAST_SWEEPS if turn == n_rounds else _SWEEPS)


def _count_rounds(signal: float, n_fields: int) -> int:
    """`signal` is the number of rows, in deviations of the noise that all of the budget would buy."""
    if n_fields < 2:
        return 0
    affordable = 0.8 * signal**0.25 * math.sqrt(n_fields) * min(1, signal / 400)
    return int(min(affordable, 3 * n_fields, _MOST_ROUNDS))


def _candidates(views: Sequence[Sequence[View]], signal: float, rng: np.random.Generator) -> list[Table]:
    """Tables of two or three fields that are small enough to show through the noise. Too many are sampled."""
    usable = [own for own in views if own]
    pairs: list[Table] = [(first[0], second[0]) for first, second in combinations(usable, 2)]
    finer: list[Table] = [
        (a, b)
        for first, second in combinations(usable, 2)
        for a, b in list(product(first, second))[1:]
        if a.size * b.size <= signal
    ]
    triples: dict[Table, None] = {}
    level = int(signal > 2000)
    for _ in range(3 * _MOST_TRIPLES if len(usable) > 2 and signal > 100 else 0):
        chosen = np.sort(rng.choice(len(usable), 3, replace=False))
        triples[tuple(usable[j][: level + 1][-1] for j in chosen)] = None

    def some(tables: list[Table], most: int) -> list[Table]:
        return [tables[j] for j in rng.permutation(len(tables))[: max(most, 0)]]

    return some(pairs, _MOST_PAIRS) + some(finer, _MOST_PAIRS - len(pairs)) + list(triples)[:_MOST_TRIPLES]


def _moves(tables: Sequence[Table], measured: Sequence[Table]) -> list[tuple[int, ...]]:
    """Each field of `tables` alone, and with those of a measured table: fields that fix each other move only so."""
    fields = {view.field for table in tables for view in table}
    sets = {tuple(view.field for view in table) for table in measured}
    return sorted({(field,) for field in fields} | {one for one in sets if fields.intersection(one)})
