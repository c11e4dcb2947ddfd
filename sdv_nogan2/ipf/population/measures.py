"""Controls worked out on the sample: what each record adds to each."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sdv_nogan2.common.summaries import read_summary
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.population.expressions import evaluate
from sdv_nogan2.ipf.population.geography import Geography
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, HouseholdSample
from sdv_nogan2.ipf.totals.amounts import are_percentages, read_figures

Selector = Callable[[str], tuple[str, np.ndarray] | None]
"""From a text such as `size=2` to its table and a mark on its records. None if the text is no label."""


class Merged(NamedTuple):
    """A cell that a control has taken in."""

    phrase: str
    amounts: np.ndarray  # the most that it holds in each zone


@dataclass(frozen=True, eq=False)
class Measure:
    """A control, worked out on the sample."""

    name: str
    geography: Geography
    figures: Figures
    """The totals, for each zone of the geography."""
    given: np.ndarray
    """Those as they were written."""
    table: str
    amounts: np.ndarray
    """For each record of `table`: whether it counts, or the number that it adds."""
    nulls: np.ndarray
    """Marks the records with a null that a margin does not list, or that a mean leaves out."""
    is_percent: bool = False
    importance: float = 1.0
    margin: tuple[Hashable, ...] | None = None
    """The sample's columns, if this is one label of a margin over them."""
    section: int = 0
    """Of that margin's table: 0 for its cells, and another number for each kind of subtotal."""
    base: np.ndarray | None = None
    """For a mean or a conditional share, marks the records that it is taken over."""
    base_name: str = ""
    doubt: np.ndarray | float = 0.0
    """In each zone, how many may belong to another label, since their answer is unstated or their cell merged."""
    mergers: tuple[Merged, ...] = ()


def figures_under(header: Hashable, geography: Geography, signed: bool = False) -> Figures:
    what = f"The control {str(header)!r} of {geography.name}"
    return read_figures(geography.columns[header], what, signed=signed)


def measure_expression(
    expression: str,
    sample: HouseholdSample,
    table: str | None,
    geography: Geography,
    header: Hashable,
    select: Selector = lambda text: None,
) -> Measure:
    """The control under `header`, which counts `expression`. With no `table`, its columns say which."""
    summary = read_summary(expression)
    if summary and summary.function == "share":
        table, amounts = select(summary.outcome) or evaluate(summary.outcome, sample, table)
    elif summary and (summary.by or summary.function == "mean"):
        table, amounts = evaluate(f"sum({summary.outcome})", sample, table)
    else:
        summary = None
        table, amounts = evaluate(expression, sample, table)
    if np.isinf(amounts).any():
        raise InputError(f"{expression!r} is infinite for some {table}. Mend those records.")
    figures = figures_under(header, geography, signed=bool((amounts < 0).any()))
    is_percent = bool(are_percentages(geography.columns[header]).any())
    nulls = np.zeros(len(amounts), bool)
    # As in any sum, a missing amount adds nothing.
    measure = Measure(
        str(header), geography, figures, figures.targets, table, np.nan_to_num(amounts), nulls, is_percent
    )
    if summary is None:
        return measure

    group = ~nulls
    if summary.by:
        owner, group = select(summary.by) or evaluate(summary.by, sample, table)
        if group.dtype != bool or owner not in (table, HOUSEHOLDS):
            raise InputError(f"{summary.by!r} is no group of {table}. Write one such as `tenure=own`.")
        group = group if owner == table else group[sample.homes]
    measure = replace(measure, amounts=measure.amounts * group)
    if summary.function == "sum":
        return measure
    if summary.function == "share" and (figures.least > 1).any():
        raise InputError("Its shares are above 1. Write them as '51%' or 0.51.")
    return replace(measure, nulls=np.isnan(amounts) & group, base=group, base_name=summary.by)


@contextmanager
def naming_control(header: Hashable) -> Iterator[None]:
    """Put the control's name before any error that is raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Control {str(header)!r}: {error}") from None
