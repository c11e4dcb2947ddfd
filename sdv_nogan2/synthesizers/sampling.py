"""The part of both synthesizers that samples: in blocks, each of which depends only on its own seed.

So one thread, many threads and a cluster give the same rows, and memory holds a few blocks at a time.
"""

import pickle
import shutil
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import pandas as pd
from tqdm import tqdm

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import check_table_output, whole_or_nothing, write_chunks, write_part
from sdv_nogan2.nogan2.marginal import Positions, Strata, block_rows
from sdv_nogan2.parallel import in_order, threaded_map
from sdv_nogan2.synthesizers import arguments
from sdv_nogan2.synthesizers.issuing import IssuingSynthesizer
from sdv_nogan2.synthesizers.processor import RDT_LOCK
from sdv_nogan2.synthesizers.validation import MAX_CELLS

SWAP_RECORD = "swap record"
"""Where `_scratch` holds the engine's record of the latest sample."""

DEFAULT_TRIES = 100
_RETRY_ROWS = 50_000
_TRIES_FOR_A_UNIT = 6


class Block(NamedTuple):
    strata: Strata
    seed: tuple[int, ...]
    ids: pd.DataFrame  # made in order by the caller, since they must not repeat between blocks
    sizes: np.ndarray | None = None  # of its units, whose rows come together; None if each row is one

    def rng_for_units(self, tried: int) -> np.random.Generator:
        """A row that broke a constraint is drawn again within its unit, and only after some tries with a new one."""
        return np.random.default_rng([*self.seed, 2, tried // _TRIES_FOR_A_UNIT])


class Retry(NamedTuple):
    rows: np.ndarray  # of the block; one may be listed many times
    tried: int


class SamplingSynthesizer(IssuingSynthesizer):
    def _plan(self, num_rows: int, rng: np.random.Generator) -> Any:
        """Whatever all the blocks of one sample must agree on."""
        return None

    def _unit_sizes(self, plan: Any, strata: Strata, seed: tuple[int, ...]) -> np.ndarray | None:
        if self._model is None or self._model.grouping is None:
            return None
        return self._model.grouping.split(
            strata.n_rows, self._model.n_rows, np.random.default_rng([*seed, 1])
        )

    def _draw(self, plan: Any, block: Block, retry: Retry | None, rng: np.random.Generator) -> pd.DataFrame:
        """The modelled columns of the block, or new ones for those of its rows that broke a constraint."""
        return self._fitted_model().codec.decode(self._draw_positions(block, retry, rng))

    def _draw_positions(self, block: Block, retry: Retry | None, rng: np.random.Generator) -> Positions:
        model, given = self._fitted_model(), None
        if block.sizes is not None:
            given = model.draw_units(block.sizes, block.rng_for_units(retry.tried if retry else 0))
        if retry is None:
            positions, record = model.draw(block.strata, rng, given)
            if block.strata.block == 0:
                self._scratch[SWAP_RECORD] = record
            return positions
        if given is None:
            return model.draw(Strata.afresh(len(retry.rows), rng), rng)[0]
        bounds = {column: np.tile(values[retry.rows], (2, 1)) for column, values in given.items()}
        return model.complete(bounds, len(retry.rows), np.random.SeedSequence(rng.integers(2**32)))

    def _start(self, num_rows: int) -> tuple[Any, Iterator[Block]]:
        self._validate_fit_before_sample()
        arguments.check_whole("num_rows", num_rows, 0)
        seed = self._next_seed()
        rng = np.random.default_rng(seed)
        entropy = tuple(seed.generate_state(4).tolist())
        # A table of no rows is cut from one row, so that it has the right dtypes.
        total = max(int(num_rows), 1)
        n_blocks = -(-total // block_rows(len(self._model.codec.codecs) if self._model else 1))
        whole = Strata.afresh(total, rng)
        plan = self._plan(total, rng) if self._model else None

        def lay_out(number: int) -> Block:
            strata, seed = whole._replace(n_blocks=n_blocks, block=number), (*entropy, number)
            sizes = self._unit_sizes(plan, strata, seed)
            ids = self._next_ids(strata.n_rows, sizes, np.random.default_rng([*seed, 3]))
            return Block(strata, seed, ids, sizes)

        return plan, map(lay_out, range(n_blocks))

    def _make_block(self, plan: Any, block: Block, max_tries: int) -> pd.DataFrame:
        rng = np.random.default_rng(block.seed)

        def attempt(rows: np.ndarray, tried: int) -> pd.DataFrame:
            modelled = pd.DataFrame(index=range(len(rows)))
            if self._model:
                modelled = self._draw(plan, block, Retry(rows, tried) if tried else None, rng)
            ids = block.ids.iloc[rows].reset_index(drop=True) if tried else block.ids
            return self._reveal(self._finish(modelled, ids, rng), ids, are_declared=False)

        frame = self._until_valid(block.strata.n_rows, attempt, max_tries)
        frame.index = pd.RangeIndex(len(frame))
        return frame

    def _finish(self, modelled: pd.DataFrame, ids: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """Undo the transformers and the constraints. Rows that break a constraint drop out of the index."""
        declared = [one.name for one in self._protection.made_up if one.is_declared and one.has_stand_in]
        revealed = self._reveal(modelled[declared], ids, are_declared=True)
        frame = self._data_processor.restore(modelled, ids.assign(**dict(revealed.items())), rng)
        if self._constraints:
            with RDT_LOCK:
                frame = self.reverse_transform_constraints(frame)
        return frame

    def _until_valid(
        self, n_rows: int, attempt: Callable[[np.ndarray, int], pd.DataFrame], max_tries: int
    ) -> pd.DataFrame:
        """Ask `attempt` again for the rows that it leaves out, ever more times each. The index is the row."""
        parts = [attempt(np.arange(n_rows), 0)]
        is_pending = np.ones(n_rows, bool)
        is_pending[parts[0].index] = False
        for tried in range(1, max_tries):
            pending = np.flatnonzero(is_pending)
            if len(pending) == 0:
                break
            rows = np.repeat(pending, min(2 ** min(tried, 8), max(_RETRY_ROWS // len(pending), 1)))
            valid = attempt(rows, tried)
            valid.index = pd.Index(rows[valid.index])
            parts.append(valid[~valid.index.duplicated()])
            is_pending[valid.index] = False
        if is_pending.any():
            advice = (
                f"in {max_tries} tries. Loosen the conditions or constraints, or raise max_tries_per_batch."
            )
            if is_pending.all():
                raise InputError(
                    f"Unable to sample any rows for the given conditions and constraints {advice}"
                )
            warnings.warn(
                f"Only able to sample {n_rows - is_pending.sum()} of {n_rows} rows {advice}", stacklevel=2
            )
        frame = pd.concat([part for part in parts if len(part)]).sort_index() if len(parts) > 1 else parts[0]
        frame.columns = pd.Index([self._labels.get(name, name) for name in frame.columns])
        return frame

    def _chunks(self, num_rows: int, max_tries: int, show_progress: bool) -> Iterator[pd.DataFrame]:
        plan, blocks = self._start(num_rows)
        n_threads = self._n_threads if num_rows > block_rows(len(self._labels)) else 1

        def generate() -> Iterator[pd.DataFrame]:
            with tqdm(total=num_rows, desc="Sampling rows", disable=not show_progress) as bar:
                for chunk in threaded_map(
                    lambda block: self._make_block(plan, block, max_tries), blocks, n_threads
                ):
                    yield chunk if num_rows else chunk[:0].copy()
                    bar.update(len(chunk))

        return generate()

    def _sample_with_progress_bar(
        self,
        num_rows: int,
        max_tries_per_batch: int = DEFAULT_TRIES,
        batch_size: int | None = None,
        output_file_path: str | None = None,
        show_progress_bar: bool = True,
    ) -> pd.DataFrame:
        """SDV's hook beneath `sample`. The rows are the same for any `batch_size`, so marginals hold overall."""
        arguments.check_whole("num_rows", num_rows, 0)
        arguments.check_whole("batch_size", batch_size, 1, optional=True)
        arguments.check_whole("max_tries_per_batch", max_tries_per_batch, 1)
        if num_rows * len(self._labels) > MAX_CELLS:
            raise InputError(
                f"{num_rows:,} rows of {len(self._labels)} columns are past the limit of {MAX_CELLS:,} cells "
                "in memory. Use sample_to_file or sample_chunks, which take any number."
            )
        self._check_new_file(output_file_path)
        chunks = list(self._chunks(num_rows, max_tries_per_batch, show_progress_bar or self.verbose))
        # Column by column, since joining whole frames tests every object for being null.
        columns = {
            name: pd.concat([chunk[name] for chunk in chunks], ignore_index=True) for name in chunks[0]
        }
        frame = self._with_categories(pd.DataFrame(columns, copy=False))
        return self._write_as_sdv_does(frame, output_file_path)

    @staticmethod
    def _check_new_file(path: str | Path | None) -> None:
        if path and Path(path).exists():
            raise InputError(f"{path} already exists. Remove it, or give another path.")

    @staticmethod
    def _write_as_sdv_does(frame: pd.DataFrame, path: str | Path | None) -> pd.DataFrame:
        if path:
            with whole_or_nothing(path) as temporary:
                frame.to_csv(temporary, index=False)
        return frame

    def sample_chunks(self, num_rows: int) -> Iterator[pd.DataFrame]:
        """The rows that `sample` would give, as DataFrames of up to 65,536 rows, in flat memory."""
        return self._chunks(num_rows, DEFAULT_TRIES, self.verbose)

    def sample_to_file(self, path: str | Path, num_rows: int, client: Any = None) -> None:
        """Stream the rows that `sample` would give to a file, whole or not at all.

        The suffix names the format. A path with none becomes a folder of Parquet files, and so does any
        path when a `dask.distributed` client is given; its workers must see the same file system.
        """
        if client is None and Path(path).suffix:
            check_table_output(path)
            write_chunks(self.sample_chunks(num_rows), path)
            return
        if Path(path).suffix not in ("", ".parquet"):
            raise InputError(
                f"A cluster writes a folder of Parquet files, not {path}. End the name in .parquet."
            )
        plan, blocks = self._start(num_rows)
        with whole_or_nothing(path) as folder:
            folder.mkdir()
            job = (self, plan, folder, num_rows)
            if client is None:
                done = threaded_map(lambda block: _write_block(job, block), blocks, self._n_threads)
            else:
                # Unlike scattered data, the result of a task is made again if its worker dies.
                shared = client.submit(pickle.loads, cloudpickle.dumps(job), pure=False)
                window = 3 * max(sum(client.nthreads().values()), 1)
                done = in_order(
                    lambda block: client.submit(_write_block, shared, block, pure=False), blocks, window
                )
            with tqdm(total=num_rows, desc="Sampling rows", disable=not self.verbose) as bar:
                for n_written in done:
                    bar.update(n_written)
            for leftover in folder.glob(".*"):
                shutil.rmtree(leftover)


def _write_block(job: tuple[SamplingSynthesizer, Any, Path, int], block: Block) -> int:
    synthesizer, plan, folder, num_rows = job
    frame = synthesizer._make_block(plan, block, DEFAULT_TRIES)[:num_rows]
    codecs = synthesizer._model.codec.codecs if synthesizer._model else []
    examples = {codec.name: codec.decode(np.arange(len(codec.marginal)) + 0.5) for codec in codecs}
    examples |= {one.name: one.issue(0, 1, 0) for one in synthesizer._protection.made_up if one.maker}
    write_part(frame, folder, block.strata.block, examples)
    return len(frame)
