"""The sample by which a fit judges itself. It is the first that the user would draw, and so is kept for that."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from sdv_nogan2.checks.faults import Fault, Reference
from sdv_nogan2.checks.faults.reference import MOST_ROWS
from sdv_nogan2.columns.description import read_descriptions
from sdv_nogan2.columns.people.protection import UNIT
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError, SampleWarning
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.fitted.table import FirstSample, FittedTable

_ROWS_OF_A_LONG_TABLE = 5000
"""Nobody should wait for a whole sample of one, and so many show any gross fault."""

_MOST_TOLD = 4


def read_reference(frame: pd.DataFrame, table: Mapping[str, Any], protected: Protected) -> Reference:
    """The real table, without the columns that are rightly unlike it."""
    units = None
    if UNIT in protected.frame and len(protected.frame) == len(frame):
        units = Units.labelled(protected.frame[UNIT].to_numpy())
    made_up = [one.name for one in protected.protection.made_up]
    return Reference(frame, read_descriptions(table["columns"]), units, made_up=made_up)


def draw_trial_sample(fitted: FittedTable, n_real: int) -> pd.DataFrame | None:
    """Without moving the table's own stream on. None if it cannot be drawn, which `sample` will then explain."""
    n_rows = n_real
    # A part of a skeleton is a stretch of time or a few places, and not like the whole.
    if n_real > MOST_ROWS and not fitted.model.skeleton:
        n_rows = _ROWS_OF_A_LONG_TABLE
    stream = replace(fitted.stream, n_issued={})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            frame = stream.sample(n_rows)
        except InputError:
            return None
    if n_rows == n_real and not caught:
        fitted.first_sample = FirstSample(frame, stream)
    return frame


def warn_of_faults(faults: list[Fault]) -> None:
    if not faults:
        return
    lines = [f"- {fault.sentence}" for fault in faults[:_MOST_TOLD]]
    if len(faults) > _MOST_TOLD:
        lines.append(f"- And {len(faults) - _MOST_TOLD} more, which sdv_nogan2.check lists.")
    heading = "The sample differs from the real table in ways that the fit could not correct:"
    warn_user("\n".join([heading, *lines, faults[0].advice]), SampleWarning)
