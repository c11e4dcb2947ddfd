"""Step 2 of the paper, "deep resampling": swap values within columns, run after run."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sdv_nogan2.engine.moments.blocks import NO_VIEW, measure, sizes, sums_of_squares
from sdv_nogan2.engine.moments.guidance import row_weights
from sdv_nogan2.engine.moments.kernels import Proposals, State, try_swaps
from sdv_nogan2.engine.moments.loss import RunLoss
from sdv_nogan2.engine.moments.model import Correlations
from sdv_nogan2.engine.moments.polishing import is_polished, is_polishing, polishing_run
from sdv_nogan2.engine.moments.settings import LOSSES, Run, function_name
from sdv_nogan2.engine.moments.views import compute_features
from sdv_nogan2.engine.moments.wiring import wire
from sdv_nogan2.engine.tuning import MOST_IN_SLICE, PROPOSALS_PER_VALUE, SLICES_PER_RUN, WARM_SHARE

# Proposals in a row for one column, whose links and errors then stay in the processor's cache.
_BURST = 16


class Resampled(NamedTuple):
    """The order that the swaps reached, and what the user can be told of them."""

    order: np.ndarray  # (rows, columns): column j of the result is initial[order[:, j], j]
    history: dict[str, list[Any]]  # Run, Sweep (proposals a row so far), Swaps (so far), Loss
    table: dict[str, list[Any]]  # Term, Column 1 to 3, Rho (training), Rho' (result), Delta


def resample(
    model: Correlations, initial: np.ndarray, rng: np.random.Generator, fixed: Sequence[int] = ()
) -> Resampled:
    """Reorder all but the `fixed` columns of `initial`, coded as at fit, towards the model's correlations."""
    n_rows, n_columns = initial.shape
    order = np.tile(np.arange(n_rows), (n_columns, 1))
    history: dict[str, list[Any]] = {"Run": [], "Sweep": [], "Swaps": [], "Loss": []}
    if n_rows == 0:
        return Resampled(order.T, history, _table(model, np.zeros_like(model.targets)))
    features = compute_features(initial, model.views, model.names)
    codes = np.array(np.nan_to_num(initial.T, nan=np.inf), order="C")
    n_proposals = n_swaps = 0
    for number, run in enumerate(model.runs, start=1):
        # Measured afresh, since a run keeps up only the blocks that it counts.
        errors = measure(features, model.blocks) - model.targets
        squares = sums_of_squares(errors, model.blocks)
        state = State(order, codes, features.lit, features.value, errors, squares)
        for proposed, swapped, loss in _carry_out(run, model, state, rng, fixed):
            n_proposals += proposed
            n_swaps += swapped
            history["Run"].append(f"Run {number}")
            history["Sweep"].append(n_proposals / n_rows)
            history["Swaps"].append(n_swaps)
            history["Loss"].append(loss)
    return Resampled(order.T, history, _table(model, measure(features, model.blocks)))


def _carry_out(
    run: Run, model: Correlations, state: State, rng: np.random.Generator, fixed: Sequence[int]
) -> Iterator[tuple[int, int, float]]:
    """Yield the proposals, swaps and loss of each slice, starting with an empty one."""
    n_columns, n_rows = state.order.shape
    loss = RunLoss(model, run, fixed)
    yield 0, 0, loss.total(state.squares)
    if loss.n_moving == 0:
        return
    wiring = wire(model.blocks, loss.is_counted, model.views, n_columns)
    per_row = _proposals_per_row(run, loss.n_moving, n_rows)
    n_batches = max(1, min(run.batches, n_rows // 2))
    for start, end in pairwise(n_rows * batch // n_batches for batch in range(n_batches + 1)):
        total = round(per_row * (end - start))
        size = int(np.clip(-(-total * n_batches // SLICES_PER_RUN), 1, MOST_IN_SLICE))
        for done in range(0, total, size):
            if is_polishing(run) and is_polished(model, state.squares):
                return
            count = min(size, total - done)
            allowances = _allowances(run.temperature / n_rows, range(done, done + count), total, rng)
            rows = np.arange(start, end)
            if run.guided:
                weights = row_weights(state, slice(start, end), model.blocks, loss.scales, done / total)
                rows = rows.repeat(weights)
            columns = rng.choice(n_columns, -(-count // _BURST), p=loss.probabilities(state.squares))
            pairs = rows.take(rng.integers(len(rows), size=(count, 2)))
            proposals = Proposals(columns.repeat(_BURST)[:count], pairs, allowances, start, end)
            swapped = try_swaps(state, wiring, loss.scales, LOSSES.index(run.loss), proposals)
            loss.reweigh(state.squares)
            yield count, swapped, loss.total(state.squares)


def _proposals_per_row(run: Run, n_moving: int, n_rows: int) -> float:
    if run.proposals_per_row is None:
        per_row: float = PROPOSALS_PER_VALUE * n_moving
    else:
        per_row = run.proposals_per_row
    if is_polishing(run):
        # A small table needs more proposals for each row, but not in a large sample of it.
        return min(per_row, polishing_run(run.flags or (), n_rows).proposals_per_row or 0)
    return per_row


def _allowances(temperature: float, proposals: range, total: int, rng: np.random.Generator) -> np.ndarray:
    """By how much each of these proposals, out of a batch's `total`, may raise the loss. It falls to 0 as they cool."""
    n_warm = total * WARM_SHARE
    if not temperature or proposals.start >= n_warm:
        return np.zeros(len(proposals))
    warmth = np.maximum(0, 1 - np.arange(proposals.start, proposals.stop) / n_warm) ** 2
    return temperature * warmth * rng.standard_exponential(len(proposals))


def _table(model: Correlations, reached: np.ndarray) -> dict[str, list[Any]]:
    """The paper's Table 1, a row for each term and set of columns."""
    blocks = model.blocks
    term, block = np.nonzero(model.coverage)
    labels = [" * ".join(map(function_name, functions)) for functions in model.measured]
    table: dict[str, list[Any]] = {"Term": [labels[number] for number in term]}
    for axis in range(3):
        columns = blocks.columns[block, axis]
        table[f"Column {axis + 1}"] = [
            None if column == NO_VIEW else model.names[column] for column in columns
        ]
    is_single = np.diff(blocks.starts) == 1  # between two plain numbers, and so with a sign
    for key, cells in (("Rho", model.targets), ("Rho'", reached)):
        table[key] = np.where(is_single, cells[blocks.starts[:-1]], sizes(cells, blocks))[block].tolist()
    table["Delta"] = sizes(reached - model.targets, blocks)[block].tolist()
    return table
