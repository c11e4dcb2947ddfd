"""Text files, split into columns of cells: CSV, TSV and JSON Lines."""

import codecs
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
    """The text in UTF-8, with no byte order mark. UTF-16 is known by its mark."""
    if encoding == "utf-8" and content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    try:
        text = content.decode(encoding)
        if "\0" in text:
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
    n_skipped = options.skip_rows or 0
    separator = options.separator or _find_separator(content, n_skipped)
    reader = _rows(content, separator, 0, None)
    head = []
    lines_above = [0]  # each row, which differs from its number where a cell holds a line break
    for row in islice(reader, HEAD_ROWS + n_skipped):
        head.append(row)
        lines_above.append(reader.line_num)
    start = count_title_rows(head, options)

    content = _without_spaces_before_quotes(content, separator)
    columns = _split(content, separator, lines_above[start], len(head[start]))
    if _have_line_breaks(columns):
        _check_quotes(content, separator, lines_above[start])
    return columns, separator


def _without_spaces_before_quotes(content: bytes, separator: str) -> bytes:
    """Arrow sees a quote only at the very start of a field."""
    if b'"' not in content or f'{separator} "'.encode() not in content:
        return content
    return re.sub(rb'(?<![^%b\r\n]) *((?:"[^"]*")+)' % re.escape(separator.encode()), rb"\1", content)


def _split(content: bytes, separator: str, first_line: int, n_columns: int) -> list[pa.ChunkedArray]:
    """Columns of text, by Arrow's reader. A row of another width is an error, unless it is blank."""

    def treat_odd_row(row: arrow_csv.InvalidRow) -> str:
        return "error" if row.text.replace(separator, "").strip() else "skip"

    names = list(map(str, range(n_columns)))
    reading = arrow_csv.ReadOptions(use_threads=False, skip_rows=first_line, column_names=names)
    parsing = arrow_csv.ParseOptions(
        delimiter=separator, newlines_in_values=True, invalid_row_handler=treat_odd_row
    )
    converting = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    try:
        return arrow_csv.read_csv(pa.py_buffer(content), reading, parsing, converting).columns
    except pa.ArrowInvalid as error:
        raise InputError(f"{error}. Mend or remove the row, or set --separator or --skip-rows.") from error


def _have_line_breaks(columns: list[pa.ChunkedArray]) -> bool:
    # The third buffer of an array of text holds all its characters.
    return any(b"\n" in bytes(chunk.buffers()[2]) for column in columns for chunk in column.chunks)


def _check_quotes(content: bytes, separator: str, first_line: int) -> None:
    """Arrow lets a quote that is never closed take in the rows below it. A strict reader does not."""
    reader = _rows(content, separator, first_line, None, strict=True)
    n_sound_lines = first_line
    try:
        for _ in reader:
            n_sound_lines = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"Cannot split line {n_sound_lines + 1} ({error}). Check its quotes.") from error


def _rows(content: bytes, separator: str, start: int, end: int | None, strict: bool = False) -> Any:
    """Python's own reader, over the lines from `start` to `end`."""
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
