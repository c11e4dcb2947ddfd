"""How a file spells its values, so that another can spell them alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.files.arrow_tables import as_text
from sdv_nogan2.files.spelling import dates, numbers
from sdv_nogan2.files.spelling.codebook import Codebook

_N_EXAMPLES = 300


@dataclass
class Spelling:
    """Plain data, with no real value in it but the `codebook`'s labels. A new one spells as programs do."""

    separator: str = ","
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)
    codebook: Codebook = field(default_factory=Codebook)

    @classmethod
    def from_dict(cls, content: dict[str, Any]) -> "Spelling":
        """From what `dataclasses.asdict` gave."""
        return cls(content["separator"], content["columns"], Codebook.from_dict(content.get("codebook", {})))

    def learn(
        self,
        texts: dict[str, pa.ChunkedArray],
        columns: dict[str, pd.Series],
        separator: str,
        decimal: str,
        date_formats: Sequence[str],
        first_header: str,
    ) -> None:
        """From each column's cells, the values that they were read as, and the header's first cell."""
        self.separator = "," if separator == "\t" else separator
        for name, values in columns.items():
            self.columns[name] = _learn_column(texts[name], values, decimal, date_formats)
        # R and pandas write their row labels under no name, and what reads them back expects none.
        if not first_header and "column_1" in columns:
            self.columns["column_1"]["header"] = ""

    def header(self, name: str) -> pa.Array:
        """The column's cell in the header."""
        return pa.array([self.columns.get(name, {}).get("header", name)])

    def write(self, name: str, column: pa.Array) -> pa.Array:
        """The column as text."""
        found = self.columns.get(name, {})
        kind = column.type
        if pa.types.is_boolean(kind):
            text = pc.if_else(column, *found.get("booleans", ("true", "false")))
        elif pa.types.is_integer(kind) or pa.types.is_floating(kind):
            text = numbers.write(column, **found.get("numbers", {}))
        elif pa.types.is_timestamp(kind):
            text = dates.write(column, found.get("dates"))
        elif pa.types.is_duration(kind):
            text = pa.array(column.to_pandas().map(str, "ignore"), pa.string(), from_pandas=True)
        elif pa.types.is_time(kind):
            text = pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "")
        else:
            text = as_text(name, column)
        return text.fill_null(found.get("missing", ""))


def _learn_column(
    cells: pa.ChunkedArray, values: pd.Series, decimal: str, date_formats: Sequence[str]
) -> dict[str, Any]:
    """How `cells` spell a missing value, and the booleans, numbers or dates that they were read as."""
    is_null = values.isna().to_numpy()
    marks = cells.filter(is_null).fill_null("").to_pandas()
    found: dict[str, Any] = {"missing": marks.mode().get(0, "")}
    present = np.flatnonzero(~is_null)
    rows = present[:: len(present) // _N_EXAMPLES + 1]
    if values.dtype.kind == "b":
        words = pc.unique(cells.take(present)).to_pylist()
        found["booleans"] = _booleans_like(min(words, key=str.lower))
    elif values.dtype.kind in "iuf":
        # The extremes show the sign and the thousands, if any value does.
        rows = np.r_[rows, values.argmin(), values.argmax()]
        found["numbers"] = numbers.learn(cells.take(rows).to_pylist(), decimal)
    elif values.dtype.kind == "M":
        found["dates"] = dates.learn(cells.take(rows).to_pandas(), values.iloc[rows], date_formats)
    return found


def _booleans_like(word: str) -> list[str]:
    """True and false in the case of one of them, since the other may not occur."""
    if word.isupper():
        return ["TRUE", "FALSE"]
    if word.islower():
        return ["true", "false"]
    return ["True", "False"]
