"""The parts of a date, such as its weekday and its month."""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import QuantityCodec


def parts_of(days: np.ndarray) -> dict[str, np.ndarray]:
    """Of whole days since 1970, from the coarsest part to the finest."""
    codes, distinct = pd.factorize(days.astype(np.int64))
    dates = distinct.view("M8[D]")
    months = dates.astype("M8[M]")
    years, month = np.divmod(months.view(np.int64), 12)
    day = (dates - months).astype(np.int64) + 1
    is_last = (distinct + 1).view("M8[D]").astype("M8[M]") != months
    weekdays = (distinct + 3) % 7
    # A week belongs to the year of its Thursday (ISO 8601).
    thursdays = (distinct - weekdays + 3).view("M8[D]")
    parts = {
        "part of the month": np.select([day == 1, day == 15, is_last], [1, 2, 3], 0),
        "quarter": month // 3 + 1,
        "weekday": weekdays,
        "year": years + 1970,
        "year of the week": thursdays.astype("M8[Y]").view(np.int64) + 1970,
        "month": month + 1,
        "day of the month": day,
        "week": (thursdays - thursdays.astype("M8[Y]")).astype(np.int64) // 7 + 1,
        "year and month": months.view(np.int64),
        "day of the year": (dates - dates.astype("M8[Y]")).astype(np.int64) + 1,
    }
    return {name: part[codes] for name, part in parts.items()}


def parts_of_segments(days: QuantityCodec) -> dict[str, np.ndarray]:
    """Of a codec that has a segment for each day. Its null is left out."""
    return parts_of(days.measure(np.arange(len(days.low)) + days.has_null + 0.5))
