"""The fit of one table: take its people out, learn the rest, and check a trial sample."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import read_descriptions
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.columns.people import People
from sdv_nogan2.columns.people.screening import Screened
from sdv_nogan2.common.parallel import serial_blas
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.methods import Method
from sdv_nogan2.model.other_parties import with_others_made_up
from sdv_nogan2.model.sampling.finishing import Wrapper
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.table import TableModel
from sdv_nogan2.model.trial import TRIAL_ROWS, Trial

Wrap = Callable[[Screened, Settings], tuple[Protected, Wrapper]]
"""Gives the table for the model, and what undoes any change that the user asked for on the way."""


class Fit(NamedTuple):
    table: Protected
    wrapper: Wrapper
    model: TableModel


def unchanged(screened: Screened, settings: Settings) -> tuple[Protected, Wrapper]:
    frame, protection = screened.complete(screened.frame, screened.columns)
    return Protected(
        frame, read_descriptions(screened.columns), protection, (), screened.inner_groups()
    ), Wrapper()


def protect(
    frame: pd.DataFrame, table: Mapping[str, Any], people: People, settings: Settings, wrap: Wrap = unchanged
) -> tuple[Protected, Wrapper]:
    """`frame` with nobody in it."""
    screened = Screened(frame, table["columns"], people, list(settings.locales))
    protected, wrapper = wrap(screened, settings)
    return with_others_made_up(protected, people, settings), wrapper


def fit_table(
    frame: pd.DataFrame,
    table: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    method: Method | None = None,
    wrap: Wrap = unchanged,
) -> Fit:
    """`frame` has text labels and a plain index. `table` describes it as SDV's metadata would, in a dict."""
    table = table or detect_table(frame)
    settings = settings or Settings()
    method = method or Method()
    trial = Trial()

    def fit() -> Fit:
        people = trial.people("", lambda: method.find_people(frame, table, settings))
        protected, wrapper = protect(frame, table, people, settings, wrap)
        model = TableModel.learn(protected, settings, method.lacking(list(wrapper.replaced)))
        return Fit(protected, wrapper, model)

    def draw(fitted: Fit) -> dict[str, pd.DataFrame]:
        n_rows = int(np.clip(len(frame), *TRIAL_ROWS))
        with serial_blas():
            encoded = fitted.model.engine.sample(n_rows, np.random.default_rng(settings.seed))
        return {"": fitted.model.decode(encoded)}

    return trial.run(fit, draw)
