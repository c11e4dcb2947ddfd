"""Make a table meet its constraints. The model keeps most by itself, so only a few rows need mending.

Such a row takes the offending cells of another drawn row, or has a number or a code moved on. One that cannot be
mended is dropped, and if many cannot, the constraint is named in an error.
"""

import sqlite3
import string
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.common.database_schema import ColumnSchema, TableSchema
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.related.reduction.cells import holds_text
from sdv_nogan2.model.related.reduction.sql_conditions import columns_in, evaluate, in_sqlite

_TRIES = 6
_VACANCY_TRIES = 12
_MOST_TESTED = 5000
_MOST_DROPPED = 0.25


class RowCondition(NamedTuple):
    name: str
    columns: tuple[str, ...]
    sql: str | None = None  # without any, the column must not be null

    def is_broken(self, frame: pd.DataFrame) -> np.ndarray:
        if self.sql is None:
            return frame[self.columns[0]].isna().to_numpy()
        return evaluate(self.sql, frame) == 0


class Distinctness(NamedTuple):
    columns: tuple[str, ...]
    where: str | None
    ignores_case: bool
    spans_chunks: bool  # none of its columns is new in each chunk

    @property
    def name(self) -> str:
        return f"UNIQUE ({', '.join(self.columns)})"

    def covered(self, frame: pd.DataFrame) -> np.ndarray:
        is_covered = frame[list(self.columns)].notna().all(axis=1).to_numpy()
        return is_covered & (evaluate(self.where, frame) == 1) if self.where else is_covered

    def hashes(self, frame: pd.DataFrame) -> np.ndarray:
        keys = frame[list(self.columns)]
        if self.ignores_case:
            keys = keys.apply(lambda values: values.str.lower() if holds_text(values) else values)
        return pd.util.hash_pandas_object(keys, index=False).to_numpy()

    def repeats(self, frame: pd.DataFrame, earlier: np.ndarray) -> np.ndarray:
        """`earlier` are the sorted hashes of other chunks."""
        rows = np.flatnonzero(self.covered(frame))
        hashes = self.hashes(frame)[rows]
        is_repeat = np.zeros(len(frame), bool)
        is_repeat[rows] = pd.Index(hashes).duplicated()
        is_repeat[rows] |= np.searchsorted(earlier, hashes) < np.searchsorted(earlier, hashes, "right")
        return is_repeat


Seen = dict[tuple[str, Distinctness], np.ndarray]
"""By table and constraint, the sorted hashes of what earlier chunks held."""


@dataclass(frozen=True, eq=False)
class Guarantees:
    table: str
    sized: list[ColumnSchema]  # those with a length, a precision or a number of bits
    conditions: list[RowCondition]
    distinct: list[Distinctness]
    codes: list[str]  # text that is made up, and so may be changed at will

    @classmethod
    def learn(
        cls, real: pd.DataFrame, schema: TableSchema, codes: Collection[str], fresh: Collection[str]
    ) -> "Guarantees":
        """Of the constraints that the real rows can be shown to meet. `fresh` columns are new in each chunk."""
        names = [column.name for column in schema.columns]
        conditions = [
            RowCondition(f"{one.name} NOT NULL", (one.name,)) for one in schema.columns if one.not_null
        ]
        for check in schema.checks:
            sql = in_sqlite(check.sql)
            if _can_evaluate(sql, real) and not (evaluate(sql, real.head(_MOST_TESTED)) == 0).any():
                conditions.append(
                    RowCondition(check.name or f"CHECK ({check.sql})", tuple(columns_in(sql, names)), sql)
                )

        distinct = []
        for key in schema.unique_keys:
            where = in_sqlite(key.where) if key.where else None
            if where and not _can_evaluate(where, real):
                where = None
            spans_chunks = set(key.columns).isdisjoint(fresh)
            options = (Distinctness(tuple(key.columns), where, case, spans_chunks) for case in (True, False))
            if met := next(
                (one for one in options if not one.repeats(real, np.empty(0, np.uint64)).any()), None
            ):
                distinct.append(met)
        sized = [one for one in schema.columns if one.length or one.precision or one.bits]
        return cls(schema.name, sized, conditions, distinct, list(codes))


def _can_evaluate(sql: str, real: pd.DataFrame) -> bool:
    try:
        evaluate(sql, real.head(_MOST_TESTED))
    except sqlite3.Error:
        return False
    return True


class Mender:
    """Changes `frame` in place.

    `bundles` has, for a foreign key's column, all the columns that change with it. `given` columns never change.
    """

    def __init__(
        self,
        guarantees: Guarantees,
        frame: pd.DataFrame,
        bundles: Mapping[str, list[str]],
        given: Collection[str],
        rng: np.random.Generator,
    ) -> None:
        self._guarantees = guarantees
        self._frame = frame
        self._bundles = bundles
        self._given = given
        self._rng = rng

    def mend(self, is_kept: np.ndarray, seen: Seen) -> np.ndarray:
        """Returns which rows are still kept."""
        for column in self._guarantees.sized:
            if column.name not in self._bundles and column.name not in self._given:
                self._frame[column.name] = _within_size(self._frame[column.name], column)
        for condition in self._guarantees.conditions:
            is_kept = is_kept & ~self._meet(condition, is_kept)
        # Mending one may have broken another.
        for distinctness in self._guarantees.distinct * min(len(self._guarantees.distinct), 2):
            earlier = seen.get((self._guarantees.table, distinctness), np.empty(0, np.uint64))
            is_kept = is_kept & ~self._part(distinctness, earlier, is_kept)
        for distinctness in self._guarantees.distinct:
            place = self._guarantees.table, distinctness
            earlier = seen.get(place, np.empty(0, np.uint64))
            is_kept = is_kept & ~self._repeats(distinctness, earlier, is_kept)
            if distinctness.spans_chunks:
                hashes = distinctness.hashes(self._frame)[is_kept & distinctness.covered(self._frame)]
                seen[place] = np.sort(np.r_[earlier, hashes], kind="stable")
        return is_kept

    def _meet(self, condition: RowCondition, is_kept: np.ndarray) -> np.ndarray:
        """Returns the rows that still break it."""
        is_broken = condition.is_broken(self._frame) & is_kept
        donors = np.flatnonzero(~is_broken & is_kept)
        movers = self._movers(condition.columns)
        everything = list(dict.fromkeys(column for mover in movers for column in mover))
        for mover in movers * _TRIES + [everything] * _TRIES:
            rows = np.flatnonzero(is_broken)
            if not len(rows) or not len(donors):
                break
            is_broken[self._adopt(rows, self._borrowed(rows, mover, donors), mover, condition)] = False
        self._check_loss(condition.name, condition.columns, is_broken)
        return is_broken

    def _part(self, distinctness: Distinctness, earlier: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
        """Returns the rows that still repeat another."""
        is_repeat = self._repeats(distinctness, earlier, is_kept)
        columns = [*distinctness.columns, *columns_in(distinctness.where or "", list(self._frame))]
        is_repeat = self._fill_vacancies(distinctness, earlier, is_kept, is_repeat)
        for mover, attempt in self._attempts(columns):
            rows = np.flatnonzero(is_repeat)
            if not len(rows):
                break
            if (
                mover[0] in distinctness.columns
                and mover[0] not in self._bundles
                and self._can_move_on(mover[0])
            ):
                varied = self._frame.take(rows)
                varied[mover[0]] = self._moved_on(mover[0], rows, distinctness, attempt)
            else:
                varied = self._borrowed(rows, mover, np.flatnonzero(is_kept))
            is_new = ~np.isin(distinctness.hashes(varied), distinctness.hashes(self._frame))
            is_new |= ~distinctness.covered(varied)
            self._adopt(rows[is_new], varied[is_new], mover)
            is_repeat = self._repeats(distinctness, earlier, is_kept)
        # Two tables have only so many pairs of rows to link.
        if not self._bundles.keys() >= set(distinctness.columns) or not set(columns).isdisjoint(self._given):
            self._check_loss(distinctness.name, distinctness.columns, is_repeat)
        return is_repeat

    def _fill_vacancies(
        self, distinctness: Distinctness, earlier: np.ndarray, is_kept: np.ndarray, is_repeat: np.ndarray
    ) -> np.ndarray:
        """A key of several modelled columns, as a date's parts are, first takes a free combination of drawn values.

        Returns the rows that still repeat another.
        """
        own = self._modelled(distinctness.columns)
        donors = np.flatnonzero(is_kept)
        for attempt in range(_VACANCY_TRIES if len(own) > 1 else 0):
            rows = np.flatnonzero(is_repeat)
            if not len(rows):
                break
            # At first only the last column changes. Few rows get many tries each, for the last few vacancies.
            mover = own[-1 - attempt // 2 :]
            rows = np.repeat(rows, np.clip(len(donors) // len(rows), 1, _MOST_TESTED))
            varied = self._frame.take(rows)
            for name in mover:
                varied[name] = self._frame[name].array.take(self._rng.choice(donors, len(rows)))
            hashes = distinctness.hashes(varied)
            taken = np.r_[earlier, distinctness.hashes(self._frame)]
            free = np.flatnonzero(~np.isin(hashes, taken) & ~pd.Index(hashes).duplicated())
            free = free[~pd.Index(rows[free]).duplicated()]
            self._adopt(rows[free], varied.take(free), mover)
            is_repeat = self._repeats(distinctness, earlier, is_kept)
        return is_repeat

    def _modelled(self, columns: Collection[str]) -> list[str]:
        unfree = {*self._bundles, *self._given, *self._guarantees.codes}
        return [name for name in columns if name not in unfree]

    def _attempts(self, columns: list[str]) -> Iterator[tuple[list[str], int]]:
        """Of several numbers only the first may leave its range: there is always another year, but no 32nd day."""
        numbers = [name for name in self._modelled(columns) if self._frame[name].dtype.kind in "iuf"]
        for mover in self._movers([name for name in columns if name not in numbers[1:]]):
            for attempt in range(3 * _TRIES):
                yield mover, attempt

    def _repeats(self, distinctness: Distinctness, earlier: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
        if is_kept.all():
            return distinctness.repeats(self._frame, earlier)
        is_repeat = np.zeros(len(is_kept), bool)
        is_repeat[is_kept] = distinctness.repeats(self._frame[is_kept], earlier)
        return is_repeat

    def _movers(self, columns: Collection[str]) -> list[list[str]]:
        """What may change together: first the row's own cells, from the last, and only then its parents."""
        free = [name for name in reversed(list(columns)) if name not in self._given]
        return [self._bundles.get(name, [name]) for name in sorted(free, key=self._bundles.__contains__)]

    def _borrowed(self, rows: np.ndarray, mover: list[str], donors: np.ndarray) -> pd.DataFrame:
        borrowed = self._frame.take(rows)
        chosen = self._rng.choice(donors, len(rows))
        for name in mover:
            borrowed[name] = self._frame[name].array.take(chosen)
        return borrowed

    def _adopt(
        self, rows: np.ndarray, varied: pd.DataFrame, mover: list[str], aim: RowCondition | None = None
    ) -> np.ndarray:
        """Take on those of the `varied` rows that break no condition. Returns their numbers."""
        is_valid = np.ones(len(rows), bool)
        for condition in self._guarantees.conditions:
            if condition is aim or not set(condition.columns).isdisjoint(mover):
                is_valid &= ~condition.is_broken(varied)
        for name in mover:
            cells = self._frame[name].copy()
            if cells.dtype == "category":
                cells = cells.cat.add_categories(
                    pd.Index(varied[name].dropna().unique()).difference(cells.cat.categories)
                )
            cells.iloc[rows[is_valid]] = (
                varied[name][is_valid].to_numpy()
                if cells.dtype == "category"
                else varied[name].array[is_valid]
            )
            self._frame[name] = cells
        return rows[is_valid]

    def _can_move_on(self, name: str) -> bool:
        values = self._frame[name]
        return values.dtype.kind in "iufM" or (name in self._guarantees.codes and holds_text(values))

    def _moved_on(self, name: str, rows: np.ndarray, distinctness: Distinctness, attempt: int) -> pd.Series:
        """Ever further with each attempt."""
        values = self._frame[name]
        chosen = values.take(rows)
        if values.dtype.kind not in "iufM":
            lengths = {one.name: one.length for one in self._guarantees.sized}
            return chosen.astype(object).map(lambda text: self._other_code(text, attempt, lengths.get(name)))
        steps = self._rng.integers(1, 2 ** (attempt + 1), len(rows))
        if values.dtype.kind == "M":
            is_daily = values.dropna().dt.normalize().equals(values.dropna())
            return chosen + pd.to_timedelta(steps, "D" if is_daily else "s")
        others = [self._frame[one].to_numpy() for one in distinctness.columns if one != name]
        if values.dtype.kind != "f" and others and not attempt:
            # A line's number goes on from the last of its order.
            return (
                (values.groupby(others).transform("max").take(rows) + 1).fillna(chosen).astype(values.dtype)
            )
        return (chosen + steps).astype(values.dtype)

    def _other_code(self, text: str, attempt: int, length: int | None) -> str:
        head, at, domain = text.partition("@")
        alphabet = string.ascii_uppercase if head.isalpha() and head.isupper() else string.digits
        n_new = attempt // 2 + 1
        if length is not None:
            room = max(length - len(at + domain), 1)
            n_new = min(n_new, room)
            head = head[: room - n_new]
        return head + "".join(self._rng.choice(list(alphabet), n_new)) + at + domain

    def _check_loss(self, constraint: str, columns: Collection[str], is_lost: np.ndarray) -> None:
        n_lost = int(is_lost.sum())
        is_given = not set(columns).isdisjoint(self._given)
        if n_lost > _MOST_DROPPED * len(is_lost) or (n_lost and is_given):
            remedy = (
                "Give values that meet it."
                if is_given
                else (
                    "Ask for fewer rows. Or, only if they hold nothing private, name its columns in public_columns."
                )
            )
            raise InputError(
                f"{n_lost:,} of {len(is_lost):,} rows of table {self._guarantees.table!r} cannot be made to meet "
                f"the constraint {constraint}. {remedy}"
            )


def _within_size(values: pd.Series, column: ColumnSchema) -> pd.Series:
    length = column.length
    if length and holds_text(values):
        if not (values.str.len() > length).any():
            return values
        cut = values.astype(object).map(lambda text: _cut(text, length), "ignore")
        return cut.astype("category" if values.dtype == "category" else values.dtype)
    if values.dtype.kind not in "iuf" or not (column.precision or column.bits):
        return values
    scale = column.scale or 0
    largest = (
        10 ** (column.precision - scale) - 10**-scale
        if column.precision
        else 2 ** ((column.bits or 64) - 1) - 1
    )
    if not (values.abs() > largest).any():
        return values
    return values.clip(-largest, largest).astype(values.dtype)


def _cut(text: str, length: int) -> str:
    """An e-mail address keeps its domain, and a phrase its whole words."""
    if len(text) <= length:
        return text
    head, at, domain = text.partition("@")
    if at and len(domain) + 1 < length:
        return head[: length - len(domain) - 1].rstrip(".") + at + domain
    return text[: length + 1].rpartition(" ")[0].rstrip(" ,") or text[:length]
