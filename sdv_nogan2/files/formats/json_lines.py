"""JSON Lines, of flat records."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.arrow_tables import with_plain_types
from sdv_nogan2.files.formats.interface import Append
from sdv_nogan2.files.grid import from_grid
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.packing import as_utf_8, open_packed
from sdv_nogan2.files.spelling.table import Spelling


def read(content: bytes, options: ReadOptions, spelling: Spelling | None) -> pd.DataFrame:
    content = as_utf_8(content, options.encoding)
    if not content.strip():
        raise InputError("It is empty. Give a file with at least one record.")
    return from_grid(_as_grid(content), ",", replace(options, header_rows=1), spelling)


def _as_grid(content: bytes) -> list[pa.ChunkedArray]:
    """Columns under their names. Values stay text, to be typed and spelled as a CSV's cells are."""
    array = b"[%b]" % re.sub(rb"}(?=[ \t]*[\r\n]\s*\S)", b"},", content)  # so that an error names its line
    try:
        records = json.loads(array, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        raise InputError(
            f"It is not JSON Lines at line {error.lineno} ({error.msg}). Give one record a line, and nothing else."
        ) from error
    frame = pd.DataFrame([{**record} for record in records], dtype=object)
    frame = frame.map(lambda cell: json.dumps(cell) if isinstance(cell, bool) else cell).astype(object)
    table = pa.Table.from_pandas(frame, pa.schema(dict.fromkeys(frame, pa.string())))
    return [pa.chunked_array([[name], *table[name].chunks]) for name in frame]


@contextmanager
def writer(path: Path, spelling: Spelling) -> Iterator[Append]:
    encode = json.JSONEncoder(ensure_ascii=False).encode

    def append(_: str, table: pa.Table) -> None:
        names = table.column_names
        for batch in with_plain_types(table).to_batches(2**14):
            columns = [_as_values(name, batch[name], spelling) for name in names]
            records = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
            file.write("".join(f"{encode(record)}\n" for record in records).encode())

    with open_packed(path) as file:
        yield append


def _as_values(name: str, column: pa.Array, spelling: Spelling) -> list[Any]:
    """What JSON has no type for, such as a date or infinity, is text."""
    if pa.types.is_floating(column.type):
        return [str(one) if one and math.isinf(one) else one for one in column.to_pylist()]
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        return column.to_pylist()
    return pc.if_else(column.is_valid(), spelling.write(name, column), None).to_pylist()
