"""Labels that are really numbers, dates or times."""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.detection import describe_values
from sdv_nogan2.people.looks import Look, look_of


def quantity_description(labels: pd.Index) -> dict[str, str] | None:
    """SDV's description of labels that are all numbers, durations, dates or times, and None for any others."""
    kind = pd.api.types.infer_dtype(labels)
    if kind == "integer" and look_of(labels) is not Look.CODE:
        return None
    if kind in ("floating", "mixed-integer-float"):
        numbers = labels.to_numpy(float)
        if not (np.isfinite(numbers).all() and (numbers % 1).any()):
            return None
    description = describe_values(labels.to_series())
    return None if description["sdtype"] == "categorical" else description
