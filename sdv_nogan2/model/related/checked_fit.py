"""The fit of related tables: learn each in turn, and check a trial sample of them all."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_extension_array_dtype
from tqdm import tqdm

from sdv_nogan2.columns.people.protection import MadeUp
from sdv_nogan2.common.parallel import serial_blas
from sdv_nogan2.model.fitting import Wrap, unchanged
from sdv_nogan2.model.leak_trial import TRIAL_ROWS, Trial
from sdv_nogan2.model.related.drawing import Drawing, Request
from sdv_nogan2.model.related.kept_fit import keep_table
from sdv_nogan2.model.related.model import RelatedModel
from sdv_nogan2.model.related.parts import DrawnTable, KeptTable
from sdv_nogan2.model.related.real_tables import RealTables
from sdv_nogan2.model.related.schema import ROW, Schema, Tables
from sdv_nogan2.model.related.table_fit import learn_table
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.declared import Ascending

_NONE: Mapping[str, Any] = MappingProxyType({})


def fit_related(
    tables: Tables,
    schema: Schema,
    settings: Mapping[str, Settings],
    wraps: Mapping[str, Wrap] = _NONE,
    orders: Mapping[str, Sequence[Ascending]] = _NONE,
) -> RelatedModel:
    """`settings`, `wraps` and the user's `orders` with inherited columns are by table. Column labels must be text."""
    tables = {name: tables[name].reset_index(drop=True) for name in schema.tables}
    is_quiet = not any(one.verbose for one in settings.values())
    columns = {name: schema.sampled_columns(name) for name in schema.tables if name not in schema.implied}
    keyed = [link for link in schema.links if link.primary_key != ROW]
    keys = {link: tables[link.child][link.foreign_key].dtype for link in keyed}
    nullable = [
        link for link, dtype in keys.items() if is_extension_array_dtype(dtype) and dtype.kind in "iu"
    ]
    trial = Trial()

    def fit() -> RelatedModel:
        real = RealTables(tables, schema)
        parts: dict[str, DrawnTable | KeptTable] = {}
        for name in tqdm(schema.order(tables), desc="Fitting tables", disable=is_quiet):
            if name in schema.kept:
                parts[name] = keep_table(real, name)
            else:
                wrap = wraps.get(name, unchanged)
                parts[name] = learn_table(real, name, settings[name], wrap, orders.get(name, ()), trial)
        return RelatedModel(columns, schema.links, parts, list(schema.label_copies), nullable)

    with serial_blas():
        return trial.run(fit, _draw)


def _draw(model: RelatedModel) -> Tables:
    longest = max(part.n_rows for part in model.drawn.values())
    request = Request(float(np.clip(longest, *TRIAL_ROWS)) / longest)
    drawing = Drawing(model, request, {}, _blanks, np.random.default_rng(0))
    for name in model.parts:
        drawing.add(name)
    return {name: drawing.modelled(name) for name in model.drawn}


def _blanks(table: str, made_up: MadeUp, count: int) -> pd.Series:
    """A trial spends none of the made-up values."""
    return pd.Series(np.zeros(count))
