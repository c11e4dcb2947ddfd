"""Synthetic rows for a second chain to learn from, rich in the rare values of its known columns.

Choosing rows by those columns alone leaves the distribution of the others, given them, as it is.
"""

import numpy as np

from sdv_nogan2.common.parallel import threaded_map
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.candidates import systematic
from sdv_nogan2.engine.counts.sampler import Sampler
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.marginal import block_rows
from sdv_nogan2.engine.rule import intersection, limits_on


def draw_pool(
    engine: Engine, known: tuple[int, ...], seed: np.random.SeedSequence, n_threads: int
) -> EncodedTable:
    """Shuffled rows of the columns that `engine` draws."""
    n_columns, last = len(engine.order), engine.order[-1]
    n_kept = min(tuning.POOL_CELLS // n_columns, tuning.KEPT_FOR_A_ROW * engine.n_trained)
    n_kept = int(np.clip(n_kept, tuning.FEWEST_POOL_ROWS, tuning.MOST_POOL_ROWS))
    rng = np.random.default_rng(seed.spawn(1)[0])
    # Drawing a rare category more often, in the rows likeliest to hold it, is quicker than sifting for it.
    model = engine.models.get(last) if n_columns > engine.n_joint and last in known else None
    is_solved = any(last in rule.columns and rule.solves(last, engine.order[:-1]) for rule in engine.rules)
    is_tilted = model is not None and model.location is None and not is_solved
    stem = engine.head(n_columns - 1) if is_tilted else engine
    sifted = [column for column in known if column in stem.order]
    surplus = max((_appeal(engine.binnings[column]).max() for column in sifted), default=1)
    total = int(
        min(surplus * n_kept, tuning.DRAWN_FOR_A_ROW * engine.n_trained, tuning.DRAWN_POOL_CELLS // n_columns)
    )
    encoded = _draw(stem, max(total, n_kept), seed, n_threads)
    if sifted:
        appeal = np.max([_appeal(engine.binnings[column])[encoded.bins(column)] for column in sifted], axis=0)
        encoded = encoded.take(
            rng.permutation(np.argsort(rng.exponential(size=len(appeal)) / appeal)[:n_kept])
        )
    if is_tilted:
        _, weights = _tilted_sampler(engine, encoded, rng)
        chosen = systematic(weights, int(n_kept * tuning.TILTED_SHARE), rng)
        encoded = encoded.take(rng.permutation(chosen))
        limits = limits_on(engine.rules, last, encoded)
        encoded.positions[last] = _tilted_sampler(engine, encoded, rng)[0].draw(None, limits)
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
    sampler.restrict(
        intersection(rule.domains(last, encoded) for rule in engine.rules if last in rule.columns)
    )
    return sampler, sampler.tilt(_appeal(sampler.binning)).astype(float)


def _draw(engine: Engine, n_rows: int, seed: np.random.SeedSequence, n_threads: int) -> EncodedTable:
    n_blocks = -(-n_rows // block_rows(len(engine.order)))
    rngs = map(np.random.default_rng, seed.spawn(n_blocks))
    encoded = EncodedTable.joined(
        list(threaded_map(lambda rng: engine.sample(n_rows // n_blocks, rng), rngs, n_threads))
    )
    encoded.bounds = {}
    return encoded
