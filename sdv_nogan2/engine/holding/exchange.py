"""Exchange kept units for spare ones, to lower a sum of squared errors. A unit may be a single row.

The loss has two parts: the errors of the held statistics, and those of some counts, which keep the marginals and the
balance that the chain reached. It is coordinate descent: take out the worst of a few kept units, and put in the best
of a few spare ones, or else the same one again. So the loss never rises.
"""

from typing import NamedTuple

import numpy as np

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts import lanes


class Candidates(NamedTuple):
    """The kept and the spare units together."""

    deviations: np.ndarray  # (units, statistics padded to whole lanes) float32: what each adds to the errors
    starts: np.ndarray  # (units + 1,) its rows in `cells`
    cells: np.ndarray  # (rows, tables) int32: the counts that each row is in


class Errors(NamedTuple):
    """The loss is sum(statistics ** 2) + sum(weights * counts ** 2). All are float32."""

    statistics: np.ndarray
    counts: np.ndarray  # had less wanted
    weights: np.ndarray


class Seating(NamedTuple):
    """Units are exchanged only within a kind. Both lists have each kind's units together."""

    kept: np.ndarray
    spare: np.ndarray
    kept_starts: np.ndarray  # (kinds + 1,)
    spare_starts: np.ndarray


@kernel
def _add(candidates: Candidates, errors: Errors, unit: int, sign: float) -> None:
    width = len(errors.statistics)
    signs = lanes.splat(np.float32(sign))
    for start in range(0, width, lanes.WIDTH):
        change = signs * lanes.load(candidates.deviations, unit * width + start)
        lanes.store(errors.statistics, start, lanes.load(errors.statistics, start) + change)
    for row in range(candidates.starts[unit], candidates.starts[unit + 1]):
        for cell in candidates.cells[row]:
            errors.counts[cell] += sign


@kernel
def _slope(candidates: Candidates, errors: Errors, unit: int) -> float:
    """The part of the loss's change, on adding a unit, that is linear in the errors."""
    width = len(errors.statistics)
    products = lanes.splat(np.float32(0))
    for start in range(0, width, lanes.WIDTH):
        deviations = lanes.load(candidates.deviations, unit * width + start)
        products = products + deviations * lanes.load(errors.statistics, start)
    total = lanes.total(products)
    for row in range(candidates.starts[unit], candidates.starts[unit + 1]):
        for cell in candidates.cells[row]:
            total += errors.weights[cell] * errors.counts[cell]
    return 2 * total


@kernel
def own_losses(candidates: Candidates, weights: np.ndarray, out: np.ndarray) -> None:
    """Write the rest of that change: the loss that each unit would make if there were no errors."""
    blank = Errors(np.zeros(candidates.deviations.shape[1], np.float32), np.zeros_like(weights), weights)
    for unit in range(len(out)):
        _add(candidates, blank, unit, 1.0)
        out[unit] = _slope(candidates, blank, unit) / 2
        _add(candidates, blank, unit, -1.0)


@kernel
def sweep(candidates: Candidates, losses: np.ndarray, errors: Errors, seating: Seating, turn: int) -> int:
    """Visit every kept unit once, and count the exchanges. `seating` and `errors` are kept current.

    Each `turn` meets other spare units.
    """
    kept, spare, kept_starts, spare_starts = seating
    n_exchanges = 0
    for kind in range(len(kept_starts) - 1):
        n_spare = spare_starts[kind + 1] - spare_starts[kind]
        if not n_spare:
            continue
        offered = turn * 7919
        for start in range(kept_starts[kind], kept_starts[kind + 1], tuning.KEPT_COMPARED):
            seat = start
            best = -np.inf
            for place in range(start, min(start + tuning.KEPT_COMPARED, kept_starts[kind + 1])):
                gain = _slope(candidates, errors, kept[place]) - losses[kept[place]]
                if gain > best:
                    best = gain
                    seat = place
            leaving = kept[seat]
            _add(candidates, errors, leaving, -1.0)
            chosen = -1
            for _ in range(min(n_spare, tuning.SPARE_COMPARED)):
                offered += 1
                place = spare_starts[kind] + offered % n_spare
                cost = _slope(candidates, errors, spare[place]) + losses[spare[place]]
                if cost < best:
                    best = cost
                    chosen = place
            if chosen >= 0:
                kept[seat] = spare[chosen]
                spare[chosen] = leaving
                n_exchanges += 1
            _add(candidates, errors, kept[seat], 1.0)
    return n_exchanges
