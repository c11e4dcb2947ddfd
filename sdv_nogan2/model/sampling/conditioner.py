"""Answer conditions, wherever the given columns stand in the model's order.

A chain draws well only what comes after the given columns. So a second chain, with those first, is fitted to a
pool of synthetic rows. No training row is needed, and the chain is kept for next time. A column that the model
lacks, because the caller replaced it before the fit, is added to the pool and is then like any other.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Codec, Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.common.parallel import threaded_map
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.counts.chain_fit import ChainOptions, bin_column, fit_chain
from sdv_nogan2.engine.counts.ordering import order_columns, with_inputs
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.marginal import block_rows
from sdv_nogan2.engine.pool import draw_pool
from sdv_nogan2.engine.rule import propagate
from sdv_nogan2.model.sampling.finishing import Wrapper, reveal
from sdv_nogan2.rules.exclusions import find_exclusions

if TYPE_CHECKING:
    from sdv_nogan2.model.table import TableModel


_MAX_CACHED = 16


class Conditioner:
    """`codecs` are the model's, then those of any columns that were added to the `pool`."""

    def __init__(self, engine: Engine, codecs: list[Codec], pool: EncodedTable | None = None) -> None:
        self.engine, self.codecs, self._pool = engine, codecs, pool
        self.binnings = engine.binnings if pool is None else pool.binnings
        self._chains: dict[tuple[tuple[int, ...], tuple[int, ...]], Chain] = {}

    @cached_property
    def examples(self) -> EncodedTable:
        return self._pool or self.engine.sample(tuning.EXAMPLE_ROWS, np.random.default_rng(0))

    def complete(self, encoded: EncodedTable, seed: np.random.SeedSequence, n_threads: int) -> EncodedTable:
        """Place every column within the encoded table's bounds."""
        jobs = []
        for rows in _group_by_pattern(encoded):
            part = encoded.take(rows)
            propagate(self.engine.rules, part)
            chain, n_columns = self._chain_for(part, n_threads), max(len(self.binnings), 1)
            n_candidates = int(
                np.clip(
                    tuning.CANDIDATE_CELLS / len(rows) / n_columns,
                    tuning.FEWEST_CANDIDATES,
                    tuning.MOST_CANDIDATES,
                )
            )
            for block in np.array_split(np.arange(len(rows)), -(-len(rows) * 4 // block_rows(n_columns))):
                jobs.append((rows[block], chain, part.take(block), n_candidates, seed.spawn(1)[0]))

        def run(job: tuple[np.ndarray, Chain, EncodedTable, int, np.random.SeedSequence]) -> EncodedTable:
            _, chain, part, n_candidates, own_seed = job
            return chain.fill(part, None, np.random.default_rng(own_seed), n_candidates)

        whole = EncodedTable.joined(list(threaded_map(run, jobs, n_threads if len(jobs) > 1 else 1)))
        return whole.take(np.argsort(np.concatenate([job[0] for job in jobs])))

    def _chain_for(self, encoded: EncodedTable, n_threads: int) -> Chain:
        known = tuple(sorted(column for column, (low, high) in encoded.bounds.items() if (low == high).all()))
        ranged = tuple(
            sorted({j for j, ends in encoded.bounds.items() if not np.isnan(ends).any()} - {*known})
        )
        if len(encoded.bounds) > 2 * len(known + ranged):
            known = ranged = ()  # most given cells would still have to be weighed
        engine, n_leading = self.engine, len(known + ranged)
        leads = {*engine.order[:n_leading]} == {*known, *ranged} and {*engine.order[: engine.n_joint]} <= {
            *known
        }
        if leads and self._pool is None:
            return Chain(engine.binnings, engine.rules, engine.order, engine.models)
        if (known, ranged) not in self._chains:
            if len(self._chains) >= _MAX_CACHED:
                del self._chains[next(iter(self._chains))]
            self._chains[known, ranged] = self._reorder(known, ranged, n_threads)
        return self._chains[known, ranged]

    def _reorder(self, known: tuple[int, ...], ranged: tuple[int, ...], n_threads: int) -> Chain:
        """A chain led by these columns. The models after the last of them are right as they are."""
        engine, leading, pool = (
            self.engine,
            [*known, *with_inputs(self.engine.rules, ranged, known)],
            self._pool,
        )
        seed = np.random.SeedSequence([len(known), *leading])
        if pool is None:
            head = engine.head(max(engine.n_joint, *(engine.order.index(j) + 1 for j in leading), 1))
            pool = draw_pool(head, known, seed.spawn(1)[0], n_threads)
        order = order_columns(engine.rules, leading, list(pool.positions))
        # A pool holds nobody, so it is learnt with half the usual regularisation.
        options = ChainOptions(
            tuning.DEFAULT_REGULARISATION / 2, seed, find_exclusions, n_threads, len(known)
        )
        chain = fit_chain(pool, engine.rules, order, options)
        tail = [column for column in engine.order if column not in pool.positions]
        models = {column: engine.models[column] for column in tail if column in engine.models}
        return Chain(
            self.binnings, engine.rules, order + tail, chain.models | models, dict(engine.segment_counts)
        )


class Conditioners:
    """A model's conditioners, by the columns that had to be added."""

    def __init__(self, model: "TableModel", wrapper: Wrapper) -> None:
        self._model, self._wrapper = model, wrapper
        self._made: dict[tuple[str, ...], Conditioner] = {(): Conditioner(model.engine, model.codecs)}

    def having(self, names: Sequence[str], n_threads: int) -> Conditioner:
        """One that has all these finished columns. Only a pool holds the values that totals brought in."""
        novel = [self._model.names[column] for column in self._model.engine.novelties]
        added = tuple(sorted({*novel, *(name for name in names if name in self._wrapper.replaced)}))
        if added not in self._made:
            self._made[added] = self._adding(added, n_threads)
        return self._made[added]

    def _adding(self, names: tuple[str, ...], n_threads: int) -> Conditioner:
        model, wrapper = self._model, self._wrapper
        pool = draw_pool(model.engine, (), np.random.SeedSequence(0), n_threads)
        # Only the added columns are kept, so no made-up value is spent on these rows.
        blanks = {one.name: one.example() for one in model.protection.made_up}
        fresh = pd.DataFrame(blanks, index=[0]).iloc[np.zeros(pool.n_rows, int)].reset_index(drop=True)
        frame = reveal(model.decode(pool), model.protection, fresh, are_declared=True)[model.columns]
        frame = wrapper.keep_valid(wrapper.restore(frame, np.random.default_rng(0)), is_edited=False)
        pool, codecs = pool.take(frame.index.to_numpy()), list(model.codecs)
        for name in names:
            description = Description.read(wrapper.replaced.get(name, {}))
            codecs.append(fit_codec(frame[name], description, pool.units, Formatting()))
            pool.positions[len(codecs) - 1] = codecs[-1].encode(frame[name])
            binning = bin_column(
                len(codecs) - 1, [one.marginal for one in codecs], [], pool.positions, pool.units
            )
            pool.binnings = [*pool.binnings, binning]
        return Conditioner(model.engine, codecs, pool)


def _group_by_pattern(encoded: EncodedTable) -> list[np.ndarray]:
    """The rows of each of the commonest patterns of given cells, then all the others together.

    Rows that are mostly given have few cells to try values for, and need no chain of their own.
    """
    are_open = np.array([np.isnan(ends[0]) for ends in encoded.bounds.values()], bool)
    are_open = are_open.reshape(-1, encoded.n_rows)
    patterns = label_columns(are_open)
    sizes = np.bincount(patterns, 2 * (~are_open).sum(0) <= len(encoded.binnings))
    common = [
        one
        for one in np.argsort(-sizes, kind="stable")[: tuning.MAX_OWN_CHAINS]
        if sizes[one] >= tuning.OWN_CHAIN_ROWS
    ]
    groups = [*(patterns == one for one in common), ~np.isin(patterns, common)]
    return [np.flatnonzero(is_member) for is_member in groups if is_member.any()]
