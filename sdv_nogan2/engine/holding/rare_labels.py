"""Labels that a few units of a sample have. A sum of squares hardly notices when one vanishes or comes twice."""

from collections.abc import Iterable

import numpy as np

from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.sizes import family_numbers, first_rows
from sdv_nogan2.engine.units import MIN_GROUP, Units


class RareLabels:
    """A unit gives way only to one with the same rare labels, so their counts stay as they were drawn."""

    def __init__(
        self, drawn: EncodedTable, columns: Iterable[int], sizes: np.ndarray, rng: np.random.Generator
    ) -> None:
        units = Units.labelled(family_numbers(sizes))
        self._marks = {}
        for column in columns:
            binning = drawn.binnings[column]
            if binning.marginal.ordered:
                continue
            n_labels = len(binning.bins)
            is_rare = units.count(drawn.segments(column), n_labels) < MIN_GROUP
            if is_rare.any():
                self._marks[column] = is_rare * rng.integers(2**40, size=n_labels)

    def signatures(self, encoded: EncodedTable, sizes: np.ndarray) -> np.ndarray:
        """For each unit, a hash of the rare labels in its rows."""
        marks = np.zeros(encoded.n_rows, np.int64)
        for column, of_labels in self._marks.items():
            marks += of_labels[encoded.segments(column)]
        return np.add.reduceat(marks, first_rows(sizes))
