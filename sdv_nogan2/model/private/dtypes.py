"""Dtypes for a table from a file that no row has a say in.

A reader chooses each dtype to suit the cells, so one null or one fraction would show in every sample. Here a cell is
converted on its own, and none can raise.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.files import numbers
from sdv_nogan2.model.private.keys import text_of


def by_schema(frame: pd.DataFrame) -> pd.DataFrame:
    """For Parquet, where the reader makes integers and booleans nullable only if it meets a null."""

    def nullable(dtype: Any) -> Any:
        if dtype.kind == "u" and dtype.itemsize == 8:
            return "UInt64"
        return {"i": "Int64", "u": "Int64", "b": "boolean"}.get(dtype.kind, dtype)

    return frame.astype({name: nullable(dtype) for name, dtype in frame.dtypes.items()})


def by_metadata(frame: pd.DataFrame, columns: Mapping[str, ColumnMetadata], decimal: str) -> pd.DataFrame:
    """For any other format, read with its text left as text. Every column holds objects, and every label is text."""

    def convert(cells: pd.Series) -> pd.Series:
        if cells.dtype.kind == "m":
            return cells
        sdtype = columns.get(str(cells.name), {}).get("sdtype")
        objects = cells.to_numpy(object, copy=True)
        if sdtype == "numerical":
            is_text = np.array([isinstance(cell, str) for cell in objects], bool)
            objects[is_text] = _read_numbers(objects[is_text], decimal)
        elif sdtype != "datetime":
            objects[:] = list(map(text_of, objects))
        return pd.Series(objects, cells.index, object)

    return pd.DataFrame({name: convert(cells) for name, cells in frame.items()})


def _read_numbers(texts: np.ndarray, decimal: str) -> np.ndarray:
    tidy = numbers.tidy(pa.array(texts, pa.string()))
    readable = pc.if_else(numbers.are_numbers(tidy, decimal), tidy, None)
    return numbers.to_numbers(readable, decimal).to_numpy(False).astype(float)
