"""What each row of a published table is: a cell, a subtotal, the grand total, or an answer that was not given."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.coverage import covering, read_labels
from sdv_nogan2.ipf.totals.hierarchy import named_subtotals
from sdv_nogan2.ipf.totals.joining import Unjoined, listed_values, parts_of_label
from sdv_nogan2.ipf.totals.labels import MarginLabels, Several, match_labels, members_of
from sdv_nogan2.ipf.totals.nesting import nested_labels
from sdv_nogan2.ipf.totals.words import (
    is_sum_word,
    may_be_sum,
    means_null,
    means_outside,
    means_unstated,
    spelling_key,
)

MAX_MARGIN_CELLS = 1_000_000

# A label's role. One that is set aside, since it overlaps others, has its own place for a role.
_PLAIN = -1
_SUM = -2
_UNSTATED = -3


@dataclass(frozen=True, eq=False)
class Section:
    """Rows of a table that share no record: its cells, or one kind of subtotal."""

    rows: np.ndarray
    names: list[str]
    labels: tuple[MarginLabels, ...]
    codes: tuple[np.ndarray | None, ...]
    """For each column, each row's place among its labels. None for a column that is summed over."""
    nulls: tuple[list[int], ...]
    """For each column, the places of the labels for nulls and for no answer that the table does not list."""
    is_nested: bool  # whether a label of it overlaps those of the cells

    @property
    def summed(self) -> set[int]:
        return {axis for axis, codes in enumerate(self.codes) if codes is None}

    def grid(self, rest: int = -1, null: int = -1) -> np.ndarray:
        """For each combination of labels, the place of its row. Others get `rest`, or `null` if they have a null."""
        return self.grid_of(np.arange(len(self.rows)), range(len(self.codes)), rest, null)

    def grid_of(self, entries: np.ndarray, axes: Iterable[int], rest: int = -1, null: int = -1) -> np.ndarray:
        """As `grid`, for `entries` of the rows that depend on `axes` alone."""
        shape = list(map(len, self.labels))
        axes = set(axes) - self.summed
        small = np.full([size if axis in axes else 1 for axis, size in enumerate(shape)], rest)
        everyone = np.zeros(len(entries), int)
        small[tuple(own if axis in axes else everyone for axis, own in enumerate(self.codes))] = entries
        grid = np.broadcast_to(small, shape).copy()
        for axis, places in enumerate(self.nulls):
            np.moveaxis(grid, axis, 0)[places] = null
        return grid


class _Heading(NamedTuple):
    """One column's labels."""

    distinct: pd.Series  # the sample's values
    names: list[Any]
    codes: np.ndarray  # for each row, its place in `names`. Labels that all mean a null have the first one's.
    roles: np.ndarray  # for each name
    beside: dict[int, list[int]]  # as from `nested_labels`
    parts: dict[int, list[int]]  # as from `named_subtotals`

    def read(self, role: int) -> tuple[MarginLabels, np.ndarray, list[int]]:
        """The labels for rows of this role, each name's place among them, and those of unlisted nulls."""
        used = np.intersect1d(np.flatnonzero(self.roles == _PLAIN), self.codes).tolist()
        if role >= 0:
            nulls = [place for place in used if _stands_for_null(self.names[place], self.distinct)]
            used = [role, *self.beside[role], *nulls]
        reader = read_labels if role < 0 and used else match_labels
        labels = reader([self.names[place] for place in used], self.distinct)
        if role in self.parts:
            labels = replace(labels, values=(self._values_under(self.parts[role]), *labels.values[1:]))
        labels = covering(labels, self.distinct)
        places = np.full(len(self.names), -1)
        places[used] = range(len(used))
        nulls = [labels.null]
        rest = self.distinct[labels.index_of(self.distinct) == labels.rest]
        if all(means_unstated(value) and not means_outside(value) for value in rest):
            # Those who refused to answer are people of the listed labels, as those with a null are.
            nulls.append(labels.rest)
        return labels, places, [place for place in nulls if place >= len(used)]

    def _values_under(self, parts: list[int]) -> Several:
        labels, places, _ = self.read(_PLAIN)
        own = [place for place in places[parts] if place >= 0]
        listed = [value for place in own for value in members_of(labels.values[place])]
        held = self.distinct[np.isin(labels.index_of(self.distinct), own)]
        return Several(dict.fromkeys([*listed, *held]))


class TableLayout:
    """`cells` is the finest section. `grand` is the row of the grand total, if there is one."""

    def __init__(
        self, labels: Sequence[pd.Series], columns: Sequence[pd.Series], amounts: np.ndarray
    ) -> None:
        """`labels` has each row's for each of the sample's `columns`. `amounts` are (rows, zones), or NaN."""
        self.what = f"the totals for {some(column.name for column in columns)}"
        factorized = [pd.factorize(own, use_na_sentinel=False) for own in labels]
        _check_labels(factorized, self.what)
        sizes = np.nan_to_num(amounts).max(axis=1)
        # Percentages of groups are no larger in the group of everyone.
        are_percentages = len(columns) > 1 and not (sizes > 100).any()
        is_largest = are_percentages | (sizes == sizes.max(initial=0))
        self._headings = [
            _read_heading(
                codes,
                list(names)
                if are_percentages
                else _with_own_categories(list(names), np.bincount(codes, sizes)),
                column,
                is_largest,
            )
            for (codes, names), column in zip(factorized, columns, strict=True)
        ]
        for axis, column in enumerate(columns):
            across = self.keys(other for other in range(len(columns)) if other != axis)
            self._headings[axis] = _with_named_subtotals(self._headings[axis], column, across, amounts)
        self._roles = np.transpose([heading.roles[heading.codes] for heading in self._headings])
        keys = self.keys(range(len(columns)))
        self._firsts = np.unique(keys, return_index=True)[1][keys]
        self._plain = [heading.read(_PLAIN) for heading in self._headings]

        is_kept = (self._firsts == np.arange(len(keys))) & (self._roles != _UNSTATED).all(axis=1)
        patterns = sorted(set(map(tuple, self._roles[is_kept])), key=lambda one: (max(one) >= 0, -sum(one)))
        if not patterns:
            raise InputError(f"There is no label of the sample in {self.what}. Give some.")
        self.cells, *others = [self._section(pattern, is_kept) for pattern in patterns]
        self.subtotals = [section for section in others if len(section.summed) < len(columns)]
        self.grand = next((section for section in others if len(section.summed) == len(columns)), None)

    @property
    def sections(self) -> list[Section]:
        return [self.cells, *self.subtotals, *filter(None, [self.grand])]

    def keys(self, axes: Iterable[int]) -> np.ndarray:
        """A number from 0 for each row, shared by those with the same labels on these axes."""
        keys = np.zeros(len(self._headings[0].codes), np.int64)
        for axis in axes:
            heading = self._headings[axis]
            keys = pd.factorize(keys * len(heading.names) + heading.codes)[0]
        return keys

    def finest_rows(self) -> np.ndarray:
        """Those of the cells, and those that `tidied` adds to them."""
        own = self._roles[self.cells.rows[0]]
        return np.flatnonzero(((self._roles == own) | (self._roles == _UNSTATED)).all(axis=1))

    def tidied(self, figures: Figures, axes: Iterable[int] | None = None) -> tuple[Figures, np.ndarray]:
        """With several kinds of null summed, and unstated answers shared out, in proportion, along `axes`.

        Also returns, for each row, how many of those might really belong to it.
        """
        figures = figures.summed(self._firsts, len(figures))
        unstated = np.zeros(figures.targets.shape)
        every_axis = range(len(self._headings))
        axes = list(every_axis if axes is None else axes)
        for axis in axes:
            roles = self._roles[:, axis]
            if not (roles == _UNSTATED).any():
                continue
            keys = self.keys(other for other in every_axis if other != axis)
            if len(every_axis) == len(axes):
                figures = self._without_outsiders(figures, axis, keys)
            unknown, plain, whole = (
                figures.summed(np.where(roles == role, keys, -1), len(keys))[keys]
                for role in (_UNSTATED, _PLAIN, _SUM)
            )
            # Where cells are suppressed, only their total tells how many answers are known.
            known = np.where(plain.is_free, np.maximum(plain.low, whole.least - unknown.least), plain.targets)
            is_sharer = np.expand_dims(roles >= _PLAIN, tuple(range(1, unstated.ndim)))
            added = np.divide(unknown.least, known, np.zeros(unstated.shape), where=known > 0)
            figures = figures * (1 + added * is_sharer)
            unstated += np.where(is_sharer, unknown.high, 0)
            if added.any():
                self._warn_of_sharing(axis)
        return figures, unstated

    def _without_outsiders(self, figures: Figures, axis: int, keys: np.ndarray) -> Figures:
        """Counts of those to whom a column does not apply, and whom the sample lacks, leave the table's totals."""
        heading = self._headings[axis]
        roles = self._roles[:, axis]
        is_outside = np.array(list(map(means_outside, heading.names)))[heading.codes] & (roles == _UNSTATED)
        may_be_shares = figures.least[self.finest_rows()].sum(axis=0).max() <= 101
        if may_be_shares or not figures.least[is_outside].any():
            return figures
        warn_user(
            f"The sample has no null in {heading.distinct.name!r}, so those to whom it does not apply are left out."
        )
        outside = Figures.exact(figures.least).summed(np.where(is_outside, keys, -1), len(keys)).targets[keys]
        outside[roles != _SUM] = 0
        left = Figures(
            *(np.maximum(part - outside, 0) for part in (figures.targets, figures.low, figures.high))
        )
        is_inside = np.expand_dims(~is_outside, tuple(range(1, outside.ndim)))
        return left.where(is_inside, Figures.exact(np.zeros(outside.shape)))

    def _warn_of_sharing(self, axis: int) -> None:
        heading = self._headings[axis]
        names = [name for name, role in zip(heading.names, heading.roles, strict=True) if role == _UNSTATED]
        warn_user(
            f"The sample has no null in {heading.distinct.name!r}, so the amounts of {some(names)} are shared "
            "among its other labels, in proportion."
        )

    def _section(self, roles: tuple[int, ...], is_kept: np.ndarray) -> Section:
        rows = np.flatnonzero(is_kept & (self._roles == roles).all(axis=1))
        labels = []
        codes: list[np.ndarray | None] = []
        nulls = []
        spellings = []
        for heading, plain, role in zip(self._headings, self._plain, roles, strict=True):
            own, places, null = plain if role < 0 else heading.read(role)
            labels.append(own)
            codes.append(None if role == _SUM else places[heading.codes[rows]])
            nulls.append(null)
            spellings.append(np.array(list(map(str, heading.names)), object)[heading.codes[rows]])
        names = list(map(", ".join, zip(*spellings, strict=True)))
        return Section(rows, names, tuple(labels), tuple(codes), tuple(nulls), is_nested=max(roles) >= 0)


def _check_labels(factorized: list[tuple[np.ndarray, Any]], what: str) -> None:
    n_cells = math.prod(len(names) for _, names in factorized)
    if n_cells > MAX_MARGIN_CELLS:
        raise InputError(
            f"There are {n_cells:,} combinations in {what}, and the limit is {MAX_MARGIN_CELLS:,}. "
            "Merge labels, or give several margins over fewer columns."
        )
    repeats = np.flatnonzero(pd.DataFrame(np.transpose([codes for codes, _ in factorized])).duplicated())
    if len(repeats):
        repeated = some(names[codes[repeats[0]]] for codes, names in factorized)
        raise InputError(f"In {what}, {repeated} appears twice. Give each label once.")


def _cover(names: list[Any], known: pd.Series) -> bool:
    """Whether every one of the `known` values has a label."""
    labels = read_labels([name for name in names if not _stands_for_null(name, known)], known)
    return bool((labels.index_of(known) >= 0).all())


def _is_held(name: Any, distinct: pd.Series) -> bool:
    """Whether the sample has this very text, or a value that it lists."""
    if pd.api.types.is_numeric_dtype(distinct) or not isinstance(name, str):
        return False
    alike = {spelling_key(value): [value] for value in distinct if isinstance(value, str)}
    return spelling_key(name) in alike or (means_unstated(name) and bool(listed_values(name, alike)[0]))


def _stands_for_null(name: Any, distinct: pd.Series) -> bool:
    """On numbers, "None" may be a zero."""
    may_be_zero = spelling_key(name) == "none" and isinstance(name, str) and (distinct == 0).any()
    return (means_null(name) or means_unstated(name)) and not may_be_zero and not _is_held(name, distinct)


def _unanswered(names: list[Any], distinct: pd.Series) -> list[str]:
    """The sample's own words for no answer, such as "Refused", that no label has."""
    return [
        value
        for value in filter(means_unstated, distinct)
        if not any(_is_held(name, pd.Series([value])) for name in names)
    ]


def _with_own_categories(names: list[Any], sizes: np.ndarray) -> list[Any]:
    """The label "English and French" is no sum of "English" and "French" if it is smaller than one of them."""
    size_of = dict(zip(map(spelling_key, names), sizes, strict=True))
    marked = []
    for name, size in zip(names, sizes, strict=True):
        parts = [size_of.get(spelling_key(part), np.nan) for part in parts_of_label(str(name))]
        marked.append(Unjoined(name) if 0 < size < np.max(parts) else name)
    return marked


def _read_heading(codes: np.ndarray, names: list[Any], column: pd.Series, is_largest: np.ndarray) -> _Heading:
    distinct = column.drop_duplicates()
    roles = np.full(len(names), _PLAIN)
    sums = [place for place, name in enumerate(names) if is_sum_word(name)]
    sums += [
        place for place, name in enumerate(names) if may_be_sum(name) and is_largest[codes == place].any()
    ]
    roles[[place for place in sums if not _is_held(names[place], distinct)][:1]] = _SUM

    nulls = [place for place, name in enumerate(names) if _stands_for_null(name, distinct)]
    unstated = [place for place in nulls if means_unstated(names[place])]
    if unstated and not distinct.hasnans and (unanswered := _unanswered(names, distinct)):
        names[unstated[0]] = " or ".join(unanswered)
        codes = np.where(np.isin(codes, unstated), unstated[0], codes)
        nulls.remove(unstated[0])
    elif not distinct.hasnans:
        roles[unstated] = _UNSTATED
    elif len(nulls) > 1:
        names[nulls[0]] = None
        codes = np.where(np.isin(codes, nulls), nulls[0], codes)

    plain = [place for place in np.flatnonzero(roles == _PLAIN).tolist() if place not in nulls]
    nested = nested_labels([names[place] for place in plain], distinct)
    beside = {plain[place]: [plain[other] for other in others] for place, others in nested.items()}
    roles[list(beside)] = list(beside)
    return _Heading(distinct, names, codes, roles, beside, {})


def _with_named_subtotals(
    heading: _Heading, column: pd.Series, others: np.ndarray, amounts: np.ndarray
) -> _Heading:
    """`others` has each row's key for its labels in the other columns."""
    roles = heading.roles.copy()
    places = np.intersect1d(np.flatnonzero((roles == _PLAIN) | (roles == _UNSTATED)), heading.codes)
    names = [heading.names[place] for place in places]
    if pd.api.types.is_numeric_dtype(column) or set(names) <= set(heading.distinct):
        return heading
    table = np.zeros((len(roles), others.max() + 1, amounts.shape[1]))
    np.add.at(table, (heading.codes, others), amounts)
    found = named_subtotals(names, table[places].reshape(len(places), -1), column, table[roles == _SUM].sum())
    cells = [name for place, name in enumerate(names) if place not in found]
    parts = {}
    for place, own in found.items():
        warn_user(
            f"The sample has no {names[place]!r} in {column.name!r}, and its amount is that of "
            f"{some(names[one] for one in own)}, so it is read as their subtotal. If it is none, add a 'Total'."
        )
        is_of_all = len(own) == len(cells) and _SUM not in roles
        if is_of_all and _cover(cells, heading.distinct.dropna()):
            roles[places[place]] = _SUM
        elif (roles[places[own]] == _UNSTATED).any():
            raise InputError(
                f"The subtotal {names[place]!r} of {column.name!r} includes answers that were not stated, which "
                "the sample lacks. Leave that subtotal out."
            )
        else:
            roles[places[place]] = places[place]
            parts[int(places[place])] = places[own].tolist()
    beside: dict[int, list[int]] = heading.beside | {place: [] for place in parts}
    return heading._replace(roles=roles, beside=beside, parts=parts)
