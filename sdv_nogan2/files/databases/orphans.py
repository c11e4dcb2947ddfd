"""Make every foreign key name a row, as it must in a copy. SQLite enforces none unless it is asked to."""

from collections.abc import MutableMapping

import numpy as np
import pandas as pd

from sdv_nogan2.common.database_schema import DatabaseSchema, ForeignKey, TableSchema
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError

Frames = MutableMapping[str, pd.DataFrame]


def mend_orphans(tables: Frames, schema: DatabaseSchema) -> None:
    """In place. A key that names no row becomes null if it may; otherwise its row goes, and may leave orphans too."""
    links = [(table, key) for table in schema.tables for key in table.foreign_keys]
    waiting = list(links)
    while waiting:
        table, key = waiting.pop(0)
        n_rows = len(tables[table.name])
        _mend(tables, table, key)
        if len(tables[table.name]) < n_rows:
            waiting += [link for link in links if link[1].parent == table.name and link not in waiting]


def _mend(tables: Frames, table: TableSchema, key: ForeignKey) -> None:
    if not _are_orphans(tables, table, key).any():
        return
    frame = tables[table.name]
    for column, parent_column in zip(key.columns, key.parent_columns, strict=True):
        frame[column] = _spelt_as(frame[column], tables[key.parent][parent_column])
    is_orphan = _are_orphans(tables, table, key)
    if not is_orphan.any():
        return
    fault = (
        f"In {is_orphan.sum():,} rows, {table.name}({', '.join(key.columns)}) names no row of {key.parent}."
    )
    nullable = [column for column in key.columns if not table.column(column).not_null]
    if nullable:
        for column in nullable:
            frame[column] = _without(frame[column], is_orphan)
        warn_user(f"{fault} It is read as null there.")
    elif is_orphan.all():
        raise InputError(f"{fault} That is all of them. Mend the keys, or drop the foreign key.")
    else:
        tables[table.name] = frame[~is_orphan].reset_index(drop=True)
        warn_user(f"{fault} Those rows are left out.")


def _are_orphans(tables: Frames, table: TableSchema, key: ForeignKey) -> np.ndarray:
    keys = tables[table.name][list(key.columns)]
    known = tables[key.parent][list(key.parent_columns)]
    is_known = pd.MultiIndex.from_frame(keys).isin(pd.MultiIndex.from_frame(known))
    return keys.notna().all(axis=1).to_numpy() & ~is_known


def _spelt_as(values: pd.Series, known: pd.Series) -> pd.Series:
    """A database may match 7 with '7', or 'uk' with 'UK'. Such keys take the parent's spelling."""
    spellings = {str(value).lower(): value for value in known.dropna()}
    strangers = values[values.notna() & ~values.isin(known)].unique()
    respelt = {value: spellings[str(value).lower()] for value in strangers if str(value).lower() in spellings}
    if not respelt:
        return values
    return pd.Series([respelt.get(value, value) for value in values], dtype=object).pipe(_narrowed)


def _without(values: pd.Series, is_dropped: np.ndarray) -> pd.Series:
    return _narrowed(values.astype(object).mask(is_dropped))


def _narrowed(objects: pd.Series) -> pd.Series:
    """Whole numbers stay whole among nulls."""
    objects = objects.where(objects.notna(), None)
    if pd.api.types.infer_dtype(objects) == "integer":
        return objects.astype("Int64")
    return objects.infer_objects()
