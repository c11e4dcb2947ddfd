"""Select, measure and swap: each round measures the table that the synthetic rows fit worst.

The outline is that of AIM (McKenna et al., 2022). Here rows stand in for its graphical model, and each table is on
offer at several resolutions, so that a small budget buys coarse tables in place of noise.
"""

import math
from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from sdv_nogan2.private.budget import Budget, deviation
from sdv_nogan2.private.curator import Curator
from sdv_nogan2.private.fields import Field, Labelled, Quantity, can_be_null
from sdv_nogan2.private.margins import Margin
from sdv_nogan2.private.survey import Survey, learn_bound
from sdv_nogan2.private.swaps import Rows
from sdv_nogan2.private.views import Table, View

_COUNT_SHARE, _MARGINS_SHARE, _CHOICE_SHARE = 0.01, 0.3, 0.2  # of the whole, of what the survey leaves, of a round
_HANDICAP = 0.55
"""For each cell of a table, in deviations of its noise: about the error that measuring it would leave."""

_TEMPERATURE = 0.25
"""In deviations of the noise. A cell that should hold far fewer rows than this stays near what others imply."""

_ROWS_FOR_A_ROW, _LAST_SWEEPS = 2, 10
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
    claims = np.array([min(len(scheme), 64) for scheme in schemes]) ** (2 / 3)
    share = max(_MARGINS_SHARE, 1 - n_rounds / len(fields)) if n_rounds else _ALL
    margins = []
    for place, (field, rho) in enumerate(zip(fields, share * budget.left * claims / claims.sum(), strict=True)):
        noisy = curator.count(f"counts of {field.name}", (View.whole(place, schemes[place]),), rho)
        is_ordered = isinstance(field, Quantity) or field.is_ordered
        is_nullable = all(map(can_be_null, field.dtypes if isinstance(field, Labelled) else [field.dtype]))
        margins.append(Margin(place, schemes[place], noisy, deviation(bound, rho), is_ordered, is_nullable))
    totals = [(counted, noise**2), *((one.noisy.sum(), len(one.noisy) * one.noise**2) for one in margins)]
    n_rows = max(np.average([total for total, _ in totals], weights=[1 / variance for _, variance in totals]), 1)

    size = int(max(min(_ROWS_FOR_A_ROW * n_rows, _MOST_ROWS, _MOST_CELLS / len(fields)), _FEWEST_ROWS))
    rows = Rows([margin.estimate(n_rows) for margin in margins], size, rng)
    views = [margin.views(n_rows) for margin in margins]
    if n_rounds and sum(map(bool, views)) < 2:
        curator.count("number of rows", (), _ALL * budget.left)
        n_rounds = 0
    for turn in range(n_rounds):
        rho = _ALL * budget.left / (n_rounds - turn)
        noise, scale = deviation(bound, (1 - _CHOICE_SHARE) * rho), size / n_rows
        if turn == 0:
            offered = _candidates(views, n_rows / noise, rng)
        guesses = [np.rint(counts / scale) for counts in rows.count(offered)]
        handicaps = np.array([_HANDICAP * noise * len(guess) for guess in guesses])
        table = offered[curator.worst_fitted(offered, guesses, handicaps, _CHOICE_SHARE * rho)]
        what = "counts of " + " by ".join(fields[view.field].name for view in table)
        noisy = curator.count(what, table, (1 - _CHOICE_SHARE) * rho)
        rows.aim_at(table, noisy * scale, 1 / (_TEMPERATURE * noise * scale + 0.5))
        for axis, view in enumerate(table):
            sums = np.moveaxis(noisy.reshape([one.size for one in table]), axis, 0).reshape(view.size, -1)
            margins[view.field].sums.append((view.groups, sums.sum(axis=1), sums.shape[1] * noise**2))
        rows.swap(_moves([table], rows.tables), 3)
        if turn % 4 == 3 or turn == n_rounds - 1:
            rows.deal([margin.estimate(n_rows) for margin in margins])
            rows.swap(_moves(rows.tables, rows.tables), _LAST_SWEEPS if turn == n_rounds - 1 else 2)
    return Release(margins, rows.cells, round(n_rows), bound)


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
