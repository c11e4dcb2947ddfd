"""Feather, which is Arrow's own file format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import feather

from sdv_nogan2.files.arrow_tables import to_frame, without_categories
from sdv_nogan2.files.formats.interface import Append
from sdv_nogan2.files.formats.spool import spooling
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.spelling.table import Spelling


def read(content: bytes, options: ReadOptions, spelling: Spelling | None) -> pd.DataFrame:
    return to_frame(feather.read_table(pa.BufferReader(content)))


@contextmanager
def writer(path: Path, spelling: Spelling) -> Iterator[Append]:
    with spooling(path, pa.ipc.new_file) as append:
        # A file allows a column one list of categories, and each chunk may have its own.
        yield lambda name, table: append(name, without_categories(table))
