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
Label = tuple[str, ...]

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum):?", re.IGNORECASE)


def count_title_rows(head: list[list[str]], options: ReadOptions) -> int:
    """How many rows stand above the header: comments, and those that fill half the table's width or less."""
    filled = [[position for position, cell in enumerate(row) if cell.strip()] for row in head]
    if not any(filled[options.skip_rows :]):
        raise InputError("It is empty. Give a file with a header and at least one row.")
    if options.skip_rows is not None:
        return next(row for row in range(options.skip_rows, len(head)) if filled[row])
    comments = list(takewhile(lambda row: row and re.match(r"#(\s|$)", row[0]), head))
    # The last of them may be a header, such as "# of cars,colour".
    first = len(comments) - bool(comments and len(comments[-1]) == len(head[-1]))
    used = sorted(set().union(*filled[first:]))
    for start, positions in enumerate(filled[first:], first):
        # Writers of an index, and of merged cells above a second header row, leave names out.
        lacks_names = positions == used[1:] or (options.n_header_rows > 1 and positions[-1:] > used[:1])
        if positions and (2 * len(positions) > len(used) or lacks_names):
            if titles := [" ".join(row).strip() for row in head[:start] if "".join(row).strip()]:
                notes.warning("Skipped %s above the header; --skip-rows sets how many rows go.", titles)
            return start
    raise InputError("No row looks like a header. Say how many rows stand above it with --skip-rows.")


def cut_table(grid: list[pa.ChunkedArray], options: ReadOptions) -> dict[Label, pa.ChunkedArray]:
    """Each column's trimmed cells, null where blank, under its label: one name a header row."""
    grid = [pc.if_else(pc.equal(cells, ""), None, cells) for cells in map(pc.utf8_trim_whitespace, grid)]
    grid = [column for column in grid if column.null_count < len(column)]
    if options.header_rows is None and looks_like_data(grid):
        raise InputError(
            f"Its first row, {[column[0].as_py() for column in grid[:6]]}, looks like data, or recurs. As a header "
            "it would be copied to the output. If the file has no header, give --header-rows 0. If that row is "
            "the header, give --header-rows 1. If the header is further down, give --skip-rows."
        )
    labels = _labels([column[: options.n_header_rows].to_pylist() for column in grid], options)
    columns = [column[options.n_header_rows :] for column in grid]
    is_filled = reduce(pc.or_, map(pc.is_valid, columns))
    # In a table of one column, an empty cell is a missing value and nothing else.
    if len(columns) > 1 and (n_empty := pc.sum(pc.invert(is_filled)).as_py()):
        notes.warning("Skipped %d empty rows.", n_empty)
        columns = [column.filter(is_filled) for column in columns]
    if (n_rows := len(columns[0]) - (options.skip_footer or 0)) <= 0:
        raise InputError("It has a header but no rows. Give a file with at least one row.")
    table = {label: column[:n_rows] for label, column in zip(labels, columns, strict=True)}
    for column in columns if options.skip_footer is None else ():
        last = column[-1].as_py()
        if last and _TOTAL.fullmatch(last) and pc.sum(pc.equal(column, last)).as_py() == 1:
            raise InputError(f"Its last row says {last!r}. Drop it with --skip-footer 1; 0 keeps it.")
    return table


def _labels(headers: list[list[str | None]], options: ReadOptions) -> list[Label]:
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
    if repeated := [" ".join(label) for label, count in Counter(labels).items() if count > 1]:
        raise InputError(f"The column names {repeated} repeat. Rename them, or give --header-rows 2.")
    return labels
