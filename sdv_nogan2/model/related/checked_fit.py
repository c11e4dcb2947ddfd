"""The fit of related tables: learn each in turn, and check a trial sample of them all."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_extension_array_dtype
from tqdm import tqdm

from sdv_nogan2.columns.people.protection import MadeUp
from sdv_nogan2.common.parallel import serial_blas
from sdv_nogan2.model.fitting import Wrap
from sdv_nogan2.model.related.drawing import Drawing, Request
from sdv_nogan2.model.related.fitting import Fitting
from sdv_nogan2.model.related.model import RelatedModel
from sdv_nogan2.model.related.parts import KeptTable, Part
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.related.ties import Bound
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.trial import TRIAL_ROWS, Trial


def fit_related(
    tables: Tables,
    schema: Schema,
    settings: Mapping[str, Settings],
    wraps: Mapping[str, Wrap] | None = None,
    bounds: Mapping[str, Sequence[Bound]] | None = None,
) -> RelatedModel:
    """`settings`, `wraps` and the user's `bounds` are by table. Column labels must be text."""
    tables = {name: tables[name].reset_index(drop=True) for name in schema.tables}
    is_quiet = not any(one.verbose for one in settings.values())
    columns = {
        name: list(one["columns"]) for name, one in schema.tables.items() if name not in schema.implied
    }
    keys = {link: tables[link.child][link.foreign_key].dtype for link in schema.links}
    nullable = [
        link for link, dtype in keys.items() if is_extension_array_dtype(dtype) and dtype.kind in "iu"
    ]
    trial = Trial()

    def fit() -> RelatedModel:
        fitting = Fitting(tables, schema, settings, wraps or {}, bounds or {}, trial)
        parts: dict[str, Part | KeptTable] = {}
        for name in tqdm(schema.order(tables), desc="Fitting tables", disable=is_quiet):
            parts[name] = fitting.keep(name) if name in schema.kept else fitting.learn(name)
        return RelatedModel(columns, schema.links, parts, list(schema.echoes), nullable)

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
