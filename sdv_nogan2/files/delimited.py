"""CSV and TSV files, split into rows of text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice, pairwise

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.layout import HEAD_ROWS
from sdv_nogan2.files.options import ReadOptions, notes

SEPARATORS = ",;\t|"
_UTF_16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_COMMENT = re.compile(r"#\W")
# Read as CSV, a record of these would become the header, which the output repeats.
_MARKUP = {"JSON": r'\s*(\[\s*)?\{\s*"[^"]*"\s*:', "XML or HTML": r"(?i)\s*<(\?xml|!doctype|html|table)"}


def read_delimited(content: bytes, options: ReadOptions) -> tuple[Iterator[list[str]], str]:
    """The file's rows, and its separator."""
    encoding = "utf-16" if options.encoding == "utf-8" and content[:2] in _UTF_16_MARKS else options.encoding
    try:
        text = content.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"It is not {encoding} text ({error}). Give, say, --encoding cp1252.") from error
    if "\0" in text:
        raise InputError("It holds NUL characters. If it is text, name its encoding with --encoding.")
    for name, opening in _MARKUP.items():
        if re.match(opening, text):
            raise InputError(f"It is {name}. Save the table as CSV or, for JSON Lines, give --format jsonl.")
    lines = StringIO(text, newline="").readlines()
    below = lines[options.skip_rows :]
    separator = options.separator or _find_separator([line for line in below if line[0] != "#"] or below)
    if options.skip_rows is None:
        lines = _without_comments(lines, separator)
    return _split(lines, separator), separator


def _split(lines: list[str], separator: str) -> Iterator[list[str]]:
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for row in reader:
            if reader.line_num > start + 1:
                # A quote that is never closed would take in the rows below it.
                next(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
            start = reader.line_num
            yield row
    except csv.Error as error:
        raise InputError(f"Cannot split {lines[start][:120]!r} ({error}). Check its quotes.") from error


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts the most rows into the same number of fields."""
    if lines and lines[0].rstrip("\r\n")[:-1].lower() == "sep=":
        return lines[0][4]
    agreeing = {}
    for separator in SEPARATORS:
        # Under a wrong separator, quotes may seem to be open.
        with suppress(csv.Error):
            head = islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), HEAD_ROWS)
            widths = Counter(len(row) for row in head if "".join(row).strip())
            split = [count for width, count in widths.items() if width > 1]
            if sum(split) > widths[1]:
                agreeing[separator] = max(split)
    best = [separator for separator, count in agreeing.items() if count == max(agreeing.values())]
    if len(best) > 1:
        raise InputError(f"Its fields could be separated by any of {best}. Choose one with --separator.")
    return best[0] if best else ","


def _without_comments(lines: list[str], separator: str) -> list[str]:
    """Drop the runs of # lines just above and below the header. Rows that merely begin with # stay."""
    plain = list(islice((at for at, line in enumerate(lines) if line[0] != "#" and line.strip()), 2))
    skipped: set[int] = set()
    for above, below in pairwise([-1, *plain]):
        for at in range(above + 1, below):
            # What precedes a line that can be no row is commented out too.
            if _COMMENT.match(lines[at]) and lines[at].count(separator) != lines[plain[0]].count(separator):
                skipped.update(range(above + 1, at + 1))
    if skipped:
        notes.warning("Skipped %d lines that begin with #; --skip-rows 0 keeps them.", len(skipped))
    return [line for at, line in enumerate(lines) if at not in skipped]
