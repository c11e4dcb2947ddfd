"""How a text file spells its values, so that another can spell them alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.files.spelling import dates, numbers

_N_EXAMPLES = 300


@dataclass
class Spelling:
    """Plain data, with no real number or date in it. A new one spells as programs do."""

    separator: str = ","
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)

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
            cells, is_null = texts[name], values.isna().to_numpy()
            marks = cells.filter(is_null).fill_null("").to_pandas()
            self.columns[name] = found = {"missing": marks.mode().get(0, "")}
            rows = np.flatnonzero(~is_null)
            spread = rows[:: len(rows) // _N_EXAMPLES + 1]
            if values.dtype.kind == "b":
                words = sorted(pc.unique(cells.take(rows)).to_pylist(), key=str.lower)
                # The case of one word gives that of the other, which may not occur.
                case = next(
                    (case for case in (str.upper, str.lower) if case(words[0]) == words[0]), str.title
                )
                found["booleans"] = [case("true"), case("false")]
            elif values.dtype.kind in "iuf":
                # The extremes show the sign and the thousands, if any value does.
                spread = np.r_[spread, values.argmin(), values.argmax()]
                found["numbers"] = numbers.learn(cells.take(spread).to_pylist(), decimal)
            elif values.dtype.kind == "M":
                examples = cells.take(spread).to_pandas()
                found["dates"] = dates.learn(examples, values.iloc[spread], date_formats)
        # R and pandas write their row labels under no name, and what reads them back expects none.
        if not first_header and "column_1" in columns:
            self.columns["column_1"]["header"] = ""

    def header(self, name: str) -> pa.Array:
        """The column's cell in the header."""
        return pa.array([self.columns.get(name, {}).get("header", name)])

    def write(self, name: str, column: pa.Array) -> pa.Array:
        """The column as text."""
        found, kind = self.columns.get(name, {}), column.type
        if pa.types.is_boolean(kind):
            text = pc.if_else(column, *found.get("booleans", ("true", "false")))
        elif pa.types.is_integer(kind) or pa.types.is_floating(kind):
            text = numbers.write(column, **found.get("numbers", {}))
        elif pa.types.is_timestamp(kind):
            text = dates.write(column, found.get("dates"))
        elif pa.types.is_duration(kind):
            text = pa.array(column.to_pandas().map(str, "ignore"), pa.string(), from_pandas=True)
        else:
            text = column.cast(pa.string())
        return text.fill_null(found.get("missing", ""))
