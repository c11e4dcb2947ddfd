"""Give columns of text their types: booleans, numbers, dates or text."""

from dataclasses import dataclass, field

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
_BOOLEANS = pa.array(["false", "true"])
# So few distinct values make sound categories, however many of them are numbers: 0, 1, 2, 3+.
_FEW_VALUES = 10
_MOSTLY = 0.8
_PROBE = 1000
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype(), pa.bool_(): pd.BooleanDtype()}


def to_series(values: pa.Array | pa.ChunkedArray) -> pd.Series:
    """A pandas column in which nulls cost integers and booleans neither their type nor their digits."""
    return values.to_pandas(types_mapper=_NULLABLE.get if values.null_count else None)


def type_columns(
    texts: dict[str, pa.ChunkedArray], options: ReadOptions, is_point_usual: bool
) -> list[pd.Series]:
    """Type each column. `is_point_usual` says that in this kind of file 1.234 is no whole number."""
    typist = _Typist(options, is_point_usual)
    typed = {}
    for name, cells in texts.items():
        try:
            typed[name] = typist.convert(name, cells)
        except _UnsettledMark:
            continue
    # Columns such as 1,234 come last, when the others have shown the file's decimal mark.
    return [typed[name] if name in typed else typist.convert(name, cells) for name, cells in texts.items()]


class _UnsettledMark(InputError):
    """A column reads as numbers under either decimal mark, and nothing yet shows which is meant."""


@dataclass
class _Typist:
    options: ReadOptions
    is_point_usual: bool
    marks_seen: dict[str, str] = field(default_factory=dict)  # decimal mark -> a column that shows it

    def convert(self, name: str, cells: pa.ChunkedArray) -> pd.Series:
        if self.options.missing:
            cells = _blank(cells, pc.is_in(cells, pa.array(self.options.missing)))
        if name in self.options.text or cells.null_count == len(cells):
            return cells.to_pandas()
        # Under a format such as %Y%m%d, digits alone are a date.
        could_be_dates = dates.in_given_format(
            cells.drop_null()[:1].combine_chunks(), self.options.date_format
        )
        plain = self._plain_numbers(name, cells) if could_be_dates is None else None
        if plain is not None:
            return to_series(plain)
        if name in self.options.labels:
            truth = _as_booleans(cells)
            return to_series(truth if truth.null_count == cells.null_count else cells)
        times = None if self.options.date_format else numbers.cast_plain(cells, (pa.timestamp("ns"),))
        if times is not None:
            return times.to_pandas()
        # From here on the work is done once for each distinct cell.
        distinct = pc.unique(cells).drop_null()
        is_mark = pc.is_in(pc.utf8_lower(distinct), _MISSING_MARKS)
        spellings = distinct.filter(pc.invert(is_mark))
        values = self._values(name, spellings, cells) if len(spellings) else None
        if values is None:
            return cells.to_pandas()
        if len(spellings) < len(distinct):
            marks = distinct.filter(is_mark).to_pylist()
            notes.warning("In column %r, read %s as missing; --text keeps a column as it is.", name, marks)
        return to_series(values.take(pc.index_in(cells, spellings)))

    def _plain_numbers(self, name: str, cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
        """The quick road, for numbers that need no judgement."""
        values = numbers.cast_plain(cells)
        if values is None or numbers.has_codes(cells):
            return None
        if pa.types.is_floating(values.type) and name not in self.options.labels:
            probe = cells[:_PROBE].drop_null()
            could_be_grouped = pc.all(numbers.are_numbers(probe, ","), min_count=0).as_py()
            if could_be_grouped or self.options.decimal == "," or pc.any(pc.is_nan(values)).as_py():
                return None
            self._see_mark(".", name)
        return values

    def _values(self, name: str, spellings: pa.Array, cells: pa.ChunkedArray) -> pa.Array | None:
        """What each distinct spelling stands for, or None for a column of text."""
        if _as_booleans(spellings[:_PROBE]).null_count == 0:
            return _as_booleans(spellings)
        times = dates.in_given_format(spellings, self.options.date_format)
        if times is None and _share(dates.look_like_dates(spellings[:_PROBE])) > 0.5:
            if not _all_fit(name, "dates", dates.look_like_dates(spellings), spellings, cells):
                return None
            times = dates.to_dates(spellings, name)
        if times is not None:
            return pa.array(times)
        could_be_numbers = _share(pc.match_substring_regex(spellings[:_PROBE], r"^\PL*\pN|(?i)^-?inf")) > 0.5
        if not could_be_numbers or numbers.has_codes(spellings):
            return None
        return self._numbers(name, spellings, cells)

    def _numbers(self, name: str, spellings: pa.Array, cells: pa.ChunkedArray) -> pa.Array | None:
        tidy, unit = numbers.tidy(spellings), ""
        if len(spellings) > _FEW_VALUES:
            tidy, unit = numbers.without_unit(tidy)
        fits = {mark: numbers.are_numbers(tidy, mark) for mark in self.options.decimal or ".,"}
        marks = [mark for mark in fits if _share(fits[mark]) == max(map(_share, fits.values()))]
        if self.options.decimal and _share(fits[marks[0]]) < 1:
            (other,) = set(".,") - set(marks)
            if _share(numbers.are_numbers(tidy, other)) == 1:
                raise InputError(
                    f"Column {name!r} has the decimal mark {other!r}, but --decimal is {marks[0]!r}. "
                    f"Change --decimal, or keep the column as it is with --text {name!r}."
                )
        if not _all_fit(name, "numbers", fits[marks[0]], spellings, cells):
            return None
        marked = tidy.filter(pc.match_substring_regex(tidy, "[.,]"))
        if len(marks) == 1:
            self._see_mark(marks[0], name)
        elif len(marked):
            marks = [self._settle_mark(name, marked)]
        if marks[0] == "," and len(marked) and self.is_point_usual and not self.options.decimal:
            notes.warning("In column %r, read commas as decimal marks; --text keeps a column as it is.", name)
        if unit:
            notes.warning("In column %r, dropped the unit %r; --text keeps a column as it is.", name, unit)
        return numbers.to_numbers(tidy, marks[0])

    def _see_mark(self, mark: str, name: str) -> None:
        self.marks_seen.setdefault(mark, name)
        if len(self.marks_seen) > 1:
            raise InputError(
                f"Column {self.marks_seen['.']!r} has decimal points and column {self.marks_seen[',']!r} "
                "decimal commas. Use one mark, or name the column that holds no numbers with --text."
            )

    def _settle_mark(self, name: str, marked: pa.Array) -> str:
        if self.marks_seen:
            return next(iter(self.marks_seen))
        if self.is_point_usual and not pc.any(pc.match_substring(marked, ",")).as_py():
            return "."
        raise _UnsettledMark(
            f"In column {name!r}, the mark in {marked[0].as_py()!r} could set off decimals or thousands. "
            "Name the decimal mark: --decimal . or --decimal ,"
        )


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


def _share(flags: pa.Array) -> float:
    return flags.true_count / len(flags)


def _blank(cells: pa.ChunkedArray, where: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(where, pa.scalar(None, pa.string()), cells)
