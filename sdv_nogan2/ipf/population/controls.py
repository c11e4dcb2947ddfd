"""What each column of a table of totals counts."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.expressions import evaluate
from sdv_nogan2.ipf.population.geography import Geography, Labelled, header_name
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, PERSONS, HouseholdSample
from sdv_nogan2.ipf.totals.coverage import read_labels
from sdv_nogan2.ipf.totals.forms import require_columns, some, split_statistic

MAX_CONTROLS = 2000
_MAX_INCIDENCE_CELLS = 500_000_000
_HEADER_FORMS = "'households', 'persons', 'size=2', 'age=18-24 & sex=F', 'sum(income)' or 'mean(income)'"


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


@dataclass(frozen=True, eq=False)
class Measure:
    """A control, worked out on the sample."""

    name: str
    geography: Geography
    given: pd.Series
    """The totals, for each zone of the geography."""
    table: str
    amounts: np.ndarray
    """For each record of `table`: whether it counts, or the number that it adds."""
    importance: float = 1.0
    margin: tuple[Hashable, ...] | None = None
    """The sample's columns, if this is one label of a margin over them."""
    nulls: np.ndarray | None = None
    """For a margin or a mean, the records with a null that it does not list."""
    is_mean: bool = False


def measure_controls(
    sample: HouseholdSample, geographies: list[Geography], controls: Any, ignore: Collection[Hashable]
) -> list[Measure]:
    """Every control, finest geography first. Without `controls`, the headers say what they count."""
    measures: list[Measure] = []
    if controls is None:
        for geography in geographies:
            headers = [header for header in geography.columns if not _is_ignored(header, ignore)]
            _check_size(len(measures) + len(headers), sample)
            measures += _from_headers(sample, geography, headers)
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
    columns = header.columns if isinstance(header, Labelled) else ()
    return header_name(header) in ignore or header in ignore or any(column in ignore for column in columns)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Control {name!r}: {error}") from None


def _definitions(controls: Any) -> list[Control]:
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
    with _naming(str(control.field)):
        if not isinstance(control.importance, Real) or not 0 < float(control.importance) < np.inf:
            raise InputError(f"Its importance is {control.importance!r}. Give a number above 0.")
        table = control.table and str(control.table).lower()
        if table not in (None, HOUSEHOLDS, PERSONS):
            raise InputError(f"Its table is {control.table!r}. Give {HOUSEHOLDS!r} or {PERSONS!r}.")
        holders = [geography for geography in geographies if control.field in geography.columns]
        named = [geography for geography in geographies if geography.name == control.geography]
        if not holders or (named and named[0] not in holders):
            columns = map(header_name, (named or geographies)[0].columns)
            raise InputError(
                f"The totals have no such column, only {some(columns, 20)}. Add it, or ignore it."
            )
        geography = (named or holders)[0]
        name, given = str(control.field), geography.columns[control.field]
        return replace(
            _measure(name, str(control.expression), sample, table, geography, given),
            importance=control.importance,
        )


def _measure(
    name: str,
    expression: str,
    sample: HouseholdSample,
    table: str | None,
    geography: Geography,
    given: pd.Series,
) -> Measure:
    is_mean = (split_statistic(expression) or (False,))[0]
    table, amounts = evaluate(
        "sum" + expression.strip()[len("mean") :] if is_mean else expression, sample, table
    )
    if np.isinf(amounts).any():
        raise InputError(f"{expression!r} is infinite for some {table}. Mend those records.")
    # As in any sum, a missing amount adds nothing.
    nulls = np.isnan(amounts) if is_mean else None
    return Measure(name, geography, given, table, np.nan_to_num(amounts), nulls=nulls, is_mean=is_mean)


def _from_headers(sample: HouseholdSample, geography: Geography, headers: list[Hashable]) -> list[Measure]:
    margins: dict[tuple[Hashable, ...], list[tuple[Hashable, Labelled]]] = {}
    measures = {}
    for header in headers:
        if labelled := header if isinstance(header, Labelled) else _read_header(str(header), sample):
            margins.setdefault(labelled.columns, []).append((header, labelled))
            continue
        expression = str(header).strip()
        if expression.lower() in (HOUSEHOLDS, PERSONS):
            expression = expression.lower()
        elif not re.search("[(<>=]| in ", expression):
            raise InputError(
                f"The totals by {geography.name!r} have a column {header!r} that does not say what it "
                "counts. "
                f"Name it like {_HEADER_FORMS}, define it in the controls, or ignore it."
            )
        with _naming(str(header)):
            measures[header] = _measure(
                str(header), expression, sample, None, geography, geography.columns[header]
            )
    for columns, members in margins.items():
        with _naming(header_name(members[0][0])):
            table, selections, nulls = _select(sample, columns, [labelled.labels for _, labelled in members])
        for (header, _), selected in zip(members, selections, strict=True):
            given = geography.columns[header]
            measures[header] = Measure(
                header_name(header), geography, given, table, selected, margin=columns, nulls=nulls
            )
    return [measures[header] for header in headers]


def _read_header(header: str, sample: HouseholdSample) -> Labelled | None:
    """Read `age=18-24 & sex=F`. An & with no `column=` after it is part of a label."""
    odd = [rf"\s*{re.escape(name)}\s*" for name in sample.odd_names if name in header]
    column = f"(?:{'|'.join([*odd, r'[^=<>!&()]+'])})"
    parts = [re.fullmatch(f"({column})=(?!=)(.*)", part) for part in re.split(f"&(?={column}=)", header)]
    if not all(parts):
        return None
    pairs = sorted((part[1].strip().strip("`"), part[2].strip()) for part in parts if part)
    return Labelled(tuple(name for name, _ in pairs), tuple(label for _, label in pairs))


def _select(
    sample: HouseholdSample, columns: tuple[Hashable, ...], combinations: list[tuple[Any, ...]]
) -> tuple[str, list[np.ndarray], np.ndarray]:
    """The table that a margin is about, the records under each combination of labels, and its unlisted nulls."""
    if len(set(combinations)) < len(combinations):
        raise InputError("Two columns of its margin have the same labels. Give each once.")
    sources = [sample.locate(column) for column in columns]
    table = PERSONS if any(owner == PERSONS for owner, _ in sources) else HOUSEHOLDS
    selections = [np.ones(len(sample.table(table)), dtype=bool) for _ in combinations]
    nulls = np.zeros(len(sample.table(table)), dtype=bool)
    for axis, (owner, name) in enumerate(sources):
        values = sample.column(owner, name, table)
        wanted, names = pd.factorize(
            pd.Series([labels[axis] for labels in combinations]), use_na_sentinel=False
        )
        codes = read_labels(list(names), values).index_of(values)
        nulls |= (codes < 0) & values.isna().to_numpy()
        for selected, code in zip(selections, wanted, strict=True):
            selected &= codes == code
    return table, selections, nulls
