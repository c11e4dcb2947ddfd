"""The shapes that control totals come in, each flattened to labels and amounts."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.common.summaries import read_summary
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.ipf.totals.checks import require_columns, some
from sdv_nogan2.ipf.totals.words import spelling_key

Columns = tuple[Hashable, ...]

_MARGIN_OF_ERROR = {"moe", "margin of error", "margin_of_error", "±"}
_AMOUNTS = {"obs_value", "value", "observation", "estimate", "number", "count", "n"}
_BESIDE_AMOUNTS = re.compile(r".*(?:code|flag|status|symbol|vector|coordinate|%|per ?cent|margin of error).*")
_PERCENT = re.compile(r"%|per ?cent(?:ages?)?|pct|.*\((?:%|per ?cent)\)")


class Entries(NamedTuple):
    """One table of totals in long form."""

    columns: Columns
    labels: list[pd.Series]
    """For each column, the label of every entry."""
    amounts: pd.Series
    function: str = "count"
    """Or "mean" or "sum" of the one column in `subject`; or "share" of those columns, within the others' labels."""
    subject: Columns = ()

    def labelled_amounts(self) -> pd.Series:
        if len(self.labels) > 1:
            return self.amounts.set_axis(pd.MultiIndex.from_arrays(self.labels))
        return self.amounts.set_axis(pd.Index(self.labels[0] if self.labels else ["everyone"]))


def flatten(marginals: Any, known: pd.Index) -> Iterator[Entries]:
    """Every table in `marginals`. `known` holds the sample's column names."""
    if isinstance(marginals, pd.DataFrame):
        marginals = _with_errors_folded_in(_without_notes(marginals), known)
    if isinstance(marginals, list | tuple):
        for item in marginals:
            yield from flatten(item, known)
    elif isinstance(marginals, Mapping):
        for key, item in marginals.items():
            yield _under_key(key, item, known)
    elif isinstance(marginals, pd.DataFrame) and _is_stacked(marginals, known):
        for key, item in _unstacked(marginals, known):
            yield _under_key(key, item, known)
    else:
        entries = _entries(marginals, None, known)
        # The amounts' own heading may say what they are.
        heading = entries.amounts.name
        summary = heading not in known and read_summary(heading)
        if summary:
            function = summary.function
            entries = entries._replace(function=function, subject=named_columns([summary.outcome], known))
        yield entries


def named_columns(texts: Iterable[str], known: pd.Index) -> Columns:
    """The columns that the parts of a summary name, perhaps between backticks."""
    by_text = {str(column): column for column in known}
    columns = tuple(by_text.get(text, by_text.get(text.strip("`"), text)) for text in texts)
    require_columns(columns, known)
    return columns


def column_labels(text: str, odd_names: Iterable[str] = ()) -> list[tuple[str, str]] | None:
    """Read `age=18-24 & sex=F`. An & with no `column=` after it is part of a label. `odd_names` may hold any mark."""
    odd = [rf"\s*{re.escape(name)}\s*" for name in odd_names if name in text]
    column = "(?:" + "|".join([*odd, "[^=<>!&()]+"]) + ")"
    parts = [re.fullmatch(f"({column})=(?!=)(.*)", part) for part in re.split(f"&(?={column}=)", text)]
    pairs = [(found[1].strip().strip("`"), found[2].strip()) for found in parts if found]
    return pairs if len(pairs) == len(parts) else None


def _under_key(key: Any, item: Any, known: pd.Index) -> Entries:
    """The total under a key, which names a column, a tuple of columns or a summary."""
    if isinstance(item, pd.DataFrame):
        item = _with_errors_folded_in(_without_notes(item), known)
    summary = key not in known and read_summary(key)
    if summary:
        subject = named_columns([summary.outcome], known)
        columns = named_columns(summary.groups, known)
        if summary.function == "share":
            columns += subject
        entries = (
            _entries(item, columns, known) if columns else Entries((), [], pd.Series([item], dtype=object))
        )
        return entries._replace(function=summary.function, subject=subject)
    columns = (key,)
    if isinstance(key, tuple) and key not in known:
        columns = key
    if key not in known and re.match(r"\w+\(.+\)", str(key)):
        raise InputError(
            f"{key!r} is no column, and no mean, sum or share. Give a median or another quantile as the share "
            "below it: {'age': {'<38': '50%'}}."
        )
    require_columns(columns, known)
    return _entries(item, columns, known)


def _without_notes(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows above one such as "Source: Census 2021"."""
    if frame.shape[1] < 2:
        return frame
    is_note = frame.iloc[:, 0].astype(str).str.match(r"(?:sources?|(?:foot)?notes?) ?:", case=False, na=False)
    is_below = is_note.cummax()
    if frame.iloc[is_below.to_numpy(), 1:].notna().any(axis=None):
        return frame
    return frame[~is_below.to_numpy()]


def _with_errors_folded_in(frame: pd.DataFrame, known: pd.Index) -> pd.DataFrame:
    """A column of margins of error belongs to the amounts before it. A mark in place of one is none."""
    is_error = [name not in known and spelling_key(name) in _MARGIN_OF_ERROR for name in frame.columns]
    if not any(is_error[1:]):
        return frame
    place = is_error.index(True, 1)
    amounts = frame.iloc[:, place - 1].astype(object)
    errors = frame.iloc[:, place].astype(str).str.lstrip("±+/- ")
    has_both = errors.str.match(r"[\d.]*\d", na=False) & amounts.astype(str).str.contains(r"\d", na=False)
    folded = frame.iloc[:, np.arange(frame.shape[1]) != place].copy()
    folded[frame.columns[place - 1]] = amounts.where(~has_both, amounts.astype(str) + " ± " + errors)
    return folded


def _is_stacked(frame: pd.DataFrame, known: pd.Index) -> bool:
    """Whether its rows are a column's name, a label and an amount, for any number of columns."""
    return (
        frame.shape[1] == 3
        and frame.columns[0] not in known
        and any(name in known or read_summary(name) for name in frame.iloc[:, 0])
    )


def _unstacked(frame: pd.DataFrame, known: pd.Index) -> Iterator[tuple[Any, Any]]:
    """Each name in a stacked table, with its labelled amounts or, for a statistic, its one amount."""
    # A spreadsheet names a column once, beside its first label.
    for key, rows in frame.groupby(frame.iloc[:, 0].ffill(), sort=False, dropna=False):
        labels = rows.iloc[:, 1]
        amounts = rows.iloc[:, 2]
        summary = key not in known and read_summary(key)
        if summary and not summary.groups and len(rows) == 1:
            yield key, amounts.iloc[0]
        else:
            yield key, amounts.set_axis(pd.Index(labels).rename(key))


def _entries(item: Any, columns: Columns | None, known: pd.Index) -> Entries:
    """One margin in any of its shapes. `columns` is None where no key says which columns it is about."""
    if isinstance(item, pd.DataFrame):
        entries = _from_frame(item, columns, known)
    elif isinstance(item, pd.Series):
        entries = _from_series(item, columns, known)
    elif isinstance(item, Mapping) and columns:
        entries = _from_mapping(item, columns)
    else:
        what = f"The totals for {some(columns)}" if columns else "The totals"
        raise InputError(
            f"{what} are of type {type(item).__name__}. Give "
            "a labelled Series, a DataFrame, or a dict such as {'sex': {'F': 510, 'M': 490}}."
        )
    require_columns(entries.columns, known)
    if len(entries.labels) != len(entries.columns) or len(set(entries.columns)) != len(entries.columns):
        raise InputError(
            f"The totals for {some(entries.columns)} have {len(entries.labels)} label(s) each. "
            "Name each column once, and give one label for each."
        )
    return entries


def _levels(index: pd.Index) -> list[pd.Series]:
    return [pd.Series(index.get_level_values(level)) for level in range(index.nlevels)]


def _axis_columns(names: list[Hashable], columns: Columns | None) -> Columns:
    """The names on an index decide the order, where they are the columns asked for."""
    if columns is None or set(names) == set(columns):
        return tuple(names)
    return columns


def _from_series(series: pd.Series, columns: Columns | None, known: pd.Index) -> Entries:
    """From amounts whose index holds the labels."""
    if columns is None and None in series.index.names:
        if series.name is None or series.name not in known:
            raise InputError(
                f"The totals labelled {some(series.index)} name no column. Name the index, or give them "
                "as {column: totals}."
            )
        columns = (series.name,)
    columns = _axis_columns(list(series.index.names), columns)
    index = series.index
    if len(columns) == 1 and list(index.names) == [None, None]:
        # pandas turns (low, high) keys into two levels.
        index = index.to_flat_index()
    return Entries(columns, _levels(index), series)


def _from_mapping(mapping: Mapping[Any, Any], columns: Columns) -> Entries:
    """From nested dicts, a level for each column, or from one dict keyed by tuples of labels."""

    def walk(node: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
        if isinstance(node, Mapping | pd.Series):
            for label, child in node.items():
                yield from walk(child, (*path, label))
            return
        if len(path) == 1 and len(columns) > 1 and isinstance(path[0], tuple):
            path = path[0]
        if len(path) != len(columns):
            raise InputError(
                f"The totals for {some(columns)} hold {some(path)}. Give one label for each column."
            )
        yield path, node

    rows = list(walk(mapping, ()))
    labels = [pd.Series([path[level] for path, _ in rows], dtype=object) for level in range(len(columns))]
    return Entries(columns, labels, pd.Series([amount for _, amount in rows], dtype=object))


def _from_frame(frame: pd.DataFrame, columns: Columns | None, known: pd.Index) -> Entries:
    """From a long table, a cross-tab, or a table whose index holds the labels."""
    wanted = known if columns is None else columns

    def is_wanted(name: Hashable) -> bool:
        return name is not None and name in wanted

    corner = re.split(r"\s*[\\/×]\s*", str(frame.columns[0])) if frame.shape[1] else []
    if len(corner) == 2 and all(map(is_wanted, corner)) and frame.columns[0] not in known:
        # The corner of a cross-tab in a file names both of its axes.
        frame = frame.set_index(frame.columns[0]).rename_axis(index=corner[0], columns=corner[1])
    if all(map(is_wanted, frame.columns.names)):
        return _from_cross_tab(frame, columns)
    if any(is_wanted(name) and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    labelling = [name for name in frame.columns if name in wanted]
    if columns is None:
        if len(labelling) == frame.shape[1]:
            # The column of amounts has the name of one of the sample's.
            labelling.pop()
        return _from_long(frame, labelling)
    if not labelling:
        if frame.shape[1] == 1 and len(columns) == frame.index.nlevels:
            return _from_series(frame.iloc[:, 0], columns, known)
        return _from_cross_tab(frame, columns)
    if len(labelling) == len(columns) - 1:
        # The labels of the one remaining column run across the header.
        (across,) = set(columns) - set(labelling)
        return _from_cross_tab(frame.set_index(labelling).rename_axis(columns=across), columns)
    return _from_long(frame, labelling)


def _from_long(frame: pd.DataFrame, labelling: list[Hashable]) -> Entries:
    """From a table with columns of labels and one of amounts."""
    counting = [name for name in frame.columns if name not in labelling]
    if labelling and len(counting) > 1:
        counting = _amounts_of_download(frame, labelling, counting)
    if len(counting) != 1 or not labelling:
        raise InputError(
            f"A table of totals has the columns {some(frame.columns)}. Give columns named as in the sample "
            "and one column of amounts; or just three, for a column's name, a label and an amount; or name both "
            "axes of a cross-tab, which in a file is done in its corner: 'age/sex'."
        )
    labels = [frame[name] for name in labelling]
    if frame.duplicated(labelling).any():
        # A spreadsheet's merged cell has its label in the first of its rows.
        labels[:-1] = [outer.ffill() for outer in labels[:-1]]
    return Entries(tuple(labelling), labels, _as_headed(frame[counting[0]]))


def _amounts_of_download(
    frame: pd.DataFrame, labelling: list[Hashable], others: list[Hashable]
) -> list[Hashable]:
    """An office's file has codes, flags, percentages and constants beside its column of amounts."""
    amounts = [name for name in others if spelling_key(name) in _AMOUNTS]
    if len(amounts) != 1:
        return others
    varying = [
        name
        for name in others
        if name not in amounts
        and not _BESIDE_AMOUNTS.fullmatch(str(name).casefold())
        and frame[name].nunique() > 1
    ]
    if varying:
        raise InputError(
            f"The totals for {some(labelling)} also vary by {some(varying)}, which the sample lacks. Name that as in "
            "the sample, keep the rows of one of its values, or leave it out."
        )
    return amounts


def _as_headed(amounts: pd.Series) -> pd.Series:
    """Under a heading such as "Percent", with their signs. Fractions that reach 1, and a count in all, are left."""
    if not _PERCENT.fullmatch(str(spelling_key(amounts.name))):
        return amounts
    text = amounts.astype(str)
    first = pd.to_numeric(text.str.replace(",", "").str.extract(r"(\d*\.?\d+)")[0])
    if not (first > 1).any() and first.sum() >= 1 - TOTAL_TOLERANCE:
        return amounts
    is_bare = (first <= 100) & ~text.str.contains("%", na=False)
    return amounts.astype(object).where(~is_bare, text.str.replace(r"(\d*\.?\d+)", r"\1%", regex=True))


def _from_cross_tab(frame: pd.DataFrame, columns: Columns | None) -> Entries:
    """From a table of amounts with labels down its index and across its header."""
    names = [*frame.index.names, *frame.columns.names]
    if columns is not None and len(names) == len(columns):
        unnamed = iter(column for column in columns if column not in names)
        names = [name if name in columns else next(unnamed) for name in names]
    down, across = np.divmod(np.arange(frame.size), max(frame.shape[1], 1))
    amounts = pd.Series(frame.to_numpy().ravel())
    labels = [level.iloc[down] for level in _levels(frame.index)]
    labels += [level.iloc[across] for level in _levels(frame.columns)]
    return Entries(_axis_columns(names, columns), labels, amounts)
