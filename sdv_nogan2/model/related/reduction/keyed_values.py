"""A table of keys and values. The model sees the values of each common key as a column of their own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.model.related.reduction.state_tables import key_and_value

_MOST_KEYS = 40


@dataclass(frozen=True)
class KeyedValues:
    column: str  # it keeps the values of the other keys
    key: str
    parts: dict[str, str]  # by key, the column of its values

    @classmethod
    def find(cls, frame: pd.DataFrame, owners: np.ndarray) -> "KeyedValues | None":
        """A key is saved, so it must be a program's word, and one that several `owners` have."""
        found = key_and_value(frame)
        if found is None:
            return None
        is_filled = frame[found.value].notna().to_numpy()
        n_owners = (
            pd.Series(owners[is_filled]).groupby(frame[found.key].to_numpy(object)[is_filled]).nunique()
        )
        is_common = (n_owners >= 2 * MIN_GROUP) & n_owners.index.str.fullmatch(r"[^\W\d][\w.:-]*")
        keys = n_owners[is_common].nlargest(_MOST_KEYS).index
        if len(keys) < 2:
            return None
        return cls(found.value, found.key, {key: f"({key})" for key in keys})

    def spread(self, frame: pd.DataFrame) -> dict[str, pd.Series]:
        values = frame[self.column].astype(object)
        keys = frame[self.key]
        columns = {part: values.where(keys.isin([key]), None) for key, part in self.parts.items()}
        return columns | {self.column: values.where(~keys.isin(list(self.parts)), None)}

    def apply(self, frame: pd.DataFrame) -> pd.Series:
        cells = frame[self.column].to_numpy(object, copy=True)
        for key, part in self.parts.items():
            rows = frame[self.key].isin([key]).to_numpy()
            cells[rows] = frame[part].to_numpy(object)[rows]
        return pd.Series(cells, frame.index, object)
