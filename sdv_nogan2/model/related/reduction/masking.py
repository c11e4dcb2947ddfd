"""A table that keeps its rows' keys, and has everything else made up. It is made once, for all samples."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people.credentials import (
    names_a_secret,
    with_credentials_scrambled,
)
from sdv_nogan2.columns.people.looks import Look, are_small_numbers, look_of
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.model.fitting import Wrap, fit_table, unchanged
from sdv_nogan2.model.related.agreement import agreement
from sdv_nogan2.model.related.kinship import Ancestors, Kinship
from sdv_nogan2.model.related.reduction.cells import holds_text
from sdv_nogan2.model.related.reduction.lookups import FEW_ROWS, are_plain_labels
from sdv_nogan2.model.related.schema import Link, Schema, Tables
from sdv_nogan2.model.settings import Settings

_LARGEST_SERIAL = 1_000_000
_LONGEST_FLAG = 2


def mask(
    frame: pd.DataFrame, table: Mapping[str, Any], settings: Settings, wrap: Wrap | None
) -> pd.DataFrame:
    """The columns that `table` describes. A key stays only if it is a serial number: others may be someone's."""
    frame = frame[list(table["columns"])]
    if not table["columns"]:
        return frame
    if wrap is None and len(frame) < FEW_ROWS:
        columns = {
            name: {"sdtype": "id"} if name not in settings.public and _may_tell(frame[name], one) else one
            for name, one in table["columns"].items()
        }
        table = {**table, "columns": columns}
    frame = frame.assign(
        **{
            name: frame[name].map(with_credentials_scrambled, "ignore")
            for name, one in table["columns"].items()
            if one["sdtype"] == "id" and holds_text(frame[name])
        }
    )
    with warnings.catch_warnings():
        # They are about how well so few rows can be imitated, which is not the aim.
        warnings.simplefilter("ignore")
        fitted = fit_table(frame, table, replace(settings, unit=False, verbose=False), wrap=wrap or unchanged)
        masked = fitted.sample(len(frame)).reset_index(drop=True)
    key = table.get("primary_key")
    if key and frame[key].dtype.kind in "iu" and frame[key].max() < _LARGEST_SERIAL:
        masked[key] = frame[key]
    return masked


def mask_cells(values: pd.Series, is_private: np.ndarray, settings: Settings) -> pd.Series:
    """A column of a copied table, with some of its cells made up."""
    private = values[is_private].to_frame().reset_index(drop=True)
    table = {"columns": {values.name: {"sdtype": "id"}}}
    made_up = mask(private, table, replace(settings, public=(), rules=()), None)
    cells = values.to_numpy(object, copy=True)
    cells[is_private] = made_up[values.name].to_numpy(object)
    dtype = "category" if values.dtype == "category" else values.dtype
    return pd.Series(cells, values.index).astype(dtype, errors="ignore")


def shapes_other_tables(link: Link, schema: Schema, tables: Tables) -> bool:
    """Whether children agree with this key of their parent, as a stay's bed is in its doctor's ward."""
    kinship = Kinship()
    for name in schema.order(tables):
        ancestors: Ancestors = {}
        for one in schema.links_from(name):
            ancestors |= kinship.through(one, one.rows(tables))
        kinship.add(name, len(tables[name]), {}, ancestors)
    for child in schema.links_to(link.child):
        reached = np.r_[link.rows(tables), -1][child.rows(tables)]
        for path, (table, rows) in kinship.ancestors[child.child].items():
            if table == link.parent and path[0] != child.foreign_key and agreement(rows, reached):
                return True
    return False


def _may_tell(values: pd.Series, column: Mapping[str, Any]) -> bool:
    """Among so few rows no label has a crowd to hide in. Only flags stay, and plain words that rows share."""
    if names_a_secret(str(values.name)) and values.dtype.kind in "iuf" and values.max() > 1:
        return True
    if column["sdtype"] == "datetime" or column["sdtype"] not in MODELLED_SDTYPES or not holds_text(values):
        return False
    values = values.dropna()
    labels = pd.Index(values.unique())
    if labels.str.len().max() <= _LONGEST_FLAG or (are_small_numbers(labels) and not values.is_unique):
        return False
    is_wordy = look_of(labels) in (Look.WORDS, Look.REGION)
    return values.is_unique or not is_wordy or not are_plain_labels(values, is_public=False)
