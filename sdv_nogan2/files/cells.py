"""Give columns of text their types: booleans, numbers, dates or text."""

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
    + ["0000-00-00", "0000-00-00 00:00:00"]
)
_DURATION = r"^-?\d{1,5} days \+?\d\d:\d\d:\d\d(\.\d+)?$"
_PERCENTAGE_RANGE_OR_WORD = r"[%<>≤≥]|\d\s*[-–+]|\pL\pL|\d\pL$"
_MOSTLY, _PROBE = 0.8, 1000
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype(), pa.bool_(): pd.BooleanDtype()}


def to_series(values: pa.Array | pa.ChunkedArray) -> pd.Series:
    """A pandas column in which nulls cost integers and booleans neither their type nor their digits."""
    return values.to_pandas(types_mapper=_NULLABLE.get if values.null_count else None)


def are_missing_marks(cells: pa.Array) -> pa.Array:
    return pc.is_in(pc.utf8_lower(cells), _MISSING_MARKS)


def type_columns(
    texts: dict[str, pa.ChunkedArray], options: ReadOptions, is_point_usual: bool
) -> tuple[dict[str, pd.Series], str]:
    """Typed columns, and the decimal mark. `is_point_usual`: in this kind of file 1.234 is no whole number."""
    if absent := [name for name in options.text if name not in texts]:
        raise InputError(f"It has no column {absent[0]!r}. Choose among {list(texts)}.")
    if missing := pa.array(options.missing):
        texts = {name: pc.if_else(pc.is_in(cells, missing), None, cells) for name, cells in texts.items()}
    columns = [_Column(name, cells, options) for name, cells in texts.items()]
    decimal = options.decimal or next(filter(None, map(_Column.shown_mark, columns)), None)
    return {one.name: to_series(one.typed(decimal, is_point_usual)) for one in columns}, decimal or "."


class _Column:
    def __init__(self, name: str, cells: pa.ChunkedArray, options: ReadOptions) -> None:
        self.name, self.cells, self.options = name, cells, options
        has_words = options.are_totals and _matching(_spellings(cells)[0], _PERCENTAGE_RANGE_OR_WORD)
        self.is_label, self.is_text = name in options.labels, name in options.text or has_words

    def shown_mark(self) -> str | None:
        """The decimal mark, if the column holds numbers under one mark only."""
        probe = self.cells[:: len(self.cells) // _PROBE + 1]
        if self.is_text or self.is_label or not pc.any(pc.match_substring_regex(probe, "[.,]")).as_py():
            return None
        tidy = numbers.tidy_amounts(_spellings(probe)[0])[0]
        point, comma = (_share(numbers.are_numbers(tidy, mark)) for mark in ".,")
        is_shown = point != comma and max(point, comma) >= _MOSTLY and not self._are_codes()
        return ("." if point > comma else ",") if is_shown else None

    def typed(self, decimal: str | None, is_point_usual: bool) -> pa.ChunkedArray:
        """`decimal` is None if nothing in the file shows it."""
        cells, formats = self.cells, self.options.date_format
        if self.is_text or cells.null_count == len(cells):
            return cells
        # What a program wrote needs no judgement, unless a format such as %Y%m%d makes digits a date.
        if not formats or dates.in_given_format(cells.drop_null()[:1].combine_chunks(), formats) is None:
            if (plain := numbers.cast_plain(cells)) is not None:
                is_sure = self.is_label or pa.types.is_integer(plain.type)
                is_sure = is_sure or (decimal == "." and not pc.any(pc.is_nan(plain)).as_py())
                if is_sure and not self._are_codes():
                    return plain
            elif not (formats or self.is_label) and (times := numbers.cast_plain(cells, ["timestamp[ns]"])):
                return times
        spellings, marks = _spellings(cells)
        values = pc.index_in(pc.utf8_lower(spellings), pa.array(["false", "true"])).cast(pa.bool_())
        if self.is_label and (marks or values.null_count) or not spellings:
            return cells
        if values.null_count and (values := self._values(spellings, decimal, is_point_usual)) is None:
            return cells
        if marks:
            self._note(f"read {marks} as missing")
        return values.take(pc.index_in(cells, spellings))

    def _note(self, change: str) -> None:
        notes.warning("In column %r, %s; --text keeps a column as it is.", self.name, change)

    def _are_codes(self) -> bool:
        return self.name not in self.options.quantities and numbers.are_codes(self.cells)

    def _values(self, spellings: pa.Array, decimal: str | None, is_point_usual: bool) -> pa.Array | None:
        """The duration, date or number that each distinct spelling stands for, or None for a column of text."""
        name, probe = self.name, spellings[:_PROBE]
        if _matching(probe, _DURATION) == 1 == _matching(spellings, _DURATION):
            return pa.array(pd.to_timedelta(spellings.to_pandas()))
        if (times := dates.in_given_format(spellings, self.options.date_format)) is not None:
            return times
        if _matching(probe, dates.SHAPE) > 0.5:
            are_dates = self._all_fit("dates", pc.match_substring_regex(spellings, dates.SHAPE), spellings)
            return dates.to_dates(spellings, name) if are_dates else None
        if _matching(probe, r"^\PL*\pN|(?i)^-?inf") <= 0.5 or self._are_codes():
            return None
        tidy, unit = numbers.tidy_amounts(spellings)
        fits = {mark: numbers.are_numbers(tidy, mark) for mark in ".,"}
        mark = decimal or max(fits, key=lambda mark: _share(fits[mark]))
        other = numbers.OTHER_MARK[mark]
        if _share(fits[mark]) < _share(fits[other]) == 1:
            raise InputError(
                f"Column {name!r} has the decimal mark {other!r}, but --decimal or another column gives {mark!r}. "
                f"Change --decimal, or keep a column that holds no numbers as it is, as with --text {name!r}."
            )
        if not unit and _are_bounds(tidy.filter(pc.invert(fits[mark]))):
            # No number stands for "<0.1". A fit reads such text as numbers among markers.
            return None
        if not self._all_fit("numbers", fits[mark], spellings):
            return None
        marked = tidy.filter(pc.match_substring_regex(tidy, "," if is_point_usual else "[.,]"))
        if marked and not decimal and _share(fits[other]) == 1:
            raise InputError(
                f"In column {name!r}, the mark in {marked[0].as_py()!r} could set off decimals or thousands. "
                "Name the decimal mark: --decimal . or --decimal ,"
            )
        if marked and mark == "," and is_point_usual and not self.options.decimal:
            self._note("read commas as decimal marks")
        if unit:
            self._note(f"dropped the unit {unit!r}")
        return numbers.to_numbers(tidy, mark)

    def _all_fit(self, kind: str, fits: pa.Array, spellings: pa.Array) -> bool:
        """True if every spelling fits, False for a column of text, and an error for a few stray cells."""
        if not (strays := spellings.filter(pc.invert(fits))):
            return True
        rows = pc.indices_nonzero(pc.is_in(self.cells, strays))
        are_slips = len(rows) == len(strays) <= (1 - _MOSTLY) * (len(self.cells) - self.cells.null_count)
        if are_slips or (len(spellings) > numbers.FEW_VALUES and _share(fits) >= _MOSTLY):
            hint = "" if (row := rows[0].as_py()) else " If that row is a header, give --header-rows 2."
            raise InputError(
                f"Column {self.name!r} holds {kind}, but data row {row + 1} has {strays[0].as_py()!r}. Mend it, "
                f"name it with --missing, or keep the column as it is with --text {self.name!r}.{hint}"
            )
        return False


def _spellings(cells: pa.ChunkedArray) -> tuple[pa.Array, list[str]]:
    """The distinct cells that hold a value, and those that mark a missing one."""
    is_mark = are_missing_marks(distinct := pc.unique(cells).drop_null())
    return distinct.filter(pc.invert(is_mark)), distinct.filter(is_mark).to_pylist()


def _are_bounds(cells: pa.Array) -> bool:
    return _matching(cells, f"^{numbers.BOUND}$") == 1


def _matching(cells: pa.Array, regex: str) -> float:
    return _share(pc.match_substring_regex(cells, regex))


def _share(flags: pa.Array) -> float:
    return flags.true_count / max(len(flags), 1)
