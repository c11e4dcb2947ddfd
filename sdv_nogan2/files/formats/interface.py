"""What a format provides."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.spelling.table import Spelling

Append = Callable[[str, pa.Table], None]
"""Adds rows to the table of that name. Only a workbook holds more than one."""


class Format(NamedTuple):
    read: Callable[[bytes, ReadOptions, Spelling | None], pd.DataFrame]
    """From a file's unpacked bytes. A spelling, if one is given, learns what a writer needs to spell alike."""

    writer: Callable[[Path, Spelling], AbstractContextManager[Append]] | None = None
    """The file is complete when the context ends."""

    is_text: bool = False
    """Its writer opens the file with `packing.open_packed`, so that its name may ask for compression."""

    check_size: Callable[[int], None] | None = None
    """Refuses a number of rows that the format cannot hold."""
