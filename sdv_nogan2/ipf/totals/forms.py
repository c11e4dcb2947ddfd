"""The shapes that control totals come in, each flattened to labels and amounts."""

import re
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError

Columns = tuple[Hashable, ...]

_STATISTIC = re.compile(r"\s*(mean|sum)\s*\((.+)\)\s*", re.IGNORECASE)
MULTIPLES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9, "trillion": 1e12}
_GROUPED = r"[1-9]\d{0,2}(?:[,\s'_]\d{3})+(?:\.\d*)?"
_TYPED_NUMBER = re.compile(
    rf"(-?)[$€£]?(?:({_GROUPED})|(\d+\.?\d*|\.\d+|0,\d+|\d+,\d\d?(?=\s?%)))\s?(%|{'|'.join(MULTIPLES)})?"
)


class Entries(NamedTuple):
    """One margin in long form."""

    columns: Columns
    labels: list[pd.Series]
    """For each column, the label of every entry."""
    amounts: pd.Series


class Statistic(NamedTuple):
    """The mean or the sum of a numeric column."""

    is_mean: bool
    column: Hashable
    amount: float

    @property
    def name(self) -> str:
        return f"{'mean' if self.is_mean else 'sum'}({self.column})"

    def values(self, column: pd.Series) -> np.ndarray:
        """What each row adds. A null is NaN for a mean, which leaves it out, and adds nothing to a sum."""
        values = pd.to_numeric(column.astype(object), errors="coerce").astype("float64").to_numpy()
        if (bad := ~np.isfinite(values) & column.notna().to_numpy()).any() or np.isnan(values).all():
            raise InputError(
                f"{self.name} needs finite numbers, but the column holds {some(column[bad][:3]) or 'only nulls'}. "
                "Give totals for its labels."
            )
        return values if self.is_mean else np.nan_to_num(values)


def flatten(marginals: Any, known: pd.Index) -> Iterator[Entries | Statistic]:
    """Every total in `marginals`. `known` holds the sample's column names."""
    if isinstance(marginals, list | tuple):
        for item in marginals:
            yield from flatten(item, known)
    elif isinstance(marginals, Mapping):
        for key, item in marginals.items():
            if key not in known and (statistic := split_statistic(key)):
                column = {str(name): name for name in known}.get(statistic[1], statistic[1])
                require_columns((column,), known)
                amount = as_numbers(pd.Series([item], [key], object), "The total", signed=True)[0]
                yield Statistic(statistic[0], column, float(amount))
                continue
            columns = key if isinstance(key, tuple) and key not in known else (key,)
            require_columns(columns, known)
            yield _entries(item, columns, known)
    elif isinstance(marginals, pd.DataFrame) and _is_stacked(marginals, known):
        # A spreadsheet names a column once, beside its first label.
        for key, rows in marginals.groupby(marginals.iloc[:, 0].ffill(), sort=False, dropna=False):
            labels, amounts = rows.iloc[:, 1], rows.iloc[:, 2]
            is_statistic = key not in known and len(rows) == 1
            item = amounts.iloc[0] if is_statistic else amounts.set_axis(pd.Index(labels).rename(key))
            yield from flatten({key: item}, known)
    else:
        yield _entries(marginals, None, known)


def split_statistic(name: Any) -> tuple[bool, str] | None:
    """For a name such as `mean(income)` or `sum(income)`, whether it is a mean, and of what."""
    found = _STATISTIC.fullmatch(name) if isinstance(name, str) else None
    return (found[1].lower() == "mean", re.sub(r"^`([^`]*)`$", r"\1", found[2].strip())) if found else None


def _is_stacked(frame: pd.DataFrame, known: pd.Index) -> bool:
    """Whether its rows are a column's name, a label and an amount, for any number of columns."""
    return (
        frame.shape[1] == 3
        and frame.columns[0] not in known
        and any(name in known or split_statistic(name) for name in frame.iloc[:, 0])
    )


def require_columns(columns: Columns, known: pd.Index, table: str = "the sample") -> None:
    for column in columns:
        if column not in known:
            raise InputError(f"There is no column {column!r} in {table}. Choose from {some(known, 20)}.")


def require_table(table: pd.DataFrame, name: str) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The {name} are of type {type(table).__name__}. Give a DataFrame.")
    if table.columns.has_duplicates:
        raise InputError(
            f"The {name} repeat the columns {some(table.columns[table.columns.duplicated()])}. Rename them."
        )


def read_weights(frame: pd.DataFrame, weights: Any, argument: str) -> np.ndarray:
    """From a column's name, or a number for each row. A Series of the same rows in another order is aligned."""
    if pd.api.types.is_scalar(weights):
        require_columns((weights,), frame.columns)
        weights = frame[weights]
    if np.shape(weights) != (len(frame),):
        raise InputError(
            f"{argument} has shape {np.shape(weights)} for {len(frame)} rows. Give one number for each row."
        )
    if isinstance(weights, pd.Series) and frame.index.is_unique and frame.index.isin(weights.index).all():
        weights = weights.reindex(frame.index)
    numbers = as_numbers(pd.Series(weights).set_axis(frame.index), "The sample weight of row")
    if not numbers.any():
        raise InputError("No row has a sample weight above zero. Give at least one.")
    return numbers


def some(values: Any, limit: int = 8) -> str:
    """The first few values, for a message."""
    shown = [
        repr(value.item() if isinstance(value, np.generic) else value) for value in list(values)[: limit + 1]
    ]
    return ", ".join(shown[:limit]) + (", …" if len(shown) > limit else "")


def as_numbers(amounts: pd.Series, what: str, *, signed: bool = False) -> np.ndarray:
    """`amounts` as floats, from text such as "5,100" and "51%" too. A bad one is named by `what` and its index."""
    typed = amounts if pd.api.types.is_numeric_dtype(amounts) else amounts.astype(object).map(_typed_number)
    numbers = pd.to_numeric(typed, errors="coerce").astype("float64").to_numpy()
    bad = np.flatnonzero(~np.isfinite(numbers) | ((numbers < 0) & (not signed)))
    if len(bad):
        raise InputError(
            f"{what} {some(amounts.index[bad[:1]])} is {some(amounts.iloc[bad[:1]])}. "
            f"Give a number{'' if signed else ' from 0 up'}."
        )
    return numbers


def _typed_number(amount: Any) -> Any:
    if isinstance(amount, str) and (found := _TYPED_NUMBER.fullmatch(amount.strip().casefold())):
        # A comma is a decimal mark only in a share, since "5,1" could be a slip for "5,100".
        digits = re.sub(r"[^\d.]", "", found[2]) if found[2] else found[3].replace(",", ".")
        return float(found[1] + digits) * MULTIPLES.get(found[4], 1) / (100 if found[4] == "%" else 1)
    return amount if pd.api.types.is_scalar(amount) else None


def are_percentages(amounts: pd.Series) -> np.ndarray:
    """Which of them are written with a percent sign."""
    if pd.api.types.is_numeric_dtype(amounts):
        return np.zeros(len(amounts), bool)
    return amounts.astype(str).str.strip().str.endswith("%").to_numpy(bool, na_value=False)


def _entries(item: Any, columns: Columns | None, known: pd.Index) -> Entries:
    if isinstance(item, pd.DataFrame):
        entries = _from_frame(item, columns, known)
    elif isinstance(item, pd.Series):
        entries = _from_series(item, columns, known)
    elif isinstance(item, Mapping) and columns:
        entries = _from_mapping(item, columns)
    else:
        raise InputError(
            f"The totals{f' for {some(columns)}' if columns else ''} are of type {type(item).__name__}. Give "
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
    return tuple(names) if columns is None or set(names) == set(columns) else columns


def _from_series(series: pd.Series, columns: Columns | None, known: pd.Index) -> Entries:
    if columns is None and None in series.index.names:
        if series.name is None or series.name not in known:
            raise InputError(
                f"The totals labelled {some(series.index)} name no column. Name the index, or give them "
                "as {column: totals}."
            )
        columns = (series.name,)
    columns = _axis_columns(list(series.index.names), columns)
    # pandas turns (low, high) keys into two levels.
    pairs = len(columns) == 1 and list(series.index.names) == [None, None]
    return Entries(columns, _levels(series.index.to_flat_index() if pairs else series.index), series)


def _from_mapping(mapping: Mapping[Any, Any], columns: Columns) -> Entries:
    def walk(node: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
        if isinstance(node, Mapping | pd.Series):
            for label, child in node.items():
                yield from walk(child, (*path, label))
            return
        if len(path) == 1 < len(columns) and isinstance(path[0], tuple):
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
    wanted = known if columns is None else columns
    if all(name is not None and name in wanted for name in frame.columns.names):
        return _from_cross_tab(frame, columns)
    if any(name is not None and name in wanted and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    labelling = [name for name in frame.columns if name in wanted]
    if columns is None and len(labelling) == frame.shape[1]:
        labelling.pop()
    if columns is not None and len(labelling) == len(columns) - 1 and labelling:
        (across,) = set(columns) - set(labelling)
        return _from_cross_tab(frame.set_index(labelling).rename_axis(columns=across), columns)
    if columns is not None and not labelling:
        if frame.shape[1] == 1 and len(columns) == frame.index.nlevels:
            return _from_series(frame.iloc[:, 0], columns, known)
        return _from_cross_tab(frame, columns)
    counting = [name for name in frame.columns if name not in labelling]
    if len(counting) != 1 or not labelling:
        raise InputError(
            f"A table of totals has the columns {some(frame.columns)}. Give columns named as in the sample "
            "and one column of amounts; or just three, for a column's name, a label and an amount; or name both "
            "axes of a cross-tab."
        )
    return Entries(tuple(labelling), [frame[name] for name in labelling], frame[counting[0]])


def _from_cross_tab(frame: pd.DataFrame, columns: Columns | None) -> Entries:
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
