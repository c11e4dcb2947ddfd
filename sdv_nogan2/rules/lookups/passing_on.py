"""Which of an exact lookup's values are passed on. One that few units hold would describe them, so it is replaced."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, Formatting, QuantityCodec
from sdv_nogan2.engine.dependence import is_shared
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.lookups.tabulation import tabulate


class PassedOn(NamedTuple):
    codec: Codec  # for a number, of just the values that are passed on
    segments: np.ndarray  # for each key
    is_hole: np.ndarray  # for each row
    is_whole: bool  # no value was replaced


def pass_on(
    keys: np.ndarray, n_keys: int, column: pd.Series, codec: Codec, units: Units, least: int
) -> PassedOn | None:
    """None unless the keys fix `column` wherever it is present, and at `least` so many units hold some value."""
    codes = pd.factorize(column)[0] + 1
    table = tabulate(keys, n_keys, codes, units).with_neighbours()
    is_rare = (~is_shared(codes, units, least) & (codes > 0))[table.examples]
    if table.is_missed.any() or is_rare.all():
        return None
    values = column.iloc[table.examples].reset_index(drop=True)
    if is_rare.any():
        values.iloc[np.flatnonzero(is_rare)] = _stand_ins(values[is_rare], values[~is_rare], codec).array
    if isinstance(codec, QuantityCodec):
        counted = np.r_[keys[~table.is_hole], np.flatnonzero(~table.is_seen)]
        codec = QuantityCodec.exact(values.iloc[counted], codec.form)
        codec = replace(codec, n_nulls=codec.n_nulls + int(table.is_hole.sum()))
    return PassedOn(codec, codec.encode(values).astype(np.intp), table.is_hole, not is_rare.any())


def _stand_ins(rare: pd.Series, shared: pd.Series, codec: Codec) -> pd.Series:
    """A value for each key of a rare one. Nothing in the choice depends on which key had which.

    Enough rare values hide among each other: labels are dealt out afresh, and numbers drawn from their smoothed
    distribution. Fewer give way to shared values.
    """
    rng = np.random.default_rng(0)
    if rare.nunique() < MIN_GROUP:
        return shared.iloc[rng.integers(len(shared), size=len(rare))]
    if isinstance(codec, CategoryCodec):
        return codec.decode(rng.permutation(np.sort(codec.encode(rare))))
    distinct = rare.drop_duplicates()
    smoothed = QuantityCodec.fit(distinct, codec.form, Units.single(len(distinct)), Formatting())
    levels = (rng.permutation(len(rare)) + 0.5) / len(rare)
    return smoothed.decode(smoothed.marginal.quantiles(levels))
