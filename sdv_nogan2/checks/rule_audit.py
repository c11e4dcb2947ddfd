"""The rules of one table, as a test for others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import propagate
from sdv_nogan2.engine.units import Units
from sdv_nogan2.rules.search import find_rules
from sdv_nogan2.rules.training_table import Column, TrainingTable

_MOST_ROWS = 20_000


class Audit:
    """It is found from `real` as a synthesizer would find it, so its words name only what several units share."""

    def __init__(self, real: pd.DataFrame, descriptions: Mapping[str, Description], units: Units) -> None:
        rows = np.random.default_rng(0).permutation(len(real))[:_MOST_ROWS]
        columns = [Column(real[name].reset_index(drop=True), descriptions[name]) for name in real]
        training = TrainingTable(columns, units, rows, Formatting(), 1)
        find_rules(training, [])
        self._codecs = training.codecs[: training.n_own]
        self._rules = training.rules
        self._names = training.names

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
