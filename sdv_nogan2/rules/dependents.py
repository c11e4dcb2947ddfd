"""The values that a lookup passes on: those that several units share, and stand-ins for the others."""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, Formatting, QuantityCodec
from sdv_nogan2.nogan2.units import MIN_GROUP, Units


def fit_dependent(
    keys: np.ndarray, n_keys: int, column: pd.Series, codec: Codec, units: Units, least: int
) -> tuple[Codec, np.ndarray, np.ndarray] | None:
    """A codec for `column`, its segment for each key, and the labels that no key is left with.

    None unless `keys` determine it in every row. A value is passed on if at `least` so many units hold it.
    """
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    witnesses = np.full(n_keys, -1)
    witnesses[keys] = np.arange(len(keys))
    if (codes[witnesses[keys]] != codes).any():
        return None
    # A smoothed key can take a value that no row has. It follows its neighbour.
    seen = np.flatnonzero(witnesses >= 0)
    witnesses = witnesses[seen[np.searchsorted(seen, np.arange(n_keys)).clip(max=len(seen) - 1)]]
    values = column.iloc[witnesses].reset_index(drop=True)
    is_rare = (units.count(codes) < least)[codes[witnesses]] & values.notna().to_numpy()
    if is_rare.all():
        return None
    if is_rare.any():
        values.iloc[np.flatnonzero(is_rare)] = _stand_ins(values[is_rare], values[~is_rare], codec).array
    if isinstance(codec, QuantityCodec):
        codec = QuantityCodec.exact(
            values.iloc[np.r_[keys, np.setdiff1d(np.arange(n_keys), seen)]], codec.form
        )
    segments = codec.encode(values).astype(np.intp)
    return codec, segments, np.setdiff1d(np.arange(len(codec.marginal)), segments)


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
    return smoothed.decode(smoothed.marginal.quantiles((rng.permutation(len(rare)) + 0.5) / len(rare)))
