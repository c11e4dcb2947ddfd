"""Sample in blocks, each of which depends only on its own seed.

So one thread, many threads and a cluster give the same rows, and memory holds a few blocks at a time.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from tqdm import tqdm

from sdv_nogan2.columns.people.protection import MadeUp
from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.common.parallel import threaded_map
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import BlockLayout
from sdv_nogan2.engine.marginal import Strata, block_rows
from sdv_nogan2.model.sampling.block import BlockDrawer
from sdv_nogan2.model.sampling.conditioner import Conditioners
from sdv_nogan2.model.sampling.finishing import DEFAULT_TRIES, Wrapper, finish, until_valid
from sdv_nogan2.rules.uniqueness import Unique

if TYPE_CHECKING:
    from sdv_nogan2.model.table import TableModel

_TRIES_FOR_A_UNIT = 6
_MOST_KEYED_ROWS = 500_000


class SampleBlock(NamedTuple):
    layout: BlockLayout
    n_rows: int
    seed: tuple[int, ...]
    fresh: dict[
        str, tuple[Callable[[], pd.Series], np.ndarray]
    ]  # made-up values, and which one each row takes


class BlockMaker(NamedTuple):
    """All that a worker needs."""

    model: "TableModel"
    wrapper: Wrapper
    max_tries: int = DEFAULT_TRIES

    def make(self, block: SampleBlock) -> tuple[pd.DataFrame, EncodedTable]:
        """The block's rows, and the encoded table of their first draw."""
        model = self.model
        sizes = block.layout.sizes
        rng = np.random.default_rng(block.seed)
        made_up = {name: make().take(rows).array for name, (make, rows) in block.fresh.items()}
        fresh = pd.DataFrame(made_up, index=pd.RangeIndex(block.n_rows), copy=False)

        groups = None
        if model.panel and model.panel.inner_key in block.fresh:
            _, groups = block.fresh[model.panel.inner_key]
        drawer = BlockDrawer(model, block.layout, groups)
        asked, first_draw = drawer.hold(drawer.draw(rng), partial(self._show, fresh), rng)

        def attempt(rows: np.ndarray, n_tried: int) -> pd.DataFrame:
            encoded = first_draw
            own_fresh = fresh
            if n_tried:
                # A row that broke a constraint is drawn again within its unit, and only later with a new one.
                n_renewals = n_tried // _TRIES_FOR_A_UNIT
                own_asked = (
                    drawer.ask(np.random.default_rng([*block.seed, 2, n_renewals])) if n_renewals else asked
                )
                encoded = own_asked.take(rows)
                encoded.noise.clear()  # on its track it would come out much the same
                encoded = model.engine.fill(encoded, None, rng)
                own_fresh = fresh.iloc[rows].reset_index(drop=True)
            frame = model.decode(encoded)[: len(rows)]
            return finish(frame, model.columns, model.protection, own_fresh, self.wrapper, rng)

        frame = until_valid(block.n_rows, attempt, self.max_tries)
        if model.panel and sizes is not None:
            frame = model.panel.in_order(frame, model.codecs, block.layout)
        return frame.reset_index(drop=True), first_draw

    def _show(self, fresh: pd.DataFrame, encoded: EncodedTable) -> pd.DataFrame:
        """Rows for an analysis to read. None names a made-up column, so any of the block's values will do there."""
        model = self.model
        frame = model.decode(encoded)
        if not self.wrapper.replaced:
            return frame
        fresh = fresh.iloc[np.arange(len(frame)) % len(fresh)].reset_index(drop=True)
        return finish(frame, model.columns, model.protection, fresh, self.wrapper, np.random.default_rng(0))


@dataclass(eq=False)
class Stream:
    """Successive samples of one model. No two are alike, and no key comes twice."""

    model: "TableModel"
    seed: int = 0
    wrapper: Wrapper = field(default_factory=Wrapper)
    n_calls: int = 0
    n_issued: dict[str, int] = field(default_factory=dict)
    n_threads: int = 1
    latest_plan: np.ndarray | None = None
    latest_encoded: EncodedTable | None = None  # without its rows

    @cached_property
    def conditioners(self) -> Conditioners:
        return Conditioners(self.model, self.wrapper)

    @property
    def _block_rows(self) -> int:
        """A key is unique only within a block, which then holds as many rows as the real table, memory allowing."""
        if skeleton := self.model.skeleton:
            return max(block_rows(len(self.model.codecs)) // skeleton.n_rows, 1) * skeleton.n_rows
        engine = self.model.engine
        has_key = any(isinstance(rule, Unique) for rule in engine.rules)
        return max(block_rows(len(self.model.codecs)), min(engine.n_trained, _MOST_KEYED_ROWS) * has_key)

    def restart(self, seed: int) -> None:
        self.seed, self.n_calls, self.n_issued = seed, 0, {}

    def next_seed(self) -> np.random.SeedSequence:
        self.n_calls += 1
        return np.random.SeedSequence([self.seed, self.n_calls])

    def reserve(self, made_up: MadeUp, count: int) -> Callable[[], pd.Series]:
        """The next values of a column. Most are made only when called for, so that workers share the work."""
        place = sorted(one.name for one in self.model.protection.made_up).index(made_up.name)
        seed = int(np.random.SeedSequence([self.seed, 0, place]).generate_state(1, np.uint64)[0])
        first = self.n_issued.get(made_up.name, 0)
        self.n_issued[made_up.name] = first + count
        make = partial(made_up.issue, first, count, seed)
        return make().copy if made_up.is_sequential else make

    def blocks(self, n_rows: int) -> Iterator[SampleBlock]:
        """A table of no rows is cut from one row, so that it has the right dtypes."""
        check_whole("num_rows", n_rows, 0)
        model, seed, total = self.model, self.next_seed(), max(int(n_rows), 1)
        for one in model.protection.made_up if model.grouping is None else ():
            one.check_capacity(self.n_issued.get(one.name, 0) + total)
        rng, entropy = np.random.default_rng(seed), tuple(seed.generate_state(4).tolist())
        n_blocks = -(-total // self._block_rows)
        whole = Strata.afresh(total, rng)._replace(n_blocks=n_blocks)
        plan = self.latest_plan = model.engine.plan(total, rng)

        def lay_out(number: int) -> SampleBlock:
            rng = np.random.default_rng([*entropy, number, 1])
            if model.skeleton:
                n_wanted = min(self._block_rows, total - number * self._block_rows)
                layout = model.skeleton.lay_out(n_wanted, rng)
            else:
                strata = whole._replace(block=number)
                n_wanted = strata.n_rows
                layout = model.engine.lay_out(plan, strata, model.grouping, rng)
            fresh = {}
            for one in model.protection.made_up:
                rows = np.arange(n_wanted) if layout.sizes is None else one.groups(layout.sizes, rng)
                fresh[one.name] = self.reserve(one, int(rows[n_wanted - 1]) + 1), rows[:n_wanted]
            return SampleBlock(layout, n_wanted, (*entropy, number), fresh)

        return map(lay_out, range(n_blocks))

    def chunks(
        self, n_rows: int, max_tries: int = DEFAULT_TRIES, verbose: bool = False
    ) -> Iterator[pd.DataFrame]:
        blocks, maker = self.blocks(n_rows), BlockMaker(self.model, self.wrapper, max_tries)
        n_threads = self.n_threads if n_rows > self._block_rows else 1

        def generate() -> Iterator[pd.DataFrame]:
            with tqdm(total=n_rows, desc="Sampling rows", disable=not verbose) as bar:
                for number, (chunk, encoded) in enumerate(threaded_map(maker.make, blocks, n_threads)):
                    self.latest_encoded = self.latest_encoded if number else encoded.take(np.arange(0))
                    if not number:
                        self._warn_of_repeats(chunk, n_rows)
                    yield chunk if n_rows else chunk[:0].copy()
                    bar.update(len(chunk))

        return generate()

    def _warn_of_repeats(self, first: pd.DataFrame, n_rows: int) -> None:
        """Blocks are drawn apart, so one may repeat another."""
        for rule in (one for one in self.model.engine.rules if isinstance(one, Unique)):
            is_split = n_rows > self._block_rows
            if set(rule.names) <= set(first) and (is_split or first.duplicated(rule.names).any()):
                warn_user(
                    f"No two real rows have the same {' and '.join(rule.names)}, but {n_rows:,} rows are too many "
                    f"to keep that. Ask for fewer, or call drop_duplicates({rule.names})."
                )

    def sample(self, n_rows: int, max_tries: int = DEFAULT_TRIES, verbose: bool = False) -> pd.DataFrame:
        chunks = list(self.chunks(n_rows, max_tries, verbose))
        # Column by column, since joining whole frames tests every object for being null.
        columns = {
            name: pd.concat([chunk[name] for chunk in chunks], ignore_index=True) for name in chunks[0]
        }
        frame, sorting = pd.DataFrame(columns, copy=False), self.model.sorting
        return self.with_categories(sorting.apply(frame, self.model.codecs) if sorting else frame)

    def with_categories(self, frame: pd.DataFrame) -> pd.DataFrame:
        """New values of a column that came as a category get categories of their own, once all rows are there."""
        names = self.model.protection.categoricals
        return frame.astype(dict.fromkeys(names, "category")) if names else frame
