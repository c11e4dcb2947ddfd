"""A table's model columns while its rules are being found."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Codec, Formatting, QuantityCodec
from sdv_nogan2.columns.constants import are_constant
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.common.parallel import threaded_map
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.units import Units
from sdv_nogan2.rules.struck_out import StruckOut


class Column(NamedTuple):
    values: pd.Series
    description: Description


class TrainingTable:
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
        struck_out: StruckOut | None = None,
    ) -> None:
        self.columns = _in_one_zone(columns)
        """The table's own, then the helpers that have every row."""
        self.n_own = len(columns)
        self.all_units = units
        self.rows = rows
        self.units = units.take(rows)
        self.formatting = formatting
        self.n_threads = n_threads
        self.struck_out = struck_out or StruckOut()
        self.rules: list[Rule] = []

        fitted = list(threaded_map(self._fit, self.columns, n_threads))
        self.values = [column.values.take(rows) for column in self.columns]
        self.codecs = [codec for codec, _, _ in fitted]
        self._factors = [factors for _, factors, _ in fitted]
        self.positions = {column: positions for column, (_, _, positions) in enumerate(fitted)}
        codes = [factors.renumbered() for factors in self._factors]
        self.codes = np.array(codes, np.int32).reshape(len(codes), len(rows))
        """(columns, rows): a number for each distinct value, and 0 for a null."""
        self._room_for_codes = self.codes
        self._amounts: dict[int, np.ndarray] = {}

    def _fit(self, column: Column) -> tuple[Codec, Factors, np.ndarray]:
        """Its codec, and the factors and positions of the learning rows."""
        whole = Factors.of(column.values)
        codec = fit_codec(whole, column.description, self.all_units, self.formatting)
        if 2 * len(self.rows) > len(whole.codes):
            factors = whole.take(self.rows)
        else:
            # The learning rows of a large column hold few of its distinct values.
            factors = Factors.of(column.values.take(self.rows))
        return codec, factors, codec.encode(factors)

    @property
    def names(self) -> list[str]:
        return [codec.name for codec in self.codecs]

    @property
    def rulers(self) -> dict[int, QuantityCodec]:
        """The numbers and dates that vary."""
        codecs = enumerate(self.codecs)
        return {j: codec for j, codec in codecs if isinstance(codec, QuantityCodec) and len(codec.low)}

    @property
    def dates(self) -> dict[int, Any]:
        return {j: codec for j, codec in self.rulers.items() if isinstance(codec.form, DateForm)}

    @property
    def days(self) -> list[int]:
        """The dates that are whole days."""
        return [column for column, codec in self.dates.items() if codec.form.tick in ("D", "weekday", "M")]

    @property
    def numbers(self) -> list[int]:
        """Categories whose labels are numbers too."""
        dates = self.dates
        return [column for column, codec in enumerate(self.codecs) if codec.is_number and column not in dates]

    def amounts(self, column: int) -> np.ndarray:
        if column not in self._amounts:
            self._amounts[column] = self.codecs[column].amounts(self._factors[column])
        return self._amounts[column]

    def amounts_of(self, columns: Iterable[int]) -> dict[int, np.ndarray]:
        return {column: self.amounts(column) for column in columns}

    def is_whole(self, column: int) -> bool:
        """Whether it has every row, and not only the learning rows."""
        return column < len(self.columns)

    def is_constant(self, column: int) -> bool:
        """Whether each unit keeps one value."""
        return are_constant(self.codes[column], self.units)

    def is_computed(self, column: int) -> bool:
        return any(column in rule.results for rule in self.rules)

    def may_compute(self, column: int) -> bool:
        """Whether a rule that was found may give it."""
        is_spoken_for = self.is_whole(column) and self.columns[column].description.is_computed
        return not is_spoken_for and not self.is_computed(column)

    def is_ignored(self, columns: Iterable[int]) -> bool:
        """Whether the user struck out the rules among just these columns, or those that they restate.

        Otherwise an order would come back between the squares.
        """
        if not self.struck_out.by_user:
            return False
        pairs = [rule for rule in self.rules if len(rule.results) == 1 and len(rule.columns) == 2]
        sources = {
            rule.results[0]: column for rule in pairs for column in rule.columns if column not in rule.results
        }
        roots = {self.codecs[column].name: source for column, source in sources.items()}
        roots = {codec.name: column for column, codec in enumerate(self.codecs)} | roots
        names = frozenset(self.codecs[column].name for column in columns)
        if names in self.struck_out.by_user:
            return True
        own = {roots[name] for name in names}
        return len(own) > 1 and any(own == set(map(roots.get, struck)) for struck in self.struck_out.by_user)

    def is_struck_out(self, columns: Collection[int]) -> bool:
        """Whether the user did, or a trial."""
        names = frozenset(self.codecs[column].name for column in columns)
        return names in self.struck_out.by_trial or self.is_ignored(columns)

    def may_give(self, inputs: Sequence[int], column: int) -> bool:
        """Whether a rule that was found may give it from these, with no column then depending on itself."""
        if not self.may_compute(column) or self.is_struck_out([*inputs, column]):
            return False
        return not self.depends_on(inputs, column)

    def downstream_of(self, target: int) -> set[int]:
        """The target, and the columns that are computed from it."""
        return self.downstream_of_each([target])[target]

    def downstream_of_each(self, targets: Iterable[int]) -> dict[int, set[int]]:
        results_of: dict[int, set[int]] = defaultdict(set)
        for rule in self.rules:
            for result in rule.results:
                for column in rule.columns:
                    results_of[column].add(result)
        found = {target: {target} for target in targets}
        for reached in found.values():
            latest = reached
            while latest := {result for column in latest for result in results_of[column]} - reached:
                reached |= latest
        return found

    def depends_on(self, columns: Iterable[int], target: int) -> bool:
        return not self.downstream_of(target).isdisjoint(columns)

    def add(self, values: pd.Series, codec: Codec, factors: Factors | None = None) -> int:
        """Add a helper, given its values in `rows` and perhaps their factors, and return its number."""
        factors = factors or Factors.of(values)
        self.positions[len(self.codecs)] = codec.encode(factors)
        self.codecs.append(codec)
        self.values.append(values)
        self._factors.append(factors)
        column = len(self.codes)
        if column == len(self._room_for_codes):
            # Growing by a share spares a wide table a copy for each helper.
            self._room_for_codes = np.pad(self.codes, [(0, 1 + column // 4), (0, 0)])
        self._room_for_codes[column] = factors.renumbered()
        self.codes = self._room_for_codes[: column + 1]
        return column

    def add_whole(self, column: Column) -> int:
        """Add a helper that has every row, and so can take part in lookups. These come before any other helper."""
        self.columns.append(column)
        whole = Factors.of(column.values)
        codec = fit_codec(whole, column.description, self.all_units, self.formatting)
        return self.add(column.values.take(self.rows), codec, whole.take(self.rows))

    def recode(self, column: int, codec: Codec) -> None:
        """Only before any rule refers to the column's segments."""
        self.codecs[column] = codec
        self.positions[column] = codec.encode(self._factors[column])


def _in_one_zone(columns: Sequence[Column]) -> list[Column]:
    """Clocks in different zones cannot be compared, so those are all read in UTC."""
    zones = [getattr(column.values.dtype, "tz", None) for column in columns]
    if len({str(zone) for zone in zones if zone}) < 2:
        return list(columns)
    return [Column(values, replace(description, is_in_utc=True)) for values, description in columns]
