"""Find the table in rows of text: titles above it, its header, empty rows, a total below it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.options import ReadOptions, notes

HEAD_ROWS = 100
_BATCH_ROWS = 2000
Label = tuple[str, ...]

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum):?", re.IGNORECASE)
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ -]*")


def _count_title_rows(head: list[list[str]], options: ReadOptions) -> int:
    """How many rows stand above the header: those that fill half the table's width or less."""
    if options.skip_rows is not None:
        start = options.skip_rows
        return next((row for row in range(start, len(head)) if "".join(head[row]).strip()), len(head))
    filled = [[position for position, cell in enumerate(row) if cell.strip()] for row in head]
    used = sorted(set().union(*filled))
    for start, positions in enumerate(filled):
        # Writers of an index, and of merged cells above a second header row, leave names out.
        lacks_names = positions == used[1:] or (options.header_rows > 1 and positions[-1:] > used[:1])
        if positions and (2 * len(positions) > len(used) or lacks_names):
            if titles := [" ".join(row).strip() for row in head[:start] if "".join(row).strip()]:
                notes.warning("Skipped %s above the header; --skip-rows sets how many rows go.", titles)
            return start
    if used:
        raise InputError("No row looks like a header. Say how many rows stand above it with --skip-rows.")
    return len(head)


def cut_table(rows: Iterator[list[str]], options: ReadOptions) -> dict[Label, pa.ChunkedArray]:
    """Each column's trimmed cells, null where blank, under its label: one name a header row."""
    head = list(islice(rows, HEAD_ROWS + (options.skip_rows or 0)))
    del head[: _count_title_rows(head, options)]
    if not head:
        raise InputError("It is empty. Give a file with a header and at least one row.")
    grid = [column for column in _as_columns(head[0], chain(head, rows)) if column.null_count < len(column)]
    labels = _labels([column[: options.header_rows].to_pylist() for column in grid], options)
    columns = [column[options.header_rows :] for column in grid]
    n_rows = len(columns[0]) - (options.skip_footer or 0)
    if n_rows <= 0:
        raise InputError("It has a header but no rows. Give a file with at least one row.")
    table = {label: column[:n_rows] for label, column in zip(labels, columns, strict=True)}
    if options.skip_rows is None and options.header_rows == 1:
        _refuse_data_as_header(table)
    if options.skip_footer is None:
        _refuse_total_row(columns)
    return table


def _as_columns(header: list[str], rows: Iterator[list[str]]) -> list[pa.ChunkedArray]:
    # In a table of one column, an empty cell is a missing value and nothing else.
    width, is_lone, batches, n_empty = len(header), sum(map(bool, header)) == 1, [], 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        filled = [row for row in batch if any(map(str.strip, row)) or (is_lone and len(row) == width)]
        n_empty += len(batch) - len(filled)
        if ragged := next((row for row in filled if len(row) != width), None):
            raise InputError(
                f"The header has {width} fields, but this row has {len(ragged)}: {str(ragged)[:120]}. "
                "Mend or remove the row, or set --separator or --skip-rows."
            )
        cells = pc.utf8_trim_whitespace(pa.array(filled, pa.list_(pa.string())).values)
        cells = pc.if_else(pc.equal(cells, ""), None, cells)
        batches.append([cells.take(np.arange(position, len(cells), width)) for position in range(width)])
    if n_empty:
        notes.warning("Skipped %d empty rows.", n_empty)
    return list(map(pa.chunked_array, zip(*batches, strict=True)))


def _labels(headers: list[list[str | None]], options: ReadOptions) -> list[Label]:
    labels: list[Label] = []
    for position, header in enumerate(headers, start=1):
        names = [name or "" for name in header]
        if not any(names):
            if position > 1 and options.skip_rows is None:
                raise InputError(
                    f"Column {position} has no name in the header that starts with {labels[0][0]!r}. Name "
                    "it, or confirm where the header is with --skip-rows and --header-rows."
                )
            names[0] = f"column_{position}"
        elif labels and not names[0]:
            # A merged cell keeps its text in the first of the columns that it spans.
            names[0] = labels[-1][0]
        labels.append(tuple(names))
    for label, count in Counter(labels).items():
        if count > 1:
            raise InputError(
                f"{count} columns are named {' '.join(label)!r}. Rename them or, if the header has a "
                "second row, give --header-rows 2."
            )
    return labels


def _refuse_data_as_header(table: dict[Label, pa.ChunkedArray]) -> None:
    names = [name for (name,) in table]
    counted = [int(name) for name in names if name.isdecimal()]
    is_numbered = len(counted) > 2 and counted == sorted(counted)
    like_data = sum(
        bool(_NUMBER_OR_DATE.fullmatch(name) and not (is_numbered and name.isdecimal()))
        or name in column[:HEAD_ROWS].to_pylist()
        for name, column in zip(names, table.values(), strict=True)
    )
    if 2 * like_data > len(names):
        raise InputError(
            f"Its header, {names[:6]}, looks like a row of data or is repeated below. Give it one row of "
            "names, or confirm where the header is with --skip-rows."
        )


def _refuse_total_row(columns: list[pa.ChunkedArray]) -> None:
    for column in columns:
        last = column[-1].as_py()
        if last and _TOTAL.fullmatch(last) and pc.sum(pc.equal(column, last)).as_py() == 1:
            raise InputError(
                f"Its last row, marked {last!r}, looks like a total. Leave it out with --skip-footer 1, "
                "or keep it with --skip-footer 0."
            )
