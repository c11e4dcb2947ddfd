"""The counts that an exchange should not disturb: each column's marginal, and the pairs that its swaps balanced."""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import MAX_CODES, MAX_CONTEXTS
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine


class KeptCounts:
    """Tables of one or two columns, laid end to end. Each has `MAX_CODES` cells."""

    def __init__(self, engine: Engine, first: EncodedTable, columns: Sequence[int]) -> None:
        """Pairs should stay as in the `first` draw. So should single columns, unless they follow their marginals."""
        self.columns = list(columns)
        self._pairs = [
            (column, other)
            for column, model in engine.models.items()
            for other in model.balanced[: tuning.KEPT_PAIRS]
            if column in first.positions
        ]
        n_tables = 2 * len(self.columns) + len(self._pairs)
        self.at_first = np.bincount(self.cells(first).ravel(), minlength=n_tables * MAX_CODES)
        self.wanted = self.at_first.astype(float)
        if not engine.n_joint:
            tables = self.wanted.reshape(-1, MAX_CODES)
            for place, column in enumerate(self.columns):
                binning = engine.binnings[column]
                contexts = np.bincount(binning.bin_contexts, binning.shares, MAX_CODES)
                bins = np.bincount(np.arange(binning.n_bins), binning.shares, MAX_CODES)
                tables[2 * place : 2 * place + 2] = first.n_rows * np.array([contexts, bins])
        by_table = [tuning.CONTEXT_WEIGHT, tuning.BIN_WEIGHT] * len(self.columns)
        by_table += [tuning.PAIR_WEIGHT] * len(self._pairs)
        self.weights = (np.repeat(by_table, MAX_CODES) / (self.wanted + 1)).astype(np.float32)

    def cells(self, encoded: EncodedTable) -> np.ndarray:
        """(rows, tables): the cell of each row in each table."""
        codes = []
        for column in self.columns:
            codes += [encoded.contexts(column), encoded.bins(column)]
        for column, other in self._pairs:
            codes.append(encoded.contexts(column) * np.uint8(MAX_CONTEXTS) + encoded.contexts(other))
        firsts = np.arange(len(codes), dtype=np.int32) * MAX_CODES
        return np.ascontiguousarray(np.array(codes).T) + firsts
