"""Controls worked out on the sample: what each record adds to each."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.expressions import evaluate
from sdv_nogan2.ipf.population.geography import Geography
from sdv_nogan2.ipf.population.sample import HouseholdSample
from sdv_nogan2.ipf.totals.statistics import function_named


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
    nulls: np.ndarray
    """Marks the records with a null that a margin does not list, or that a mean leaves out."""
    importance: float = 1.0
    margin: tuple[Hashable, ...] | None = None
    """The sample's columns, if this is one label of a margin over them."""
    is_mean: bool = False


def measure_expression(
    expression: str, sample: HouseholdSample, table: str | None, geography: Geography, header: Hashable
) -> Measure:
    """The control under `header`, which counts `expression`. With no `table`, its columns say which."""
    is_mean = function_named(expression) == "mean"
    as_sum = "sum" + expression.strip()[len("mean") :] if is_mean else expression
    table, amounts = evaluate(as_sum, sample, table)
    if np.isinf(amounts).any():
        raise InputError(f"{expression!r} is infinite for some {table}. Mend those records.")
    nulls = np.isnan(amounts) if is_mean else np.zeros(len(amounts), bool)
    # As in any sum, a missing amount adds nothing.
    amounts = np.nan_to_num(amounts)
    return Measure(str(header), geography, geography.columns[header], table, amounts, nulls, is_mean=is_mean)


@contextmanager
def naming_control(header: Hashable) -> Iterator[None]:
    """Put the control's name before any error that is raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Control {str(header)!r}: {error}") from None
