"""Spend the budget: count the rows, survey the fields, measure each alone, and then measure them together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdv_nogan2.model.private.budget import Budget, deviation
from sdv_nogan2.model.private.curator import Curator
from sdv_nogan2.model.private.fields import Field
from sdv_nogan2.model.private.margins import NoisyMargin
from sdv_nogan2.model.private.rounds import Rounds, count_rounds
from sdv_nogan2.model.private.schemes import Axis, Scheme
from sdv_nogan2.model.private.survey import Survey, learn_bound
from sdv_nogan2.model.private.swaps import SyntheticRows

_COUNT_SHARE = 0.01
"""Of the whole budget, for the number of rows."""

_MARGINS_SHARE = 0.3
"""Of what the survey leaves, the least for the fields' own counts."""

_ALL = 1 - 1e-7
"""Of what is left, so that rounding cannot overspend."""

_MOST_CLAIMED_CELLS = 64

# The number of synthetic rows.
_ROWS_FOR_A_ROW = 2
_FEWEST_ROWS = 10_000
_MOST_ROWS = 60_000
_MOST_CELLS = 1_500_000


class Measured(NamedTuple):
    """Everything here is a function of public knowledge and noisy answers."""

    margins: list[NoisyMargin]
    cells: np.ndarray  # (fields, synthetic rows)
    n_rows: int  # a noisy count of the real ones
    bound: int  # on a unit's rows


def measure(
    curator: Curator, budget: Budget, fields: Sequence[Field], bound: int | None, rng: np.random.Generator
) -> Measured:
    """Spends the whole budget. `rng` adds no noise: it only arranges synthetic rows."""
    bound = bound or learn_bound(curator, budget)
    curator.keep_at_most(bound)
    if not fields:
        counted = curator.count("number of rows", (), _ALL * budget.left)[0]
        return Measured([], np.zeros((0, _FEWEST_ROWS), int), max(round(counted), 1), bound)

    rho = _COUNT_SHARE * budget.rho
    counted = curator.count("number of rows", (), rho)[0]
    noise = deviation(bound, rho)
    # A count that noise took to nothing would have the survey give up on a table that is only small.
    rough_rows = max(counted, noise, 1)
    survey = Survey(curator, budget, fields, bound, rough_rows)
    schemes = [survey.scheme(place) for place in range(len(fields))]

    n_rounds = count_rounds(rough_rows / deviation(bound, budget.left), len(fields))
    share = max(_MARGINS_SHARE, 1 - n_rounds / len(fields)) if n_rounds else _ALL
    margins = _measure_margins(curator, fields, schemes, bound, share * budget.left)
    n_rows = _pooled_count(counted, noise, margins)

    size = min(_ROWS_FOR_A_ROW * n_rows, _MOST_ROWS, _MOST_CELLS / len(fields))
    rows = SyntheticRows([margin.estimate(n_rows) for margin in margins], int(max(size, _FEWEST_ROWS)), rng)
    if n_rounds:
        rounds = Rounds(curator, fields, margins, rows, n_rows, bound, _ALL * budget.left / n_rounds)
        rounds.run(n_rounds)
    return Measured(margins, rows.cells, round(n_rows), bound)


def _measure_margins(
    curator: Curator, fields: Sequence[Field], schemes: Sequence[Scheme], bound: int, rho: float
) -> list[NoisyMargin]:
    """Shares of `rho` that go as the cells to the power 2/3 give the least absolute error."""
    claims = np.minimum(list(map(len, schemes)), _MOST_CLAIMED_CELLS) ** (2 / 3)
    margins = []
    for place, (field, scheme) in enumerate(zip(fields, schemes, strict=True)):
        own_rho = rho * claims[place] / claims.sum()
        noisy = curator.count(f"counts of {field.name}", (Axis.whole(place, scheme),), own_rho)
        noise = deviation(bound, own_rho)
        margins.append(NoisyMargin(place, scheme, noisy, noise, field.is_ordered, field.is_nullable))
    return margins


def _pooled_count(counted: float, noise: float, margins: list[NoisyMargin]) -> float:
    """The number of rows. Each margin sums to it too, so all the counts are averaged by their precision."""
    totals = [counted, *(one.noisy.sum() for one in margins)]
    variances = np.array([noise**2, *(len(one.noisy) * one.noise**2 for one in margins)])
    return max(float(np.average(totals, weights=1 / variances)), 1)
