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
_PERCENTAGE_RANGE_OR_WORD = r"[%<>≤≥±]|\d\s*[-–+*]|\pL\pL|\d\s*[(\[]?\pL[)\]]?$"
_SUPPRESSION_MARK = r"^[^\pL\pN]*[cdfnsxzCDFNSXZ]?[^\pL\pN]*$"
_AMOUNT = r"^[<>≤≥ ]*[\d.,]+[\d.,%±* ]*\pL{0,3}$"
_NUMBER_START = r"^\PL*\pN|(?i)^-?inf"
_BOOLEANS = pa.array(["false", "true"])
_MOSTLY = 0.8
"""A column in which this share of the cells are of one type has that type, and its other cells are slips."""

_N_PROBED = 1000
"""So many cells are looked at for a type before all are."""

_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype(), pa.bool_(): pd.BooleanDtype()}


def to_series(values: pa.Array | pa.ChunkedArray) -> pd.Series:
    """A pandas column in which nulls cost integers and booleans neither their type nor their digits."""
    return values.to_pandas(types_mapper=_NULLABLE.get if values.null_count else None)


def are_missing_marks(cells: pa.Array) -> pa.Array:
    """Which cells spell a missing value, such as "NA" or "#DIV/0!"."""
    return pc.is_in(pc.utf8_lower(cells), _MISSING_MARKS)


def type_columns(
    texts: dict[str, pa.ChunkedArray], options: ReadOptions, is_point_usual: bool
) -> tuple[dict[str, pd.Series], str]:
    """Typed columns, and the decimal mark. `is_point_usual`: in this kind of file 1.234 is no whole number."""
    for name in options.text:
        if name not in texts:
            raise InputError(f"It has no column {name!r}. Choose among {list(texts)}.")
    if options.missing:
        missing = pa.array(options.missing)
        texts = {name: pc.if_else(pc.is_in(cells, missing), None, cells) for name, cells in texts.items()}
    columns = [_TextColumn(name, cells, options, is_point_usual) for name, cells in texts.items()]
    shown_marks = filter(None, (column.shown_mark() for column in columns))
    decimal = options.decimal or next(shown_marks, None)
    return {column.name: to_series(column.typed(decimal)) for column in columns}, decimal or "."


class _TextColumn:
    """One column's cells. Each distinct cell, a *spelling*, is read once."""

    def __init__(self, name: str, cells: pa.ChunkedArray, options: ReadOptions, is_point_usual: bool) -> None:
        self.name = name
        self.cells = cells
        self.options = options
        self.is_point_usual = is_point_usual
        self.is_label = name in options.labels
        self.is_text = name in options.text
        if options.are_totals and _matching(_spellings(cells)[0], _PERCENTAGE_RANGE_OR_WORD):
            self.is_text = True
        elif options.are_totals and not self.is_text and _matching(_spellings(cells)[0], r"\d"):
            self.cells = pc.if_else(pc.match_substring_regex(cells, _SUPPRESSION_MARK), None, cells)

    def shown_mark(self) -> str | None:
        """The decimal mark, if the column holds numbers under one mark only."""
        probe = self.cells[:: len(self.cells) // _N_PROBED + 1]
        if self.is_text or self.is_label or not pc.any(pc.match_substring_regex(probe, "[.,]")).as_py():
            return None
        tidy, _ = numbers.tidy_amounts(_spellings(probe)[0])
        with_point = _share(numbers.are_numbers(tidy, "."))
        with_comma = _share(numbers.are_numbers(tidy, ","))
        if with_point == with_comma or max(with_point, with_comma) < _MOSTLY or self._are_codes():
            return None
        return "." if with_point > with_comma else ","

    def typed(self, decimal: str | None) -> pa.ChunkedArray:
        """The column in its type, which may be text. `decimal` is None if nothing in the file shows it."""
        if self.is_text and self.options.are_totals and decimal == "," and self.name not in self.options.text:
            # Amounts that stay text are read later, with a point for the decimal mark.
            plain = pc.replace_substring(pc.replace_substring(self.cells, ".", ""), ",", ".")
            return pc.if_else(pc.match_substring_regex(self.cells, _AMOUNT), plain, self.cells)
        if self.is_text or self.cells.null_count == len(self.cells):
            return self.cells
        plain = self._as_a_program_wrote(decimal)
        if plain is not None:
            return plain

        spellings, marks = _spellings(self.cells)
        if len(spellings) == 0 or (self.is_label and marks):
            return self.cells
        values = _as_booleans(spellings)
        if values is None and not self.is_label:
            values = self._as_quantities(spellings, decimal)
        if values is None:
            return self.cells
        if marks:
            self._note(f"read {marks} as missing")
        return values.take(pc.index_in(self.cells, spellings))

    def _as_a_program_wrote(self, decimal: str | None) -> pa.ChunkedArray | None:
        """Plain numbers or ISO 8601 times, which need no judgement. None for anything else."""
        formats = self.options.date_format
        if formats:
            # A format such as %Y%m%d makes digits a date.
            first = self.cells.drop_null()[:1].combine_chunks()
            if dates.in_given_format(first, formats) is not None:
                return None
        plain = numbers.cast_plain(self.cells)
        if plain is None:
            if formats or self.is_label:
                return None
            return numbers.cast_plain(self.cells, ["timestamp[ns]"])
        is_sure = self.is_label or pa.types.is_integer(plain.type)
        if not is_sure and decimal == ".":
            is_sure = not pc.any(pc.is_nan(plain)).as_py()
        return plain if is_sure and not self._are_codes() else None

    def _as_quantities(self, spellings: pa.Array, decimal: str | None) -> pa.Array | None:
        """The duration, date or number that each spelling stands for, or None for a column of text."""
        probe = spellings[:_N_PROBED]
        if _matching(probe, _DURATION) == 1 and _matching(spellings, _DURATION) == 1:
            return pa.array(pd.to_timedelta(spellings.to_pandas()))
        times = dates.in_given_format(spellings, self.options.date_format)
        if times is not None:
            return times
        if _matching(probe, dates.SHAPE) > 0.5:
            if self._all_fit("dates", pc.match_substring_regex(spellings, dates.SHAPE), spellings):
                return dates.to_dates(spellings, self.name)
            return None
        if _matching(probe, _NUMBER_START) > 0.5 and not self._are_codes():
            return self._as_numbers(spellings, decimal)
        return None

    def _as_numbers(self, spellings: pa.Array, decimal: str | None) -> pa.Array | None:
        """The number that each spelling stands for, or None for a column of text."""
        tidy, unit = numbers.tidy_amounts(spellings)
        fits = {mark: numbers.are_numbers(tidy, mark) for mark in ".,"}
        mark = decimal or max(fits, key=lambda mark: _share(fits[mark]))
        other = numbers.OTHER_MARK[mark]
        all_fit_other = _share(fits[other]) == 1
        if all_fit_other and _share(fits[mark]) < 1:
            raise InputError(
                f"Column {self.name!r} has the decimal mark {other!r}, but --decimal or another column gives "
                f"{mark!r}. Change --decimal, or keep a column that holds no numbers as it is, as with --text "
                f"{self.name!r}."
            )
        if not unit and _are_bounds(tidy.filter(pc.invert(fits[mark]))):
            # No number stands for "<0.1". A fit reads such text as numbers among markers.
            return None
        if not self._all_fit("numbers", fits[mark], spellings):
            return None
        # Among totals, "4,901" is a count, as it is in Python.
        is_count = self.options.are_totals and self.is_point_usual
        self._check_mark(tidy, mark, is_guess=all_fit_other and not decimal and not is_count)
        if unit:
            self._note(f"dropped the unit {unit!r}")
        return numbers.to_numbers(tidy, mark)

    def _check_mark(self, tidy: pa.Array, mark: str, is_guess: bool) -> None:
        """Refuse to guess a decimal mark that would change a value, and note one that is unusual."""
        doubtful_marks = "," if self.is_point_usual else "[.,]"
        doubtful = tidy.filter(pc.match_substring_regex(tidy, doubtful_marks))
        if len(doubtful) == 0:
            return
        if is_guess:
            raise InputError(
                f"In column {self.name!r}, the mark in {doubtful[0].as_py()!r} could set off decimals or thousands. "
                "Name the decimal mark: --decimal . or --decimal ,"
            )
        if mark == "," and self.is_point_usual and not self.options.decimal:
            self._note("read commas as decimal marks")

    def _all_fit(self, kind: str, fits: pa.Array, spellings: pa.Array) -> bool:
        """True if every spelling fits, False for a column of text, and an error for a few stray cells."""
        strays = spellings.filter(pc.invert(fits))
        if len(strays) == 0:
            return True
        rows = pc.indices_nonzero(pc.is_in(self.cells, strays))
        n_present = len(self.cells) - self.cells.null_count
        are_lone_slips = len(rows) == len(strays) and len(rows) <= (1 - _MOSTLY) * n_present
        most_spellings_fit = len(spellings) > numbers.FEW_VALUES and _share(fits) >= _MOSTLY
        if not are_lone_slips and not most_spellings_fit:
            return False
        row = rows[0].as_py()
        message = (
            f"Column {self.name!r} holds {kind}, but data row {row + 1} has {strays[0].as_py()!r}. Mend it, "
            f"name it with --missing, or keep the column as it is with --text {self.name!r}."
        )
        if row == 0:
            message += " If that row is a header, give --header-rows 2."
        raise InputError(message)

    def _are_codes(self) -> bool:
        return self.name not in self.options.quantities and numbers.are_codes(self.cells)

    def _note(self, change: str) -> None:
        notes.warning("In column %r, %s; --text keeps a column as it is.", self.name, change)


def _as_booleans(spellings: pa.Array) -> pa.Array | None:
    values = pc.index_in(pc.utf8_lower(spellings), _BOOLEANS).cast(pa.bool_())
    return None if values.null_count else values


def _spellings(cells: pa.ChunkedArray) -> tuple[pa.Array, list[str]]:
    """The distinct cells that hold a value, and those that mark a missing one."""
    distinct = pc.unique(cells).drop_null()
    is_mark = are_missing_marks(distinct)
    return distinct.filter(pc.invert(is_mark)), distinct.filter(is_mark).to_pylist()


def _are_bounds(cells: pa.Array) -> bool:
    return _matching(cells, f"^{numbers.BOUND}$") == 1


def _matching(cells: pa.Array, regex: str) -> float:
    """The share of the cells in which `regex` is found."""
    return _share(pc.match_substring_regex(cells, regex))


def _share(flags: pa.Array) -> float:
    return flags.true_count / max(len(flags), 1)
