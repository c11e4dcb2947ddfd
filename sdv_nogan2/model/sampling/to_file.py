"""Write a sample of any size to disk, whole or not at all."""

import shutil
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from sdv_nogan2.common.parallel import map_on_cluster, threaded_map
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import check_table_output, whole_or_nothing, write_chunks, write_part
from sdv_nogan2.model.sampling.stream import BlockMaker, SampleBlock, Stream


def write_sample(stream: Stream, path: str | Path, n_rows: int, client: Any, verbose: bool) -> None:
    """A path with no suffix becomes a folder of Parquet files, and so does any path when a `client` is given."""
    if client is None and Path(path).suffix:
        check_table_output(path, n_rows=n_rows)
        write_chunks(stream.chunks(n_rows, verbose=verbose), path)
        return
    if Path(path).suffix not in ("", ".parquet"):
        raise InputError(f"A cluster writes a folder of Parquet files, not {path}. End the name in .parquet.")
    blocks = stream.blocks(n_rows)
    with (
        whole_or_nothing(path) as folder,
        tqdm(total=n_rows, desc="Sampling rows", disable=not verbose) as bar,
    ):
        folder.mkdir()
        job = BlockMaker(stream.model, stream.wrapper), folder, n_rows
        if client is None:
            written = threaded_map(partial(_write_block, job), blocks, stream.n_threads)
        else:
            written = map_on_cluster(_write_block, job, blocks, client)
        for n_written in written:
            bar.update(n_written)
        for leftover in folder.glob(".*"):
            shutil.rmtree(leftover)


def _write_block(job: tuple[BlockMaker, Path, int], block: SampleBlock) -> int:
    maker, folder, n_rows = job
    frame = maker.make(block)[0][:n_rows]
    codecs = maker.model.codecs[: maker.model.n_shown]
    examples = {codec.name: codec.decode(np.arange(len(codec.marginal)) + 0.5) for codec in codecs}
    examples = {name: values for name, values in examples.items() if name not in maker.wrapper.replaced}
    examples |= {one.name: pd.Series([one.example()], dtype=object) for one in maker.model.protection.made_up}
    write_part(frame, folder, block.layout.strata.block, examples)
    return len(frame)
