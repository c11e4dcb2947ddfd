"""Text files, split into columns of cells: CSV, TSV and JSON Lines."""

import csv
import json
import re
from collections import Counter
from io import BytesIO, TextIOWrapper
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.layout import HEAD_ROWS, count_title_rows
from sdv_nogan2.files.options import ReadOptions

# Read as CSV, a record of these would become the header, which the output repeats.
_MARKUP = re.compile(rb'(?i)\s*((\[\s*)?\{\s*"[^"]*"\s*:|<(\?xml|!doctype|html|table))')


def as_utf_8(content: bytes, encoding: str) -> bytes:
    encoding = "utf-16" if encoding == "utf-8" and content[:2] in (b"\xff\xfe", b"\xfe\xff") else encoding
    try:
        if "\0" in (text := content.decode(encoding)):
            raise UnicodeError("it holds NUL characters")
    except (UnicodeError, LookupError) as error:
        remedy = "Give its --encoding, such as cp1252. If it is not text, unpack it or give its --format."
        raise InputError(f"It is not {encoding} text ({error}). {remedy}") from error
    return text.removeprefix("\ufeff").encode()


def read_json_lines(content: bytes) -> list[pa.ChunkedArray]:
    """Columns under their names. Values stay text, to be typed and spelled as a CSV's cells are."""
    array = b"[%b]" % re.sub(rb"}(?=[ \t]*[\r\n]\s*\S)", b"},", content)  # so that an error names its line
    records = json.loads(array, parse_int=str, parse_float=str, parse_constant=str)
    frame = pd.DataFrame([{**record} for record in records], dtype=object)
    frame = frame.map(lambda cell: json.dumps(cell) if isinstance(cell, bool) else cell).astype(object)
    table = pa.Table.from_pandas(frame, pa.schema(dict.fromkeys(frame, pa.string())))
    return [pa.chunked_array([[name], *table[name].chunks]) for name in frame]


def read_delimited(content: bytes, options: ReadOptions) -> tuple[list[pa.ChunkedArray], str]:
    """The columns from the header down, and the separator."""
    if _MARKUP.match(content):
        raise InputError("It is JSON, XML or HTML. Save it as CSV or, for JSON Lines, give --format jsonl.")
    separator = options.separator or _find_separator(content, options.skip_rows or 0)
    reader = _rows(content, separator, 0, None)
    head = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS + (options.skip_rows or 0))]
    start = count_title_rows([row for row, _ in head], options)
    n_title_lines = line = head[start - 1][1] if start else 0
    if b'"' in content and f'{separator} "'.encode() in content:
        # Arrow sees a quote only at the very start of a field.
        content = re.sub(rb'(?<![^%b\r\n]) *((?:"[^"]*")+)' % re.escape(separator.encode()), rb"\1", content)
    types = dict.fromkeys(map(str, range(len(head[start][0]))), pa.string())
    parsing = arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True)
    parsing.invalid_row_handler = lambda row: "error" if row.text.replace(separator, "").strip() else "skip"
    reading = arrow_csv.ReadOptions(use_threads=False, skip_rows=n_title_lines, column_names=list(types))
    converting = arrow_csv.ConvertOptions(column_types=types, check_utf8=False)
    try:
        columns = arrow_csv.read_csv(pa.py_buffer(content), reading, parsing, converting).columns
        if any(b"\n" in bytes(chunk.buffers()[2]) for column in columns for chunk in column.chunks):
            # Arrow lets a quote that is never closed take in the rows below it. A strict reader does not.
            for _ in (reader := _rows(content, separator, n_title_lines, None, strict=True)):
                line = n_title_lines + reader.line_num
    except pa.ArrowInvalid as error:
        raise InputError(f"{error}. Mend or remove the row, or set --separator or --skip-rows.") from error
    except csv.Error as error:
        raise InputError(f"Cannot split line {line + 1} ({error}). Check its quotes.") from error
    return columns, separator


def _rows(content: bytes, separator: str, start: int, end: int | None, strict: bool = False) -> Any:
    lines = islice(TextIOWrapper(BytesIO(content), "utf-8", newline=""), start, end)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _find_separator(content: bytes, first_line: int) -> str:
    """The separator that cuts the most rows into the same number of fields."""
    agreeing = {}
    for separator in ",;\t|":
        head = _rows(content, separator, first_line, first_line + HEAD_ROWS)
        widths = Counter(len(row) for row in head if "".join(row).strip() and row[0][:2] != "# ")
        split = [count for width, count in widths.items() if width > 1]
        if sum(split) > widths[1]:
            agreeing[separator] = max(split)
    best = [separator for separator, count in agreeing.items() if count == max(agreeing.values())]
    if len(best) > 1:
        raise InputError(f"Its fields could be separated by any of {best}. Choose one with --separator.")
    return best[0] if best else ","
