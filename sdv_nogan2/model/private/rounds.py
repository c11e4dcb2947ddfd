"""Select, measure and swap: each round measures the table that the synthetic rows fit worst.

The outline is that of AIM (McKenna et al., 2022). Here rows stand in for its graphical model, and each table is on
offer at several resolutions, so that a small budget buys coarse tables in place of noise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from sdv_nogan2.model.private.budget import deviation
from sdv_nogan2.model.private.curator import Curator
from sdv_nogan2.model.private.fields import Field
from sdv_nogan2.model.private.margins import NoisyMargin
from sdv_nogan2.model.private.schemes import Axis, CrossTable
from sdv_nogan2.model.private.swaps import SyntheticRows

_CHOICE_SHARE = 0.2
"""Of a round's budget, for choosing its table."""

_HANDICAP = 0.55
"""For each cell of a table, in deviations of its noise: about the error that measuring it would leave."""

_TEMPERATURE = 0.25
"""In deviations of the noise. A cell that should hold far fewer rows than this stays near what others imply."""

# Sweeps of swaps: of a new table's fields, of all fields after their marginals are dealt again, and at the end.
_OWN_SWEEPS = 3
_SWEEPS = 2
_LAST_SWEEPS = 10
_ROUNDS_BETWEEN_DEALS = 4

_MOST_PAIRS = 1500
_MOST_TRIPLES = 500
_MOST_ROUNDS = 60


def count_rounds(signal: float, n_fields: int) -> int:
    """`signal` is the number of rows, in deviations of the noise that all of the budget would buy."""
    if n_fields < 2:
        return 0
    affordable = 0.8 * signal**0.25 * math.sqrt(n_fields) * min(1, signal / 400)
    return int(min(affordable, 3 * n_fields, _MOST_ROUNDS))


@dataclass(frozen=True, eq=False)
class Rounds:
    """Running them changes `rows`, and adds to what the `margins` know."""

    curator: Curator
    fields: Sequence[Field]
    margins: list[NoisyMargin]
    rows: SyntheticRows
    n_rows: float  # a noisy count of the real ones
    bound: int  # on a unit's rows
    rho: float  # for each round

    @property
    def _noise(self) -> float:
        """The deviation of a measured count."""
        return deviation(self.bound, (1 - _CHOICE_SHARE) * self.rho)

    @property
    def _scale(self) -> float:
        """Synthetic rows for each real one."""
        return self.rows.cells.shape[1] / self.n_rows

    def run(self, n_rounds: int) -> None:
        rows = self.rows
        axes = [margin.axes(self.n_rows) for margin in self.margins]
        offered = _candidates(axes, self.n_rows / self._noise, rows.rng)
        if not offered:
            # At most one field varies. The rest is spent all the same, so that every ledger sums to its budget.
            self.curator.count("number of rows", (), n_rounds * self.rho)
            return
        sizes = np.array([math.prod(axis.size for axis in table) for table in offered])
        handicaps = _HANDICAP * self._noise * sizes
        for turn in range(1, n_rounds + 1):
            table = self._select(offered, handicaps)
            self._measure(table)
            rows.swap(_moves([table], rows.tables), _OWN_SWEEPS)
            if turn == n_rounds:
                self._deal_again(_LAST_SWEEPS)
            elif turn % _ROUNDS_BETWEEN_DEALS == 0:
                self._deal_again(_SWEEPS)

    def _select(self, offered: list[CrossTable], handicaps: np.ndarray) -> CrossTable:
        guesses = [np.rint(counts / self._scale) for counts in self.rows.count(offered)]
        return offered[self.curator.worst_fitted(offered, guesses, handicaps, _CHOICE_SHARE * self.rho)]

    def _measure(self, table: CrossTable) -> None:
        """Make its noisy counts a target of the rows, and tell each of its fields' margins."""
        what = "counts of " + " by ".join(self.fields[axis.field].name for axis in table)
        noisy = self.curator.count(what, table, (1 - _CHOICE_SHARE) * self.rho)
        # However little the noise, rows are whole, so some warmth is needed for them to move at all.
        temperature = _TEMPERATURE * self._noise * self._scale + 0.5
        self.rows.aim_at(table, noisy * self._scale, 1 / temperature)
        shaped = noisy.reshape([axis.size for axis in table])
        for place, axis in enumerate(table):
            by_group = np.moveaxis(shaped, place, 0).reshape(axis.size, -1)
            variance = by_group.shape[1] * self._noise**2
            self.margins[axis.field].add_sums(axis.groups, by_group.sum(axis=1), variance)

    def _deal_again(self, n_sweeps: int) -> None:
        """Meet the margins as they are now estimated, and swap towards every table so far."""
        self.rows.deal([margin.estimate(self.n_rows) for margin in self.margins])
        self.rows.swap(_moves(self.rows.tables, self.rows.tables), n_sweeps)


def _candidates(axes: Sequence[Sequence[Axis]], signal: float, rng: np.random.Generator) -> list[CrossTable]:
    """Tables of two or three fields that are small enough to show through the noise. Too many are sampled.

    `axes` has each field's, from coarse to fine. `signal` is the number of rows, in deviations of the noise.
    """
    varying = [own for own in axes if own]
    coarsest: list[CrossTable] = []
    finer: list[CrossTable] = []
    for first, second in combinations(varying, 2):
        pair, *others = product(first, second)
        coarsest.append(pair)
        finer += [(a, b) for a, b in others if a.size * b.size <= signal]
    triples = _triples(varying, signal, rng)
    return _some(coarsest, _MOST_PAIRS, rng) + _some(finer, _MOST_PAIRS - len(coarsest), rng) + triples


def _triples(varying: Sequence[Sequence[Axis]], signal: float, rng: np.random.Generator) -> list[CrossTable]:
    """Distinct triples of fields at random, at their coarsest or, under little noise, the next resolution."""
    if len(varying) < 3 or signal <= 100:
        return []
    resolution = 1 if signal > 2000 else 0
    axes = [own[min(resolution, len(own) - 1)] for own in varying]
    triples: dict[CrossTable, None] = {}
    for _ in range(3 * _MOST_TRIPLES):
        chosen = np.sort(rng.choice(len(axes), 3, replace=False))
        triples[tuple(axes[j] for j in chosen)] = None
    return list(triples)[:_MOST_TRIPLES]


def _some(tables: list[CrossTable], most: int, rng: np.random.Generator) -> list[CrossTable]:
    return [tables[j] for j in rng.permutation(len(tables))[: max(most, 0)]]


def _moves(tables: Sequence[CrossTable], measured: Sequence[CrossTable]) -> list[tuple[int, ...]]:
    """Each field of `tables` alone, and with those of a measured table: fields that fix each other move only so."""
    fields = {axis.field for table in tables for axis in table}
    sets = {tuple(axis.field for axis in table) for table in measured}
    return sorted({(field,) for field in fields} | {one for one in sets if fields.intersection(one)})
