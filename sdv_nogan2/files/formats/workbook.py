"""Workbooks: those of Excel and LibreOffice are read, and .xlsx is written."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.arrow_tables import with_plain_types
from sdv_nogan2.files.formats.interface import Append
from sdv_nogan2.files.grid import from_grid
from sdv_nogan2.files.layout import HEAD_ROWS, count_title_rows
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.spelling.table import Spelling

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

# Excel's own limits.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_CHARACTERS = 32_767
EXACT_DIGITS = 15
_SHEET_NAME = re.compile(r"(?i)(?!'|history$)[^\\/?*:\[\]]{1,31}(?<!')")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# A reader would take _x0041_ for the letter A, and XML drops a carriage return.
_NEEDS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)|\r")


def read(content: bytes, options: ReadOptions, spelling: Spelling | None) -> pd.DataFrame:
    """A workbook's cells have no spelling to learn."""
    return from_grid(_as_grid(content, options), ",", options, None)


def _as_grid(content: bytes, options: ReadOptions) -> list[pa.ChunkedArray]:
    """A sheet's columns from the header down. People often store numbers as text, so all cells become text."""
    workbook = CalamineWorkbook.from_filelike(BytesIO(content))
    names = [options.sheet] if options.sheet else filled_sheets(content) or workbook.sheet_names[:1]
    if len(names) > 1 or names[0] not in workbook.sheet_names:
        raise InputError(f"It has the sheets {workbook.sheet_names}. Choose one of them with --sheet.")
    sheet = workbook.get_sheet_by_name(names[0]).to_python(skip_empty_area=False)
    decimal = options.decimal or "."
    head = [
        [_as_text(cell, decimal) for cell in row] for row in sheet[: HEAD_ROWS + (options.skip_rows or 0)]
    ]
    start = count_title_rows(head, options)
    return [_as_texts(cells, decimal) for cells in zip(*sheet[start:], strict=True)]


def filled_sheets(content: bytes) -> list[str]:
    """The names of the visible sheets that hold anything."""
    workbook = CalamineWorkbook.from_filelike(BytesIO(content))
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    return [name for name in names if len(names) == 1 or workbook.get_sheet_by_name(name).height]


def _as_texts(cells: Sequence[Any], decimal: str) -> pa.ChunkedArray:
    if timedelta in map(type, cells):
        # Among durations, one under a day is often formatted as a time of day.
        cells = [_since_midnight(cell) if isinstance(cell, time) else cell for cell in cells]
    return pa.chunked_array([[_as_text(cell, decimal) for cell in cells]], pa.string())


def _since_midnight(clock: time) -> timedelta:
    return datetime.combine(date.min, clock) - datetime.min


def _as_text(cell: Any, decimal: str) -> str:
    if isinstance(cell, timedelta):
        return str(pd.Timedelta(cell))
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer() and abs(cell) < 2**63:
        return str(int(cell))
    return repr(cell).replace(".", decimal)


def check_sheet_size(n_rows: int, n_columns: int = 0) -> None:
    if n_rows >= SHEET_ROWS or n_columns > SHEET_COLUMNS:
        raise InputError(f"A sheet holds {SHEET_ROWS - 1:,} rows by {SHEET_COLUMNS:,} columns. Write CSV.")


def check_sheet_names(names: Collection[str]) -> None:
    """Refuse a name that Excel does not allow, and two that differ only in case."""
    folded = Counter(name.lower() for name in names)
    for name in names:
        if not _SHEET_NAME.fullmatch(name) or folded[name.lower()] > 1:
            raise InputError(f"Excel allows no sheet named {name!r}. Rename the table, or write a folder.")


@contextmanager
def writer(path: Path, spelling: Spelling) -> Iterator[Append]:
    """Writes sheets in which no text becomes a formula and no long integer is rounded."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    n_rows: Counter[str] = Counter()

    def as_cell(sheet: Any, name: str, value: Any) -> Any:
        if _fits_a_cell(value):
            return value
        text = str(value)
        if len(text) > CELL_CHARACTERS or _NOT_IN_XML.search(text):
            raise InputError(f"A workbook cannot hold {text[:40]!r} in column {name!r}. Write CSV.")
        cell = WriteOnlyCell(sheet, _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text))
        cell.data_type = "s"
        return cell

    def append(title: str, table: pa.Table) -> None:
        n_rows[title] += len(table)
        check_sheet_size(n_rows[title], table.num_columns)
        rows = with_plain_types(table).to_pylist()
        if title not in workbook:
            workbook.create_sheet(title)
            rows.insert(0, {name: name for name in table.column_names})
        sheet = workbook[title]
        for row in rows:
            sheet.append([as_cell(sheet, name, value) for name, value in row.items()])

    try:
        yield append
    finally:
        # Only saving releases the scratch file that openpyxl keeps for each sheet.
        workbook.save(path)


def _fits_a_cell(value: Any) -> bool:
    """Whether Excel has a type that holds the value exactly. Anything else is written as text."""
    if isinstance(value, date):
        is_whole_milliseconds = getattr(value, "microsecond", 0) % 1000 == 0
        return getattr(value, "tzinfo", None) is None and value.year >= 1900 and is_whole_milliseconds
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int):
        return abs(value) < 10**EXACT_DIGITS
    return not isinstance(value, str)
