"""CSV and TSV files, split into columns of text."""

import csv
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.layout import HEAD_ROWS, count_title_rows
from sdv_nogan2.files.options import ReadOptions

SEPARATORS = ",;\t|"
HEAD_CHARACTERS = 2**22


def read_delimited(path: Path, options: ReadOptions) -> tuple[list[pa.ChunkedArray], str]:
    """The file's columns as text, from the header down, and its separator."""
    try:
        text = path.read_bytes().decode(options.encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"It cannot be read as {options.encoding} text ({error}). "
            "Name its encoding with --encoding, such as cp1252 or utf-16."
        ) from error
    if "\0" in text:
        raise InputError("It holds NUL characters. If it is text, name its encoding with --encoding.")
    n_skipped = options.skip_rows or 0
    lines = [line.decode() for line in text[:HEAD_CHARACTERS].encode().splitlines(keepends=True)]
    separator = options.separator or _find_separator(lines[n_skipped:])
    head, line_ends = _split(lines, separator, n_skipped + HEAD_ROWS)
    start = count_title_rows(head, options)
    if start >= len(head):
        return [], separator
    header_width = len(head[start])
    content = pa.py_buffer(text.encode())
    del text
    skipped_bytes = len("".join(lines[: line_ends[start]]).encode())
    columns = _parse(content.slice(skipped_bytes), separator, header_width)
    return [_unquoted(column, separator, header_width) for column in columns], separator


def _split(lines: list[str], separator: str, n_rows: int = HEAD_ROWS) -> tuple[list[list[str]], list[int]]:
    """The first rows, and how many lines come before each."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line_ends = [], [0]
    try:
        for row in islice(reader, n_rows):
            rows.append(row)
            line_ends.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"Line {line_ends[-1] + 1} cannot be split ({error}). Check its quotes.") from error
    return rows, line_ends


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts the most rows into the same number of fields."""
    if lines and lines[0].rstrip("\r\n")[:-1].lower() == "sep=":
        return lines[0][4]
    agreeing = {}
    for separator in SEPARATORS:
        widths = Counter(len(row) for row in _split(lines, separator)[0] if "".join(row).strip())
        split = [count for width, count in widths.items() if width > 1]
        if sum(split) > widths[1]:
            agreeing[separator] = max(split)
    best = [separator for separator, count in agreeing.items() if count == max(agreeing.values())]
    if len(best) > 1:
        raise InputError(f"Its fields could be separated by any of {best}. Choose one with --separator.")
    return best[0] if best else ","


def _parse(content: pa.Buffer, separator: str, width: int) -> list[pa.ChunkedArray]:
    ragged = []

    def judge(row: Any) -> str:
        if not row.text.replace(separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(position) for position in range(width)]
    try:
        return pyarrow.csv.read_csv(
            content,
            # On one thread, so that the ragged row reported is the first.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=judge),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"It cannot be split into rows ({error}). Check its quotes.") from error
        raise InputError(
            f"The header has {width} fields, but this row has {ragged[0].actual_columns}: "
            f"{ragged[0].text[:120]!r}. Mend or remove the row, or set --separator or --skip-rows."
        ) from error


def _unquoted(column: pa.ChunkedArray, separator: str, width: int) -> pa.ChunkedArray:
    """Settle the two kinds of quote that the parser passes in silence: unclosed, and after a space."""
    multiline = column.filter(pc.match_substring(column, "\n"))
    separators, breaks = pc.count_substring(multiline, separator), pc.count_substring(multiline, "\n")
    swallowed = multiline.filter(pc.greater_equal(separators, pc.multiply(pc.subtract(breaks, 1), width - 1)))
    for cell in swallowed.to_pylist():
        later_lines = cell.splitlines()[1:]
        if later_lines and later_lines[0].count(separator) == width - 1 > 0:
            raise InputError(
                f"The quote before {cell[:60]!r} takes in the rows below it. Close or remove it."
            )
    spaced = pc.starts_with(column, ' "')
    if pc.any(spaced).as_py():
        inner = pc.replace_substring(pc.replace_substring_regex(column, r'(?s)^ "(.*)"$', r"\1"), '""', '"')
        return pc.if_else(spaced, inner, column)
    return column
