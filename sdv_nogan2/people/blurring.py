"""Blur the facts of people who are not the unit.

Many patients share a doctor, so counting patients would make the doctor's salary look common.
"""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Formatting, QuantityCodec
from sdv_nogan2.columns.fitting import fit_codec
from sdv_nogan2.nogan2.units import MIN_GROUP, Units

_DRIFT = 0.1
"""How far a value moves in rank, as a share of the people. So a column keeps most of its relations."""


def blur(
    column: pd.Series, description: dict[str, str], groups: np.ndarray, rng: np.random.Generator
) -> pd.Series:
    """Give each group a new value from the groups' smoothed distribution, unless several of them share its own."""
    people = Units.labelled(groups)
    values = column.iloc[people.first_rows].reset_index(drop=True)
    codes = pd.factorize(values)[0] + 1
    is_rare = (np.bincount(codes)[codes] < MIN_GROUP) & (codes > 0)
    codec = fit_codec(values[is_rare], description, Units.single(int(is_rare.sum())), Formatting())
    if not is_rare.any() or not isinstance(codec, QuantityCodec):
        return column
    n_rare = int(is_rare.sum())
    drifted = codec.marginal.levels(codec.encode(values[is_rare])) + rng.normal(
        0, max(_DRIFT, 3 / n_rare), n_rare
    )
    levels = (np.argsort(np.argsort(drifted)) + rng.random(n_rare)) / n_rare
    values.iloc[np.flatnonzero(is_rare)] = codec.decode(codec.marginal.quantiles(levels)).array
    return values.iloc[people.of_rows].set_axis(column.index)
