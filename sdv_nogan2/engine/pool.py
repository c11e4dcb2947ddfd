"""Synthetic rows for a second chain to learn from, rich in the rare values of its known columns.

Choosing rows by those columns alone leaves the distribution of the others, given them, as it is.
"""

import math

import numpy as np

from sdv_nogan2.common.parallel import threaded_map
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.candidates import systematic
from sdv_nogan2.engine.counts.sampler import Sampler
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.marginal import block_rows
from sdv_nogan2.engine.rule import domains_of, limits_on


def draw_pool(
    engine: Engine, known: tuple[int, ...], seed: np.random.SeedSequence, n_threads: int
) -> EncodedTable:
    """Shuffled rows of the columns that `engine` draws."""
    n_columns = len(engine.order)
    n_kept = min(tuning.POOL_CELLS // n_columns, tuning.KEPT_FOR_A_ROW * engine.n_trained)
    n_kept = int(np.clip(n_kept, tuning.FEWEST_POOL_ROWS, tuning.MOST_POOL_ROWS))
    rng = np.random.default_rng(seed.spawn(1)[0])
    is_tilted = _can_tilt_last(engine, known)
    stem = engine.head(n_columns - 1) if is_tilted else engine

    # Draw more rows than are kept, and keep those with rare values of the known columns.
    appeals = {column: _appeal(engine.binnings[column]) for column in known if column in stem.order}
    surplus = max((appeal.max() for appeal in appeals.values()), default=1)
    affordable = min(tuning.DRAWN_FOR_A_ROW * engine.n_trained, tuning.DRAWN_POOL_CELLS // n_columns)
    n_drawn = int(min(surplus * n_kept, affordable))
    encoded = _draw(stem, max(n_drawn, n_kept), seed, n_threads)
    if appeals:
        weights = np.max([appeal[encoded.bins(column)] for column, appeal in appeals.items()], axis=0)
        kept = np.argsort(rng.exponential(size=len(weights)) / weights)[:n_kept]
        encoded = encoded.take(rng.permutation(kept))
    if is_tilted:
        return _with_tilted_last(engine, encoded, int(n_kept * tuning.TILTED_SHARE), rng)
    return encoded


def _can_tilt_last(engine: Engine, known: tuple[int, ...]) -> bool:
    """Whether the last column is a known one that is drawn by its bins alone."""
    *earlier, last = engine.order
    if len(engine.order) <= engine.n_joint or last not in known or last not in engine.models:
        return False
    is_solved = any(last in rule.columns and rule.solves(last, earlier) for rule in engine.rules)
    return engine.models[last].location is None and not is_solved


def _with_tilted_last(
    engine: Engine, stem: EncodedTable, n_rows: int, rng: np.random.Generator
) -> EncodedTable:
    """Some rows of `stem`, with the engine's last column added.

    Drawing a rare category more often, in the rows likeliest to hold it, is quicker than sifting for it.
    """
    last = engine.order[-1]
    _, weights = _tilted_sampler(engine, stem, rng)
    encoded = stem.take(rng.permutation(systematic(weights, n_rows, rng)))
    sampler, _ = _tilted_sampler(engine, encoded, rng)
    sampler.restrict_amounts(limits_on(engine.rules, last, encoded))
    encoded.positions[last] = sampler.draw_together(None)
    return encoded


def _appeal(binning: Binning) -> np.ndarray:
    """How much more often each bin should come up: enough to have an equal share."""
    return np.maximum(1 / binning.shares / binning.n_bins, 1)


def _tilted_sampler(
    engine: Engine, encoded: EncodedTable, rng: np.random.Generator
) -> tuple[Sampler, np.ndarray]:
    """A sampler of the last column that favours its rare bins, and each row's expected appeal."""
    last = engine.order[-1]
    sampler = Sampler(engine.models[last], encoded, engine.binnings[last].marginal.counts, rng)
    sampler.restrict(domains_of(engine.rules, last, encoded))
    return sampler, sampler.tilt(_appeal(sampler.binning)).astype(float)


def _draw(engine: Engine, n_rows: int, seed: np.random.SeedSequence, n_threads: int) -> EncodedTable:
    """About so many rows, drawn in blocks, with no bounds left on them."""
    n_blocks = math.ceil(n_rows / block_rows(len(engine.order)))
    rngs = map(np.random.default_rng, seed.spawn(n_blocks))
    blocks = threaded_map(lambda rng: engine.sample(n_rows // n_blocks, rng), rngs, n_threads)
    encoded = EncodedTable.joined(list(blocks))
    encoded.bounds = {}
    return encoded
