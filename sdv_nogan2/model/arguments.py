"""Check the arguments that the synthesizers and the command share, and turn them into `Settings` and a `Method`."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pandas.api.types import is_list_like

from sdv_nogan2.checks.analyses import Analysis
from sdv_nogan2.columns.people.findings import column_names
from sdv_nogan2.common.arguments import check_between, check_whole
from sdv_nogan2.common.parallel import count_threads
from sdv_nogan2.engine.moments import Run, Term, check_settings
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.model.methods import Method, Moments
from sdv_nogan2.model.settings import DEFAULT_PRIVACY, Settings
from sdv_nogan2.model.totals.method import Totals
from sdv_nogan2.rules.equations import read_equations
from sdv_nogan2.rules.struck_out import StruckOut

NO_TABLE: Mapping[str, Any] = {"columns": {}}
"""For the settings that several tables share, which name no column."""

SETTINGS_ARGUMENTS = (
    "enforce_min_max_values",
    "enforce_rounding",
    "locales",
    "privacy",
    "unit",
    "public_columns",
    "rules",
    "ignore_rules",
    "preserve",
    "weight",
    "random_state",
    "n_jobs",
    "verbose",
)
"""The keywords of `read_settings`."""

_LARGEST_BETA = 20


def read_settings(
    table: Mapping[str, Any],
    *,
    enforce_min_max_values: bool = True,
    enforce_rounding: bool = True,
    locales: Sequence[str] | None = None,
    privacy: float = DEFAULT_PRIVACY,
    unit: Any = None,
    public_columns: Any = None,
    rules: Sequence[str] | bool | None = None,
    ignore_rules: Sequence[str] | None = None,
    preserve: Sequence[str] | None = None,
    weight: Any = None,
    random_state: int | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Settings:
    """The arguments are `NoGAN2Synthesizer`'s. The columns that they name must be in `table`, one table's metadata."""
    switches = {"enforce_min_max_values": enforce_min_max_values, "enforce_rounding": enforce_rounding}
    for name, value in switches.items():
        if not isinstance(value, bool):
            raise InputError(f"{name} is {value!r}. Give True or False.")
    check_between("privacy", privacy, 0, 1)
    check_whole("random_state", random_state, 0, optional=True)
    check_whole("n_jobs", n_jobs, -1, optional=True)
    column_names("unit", unit, table["columns"])
    if isinstance(locales, str):
        locales = [locales]
    return Settings(
        privacy=privacy,
        unit=unit,
        time=table.get("sequence_index"),
        public=column_names("public_columns", public_columns, table["columns"]),
        locales=locales or ["en_US"],
        rounding=enforce_rounding,
        within_range=enforce_min_max_values,
        seed=int(random_state or 0),
        n_threads=count_threads(n_jobs),
        verbose=verbose,
        rules=read_equations(rules, table["columns"]),
        ignored_rules=_texts("ignore_rules", ignore_rules, "rules as get_rules() words them"),
        preserve=_read_analyses(preserve, table["columns"]),
        weight=_read_weight(weight, table["columns"]),
        struck_out=StruckOut(is_everything=rules is False),
    )


def _texts(argument: str, given: Any, wanted: str) -> list[str]:
    """Of an argument that takes one text, or several."""
    if given is None:
        return []
    texts = list(given) if is_list_like(given) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{argument} is {given!r}. Give {wanted}.")
    return texts


def _read_analyses(preserve: Any, columns: Collection[str]) -> list[Analysis]:
    texts = _texts("preserve", preserve, "analyses as text, such as 'y ~ x' or 'mean(y) by group'")
    analyses = [Analysis.parse(text) for text in texts]
    for analysis in analyses:
        column_names(f"The analysis {analysis.text!r}", analysis.columns, columns)
    return analyses


def _read_weight(weight: Any, columns: Collection[str]) -> str | None:
    if weight is None:
        return None
    if is_list_like(weight) or isinstance(weight, bool):
        raise InputError(f"weight is a {type(weight).__name__}. Give the name of the column of weights.")
    return column_names("weight", weight, columns)[0]


def check_related_unit(unit: Any) -> None:
    """In related tables and in sequences, the keys already say whom a row is about."""
    if unit not in (None, False):
        raise InputError(f"unit is {unit!r}. Give None to protect root entities, or False for rows.")


def read_loss(
    loss: str = "counts", terms: Sequence[Term] | None = None, runs: Sequence[Run] | None = None
) -> Method:
    """The method for `NoGAN2Synthesizer`'s own arguments."""
    if loss not in ("counts", "moments"):
        raise InputError(f"loss is {loss!r}. Give 'counts' or 'moments'.")
    if loss == "moments":
        check_settings(terms, runs)
        return Moments(terms, runs)
    if terms is not None or runs is not None:
        raise InputError("terms and runs belong to the paper's loss. Add loss='moments', or leave them out.")
    return Method()


def read_totals(
    marginals: Any = None,
    beta: float | str = "auto",
    smoothing: float | str = "auto",
    structural_zeros: Sequence[Mapping[Any, Any]] | None = None,
    total_tolerance: float = TOTAL_TOLERANCE,
) -> Totals:
    """The method for `BetaIPFSynthesizer`'s own arguments."""
    if beta != "auto":
        check_between("beta", beta, 0, _LARGEST_BETA, "'auto' or ")
    if smoothing != "auto" and smoothing is not False:
        check_between("smoothing", smoothing, 0, 1, "'auto', False or ")
    if not all(isinstance(zero, Mapping) and zero for zero in structural_zeros or []):
        raise InputError(f"structural_zeros is {structural_zeros!r}. Give a list of {{column: label}}.")
    check_between("total_tolerance", total_tolerance, 0, math.inf)
    return Totals(
        marginals,
        beta=_unless_auto(beta),
        smoothing=_unless_auto(smoothing),
        structural_zeros=structural_zeros or (),
        total_tolerance=total_tolerance,
    )


def _unless_auto(value: float | str) -> float | None:
    return None if value == "auto" else float(value)
