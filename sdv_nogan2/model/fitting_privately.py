"""The fit of one table under differential privacy.

The real rows go to `release` and nowhere else. It gives synthetic rows that are private, and the ordinary model
learns those, so nothing needs protecting and there is no trial sample.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from sdv_nogan2.common.arguments import check_between
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.fitted.private import FittedPrivateTable
from sdv_nogan2.model.private.domain import check_domain
from sdv_nogan2.model.private.keeping import in_order
from sdv_nogan2.model.private.people import choose_unit, warn_of_people
from sdv_nogan2.model.private.private_fit import OnlyDeclared, release
from sdv_nogan2.model.private.repeats import refuse_repeated_people
from sdv_nogan2.model.private.request import PrivateRequest
from sdv_nogan2.model.sampling.finishing import Wrapper
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.table import TableModel
from sdv_nogan2.model.table_checks import ColumnLabels, labels_of

DEFAULT_DELTA = 1e-9
_EPSILON_RANGE = 0.001, 1000
_DELTA_RANGE = 1e-12, 0.01

Joined = Mapping[tuple[str, ...], Sequence[tuple[Any, ...]] | None]
"""Groups of columns that are measured as one, each with its possible combinations if those are public."""


def plan_private_fit(
    table: Mapping[str, Any],
    settings: Settings,
    epsilon: float,
    delta: float = DEFAULT_DELTA,
    domain: Mapping[Any, Any] | None = None,
    max_rows_per_unit: int | None = None,
    joined: Joined | None = None,
) -> PrivateRequest:
    """Check `DPNoGAN2Synthesizer`'s own arguments, and gather all that is public. `table` must hold types alone."""
    check_between("epsilon", epsilon, *_EPSILON_RANGE)
    check_between("delta", delta, *_DELTA_RANGE)
    checked_domain = check_domain(domain, table["columns"])
    unit = choose_unit(table, checked_domain, settings.unit, max_rows_per_unit)
    in_order(settings.rules)  # it refuses formulas that go round in a circle
    return PrivateRequest(
        table, float(epsilon), float(delta), checked_domain, unit, settings.rules, joined, settings.locales
    )


def warn_of_guessed_unit(request: PrivateRequest, settings: Settings) -> None:
    """Where the user named no unit, point out the columns that may name people with several rows."""
    if settings.unit is None:
        warn_of_people(request.table, request.unit)


def fit_privately(
    frame: pd.DataFrame,
    request: PrivateRequest,
    settings: Settings,
    make_wrapper: Callable[[pd.DataFrame], Wrapper] | None = None,
) -> FittedPrivateTable:
    """Fit a table, and spend the budget. `make_wrapper` fits the user's constraints to the released rows."""
    frame, labels = _check_names(frame, request.table)
    if settings.unit is None:
        refuse_repeated_people(frame, request.table, request.domain, request.unit)
    released, account = release(frame, request)
    wrapper = make_wrapper(released.frame) if make_wrapper else Wrapper()
    model = TableModel.learn(released, replace(settings, privacy=0.0, seed=0), OnlyDeclared())
    fitted = FittedPrivateTable.start(model, wrapper, labels, settings)
    fitted.account = account
    return fitted


def _check_names(frame: pd.DataFrame, table: Mapping[str, Any]) -> tuple[pd.DataFrame, ColumnLabels]:
    """The table with text labels, and its own. Its rows are not checked, since an error would tell of them."""
    given = list(map(str, frame.columns))
    described = list(table["columns"])
    if sorted(given) != sorted(described):
        raise InputError(
            f"The table has the columns {given}, but the metadata has {described}. Make them agree."
        )
    return frame.set_axis(given, axis=1), labels_of(frame)
