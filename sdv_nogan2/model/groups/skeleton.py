"""A table of series that are about nobody: one long series, or one for each place or product.

Which series has a row at which time is no secret, so samples keep just that, and draw every other column afresh.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import BlockLayout
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.sizes import rows_of


class Skeleton(NamedTuple):
    """Its rows come series by series, each in order of time."""

    known: dict[
        int, np.ndarray
    ]  # by column, as `values.to_values` has them: names, times and the series' facts
    sizes: np.ndarray
    real_places: np.ndarray  # of its rows in the real table

    @property
    def n_rows(self) -> int:
        return len(self.real_places)

    def lay_out(self, n_rows: int, rng: np.random.Generator) -> BlockLayout:
        """Whole copies of it, enough for so many rows. Its `cells` are the skeleton's rows."""
        n_copies = -(-n_rows // self.n_rows)
        series = np.concatenate([rng.permutation(len(self.sizes)) for _ in range(n_copies)])
        rows = rows_of(series, self.sizes)
        return BlockLayout(Strata.afresh(len(rows), rng), self.sizes[series], rows)

    def settle(self, encoded: EncodedTable, codecs: Sequence[Codec], rows: np.ndarray) -> None:
        for column, values in self.known.items():
            codec = codecs[column]
            if isinstance(codec, QuantityCodec):
                encoded.know(column, np.nan_to_num(codec.locate(values), nan=0.5)[rows], values[rows])
            else:
                encoded.know(column, np.nan_to_num(values[rows]) + 0.5)

    def real_order(self, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Sorts the rows at these `places` of a block as the real ones came, one copy after another."""
        return np.lexsort((self.real_places[rows[places]], places // self.n_rows))
