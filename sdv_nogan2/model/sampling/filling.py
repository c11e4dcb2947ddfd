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
    request, keys = given.copy(), stream.model.protection.unit_columns
    constant = [name for name in _constant_in_units(stream.model) if name in given and name not in keys]
    if constant and keys and set(keys) <= set(given):
        units = given.groupby(keys, observed=True, sort=False).ngroup()
        _copy_from_siblings(request, constant, units)
        # What none of a unit's rows says is drawn once, for the first of them.
        is_drawn = request[constant].isna().any(axis=1) & ~units.duplicated() & units.duplicated(keep="last")
        if (is_drawn := is_drawn & units.notna()).any():
            firsts = complete(stream, request[is_drawn], Nulls.ARE_OPEN, max_tries)
            request = pd.concat([firsts[request.columns], request[~is_drawn]]).sort_index()
            _copy_from_siblings(request, constant, units)
    filled = complete(stream, request, Nulls.ARE_OPEN, max_tries)
    columns = {name: _in_dtype(filled[name], values) for name, values in given.items()}
    return pd.DataFrame(columns | {name: filled[name] for name in filled if name not in given}).set_axis(
        table.index
    )


def _constant_in_units(model: TableModel) -> list[str]:
    if model.grouping is None:
        return []
    modelled = [model.names[j] for j in model.grouping.columns if j < model.n_shown]
    modelled = [name for name in modelled if not model.protection[name]]
    return modelled + [one.name for one in model.protection.made_up if one.renewal == 0]


def _copy_from_siblings(table: pd.DataFrame, columns: list[str], units: pd.Series) -> None:
    for name in columns:
        sources = table.index.to_series().where(table[name].notna()).groupby(units).transform("first")
        sources = sources.where(table[name].isna()).fillna(table.index.to_series()).astype(int)
        table[name] = table[name].array.take(sources.to_numpy())


def _in_dtype(values: pd.Series, given: pd.Series) -> pd.Series:
    """Text and blank columns say nothing of what the user wants, and whole floats only that there were gaps."""
    dtype = given.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        new = values.dropna().astype(object).drop_duplicates()
        return values.astype(object).astype(given.cat.add_categories(new[~new.isin(dtype.categories)]).dtype)
    if isinstance(dtype, pd.api.extensions.ExtensionDtype) and given.notna().any():
        with contextlib.suppress(TypeError, ValueError):
            return values.astype(dtype)
    return values
