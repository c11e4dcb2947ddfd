"""Find the table in a grid of text: titles above it, its header, empty rows, a total below it."""

import re
from collections import Counter
from functools import reduce
from itertools import takewhile

import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.headings import looks_like_data
from sdv_nogan2.files.options import ReadOptions, notes

HEAD_ROWS = 100
"""The header is looked for among so many rows."""

Label = tuple[str, ...]
"""A column's name in each header row."""

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum):?", re.IGNORECASE)


def count_title_rows(head: list[list[str]], options: ReadOptions) -> int:
    """How many rows stand above the header: comments, and those that fill half the table's width or less."""
    filled = [_filled_positions(row) for row in head]
    if not any(filled[options.skip_rows :]):
        raise InputError("It is empty. Give a file with a header and at least one row.")
    if options.skip_rows is not None:
        return next(row for row in range(options.skip_rows, len(head)) if filled[row])
    n_comments = _count_comments(head)
    start = n_comments + _find_header(filled[n_comments:], options.n_header_rows)
    titles = [" ".join(head[row]).strip() for row in range(start) if filled[row]]
    if titles:
        notes.warning("Skipped %s above the header; --skip-rows sets how many rows go.", titles)
    return start


def _filled_positions(row: list[str]) -> list[int]:
    return [position for position, cell in enumerate(row) if cell.strip()]


def _count_comments(head: list[list[str]]) -> int:
    comments = list(takewhile(lambda row: row and re.match(r"#(\s|$)", row[0]), head))
    # The last of them may be a header, such as "# of cars,colour".
    if comments and len(comments[-1]) == len(head[-1]):
        return len(comments) - 1
    return len(comments)


def _find_header(filled: list[list[int]], n_header_rows: int) -> int:
    """The first row that is wide enough, from the positions that each row fills."""
    used = sorted(set().union(*filled))
    for row, positions in enumerate(filled):
        if not positions:
            continue
        is_wide = 2 * len(positions) > len(used)
        lacks_name_of_index = positions == used[1:]
        has_merged_cells = n_header_rows > 1 and positions[-1] > used[0]
        if is_wide or lacks_name_of_index or has_merged_cells:
            return row
    raise InputError("No row looks like a header. Say how many rows stand above it with --skip-rows.")


def cut_table(grid: list[pa.ChunkedArray], options: ReadOptions) -> dict[Label, pa.ChunkedArray]:
    """Each column's trimmed cells, null where blank, under its label."""
    grid = [column for column in map(_trimmed, grid) if column.null_count < len(column)]
    if options.header_rows is None and looks_like_data(grid):
        raise InputError(
            f"Its first row, {[column[0].as_py() for column in grid[:6]]}, looks like data, or recurs. As a header "
            "it would be copied to the output. If the file has no header, give --header-rows 0. If that row is "
            "the header, give --header-rows 1. If the header is further down, give --skip-rows."
        )
    labels = _labels([column[: options.n_header_rows].to_pylist() for column in grid], options)
    columns = _without_empty_rows([column[options.n_header_rows :] for column in grid])
    n_rows = len(columns[0]) - (options.skip_footer or 0)
    if n_rows <= 0:
        raise InputError("It has a header but no rows. Give a file with at least one row.")
    if options.skip_footer is None:
        _refuse_total_row(columns)
    return {label: column[:n_rows] for label, column in zip(labels, columns, strict=True)}


def _trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _without_empty_rows(columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    # In a table of one column, an empty cell is a missing value and nothing else.
    if len(columns) == 1:
        return columns
    is_filled = reduce(pc.or_, map(pc.is_valid, columns))
    n_empty = pc.sum(pc.invert(is_filled)).as_py()
    if not n_empty:
        return columns
    notes.warning("Skipped %d empty rows.", n_empty)
    return [column.filter(is_filled) for column in columns]


def _refuse_total_row(columns: list[pa.ChunkedArray]) -> None:
    """Refuse a last row that says "Total" where no other row does."""
    for column in columns:
        last = column[-1].as_py()
        if last and _TOTAL.fullmatch(last) and pc.sum(pc.equal(column, last)).as_py() == 1:
            raise InputError(f"Its last row says {last!r}. Drop it with --skip-footer 1; 0 keeps it.")


def _labels(headers: list[list[str | None]], options: ReadOptions) -> list[Label]:
    """A distinct label for each column, from its cells in the header rows."""
    labels: list[Label] = []
    for position, header in enumerate(headers, start=1):
        if header and not any(header) and position > 1 and options.skip_rows is None:
            raise InputError(
                f"Column {position} has no name in the header that starts with {labels[0][0]!r}. Name "
                "it, or confirm where the header is with --skip-rows and --header-rows."
            )
        if not any(header):
            top = f"column_{position}"
        elif not header[0] and labels:
            # A merged cell keeps its text in the first of the columns that it spans.
            top = labels[-1][0]
        else:
            top = header[0] or ""
        labels.append((top, *(name or "" for name in header[1:])))
    repeated = [" ".join(label) for label, count in Counter(labels).items() if count > 1]
    if repeated:
        raise InputError(f"The column names {repeated} repeat. Rename them, or give --header-rows 2.")
    return labels
