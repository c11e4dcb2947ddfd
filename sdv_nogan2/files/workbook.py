"""Excel workbooks, in and out."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from io import BytesIO
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.options import ReadOptions

SHEET_ROWS, SHEET_COLUMNS = 1_048_576, 16_384
CELL_CHARACTERS, EXACT_DIGITS = 32_767, 15


def read_workbook(content: bytes, options: ReadOptions) -> Iterator[list[str]]:
    """The sheet's rows. People store numbers and dates as text as often as not, so all cells become text."""
    with _opened(content) as workbook:
        sheet = workbook.get_sheet_by_name(_sheet_name(workbook, options.sheet))
    decimal = options.decimal or "."
    return ([_as_text(cell, decimal) for cell in row] for row in sheet.to_python(skip_empty_area=False))


def filled_sheets(content: bytes) -> list[str]:
    """The names of the visible sheets that hold anything."""
    with _opened(content) as workbook:
        return _filled(workbook)


@contextmanager
def _opened(content: bytes) -> Iterator[CalamineWorkbook]:
    try:
        yield CalamineWorkbook.from_filelike(BytesIO(content))
    except CalamineError as error:
        raise InputError(f"It is not a readable workbook ({error}). Save it again as .xlsx.") from error


def _filled(workbook: CalamineWorkbook) -> list[str]:
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    return [name for name in names if len(names) == 1 or workbook.get_sheet_by_name(name).height]


def _sheet_name(workbook: CalamineWorkbook, wanted: str | None) -> str:
    if wanted not in (None, *workbook.sheet_names):
        raise InputError(f"It has no sheet {wanted!r}. Give --sheet one of {workbook.sheet_names}.")
    if wanted is not None:
        return wanted
    if len(filled := _filled(workbook)) > 1:
        raise InputError(f"It has several sheets, {filled}. Choose one with --sheet.")
    return (filled or workbook.sheet_names)[0]


def _as_text(cell: Any, decimal: str) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return str(int(cell)) if cell.is_integer() and abs(cell) < 2**63 else repr(cell).replace(".", decimal)


def check_sheet_size(n_rows: int, n_columns: int) -> None:
    if n_rows >= SHEET_ROWS or n_columns > SHEET_COLUMNS:
        raise InputError(f"A sheet holds {SHEET_ROWS - 1:,} rows by {SHEET_COLUMNS:,} columns. Write CSV.")


def check_sheet_names(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if not re.fullmatch(r"(?!')[^\\/?*:\[\]]{1,31}(?<!')", name) or name.lower() in seen:
            raise InputError(
                f"Excel allows no sheet named {name!r} here. Rename the table, or write a folder."
            )
        seen.add(name.lower())


def write_workbook(sheets: Mapping[str, Iterator[pa.Table]], path: Path) -> None:
    """Write sheets in which no text becomes a formula and no long integer is rounded."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    workbook = Workbook(write_only=True)

    def as_cell(name: str, value: Any) -> Any:
        if _fits_a_cell(value):
            return value
        text = str(value)
        if len(text) > CELL_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text):
            raise InputError(f"A workbook cannot hold {text[:40]!r} in column {name!r}. Write CSV.")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        return cell

    try:
        for title, tables in sheets.items():
            sheet, n_rows = workbook.create_sheet(title), 0
            for number, table in enumerate(tables):
                names, n_rows = table.column_names, n_rows + len(table)
                check_sheet_size(n_rows, len(names))
                if number == 0:
                    sheet.append([as_cell(name, name) for name in names])
                for row in zip(*(column.to_pylist() for column in table.columns), strict=True):
                    sheet.append([as_cell(name, value) for name, value in zip(names, row, strict=True)])
    finally:
        # Only saving releases the scratch file that openpyxl keeps for each sheet.
        workbook.save(path)


def _fits_a_cell(value: Any) -> bool:
    """Whether Excel has a type that holds the value exactly. Anything else is written as text."""
    if isinstance(value, date):
        return getattr(value, "tzinfo", None) is None and value.year >= 1900
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int):
        return abs(value) < 10**EXACT_DIGITS
    return not isinstance(value, str | bytes)
