"""Answer conditions, wherever the given columns stand in the model's order.

A chain draws well only what comes after the given columns. So a second chain, with those first, is fitted to a
pool of synthetic rows. No training row is needed, and the chain is kept for next time. A column that the model
lacks, because the caller replaced it before the fit, is added to the pool and is then like any other.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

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

if TYPE_CHECKING:
    from sdv_nogan2.model.table import TableModel


_MAX_CACHED = 16  # second chains; the oldest is forgotten
_ROWS_IN_FLIGHT = 4  # for each row of a block, since a row carries several candidates


class _ChainRows(NamedTuple):
    """Rows that one thread fills with one chain."""

    rows: np.ndarray  # in the whole request
    chain: Chain
    encoded: EncodedTable
    n_candidates: int
    seed: np.random.SeedSequence

    def fill(self) -> EncodedTable:
        return self.chain.fill(self.encoded, None, np.random.default_rng(self.seed), self.n_candidates)


class Conditioner:
    """Fills rows within their bounds, with a chain that suits their pattern of given cells.

    `codecs` are the model's, then those of any columns that were added to the `pool`.
    """

    def __init__(self, engine: Engine, codecs: list[Codec], pool: EncodedTable | None = None) -> None:
        self.engine = engine
        self.codecs = codecs
        self._pool = pool
        self.binnings = engine.binnings if pool is None else pool.binnings
        self._chains: dict[tuple[tuple[int, ...], tuple[int, ...]], Chain] = {}

    @cached_property
    def examples(self) -> EncodedTable:
        """Some synthetic rows, which show what goes with what."""
        return self._pool or self.engine.sample(tuning.EXAMPLE_ROWS, np.random.default_rng(0))

    def complete(self, encoded: EncodedTable, seed: np.random.SeedSequence, n_threads: int) -> EncodedTable:
        """Place every column within the encoded table's bounds."""
        n_columns = max(len(self.binnings), 1)
        blocks = []
        for rows in _group_by_pattern(encoded):
            part = encoded.take(rows)
            propagate(self.engine.rules, part)
            chain = self._chain_for(part, n_threads)
            affordable = tuning.CANDIDATE_CELLS / len(rows) / n_columns
            n_candidates = int(np.clip(affordable, tuning.FEWEST_CANDIDATES, tuning.MOST_CANDIDATES))
            n_blocks = math.ceil(len(rows) * _ROWS_IN_FLIGHT / block_rows(n_columns))
            for places in np.array_split(np.arange(len(rows)), n_blocks):
                blocks.append(
                    _ChainRows(rows[places], chain, part.take(places), n_candidates, seed.spawn(1)[0])
                )
        if len(blocks) == 1:
            n_threads = 1
        whole = EncodedTable.joined(list(threaded_map(_ChainRows.fill, blocks, n_threads)))
        return whole.take(np.argsort(np.concatenate([block.rows for block in blocks])))

    def _chain_for(self, encoded: EncodedTable, n_threads: int) -> Chain:
        """The engine's own chain if the given columns lead it, and otherwise a second one that they do lead."""
        known, ranged = _given_columns(encoded)
        engine = self.engine
        given = {*known, *ranged}
        is_led = set(engine.order[: len(given)]) == given and set(engine.order[: engine.n_joint]) <= set(
            known
        )
        if is_led and self._pool is None:
            return Chain(engine.binnings, engine.rules, engine.order, engine.models)
        if (known, ranged) not in self._chains:
            if len(self._chains) >= _MAX_CACHED:
                del self._chains[next(iter(self._chains))]
            self._chains[known, ranged] = self._reorder(known, ranged, n_threads)
        return self._chains[known, ranged]

    def _reorder(self, known: tuple[int, ...], ranged: tuple[int, ...], n_threads: int) -> Chain:
        """A chain led by these columns. The models after the last of them are right as they are."""
        engine = self.engine
        leading = [*known, *with_inputs(engine.rules, ranged, known)]
        seed = np.random.SeedSequence([len(known), *leading])
        pool = self._pool
        if pool is None:
            n_drawn = max(engine.n_joint, *(engine.order.index(column) + 1 for column in leading), 1)
            pool = draw_pool(engine.head(n_drawn), known, seed.spawn(1)[0], n_threads)
        order = order_columns(engine.rules, leading, list(pool.positions))
        options = ChainOptions(tuning.POOL_REGULARISATION, seed, n_threads, len(known))
        models = dict(fit_chain(pool, engine.rules, order, options).models)
        tail = [column for column in engine.order if column not in pool.positions]
        models |= {column: engine.models[column] for column in tail if column in engine.models}
        return Chain(self.binnings, engine.rules, order + tail, models, dict(engine.segment_counts))


class Conditioners:
    """A model's conditioners, by the columns that had to be added."""

    def __init__(self, model: "TableModel", wrapper: Wrapper) -> None:
        self._model = model
        self._wrapper = wrapper
        self._made: dict[tuple[str, ...], Conditioner] = {(): Conditioner(model.engine, model.codecs)}

    def having(self, names: Sequence[str], n_threads: int) -> Conditioner:
        """One that has all these finished columns. Only a pool holds the values that totals brought in."""
        novel = [self._model.names[column] for column in self._model.engine.novelties]
        added = tuple(sorted({*novel, *(name for name in names if name in self._wrapper.replaced)}))
        if added not in self._made:
            self._made[added] = self._adding(added, n_threads)
        return self._made[added]

    def _adding(self, names: tuple[str, ...], n_threads: int) -> Conditioner:
        """A conditioner whose pool has these finished columns beside the model's own."""
        model = self._model
        wrapper = self._wrapper
        pool = draw_pool(model.engine, (), np.random.SeedSequence(0), n_threads)
        # Only the added columns are kept, so no made-up value is spent on these rows.
        blanks = {one.name: one.example() for one in model.protection.made_up}
        fresh = pd.DataFrame(blanks, index=[0]).iloc[np.zeros(pool.n_rows, int)].reset_index(drop=True)
        frame = reveal(model.decode(pool), model.protection, fresh, are_declared=True)[model.columns]
        frame = wrapper.keep_valid(wrapper.restore(frame, np.random.default_rng(0)), is_edited=False)
        pool = pool.take(frame.index.to_numpy())
        codecs = list(model.codecs)
        for name in names:
            column = len(codecs)
            description = Description.read(wrapper.replaced.get(name, {}))
            codecs.append(fit_codec(frame[name], description, pool.units, Formatting()))
            pool.positions[column] = codecs[column].encode(frame[name])
            marginals = [codec.marginal for codec in codecs]
            pool.binnings = [*pool.binnings, bin_column(column, marginals, [], pool.positions, pool.units)]
        return Conditioner(model.engine, codecs, pool)


def _given_columns(encoded: EncodedTable) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The columns that should lead a chain: those known in every row, and the others that every row bounds."""
    known = []
    ranged = []
    for column, (low, high) in sorted(encoded.bounds.items()):
        if (low == high).all():
            known.append(column)
        elif not np.isnan([low, high]).any():
            ranged.append(column)
    if len(encoded.bounds) > 2 * (len(known) + len(ranged)):
        return (), ()  # most given cells would still have to be weighed
    return tuple(known), tuple(ranged)


def _group_by_pattern(encoded: EncodedTable) -> list[np.ndarray]:
    """The rows of each of the commonest patterns of given cells, then all the others together.

    Rows that are mostly given have few cells to try values for, and need no chain of their own.
    """
    are_open = np.array([np.isnan(ends[0]) for ends in encoded.bounds.values()], bool)
    are_open = are_open.reshape(-1, encoded.n_rows)
    patterns = label_columns(are_open)
    is_mostly_open = 2 * (~are_open).sum(0) <= len(encoded.binnings)
    sizes = np.bincount(patterns, is_mostly_open)
    commonest = np.argsort(-sizes, kind="stable")[: tuning.MAX_OWN_CHAINS]
    common = commonest[sizes[commonest] >= tuning.OWN_CHAIN_ROWS]
    groups = [*(patterns == one for one in common), ~np.isin(patterns, common)]
    return [np.flatnonzero(is_member) for is_member in groups if is_member.any()]
