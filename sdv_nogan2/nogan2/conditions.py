"""Answer conditional requests, wherever the given columns stand in the model's order.

A chain draws well only what comes after the given columns. So a second chain, with those first, is
fitted to a large synthetic sample. No training row is needed, and the chain is kept for next time.
"""

import threading

import numpy as np

from sdv_nogan2.nogan2.counts.chain import Chain
from sdv_nogan2.nogan2.counts.completion import Bounds, complete, is_known, take
from sdv_nogan2.nogan2.counts.domains import label_columns
from sdv_nogan2.nogan2.counts.fitting import fit_chain, order_columns
from sdv_nogan2.nogan2.counts.trees import DEFAULT_REGULARISATION
from sdv_nogan2.nogan2.marginal import block_rows
from sdv_nogan2.nogan2.moment_model import MomentsEngine
from sdv_nogan2.nogan2.pool import draw_pool
from sdv_nogan2.parallel import threaded_map

_OWN_CHAIN_ROWS = 1000
"""Rows that must share a pattern of given cells to earn a chain of their own."""

_MAX_OWN_CHAINS = 4
_MAX_CACHED = 16
_CANDIDATE_CELLS = 3e7


class Conditioner:
    def __init__(self, engine: Chain | MomentsEngine, n_trained: int) -> None:
        self.engine, self.n_trained = engine, n_trained
        self._chains: dict[tuple[tuple[int, ...], tuple[int, ...]], Chain] = {}
        self._lock = threading.Lock()

    def complete(
        self, bounds: Bounds, n_rows: int, seed: np.random.SeedSequence, n_threads: int
    ) -> dict[int, np.ndarray]:
        """Positions for every column of `n_rows` rows that keep within `bounds`."""
        bounds = self._with_dependents(bounds)
        jobs = []
        for rows in _group_by_pattern(bounds, n_rows):
            part = {
                column: limits for column, limits in take(bounds, rows).items() if not np.isnan(limits).all()
            }
            chain = self._chain_for(part, n_threads)
            n_candidates = int(np.clip(_CANDIDATE_CELLS / len(rows) / len(chain.binnings), 24, 200))
            n_blocks = -(-len(rows) * 4 // block_rows(len(chain.binnings)))
            jobs += [(chain, list(part), block, n_candidates) for block in np.array_split(rows, n_blocks)]
        seeds = seed.spawn(len(jobs))

        def run(job: int) -> dict[int, np.ndarray]:
            chain, columns, rows, n_candidates = jobs[job]
            limits = {column: bounds[column][:, rows] for column in columns}
            return complete(chain, limits, len(rows), n_candidates, np.random.default_rng(seeds[job]))

        positions = {column: np.empty(n_rows) for column in range(len(self.engine.binnings))}
        results = threaded_map(run, range(len(jobs)), n_threads if len(jobs) > 1 else 1)
        for (_, _, rows, _), result in zip(jobs, results, strict=True):
            for column, values in result.items():
                positions[column][rows] = values
        return positions

    def _with_dependents(self, bounds: Bounds) -> Bounds:
        """A known zone makes its borough known."""
        bounds = dict(bounds)
        for lookup in self.engine.lookups:
            if lookup.determinant in bounds:
                limits = bounds[lookup.determinant]
                implied = (
                    lookup.segments[
                        np.nan_to_num(limits[0]).astype(np.intp).clip(max=len(lookup.segments) - 1)
                    ]
                    + 0.5
                )
                own = bounds.get(lookup.dependent, np.full_like(limits, np.nan))
                bounds[lookup.dependent] = np.where(is_known(limits) & np.isnan(own), implied, own)
        return bounds

    def _chain_for(self, bounds: Bounds, n_threads: int) -> Chain:
        known = tuple(sorted(column for column, limits in bounds.items() if is_known(limits).all()))
        ranged = tuple(
            sorted({column for column, limits in bounds.items() if not np.isnan(limits).any()} - {*known})
        )
        if isinstance(self.engine, Chain) and {*self.engine.order[: len(known + ranged)]} == {
            *known,
            *ranged,
        }:
            return self.engine
        with self._lock:
            if (known, ranged) not in self._chains:
                if len(self._chains) >= _MAX_CACHED:
                    del self._chains[next(iter(self._chains))]
                self._chains[known, ranged] = self._reorder(known, ranged, n_threads)
            return self._chains[known, ranged]

    def _reorder(self, known: tuple[int, ...], ranged: tuple[int, ...], n_threads: int) -> Chain:
        """A chain led by these columns. The runs after the last of them are right as they are."""
        engine, leading = self.engine, [*known, *ranged]
        if isinstance(engine, Chain):
            n_steps = max(map(engine.order.index, leading)) + 1
            engine, tail = engine.head(n_steps), engine.steps[n_steps:]
            columns = engine.order
        else:
            columns, tail = order_columns(engine.binnings, [], []), []
        seed = np.random.SeedSequence([len(known), *leading])
        sheet = draw_pool(engine, known, self.n_trained, seed.spawn(1)[0], n_threads)
        order = list(dict.fromkeys([*leading, *columns]))
        head = fit_chain(
            sheet, engine.lookups, order, len(known), DEFAULT_REGULARISATION / 2, seed, n_threads
        )
        return Chain(engine.binnings, engine.lookups, head.steps + tail)


def _group_by_pattern(bounds: Bounds, n_rows: int) -> list[np.ndarray]:
    """The rows of each of the commonest patterns of given cells, then all the others together."""
    patterns = label_columns(
        np.array([np.isnan(limits[0]) for limits in bounds.values()]).reshape(-1, n_rows)
    )
    sizes = np.bincount(patterns)
    common = [
        one for one in np.argsort(-sizes, kind="stable")[:_MAX_OWN_CHAINS] if sizes[one] >= _OWN_CHAIN_ROWS
    ]
    groups = [np.flatnonzero(patterns == one) for one in common] + [
        np.flatnonzero(~np.isin(patterns, common))
    ]
    return [rows for rows in groups if len(rows)]
