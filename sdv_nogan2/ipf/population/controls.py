"""What each column of a table of totals counts."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.geography import Geography
from sdv_nogan2.ipf.population.headers import measure_headers
from sdv_nogan2.ipf.population.measures import Measure, measure_expression, naming_control
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, PERSONS, HouseholdSample
from sdv_nogan2.ipf.population.zone_tables import MarginHeader
from sdv_nogan2.ipf.totals.checks import require_columns, some

MAX_CONTROLS = 2000
_MAX_INCIDENCE_CELLS = 500_000_000
"""The most controls times households."""


@dataclass(frozen=True)
class Control:
    """What one column of a table of totals counts.

    Args:
        field: The column.
        expression: A condition that selects the records to count, `sum(...)` or `mean(...)` of a number, or
            `households` or `persons` to count them all.
        table: "households" or "persons". By default, the one that has the expression's columns.
        importance: How hard to hold it where not all controls can be met.
        geography: Whose table has the column. By default, the finest that does.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import Control, weight_households
        >>> households = pd.DataFrame({"cars": [0, 2]})
        >>> zones = pd.DataFrame({"zone": ["A"], "HH": [50], "NOCAR": [12]})
        >>> controls = [Control("HH", "households"), Control("NOCAR", "cars == 0")]
        >>> weight_households(households, {"zone": zones}, controls=controls).weights["weight"].round(3).tolist()
        [12.0, 38.0]
    """

    field: Hashable
    expression: str
    table: str | None = None
    importance: float = 1.0
    geography: Hashable | None = None


def measure_controls(
    sample: HouseholdSample, geographies: list[Geography], controls: Any, ignore: Collection[Hashable]
) -> list[Measure]:
    """Every control, finest geography first. Without `controls`, the headers say what they count."""
    measures: list[Measure] = []
    if controls is None:
        for geography in geographies:
            headers = [header for header in geography.columns if not _is_ignored(header, ignore)]
            _check_size(len(measures) + len(headers), sample)
            measures += measure_headers(sample, geography, headers)
    else:
        definitions = [control for control in _definitions(controls) if control.field not in ignore]
        _check_size(len(definitions), sample)
        _check_geographies(definitions, geographies)
        measures = [_from_definition(sample, geographies, control) for control in definitions]
    for geography in geographies:
        if geography is geographies[0] or geography.columns:
            _require_some(measures, geography)
    return sorted(measures, key=lambda measure: geographies.index(measure.geography))


def _require_some(measures: list[Measure], geography: Geography) -> None:
    if not any(measure.geography is geography for measure in measures):
        raise InputError(
            f"No control uses the totals by {geography.name!r}. Add one, or leave the table out."
        )


def _check_size(n_controls: int, sample: HouseholdSample) -> None:
    limit = min(MAX_CONTROLS, _MAX_INCIDENCE_CELLS // len(sample.weights))
    if n_controls > limit:
        raise InputError(
            f"There are {n_controls:,} controls, and the limit for this sample is {limit:,}. Merge some."
        )


def _is_ignored(header: Hashable, ignore: Collection[Hashable]) -> bool:
    """Whether `ignore` has the header, its text, or a column of its margin."""
    names = [header, str(header)]
    if isinstance(header, MarginHeader):
        names += header.columns
    return any(name in ignore for name in names)


def _definitions(controls: Any) -> list[Control]:
    """The user's `controls`, from a dict of expressions, a table or a list."""
    if isinstance(controls, Mapping):
        return [Control(field, expression) for field, expression in controls.items()]
    if isinstance(controls, pd.DataFrame):
        # PopulationSim's controls.csv reads as it is.
        frame = controls.rename(columns=lambda name: str(name).strip().lower())
        frame = frame.rename(columns={"control_field": "field", "seed_table": "table"})
        require_columns(("field", "expression"), frame.columns, "the definitions of the controls")
        rows = frame.filter(["field", "expression", "table", "importance", "geography"]).to_dict("records")
        return [Control(**{"field": None, "expression": "", **pd.Series(row).dropna()}) for row in rows]
    if not isinstance(controls, list | tuple) or not all(isinstance(item, Control) for item in controls):
        raise InputError("Give the controls as {column: expression}, a list of Control, or a DataFrame.")
    return list(controls)


def _check_geographies(controls: list[Control], geographies: list[Geography]) -> None:
    """A geography under another name is found by its columns, if they are in just one table that has no name yet."""
    names = [geography.name for geography in geographies]
    claimed = {control.geography for control in controls}
    for control in controls:
        holders = [geography.name for geography in geographies if control.field in geography.columns]
        if control.geography not in (None, *names) and (len(holders) > 1 or claimed & {*holders}):
            raise InputError(
                f"Control {control.field!r} is by {control.geography!r}, but the totals are by {some(names)}. "
                "Use one of those names, or add its table."
            )


def _from_definition(sample: HouseholdSample, geographies: list[Geography], control: Control) -> Measure:
    with naming_control(control.field):
        if not isinstance(control.importance, Real) or not 0 < float(control.importance) < np.inf:
            raise InputError(f"Its importance is {control.importance!r}. Give a number above 0.")
        table = control.table and str(control.table).lower()
        if table not in (None, HOUSEHOLDS, PERSONS):
            raise InputError(f"Its table is {control.table!r}. Give {HOUSEHOLDS!r} or {PERSONS!r}.")
        geography = _geography_of(control, geographies)
        measure = measure_expression(str(control.expression), sample, table, geography, control.field)
    return replace(measure, importance=control.importance)


def _geography_of(control: Control, geographies: list[Geography]) -> Geography:
    """The geography that the control names, or else the finest whose totals have its column."""
    named = [geography for geography in geographies if geography.name == control.geography]
    candidates = named or geographies
    for geography in candidates:
        if control.field in geography.columns:
            return geography
    columns = map(str, candidates[0].columns)
    raise InputError(f"The totals have no such column, only {some(columns, 20)}. Add it, or ignore it.")
