"""Controls whose headers say what they count, such as `households`, `age=18-24 & sex=F` and `sum(income)`."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.geography import Geography
from sdv_nogan2.ipf.population.measures import Measure, measure_expression, naming_control
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, PERSONS, HouseholdSample
from sdv_nogan2.ipf.population.zone_tables import MarginHeader
from sdv_nogan2.ipf.totals.coverage import read_labels

_HEADER_FORMS = "'households', 'persons', 'size=2', 'age=18-24 & sex=F', 'sum(income)' or 'mean(income)'"


def measure_headers(sample: HouseholdSample, geography: Geography, headers: list[Hashable]) -> list[Measure]:
    """A control for each header. The labels of one margin are read together, since ranges depend on neighbours."""
    measures = {}
    margins: dict[tuple[Hashable, ...], dict[Hashable, tuple[Any, ...]]] = {}
    for header in headers:
        labelled = _as_margin_header(header, sample)
        if labelled is None:
            expression = _as_expression(header, geography)
            with naming_control(header):
                measures[header] = measure_expression(expression, sample, None, geography, header)
        else:
            margins.setdefault(labelled.columns, {})[header] = labelled.labels
    for columns, members in margins.items():
        with naming_control(next(iter(members))):
            table, selections, nulls = _select(sample, columns, list(members.values()))
        for header, selected in zip(members, selections, strict=True):
            given = geography.columns[header]
            measures[header] = Measure(str(header), geography, given, table, selected, nulls, margin=columns)
    return [measures[header] for header in headers]


def _as_expression(header: Hashable, geography: Geography) -> str:
    expression = str(header).strip()
    if expression.lower() in (HOUSEHOLDS, PERSONS):
        return expression.lower()
    if not re.search("[(<>=]| in ", expression):
        raise InputError(
            f"The totals by {geography.name!r} have a column {header!r} that does not say what it counts. "
            f"Name it like {_HEADER_FORMS}, define it in the controls, or ignore it."
        )
    return expression


def _as_margin_header(header: Hashable, sample: HouseholdSample) -> MarginHeader | None:
    """Read `age=18-24 & sex=F`. An & with no `column=` after it is part of a label."""
    if isinstance(header, MarginHeader):
        return header
    text = str(header)
    odd_names = [rf"\s*{re.escape(name)}\s*" for name in sample.odd_names if name in text]
    column = "(?:" + "|".join([*odd_names, "[^=<>!&()]+"]) + ")"
    pairs = []
    for part in re.split(f"&(?={column}=)", text):
        found = re.fullmatch(f"({column})=(?!=)(.*)", part)
        if not found:
            return None
        pairs.append((found[1].strip().strip("`"), found[2].strip()))
    columns, labels = zip(*sorted(pairs), strict=True)
    return MarginHeader(columns, labels)


def _select(
    sample: HouseholdSample, columns: tuple[Hashable, ...], combinations: list[tuple[Any, ...]]
) -> tuple[str, list[np.ndarray], np.ndarray]:
    """The table that a margin is about, the records under each combination of labels, and its unlisted nulls."""
    if len(set(combinations)) < len(combinations):
        raise InputError("Two columns of its margin have the same labels. Give each once.")
    sources = [sample.locate(column) for column in columns]
    table = PERSONS if any(owner == PERSONS for owner, _ in sources) else HOUSEHOLDS
    n_records = len(sample.table(table))
    selections = [np.ones(n_records, dtype=bool) for _ in combinations]
    nulls = np.zeros(n_records, dtype=bool)
    for axis, (owner, name) in enumerate(sources):
        values = sample.column(owner, name, table)
        own_labels = pd.Series([labels[axis] for labels in combinations])
        wanted, names = pd.factorize(own_labels, use_na_sentinel=False)
        codes = read_labels(list(names), values).index_of(values)
        nulls |= (codes < 0) & values.isna().to_numpy()
        for selected, code in zip(selections, wanted, strict=True):
            selected &= codes == code
    return table, selections, nulls
