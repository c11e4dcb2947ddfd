"""Real rows that a sample repeats with a little noise.

Such a row is close to one real unit, and far closer than to any other. Real rows are so to each other now and then,
and that gives the chance.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.checks.faults.columns import MOST_LABELS, ComparedColumn
from sdv_nogan2.checks.faults.fault import percent
from sdv_nogan2.checks.faults.rows import Rows
from sdv_nogan2.checks.handover.copies import REMAKE
from sdv_nogan2.checks.leaks import Leak

_CLOSE = 0.03
"""The root mean square of the columns' differences. Each column runs from 0 to 1."""

_CLOSER = 4
"""How many times as far the next unit must be."""

_GROSS_SHARE = 0.05
_N_KNOTS = 21
_MOST_PROBES = 500
_CELLS_AT_ONCE = 4_000_000
_ROUNDING = 1e-11  # of a squared distance


def near_copies(real: Rows, made: Rows, columns: Sequence[ComparedColumn]) -> Iterator[Fault]:
    columns = [column for column in columns if column.name in made.cells]
    quantities = [column for column in columns if column.is_quantity]
    if len(columns) < 2 or not quantities or not len(made):
        return
    finest = max(quantities, key=lambda column: len(real.distribution(column.name).distinct))
    columns = [finest, *(column for column in columns if column is not finest)]
    reach = _CLOSE * np.sqrt(len(columns))
    points = _points(real, real, columns, np.arange(len(real)))
    neighbours = _Neighbours(points, real.units.of_rows, reach)

    probes = _points(real, made, columns, _some_rows(made))
    own = _some_rows(real)
    # In a planned study each row is alone in its cell, and any sample comes near. So would one that is a little off.
    decoys = probes.copy()
    decoys[:, 0] -= 2 * reach * np.sign(decoys[:, 0] - 0.5)
    controls = [neighbours.single_out(points[own], real.units.of_rows[own]), neighbours.single_out(decoys)]
    leak = Leak.weigh([], neighbours.single_out(probes), controls)
    size = leak.excess / max(leak.limit, leak.by_chance, _GROSS_SHARE * leak.n_at_risk)
    if size > 1:
        sentence = (
            f"{percent(leak.n_found / leak.n_at_risk)} of rows are real ones with slight changes, "
            f"where chance gives {percent(leak.by_chance / leak.n_at_risk)}."
        )
        yield Fault("copies", (), size, sentence, REMAKE)


class _Neighbours:
    """The real rows as points, each with its unit. A probe is close to those within `reach`."""

    def __init__(self, points: np.ndarray, units: np.ndarray, reach: float) -> None:
        self._points = points
        self._squares = np.einsum("ij,ij->i", points, points)
        self._units = units
        self._reach = reach

    def single_out(self, probes: np.ndarray, own_units: np.ndarray | None = None) -> np.ndarray:
        """Whether each probe is close to just one unit other than its own, without being equal to its row."""
        marks = np.zeros(len(probes), bool)
        step = max(_CELLS_AT_ONCE // len(self._points), 1)
        for start in range(0, len(probes), step):
            products = probes[start : start + step] @ self._points.T
            for place, product in enumerate(products, start):
                squares = self._squares - 2 * product + probes[place] @ probes[place]
                rows = np.flatnonzero(squares <= (_CLOSER * self._reach) ** 2)
                if own_units is not None:
                    rows = rows[self._units[rows] != own_units[place]]
                marks[place] = self._has_one_nearest(squares[rows], self._units[rows])
        return marks

    def _has_one_nearest(self, squares: np.ndarray, units: np.ndarray) -> bool:
        least = squares.min(initial=np.inf)
        if not _ROUNDING < least <= self._reach**2:
            return False
        return bool(np.ptp(units[squares <= _CLOSER**2 * least]) == 0)


def _some_rows(rows: Rows) -> np.ndarray:
    return np.random.default_rng(0).permutation(len(rows))[:_MOST_PROBES]


def _points(real: Rows, rows: Rows, columns: Sequence[ComparedColumn], chosen: np.ndarray) -> np.ndarray:
    """(chosen rows, axes). The first column's values are the first axis."""
    axes = []
    for column in columns:
        name = column.name
        if column.is_quantity:
            axes.append(_scaled(rows.numbers(name)[chosen], real.numbers(name)))
        else:
            codes = rows.codes(name)[chosen]
            n_axes = min(len(column.labels), MOST_LABELS)
            axes += [codes % n_axes == axis for axis in range(n_axes)]
        if real.cells[name].is_null.any():
            axes.append(rows.cells[name].is_null[chosen])
    return np.array(axes, float).T


def _scaled(numbers: np.ndarray, real: np.ndarray) -> np.ndarray:
    """From 0 to 1, evenly between the real quantiles. A rank would leap when noise takes a value off a heap."""
    if np.isnan(real).all():
        return np.zeros(len(numbers))
    knots = np.unique(np.nanquantile(real, np.linspace(0, 1, _N_KNOTS)))
    return np.nan_to_num(np.interp(numbers, knots, np.linspace(0, 1, len(knots))))
