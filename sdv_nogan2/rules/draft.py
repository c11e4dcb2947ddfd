"""A table's model columns while its rules are being found."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec, Formatting, QuantityCodec
from sdv_nogan2.columns.fitting import Description, fit_codec
from sdv_nogan2.nogan2.rule import Rule
from sdv_nogan2.nogan2.units import Units
from sdv_nogan2.parallel import threaded_map


class Column(NamedTuple):
    values: pd.Series
    description: Description


class Draft:
    """Marginals come from every row, and all else from the shuffled `rows`.

    A finder adds to `rules`. It may also add *helper* columns, such as the gap between two dates, which are
    modelled like any other and never shown.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        units: Units,
        rows: np.ndarray,
        formatting: Formatting,
        n_threads: int,
    ) -> None:
        self.columns, self.all_units, self.rows = list(columns), units, rows
        self.formatting, self.n_threads, self.units = formatting, n_threads, units.take(rows)
        self.rules: list[Rule] = []
        self.values = [column.values.iloc[rows] for column in columns]
        self._amounts: dict[int, np.ndarray] = {}

        def encode(place: int) -> tuple[Codec, np.ndarray]:
            codec = fit_codec(*columns[place], units, formatting)
            return codec, codec.encode(self.values[place])

        encoded = list(threaded_map(encode, range(len(columns)), n_threads))
        self.codecs = [codec for codec, _ in encoded]
        self.positions = {place: positions for place, (_, positions) in enumerate(encoded)}

    @property
    def names(self) -> list[str]:
        return [codec.name for codec in self.codecs]

    @property
    def rulers(self) -> dict[int, QuantityCodec]:
        """The numbers and dates that vary."""
        codecs = enumerate(self.codecs)
        return {j: codec for j, codec in codecs if isinstance(codec, QuantityCodec) and len(codec.low)}

    def amounts(self, column: int) -> np.ndarray:
        if column not in self._amounts:
            self._amounts[column] = self.rulers[column].amounts(self.values[column])
        return self._amounts[column]

    def is_computed(self, column: int) -> bool:
        return any(column in rule.results for rule in self.rules)

    def depends_on(self, columns: Iterable[int], target: int) -> bool:
        """Whether any of them is the target, or is computed from it."""
        pending, seen = list(columns), set()
        while pending and target not in seen:
            seen.add(column := pending.pop())
            sources = [rule.columns for rule in self.rules if column in rule.results]
            pending += [j for one in sources for j in one if j not in seen]
        return target in seen

    def add(self, values: pd.Series, codec: Codec) -> int:
        """Add a helper, given its values in `rows`, and return its number."""
        self.positions[len(self.codecs)] = codec.encode(values)
        self.codecs.append(codec)
        self.values.append(values)
        return len(self.codecs) - 1
