"""Synthetic rows for a second chain to learn from, rich in the rare values of its known columns.

Choosing rows by those columns alone leaves the distribution of the others, given them, as it is.
"""

import numpy as np

from sdv_nogan2.nogan2.counts.binning import Binning
from sdv_nogan2.nogan2.counts.chain import Chain
from sdv_nogan2.nogan2.counts.completion import systematic
from sdv_nogan2.nogan2.counts.conditional import ConditionalModel
from sdv_nogan2.nogan2.counts.sampler import Sampler
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.marginal import Strata, block_rows
from sdv_nogan2.nogan2.moment_model import MomentsEngine
from sdv_nogan2.parallel import threaded_map

_KEPT_CELLS = 1_500_000
_DRAWN_CELLS = 3_000_000
_TILTED_SHARE = 0.7
"""Rows chosen by weight can repeat, and fewer do when fewer are chosen."""


def draw_pool(
    engine: Chain | MomentsEngine,
    known: tuple[int, ...],
    n_trained: int,
    seed: np.random.SeedSequence,
    n_threads: int,
) -> Sheet:
    """Shuffled rows of the columns that `engine` draws."""
    n_columns = len(engine.steps if isinstance(engine, Chain) else engine.binnings)
    n_kept = int(np.clip(_KEPT_CELLS // n_columns, 8_000, 40_000))
    rng = np.random.default_rng(seed.spawn(1)[0])
    if not isinstance(engine, Chain):
        return _draw(engine, n_kept, n_columns, seed, n_threads)

    last = engine.steps[-1]
    tilted = (
        last
        if isinstance(last, ConditionalModel) and last.column in known and last.location is None
        else None
    )
    stem = engine.head(n_columns - 1) if tilted else engine
    sifted = [column for column in known if column in stem.order]
    surplus = max((_appeal(engine.binnings[column]).max() for column in sifted), default=1)
    total = max(int(min(surplus * n_kept, 20 * n_trained, _DRAWN_CELLS // n_columns)), n_kept)
    sheet = _draw(stem, total, n_columns, seed, n_threads)
    appeal = np.ones(total)
    for column in sifted:
        appeal = np.maximum(appeal, _appeal(engine.binnings[column])[sheet.bins(column)])
    if sifted:
        sheet = sheet.take(rng.permutation(np.argsort(rng.exponential(size=total) / appeal)[:n_kept]))
    if tilted:
        # Drawing a rare category more often, in the rows likeliest to hold it, is quicker than sifting for it.
        _, weights = _tilted_sampler(engine, tilted, sheet, rng)
        chosen = systematic(weights[None] / weights.sum(), int(n_kept * _TILTED_SHARE), rng)
        sheet = sheet.take(rng.permutation(chosen))
        sheet.positions[tilted.column] = _tilted_sampler(engine, tilted, sheet, rng)[0].deal(None)
    return sheet


def _appeal(binning: Binning) -> np.ndarray:
    """How much more often each bin should come up: enough to have an equal share."""
    return np.maximum(1 / binning.shares / binning.n_bins, 1)


def _tilted_sampler(
    chain: Chain, run: ConditionalModel, sheet: Sheet, rng: np.random.Generator
) -> tuple[Sampler, np.ndarray]:
    """A sampler that favours rare bins, and each row's expected appeal."""
    sampler = Sampler(run, sheet, rng)
    if domains := chain.domains(run.column, sheet.positions):
        sampler.restrict_to_domains(domains)
    return sampler, sampler.tilt(_appeal(sampler.binning)).astype(float)


def _draw(
    engine: Chain | MomentsEngine, n_rows: int, n_columns: int, seed: np.random.SeedSequence, n_threads: int
) -> Sheet:
    n_blocks = -(-n_rows // block_rows(n_columns))
    rngs = [np.random.default_rng(one) for one in seed.spawn(n_blocks)]

    def draw(block: int) -> dict[int, np.ndarray]:
        return engine.sample(Strata(n_rows, n_blocks, block, 0.5), rngs[block])[0]

    blocks = list(threaded_map(draw, range(n_blocks), n_threads))
    positions = {column: np.concatenate([block[column] for block in blocks]) for column in blocks[0]}
    return Sheet(engine.binnings, n_rows, positions)
