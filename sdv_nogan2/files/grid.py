"""A typed table from a grid of text, as delimited text, JSON Lines and workbooks give one."""

import pandas as pd
import pyarrow as pa

from sdv_nogan2.files.cells import type_columns
from sdv_nogan2.files.layout import cut_table
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.spelling.table import Spelling


def from_grid(
    grid: list[pa.ChunkedArray], separator: str, options: ReadOptions, spelling: Spelling | None
) -> pd.DataFrame:
    """A typed table from columns of text, each from the header down."""
    table = cut_table(grid, options)
    texts = {joined_name(label): cells for label, cells in table.items()}
    columns, decimal = type_columns(texts, options, is_point_usual=separator == ",")
    if spelling is not None:
        first_header = str(grid[0][0]).strip() if options.n_header_rows else "column_1"
        spelling.learn(texts, columns, separator, decimal, options.date_format, first_header)
    frame = pd.DataFrame(columns, copy=False)
    if options.n_header_rows > 1:
        return frame.set_axis(pd.MultiIndex.from_tuples(table), axis=1)
    return frame


def joined_name(label: tuple[str, ...]) -> str:
    """One name for a column under several header rows."""
    return " ".join(filter(None, label))
