"""The rules of one table, as a test for others."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule, propagate
from sdv_nogan2.engine.units import Units
from sdv_nogan2.rules.lookups.rule import Lookup
from sdv_nogan2.rules.search import find_rules
from sdv_nogan2.rules.training_table import Column, TrainingTable

_MOST_ROWS = 20_000


class Computation(NamedTuple):
    """The columns of a formula or a lookup."""

    columns: tuple[str, ...]
    keys: set[str]  # of a lookup


class Audit:
    """It is found from `real` as a synthesizer would find it, so its words name only what several units share."""

    def __init__(
        self,
        real: pd.DataFrame,
        descriptions: Mapping[str, Description],
        units: Units,
        most_rows: int = _MOST_ROWS,
    ) -> None:
        rows = np.random.default_rng(0).permutation(len(real))[:most_rows]
        columns = [Column(real[name].reset_index(drop=True), descriptions[name]) for name in real]
        training = TrainingTable(columns, units, rows, Formatting(), 1)
        find_rules(training, [])
        self._codecs = training.codecs[: training.n_own]
        self._rules = training.rules
        self._names = training.names

    @property
    def results(self) -> set[str]:
        """The columns that a rule computes, wholly or but for a remainder such as a tip."""
        return self._own_names(column for rule in self._rules for column in _results(rule, len(self._codecs)))

    @property
    def restated(self) -> set[str]:
        """Those, and the columns that a rule gives back from the rest, as a wage is from its logarithm."""
        columns = {
            column
            for rule in self._rules
            if _results(rule, len(self._codecs))
            for column in rule.columns
            if rule.solves(column, set(rule.columns) - {column})
        }
        return self.results | self._own_names(columns)

    @cached_property
    def computing(self) -> dict[str, Computation]:
        """The rules that have such results, by their words."""
        computations = {}
        for rule in self._rules:
            if _results(rule, len(self._codecs)):
                columns = tuple(sorted(self._own_names(rule.columns)))
                keys = self._own_names(rule.key.columns) if isinstance(rule, Lookup) else set()
                computations[rule.describe(self._names)] = Computation(columns, keys)
        return computations

    def _own_names(self, columns: Iterable[int]) -> set[str]:
        return {self._names[column] for column in columns if column < len(self._codecs)}

    def shares(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For each rule, in words: how many of these `rows` it applies to, and the `share` of those that keep it."""
        encoded = self._encode(frame)
        shares = {}
        for rule in self._rules:
            if max(rule.subjects, default=0) >= len(self._codecs):
                continue
            is_kept = rule.holds(encoded)
            if is_kept is not None:
                tested = pd.Series(is_kept, dtype=float)
                shares[rule.describe(self._names)] = [tested.count(), tested.mean()]
        return pd.DataFrame.from_dict(shares, "index", float, ["rows", "share"])

    def _encode(self, frame: pd.DataFrame) -> EncodedTable:
        """With the helpers that follow from its cells. A label that the real rows lack is left unsettled."""
        encoded = EncodedTable([], len(frame))
        for column, codec in enumerate(self._codecs):
            values = frame[codec.name]
            if isinstance(codec, CategoryCodec):
                positions = codec.encode(values, takes_any_label=True)
            else:
                positions = codec.encode(values)
            encoded.know(column, positions, codec.amounts(values) if codec.is_number else None)
        propagate(self._rules, encoded)
        return encoded


def _results(rule: Rule, n_own: int) -> list[int]:
    """None if it computes from helpers alone, as when a time is put together from its day and its hour."""
    has_own_input = any(column < n_own and column not in rule.results for column in rule.columns)
    return [column for column in rule.results if column < n_own and has_own_input]
