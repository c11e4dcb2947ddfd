"""A user's own table, with a draw in place of each null."""

import contextlib

import pandas as pd

from sdv_nogan2.columns.requests import Nulls
from sdv_nogan2.model.sampling.completion import complete
from sdv_nogan2.model.sampling.finishing import DEFAULT_TRIES
from sdv_nogan2.model.sampling.stream import Stream
from sdv_nogan2.model.table import TableModel


def fill(stream: Stream, table: pd.DataFrame, max_tries: int = DEFAULT_TRIES) -> pd.DataFrame:
    """Its columns keep their order and, where the new values fit, their dtypes. Those that it lacks follow."""
    given = table.rename(columns=str).reset_index(drop=True)
    request = _with_facts_of_units(stream, given, max_tries)
    filled = complete(stream, request, Nulls.ARE_OPEN, max_tries)
    columns = {name: _in_dtype(filled[name], values) for name, values in given.items()}
    columns |= {name: filled[name] for name in filled if name not in given}
    return pd.DataFrame(columns).set_axis(table.index)


def _with_facts_of_units(stream: Stream, given: pd.DataFrame, max_tries: int) -> pd.DataFrame:
    """A copy of `given` in which a column that is constant within a unit has one value in all of the unit's rows."""
    request = given.copy()
    keys = stream.model.protection.unit_columns
    constant = [name for name in _constant_in_units(stream.model) if name in given and name not in keys]
    if not (constant and keys and set(keys) <= set(given)):
        return request
    units = given.groupby(keys, observed=True, sort=False).ngroup()
    _copy_from_siblings(request, constant, units)
    # What none of a unit's rows says is drawn once, for the first of them.
    is_first_of_several = ~units.duplicated() & units.duplicated(keep="last") & units.notna()
    is_drawn = is_first_of_several & request[constant].isna().any(axis=1)
    if is_drawn.any():
        firsts = complete(stream, request[is_drawn], Nulls.ARE_OPEN, max_tries)
        request = pd.concat([firsts[request.columns], request[~is_drawn]]).sort_index()
        _copy_from_siblings(request, constant, units)
    return request


def _constant_in_units(model: TableModel) -> list[str]:
    """The columns, modelled or made up, that are the same in all of a unit's rows."""
    if model.grouping is None:
        return []
    modelled = [model.names[j] for j in model.grouping.columns if j < model.n_shown]
    modelled = [name for name in modelled if not model.protection[name]]
    return modelled + [one.name for one in model.protection.made_up if one.renewal == 0]


def _copy_from_siblings(table: pd.DataFrame, columns: list[str], units: pd.Series) -> None:
    """Fill each null in `columns`, in place, with the first value that its unit has."""
    rows = table.index.to_series()
    for name in columns:
        is_null = table[name].isna()
        first_with_value = rows.mask(is_null).groupby(units).transform("first")
        sources = first_with_value.where(is_null).fillna(rows).astype(int)
        table[name] = table[name].array.take(sources.to_numpy())


def _in_dtype(values: pd.Series, given: pd.Series) -> pd.Series:
    """`values` in the dtype of the user's column, if that was a choice and they fit it.

    Text and blank columns say nothing of what the user wants, and whole floats only that there were gaps.
    """
    dtype = given.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        labels = values.dropna().astype(object).drop_duplicates()
        widened = given.cat.add_categories(labels[~labels.isin(dtype.categories)]).dtype
        return values.astype(object).astype(widened)
    if isinstance(dtype, pd.api.extensions.ExtensionDtype) and given.notna().any():
        with contextlib.suppress(TypeError, ValueError):
            return values.astype(dtype)
    return values
