"""Give columns of text their types: booleans, numbers, dates or text."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import dates, numbers
from sdv_nogan2.files.options import ReadOptions, notes

# These mean "missing" among numbers, dates or booleans. Among words they are words: NA is Namibia.
_MISSING_MARKS = pa.array(
    ["na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "null", "none", "missing", "\\n", "?", ".", "-", "--"]
    + ["–", "—", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"]
)
_DURATION = r"^-?\d{1,5} days \+?\d\d:\d\d:\d\d(\.\d+)?$"
_BOOLEANS = pa.array(["false", "true"])
# So few distinct values make sound categories, however many of them are numbers: 0, 1, 2, 3+.
_FEW_VALUES = 10
_MOST_LABELS, _ROWS_PER_LABEL = 100, 5
_MOSTLY = 0.8
_PROBE = 1000
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype(), pa.bool_(): pd.BooleanDtype()}


def to_series(values: pa.Array | pa.ChunkedArray) -> pd.Series:
    """A pandas column in which nulls cost integers and booleans neither their type nor their digits."""
    return values.to_pandas(types_mapper=_NULLABLE.get if values.null_count else None)


def type_columns(
    texts: dict[str, pa.ChunkedArray], options: ReadOptions, is_point_usual: bool
) -> tuple[dict[str, pd.Series], str]:
    """Typed columns, and the decimal mark. `is_point_usual`: in this kind of file 1.234 is no whole number."""
    if options.missing:
        missing = pa.array(options.missing)
        texts = {name: pc.if_else(pc.is_in(cells, missing), None, cells) for name, cells in texts.items()}
    if options.are_totals:
        options = replace(options, text=[*options.text, *(name for name in texts if _has_words(texts[name]))])
    decimal = options.decimal or _shown_mark(texts, options)
    typist = _Typist(options, decimal, is_point_usual)
    return {name: to_series(typist.convert(name, cells)) for name, cells in texts.items()}, decimal or "."


def _has_words(cells: pa.ChunkedArray) -> bool:
    """Whether some cell has a percent sign, a range, a multiple or a word, other than for a missing value."""
    distinct = pc.unique(cells).drop_null()
    distinct = distinct.filter(pc.invert(are_missing_marks(distinct)))
    return bool(pc.any(pc.match_substring_regex(distinct, r"[%<>≤≥]|\d\s*[-–+]|\pL\pL|\d\pL$")).as_py())


def _shown_mark(texts: dict[str, pa.ChunkedArray], options: ReadOptions) -> str | None:
    """The decimal mark of the first column that holds numbers under one mark only."""
    for name, cells in texts.items():
        if name not in (*options.text, *options.labels):
            probe = pc.unique(cells[:: len(cells) // _PROBE + 1]).drop_null()
            tidy = _tidied(probe.filter(pc.invert(are_missing_marks(probe))))[0]
            point, comma = (_share(numbers.are_numbers(tidy, mark)) for mark in ".,")
            if point != comma and max(point, comma) >= _MOSTLY and not _are_codes(name, cells, options):
                return "." if point > comma else ","
    return None


def _are_codes(name: str, cells: pa.ChunkedArray, options: ReadOptions) -> bool:
    """Whether numbers would lose what tells the cells apart."""
    labels = pc.unique(cells[:_PROBE]).drop_null()
    are_few = len(labels) <= min(_MOST_LABELS, len(cells) / _ROWS_PER_LABEL)
    would_lose = numbers.has_codes(cells) or (are_few and numbers.need_trailing_zeros(labels))
    return would_lose and name not in options.quantities


@dataclass
class _Typist:
    options: ReadOptions
    decimal: str | None  # None if nothing in the file shows it
    is_point_usual: bool

    def convert(self, name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        if name in self.options.text or cells.null_count == len(cells):
            return cells
        if (plain := self._plain_values(name, cells)) is not None:
            return plain
        if name in self.options.labels:
            truth = _as_booleans(cells)
            return truth if truth.null_count == cells.null_count else cells
        # From here on the work is done once for each distinct cell.
        distinct = pc.unique(cells).drop_null()
        is_mark = are_missing_marks(distinct)
        spellings = distinct.filter(pc.invert(is_mark))
        values = self._values(name, spellings, cells) if len(spellings) else None
        if values is None:
            return cells
        if marks := distinct.filter(is_mark).to_pylist():
            notes.warning("In column %r, read %s as missing; --text keeps a column as it is.", name, marks)
        return values.take(pc.index_in(cells, spellings))

    def _plain_values(self, name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
        """The quick road, for numbers and times that need no judgement."""
        is_label, formats = name in self.options.labels, self.options.date_format
        # Under a format such as %Y%m%d, digits alone are a date.
        if dates.in_given_format(cells.drop_null()[:1].combine_chunks(), formats) is not None:
            return None
        if (values := numbers.cast_plain(cells)) is None:
            return None if formats or is_label else numbers.cast_plain(cells, (pa.timestamp("ns"),))
        is_sure = is_label or pa.types.is_integer(values.type)
        is_sure = is_sure or (self.decimal == "." and not pc.any(pc.is_nan(values)).as_py())
        return values if is_sure and not _are_codes(name, cells, self.options) else None

    def _values(self, name: str, spellings: pa.Array, cells: pa.ChunkedArray) -> pa.Array | None:
        """What each distinct spelling stands for, or None for a column of text."""
        if (truth := _as_booleans(spellings)).null_count == 0:
            return truth
        if _share(pc.match_substring_regex(spellings, _DURATION)) == 1:
            return pa.array(pd.to_timedelta(spellings.to_pandas()))
        times = dates.in_given_format(spellings, self.options.date_format)
        if times is None and _share(dates.look_like_dates(spellings[:_PROBE])) > 0.5:
            if not _all_fit(name, "dates", dates.look_like_dates(spellings), spellings, cells):
                return None
            times = dates.to_dates(spellings, name)
        if times is not None:
            return pa.array(times)
        could_be_numbers = _share(pc.match_substring_regex(spellings[:_PROBE], r"^\PL*\pN|(?i)^-?inf")) > 0.5
        if not could_be_numbers or _are_codes(name, cells, self.options):
            return None
        return self._numbers(name, spellings, cells)

    def _numbers(self, name: str, spellings: pa.Array, cells: pa.ChunkedArray) -> pa.Array | None:
        tidy, unit = _tidied(spellings)
        fits = {mark: numbers.are_numbers(tidy, mark) for mark in ".,"}
        mark = self.decimal or max(fits, key=lambda mark: _share(fits[mark]))
        other = numbers.OTHER_MARK[mark]
        if _share(fits[mark]) < _share(fits[other]) == 1:
            raise InputError(
                f"Column {name!r} has the decimal mark {other!r}, but --decimal or another column gives {mark!r}. "
                f"Change --decimal, or keep a column that holds no numbers as it is, as with --text {name!r}."
            )
        if not _all_fit(name, "numbers", fits[mark], spellings, cells):
            return None
        marked = tidy.filter(pc.match_substring_regex(tidy, "," if self.is_point_usual else "[.,]"))
        if len(marked) and not self.decimal and _share(fits[other]) == 1:
            raise InputError(
                f"In column {name!r}, the mark in {marked[0].as_py()!r} could set off decimals or thousands. "
                "Name the decimal mark: --decimal . or --decimal ,"
            )
        if len(marked) and mark == "," and self.is_point_usual and not self.options.decimal:
            notes.warning("In column %r, read commas as decimal marks; --text keeps a column as it is.", name)
        if unit:
            notes.warning("In column %r, dropped the unit %r; --text keeps a column as it is.", name, unit)
        return numbers.to_numbers(tidy, mark)


def _tidied(spellings: pa.Array) -> tuple[pa.Array, str]:
    """Plain digits, and the unit that they lost. A few values, such as 36 months and 60 months, keep theirs."""
    tidy = numbers.tidy(spellings)
    return numbers.without_unit(tidy) if len(spellings) > _FEW_VALUES else (tidy, "")


def _all_fit(name: str, kind: str, fits: pa.Array, spellings: pa.Array, cells: pa.ChunkedArray) -> bool:
    """True if every spelling fits, False for a column of text, and an error for a few stray cells."""
    if _share(fits) == 1:
        return True
    strays = spellings.filter(pc.invert(fits))
    is_stray = pc.is_in(cells, strays)
    n_strays = pc.sum(is_stray).as_py()
    are_slips = n_strays == len(strays) and n_strays <= (1 - _MOSTLY) * (len(cells) - cells.null_count)
    if are_slips or (len(spellings) > _FEW_VALUES and _share(fits) >= _MOSTLY):
        row = int(np.argmax(is_stray.to_numpy()))
        second_header = " If that row belongs to the header, give --header-rows 2." if row == 0 else ""
        raise InputError(
            f"Column {name!r} holds {kind}, but data row {row + 1} has {strays[0].as_py()!r}. Mend it, name "
            f"it with --missing, or keep the column as it is with --text {name!r}.{second_header}"
        )
    return False


def _as_booleans(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Null where a cell is neither true nor false."""
    return pc.index_in(pc.utf8_lower(cells), _BOOLEANS).cast(pa.bool_())


def are_missing_marks(cells: pa.Array) -> pa.Array:
    return pc.is_in(pc.utf8_lower(cells), _MISSING_MARKS)


def _share(flags: pa.Array) -> float:
    return flags.true_count / max(len(flags), 1)
