"""Controls whose headers say what they count, such as `households`, `age=18-24 & sex=F` and `sum(income)`."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np

from sdv_nogan2.common.summaries import read_summary
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.geography import Geography
from sdv_nogan2.ipf.population.measures import Measure, measure_expression, naming_control
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, PERSONS, HouseholdSample
from sdv_nogan2.ipf.population.zone_margins import ZoneMargin, select_records, with_doubts_shared
from sdv_nogan2.ipf.population.zone_tables import MarginHeader
from sdv_nogan2.ipf.totals.forms import column_labels

_HEADER_FORMS = "'households', 'persons', 'size=2', 'age=18-24 & sex=F', 'sum(income)' or 'mean(income)'"


def measure_headers(sample: HouseholdSample, geography: Geography, headers: list[Hashable]) -> list[Measure]:
    """A control for each header. The labels of one margin are read together, since ranges depend on neighbours."""
    margins: dict[tuple[Hashable, ...], dict[Hashable, tuple[Any, ...]]] = {}
    expressions = []
    for header in headers:
        labelled = _as_margin_header(header, sample)
        if labelled is None:
            expressions.append(header)
        else:
            margins.setdefault(labelled.columns, {})[header] = labelled.labels
    measures: dict[Hashable, Measure] = {}
    selections: dict[str, tuple[str, np.ndarray]] = {}
    for columns, members in margins.items():
        with naming_control(next(iter(members))):
            margin = ZoneMargin(sample, geography, columns, members)
            measures |= margin.measures()
        selections |= {
            str(MarginHeader(columns, members[one])): (margin.table, records)
            for one, records in margin.records().items()
        }

    def select(text: str) -> tuple[str, np.ndarray] | None:
        labelled = _as_margin_header(text, sample)
        if labelled is None:
            return None
        return selections.get(str(labelled)) or select_records(sample, labelled)

    for header in expressions:
        expression = _as_expression(header, geography)
        with naming_control(header):
            measures[header] = measure_expression(expression, sample, None, geography, header, select)
    return with_doubts_shared([measures[header] for header in headers if header in measures])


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
    """None for a header that is not like `age=18-24 & sex=F`."""
    if isinstance(header, MarginHeader):
        return header
    text = str(header)
    if read_summary(text):
        return None
    pairs = column_labels(text, sample.odd_names)
    if pairs is None:
        return None
    columns, labels = zip(*sorted(pairs), strict=True)
    return MarginHeader(columns, labels)
