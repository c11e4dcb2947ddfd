"""Successive samples of related tables."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from tqdm import tqdm

from sdv_nogan2.columns.people.protection import MadeUp
from sdv_nogan2.common.parallel import serial_blas
from sdv_nogan2.model.related.drawing import Drawing, Request
from sdv_nogan2.model.related.model import RelatedModel
from sdv_nogan2.model.related.schema import Tables
from sdv_nogan2.model.sampling.finishing import Wrapper

_CHUNK_ROWS = 500_000


@dataclass(eq=False)
class RelatedStream:
    """No two of its samples are alike, and no key comes twice."""

    model: RelatedModel
    seed: int = 0
    wrappers: Mapping[str, Wrapper] = field(default_factory=dict)
    n_calls: int = 0
    n_issued: dict[tuple[str, str], int] = field(default_factory=dict)

    def restart(self, seed: int) -> None:
        self.seed = seed
        self.n_calls = 0
        self.n_issued = {}

    def issue(self, table: str, made_up: MadeUp, count: int) -> pd.Series:
        """The next values of a column."""
        names = sorted(
            (name, one.name) for name, part in self.model.drawn.items() for one in part.protection.made_up
        )
        column = (table, made_up.name)
        first = self.n_issued.get((table, made_up.name), 0)
        seed = np.random.SeedSequence([self.seed, 0, names.index(column)]).generate_state(1, np.uint64)[0]
        values = made_up.issue(first, count, int(seed))
        self.n_issued[column] = first + count
        return values

    def sample(self, request: Request, verbose: bool = False) -> Tables:
        self.n_calls += 1
        rng = np.random.default_rng([self.seed, self.n_calls])
        drawing = Drawing(self.model, request, self.wrappers, self.issue, rng)
        with serial_blas():
            for name in tqdm(self.model.parts, desc="Sampling tables", disable=not verbose):
                drawing.add(name)
        return drawing.tables()

    def chunks(self, scale: float, verbose: bool = False) -> Iterator[Tables]:
        """Samples that are each whole in themselves, and together at this `scale`. Kept tables are in every one."""
        parts = self.model.drawn
        roots = {
            name: max(round(scale * part.n_rows), 1) for name, part in parts.items() if part.owner is None
        }
        n_rows = scale * sum(part.n_rows for part in parts.values())
        # A chunk needs a row of each root that others refer to.
        parents = {link.parent for link in self.model.links}
        limits = [size for name, size in roots.items() if name in parents]
        n_chunks = min([max(math.ceil(n_rows / _CHUNK_ROWS), 1), *limits])
        for chunk in tqdm(range(n_chunks), desc="Sampling chunks", disable=not verbose):
            sizes = {name: len(range(chunk, total, n_chunks)) for name, total in roots.items()}
            yield self.sample(Request(scale / n_chunks, sizes))
