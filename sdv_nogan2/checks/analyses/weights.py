"""Survey weights, in a column that the user names."""

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError


def check_weights(real: pd.DataFrame, name: str) -> None:
    column = real[name]
    if column.dtype.kind not in "iuf" or not survey_weights(column).any():
        raise InputError(f"The weight {name!r} holds no positive numbers. Name a column that does.")
    if (column < 0).any():
        raise InputError(
            f"The weight {name!r} has negative values, such as {column.min()}. Correct them, or drop their rows."
        )


def weights_in(frame: pd.DataFrame, name: str | None) -> np.ndarray | None:
    """None if no weight was named, or the table lacks it."""
    if name is None or name not in frame:
        return None
    return survey_weights(frame[name])


def survey_weights(column: pd.Series) -> np.ndarray:
    """A row with no usable weight counts for nothing."""
    weights = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(weights) & (weights > 0), weights, 0)
