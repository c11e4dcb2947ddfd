"""Delimited text, such as CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.formats.interface import Append
from sdv_nogan2.files.grid import from_grid
from sdv_nogan2.files.layout import HEAD_ROWS, count_title_rows
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.packing import as_utf_8, open_packed
from sdv_nogan2.files.spelling.table import Spelling

# Read as CSV, a record of these would become the header, which the output repeats.
_MARKUP = re.compile(rb'(?i)\s*((\[\s*)?\{\s*"[^"]*"\s*:|<(\?xml|!doctype|html|table))')

_LAST_NOTES = re.compile(rb'(?im)^(?:"?(?:sources?|(?:foot)?notes?) ?:[^\r\n]*(?:[\r\n]\s*|\Z))+\Z')

_ROW_BYTES = 2**24
"""The longest row that is sure to be read. Left alone, Python's reader stops at 128 kB, and Arrow's at 1 MB."""


def read(content: bytes, options: ReadOptions, spelling: Spelling | None) -> pd.DataFrame:
    # The limit is the whole process's, so it is never lowered.
    csv.field_size_limit(max(csv.field_size_limit(), _ROW_BYTES))
    grid, separator = _as_grid(as_utf_8(content, options.encoding), options)
    return from_grid(grid, separator, options, spelling)


def _as_grid(content: bytes, options: ReadOptions) -> tuple[list[pa.ChunkedArray], str]:
    """The columns from the header down, and the separator."""
    if _MARKUP.match(content):
        raise InputError("It is JSON, XML or HTML. Save it as CSV or, for JSON Lines, give --format jsonl.")
    if options.are_totals:
        content = _LAST_NOTES.sub(b"", content)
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
    reading = arrow_csv.ReadOptions(
        use_threads=False, block_size=_ROW_BYTES, skip_rows=first_line, column_names=names
    )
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


def tab_writer(path: Path, spelling: Spelling) -> AbstractContextManager[Append]:
    return writer(path, replace(spelling, separator="\t"))


@contextmanager
def writer(path: Path, spelling: Spelling) -> Iterator[Append]:
    has_header = False

    def append(_: str, table: pa.Table) -> None:
        nonlocal has_header
        if not has_header:
            file.write(_as_lines(map(spelling.header, table.column_names), spelling.separator))
            has_header = True
        for batch in table.to_batches(2**16):
            file.write(_as_lines(map(spelling.write, batch.column_names, batch.columns), spelling.separator))

    with open_packed(path) as file:
        yield append


def _as_lines(columns: Iterable[pa.Array], separator: str) -> pa.Buffer:
    """Columns of text as lines of CSV. Arrow's own writer would put quotes around every spelled number and date."""
    fields = [_quoted_where_needed(cells, separator) for cells in columns]
    rows = pc.binary_join_element_wise(*fields, separator)
    # A lone null would be an empty line, which readers skip.
    lines = pc.binary_join_element_wise(pc.if_else(pc.equal(rows, ""), '""', rows), "", "\n")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def _quoted_where_needed(cells: pa.Array, separator: str) -> pa.Array:
    """With quotes round each cell that holds a quote, a line break, or what a reader could take for a separator."""
    characters = bytes(cells.buffers()[2] or b"")
    found = [mark for mark in f'"\r\n\t;|#{separator}'.encode() if mark in characters]
    if not found:
        return cells
    regex = "[" + "".join(rf"\x{mark:02x}" for mark in found) + "]"
    # The last argument is what joins the others.
    quoted = pc.binary_join_element_wise('"', '"', pc.replace_substring(cells, '"', '""'))
    return pc.if_else(pc.match_substring_regex(cells, regex), quoted, cells)
