"""Choosing columns without copying them, since a large table would otherwise be in memory several times."""

from collections.abc import Iterable

import pandas as pd


def select(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """The result shares its values with `frame`, so replace its columns and never write into them."""
    return pd.DataFrame({name: frame[name] for name in names}, index=frame.index, copy=False)
