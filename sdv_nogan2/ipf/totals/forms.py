"""The shapes that control totals come in, each flattened to labels and amounts."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.amounts import read_weights as read_weights  # for synthesizers.beta_ipf
from sdv_nogan2.ipf.totals.checks import require_columns, some
from sdv_nogan2.ipf.totals.statistics import Statistic, function_named, read_statistic

Columns = tuple[Hashable, ...]


class Entries(NamedTuple):
    """One margin in long form."""

    columns: Columns
    labels: list[pd.Series]
    """For each column, the label of every entry."""
    amounts: pd.Series


def flatten(marginals: Any, known: pd.Index) -> Iterator[Entries | Statistic]:
    """Every total in `marginals`. `known` holds the sample's column names."""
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
        yield _entries(marginals, None, known)


def _under_key(key: Any, item: Any, known: pd.Index) -> Entries | Statistic:
    """The total under a key, which names a column, a tuple of columns or a statistic."""
    if key not in known and function_named(key):
        return read_statistic(key, item, known)
    columns = (key,)
    if isinstance(key, tuple) and key not in known:
        columns = key
    require_columns(columns, known)
    return _entries(item, columns, known)


def _is_stacked(frame: pd.DataFrame, known: pd.Index) -> bool:
    """Whether its rows are a column's name, a label and an amount, for any number of columns."""
    return (
        frame.shape[1] == 3
        and frame.columns[0] not in known
        and any(name in known or function_named(name) for name in frame.iloc[:, 0])
    )


def _unstacked(frame: pd.DataFrame, known: pd.Index) -> Iterator[tuple[Any, Any]]:
    """Each name in a stacked table, with its labelled amounts or, for a statistic, its one amount."""
    # A spreadsheet names a column once, beside its first label.
    for key, rows in frame.groupby(frame.iloc[:, 0].ffill(), sort=False, dropna=False):
        labels = rows.iloc[:, 1]
        amounts = rows.iloc[:, 2]
        if key not in known and len(rows) == 1:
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
    if len(counting) != 1 or not labelling:
        raise InputError(
            f"A table of totals has the columns {some(frame.columns)}. Give columns named as in the sample "
            "and one column of amounts; or just three, for a column's name, a label and an amount; or name both "
            "axes of a cross-tab."
        )
    return Entries(tuple(labelling), [frame[name] for name in labelling], frame[counting[0]])


def _from_cross_tab(frame: pd.DataFrame, columns: Columns | None) -> Entries:
    """From a table of amounts with labels down its index and across its header."""
    names = [*frame.index.names, *frame.columns.names]
    if columns is not None and len(names) == len(columns):
        unnamed = iter(column for column in columns if column not in names)
        names = [name if name in columns else next(unnamed) for name in names]
    down, across = np.divmod(np.arange(frame.size), max(frame.shape[1], 1))
    # A pivot leaves a blank where a combination is not listed.
    amounts = pd.Series(frame.to_numpy().ravel()).dropna()
    labels = [level.iloc[down[amounts.index]] for level in _levels(frame.index)]
    labels += [level.iloc[across[amounts.index]] for level in _levels(frame.columns)]
    return Entries(_axis_columns(names, columns), labels, amounts)
