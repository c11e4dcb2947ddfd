"""What `check` and `synthesize` share: bringing a sample and its real tables together, and saying what was found."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.checks.faults.fault import LEAKS
from sdv_nogan2.checks.handover.checker import MOST_ROWS
from sdv_nogan2.checks.handover.tables import CheckedTable, Questions, check_tables, faults_of
from sdv_nogan2.checks.handover.text import by_advice, headline
from sdv_nogan2.cli.database_source import DatabaseSource
from sdv_nogan2.cli.fit_request import FitRequest
from sdv_nogan2.cli.fits import Outcome
from sdv_nogan2.cli.judged_tables import JudgedTables
from sdv_nogan2.cli.messages import in_options, say
from sdv_nogan2.cli.source import Source
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.fitted.related import FittedTables
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.metadata.rows import check_rows
from sdv_nogan2.model.related.reduction.cells import readable
from sdv_nogan2.model.related.reduction.reducing import detect_roles
from sdv_nogan2.model.related.schema import Tables

_MOST_OF_A_KIND = 2
_MOST_KINDS = 4
_WHATEVER_THE_TOTALS = (*LEAKS, "layout", "impossible")
"""Given totals move all else, on purpose."""


def by_table(data: Any, metadata: Described) -> Tables:
    """What a `Source` read, as tables by name."""
    tables = data if isinstance(data, Mapping) else dict.fromkeys(metadata["tables"], data)
    return {name: frame.rename(columns=str, copy=False) for name, frame in tables.items()}


def roles_among(
    tables: Tables, metadata: Described, source: Source | DatabaseSource, given: Mapping[str, str]
) -> dict[str, str]:
    """Those that `synthesize` would give the tables."""
    if source.is_related:
        return detect_roles(tables, metadata, source.schema, given=given)
    if given:
        raise InputError(f"keep_tables names {list(given)}, or --roles does, but {source.path} is one table.")
    return {}


def check_judged(judged: JudgedTables, made: Tables, questions: Questions) -> list[CheckedTable]:
    """A masked table is not meant to resemble the real one, so only its leaks are faults."""
    checked = check_tables(judged.tables, made, judged.metadata, questions, judged.public)
    for table in checked:
        if table.name in judged.masked:
            table.findings.faults[:] = [fault for fault in table.findings.faults if fault.kind in LEAKS]
    return checked


def read_sample(
    source: Source | DatabaseSource, real: Tables, described: Mapping[str, Described], is_given: bool
) -> Tables:
    """The synthetic tables, under the real ones' names. If the metadata `is_given`, the real ones must fit it."""
    if is_given:
        for name, frame in real.items():
            check_rows(frame, described[name])
    try:
        made = source.read_like(described)
    except InputError as error:
        if isinstance(source, DatabaseSource):
            raise
        raise InputError(f"{error} For options to apply to this file, see --read-synthetic.") from None
    if len(real) == 1:
        ((name, frame),) = real.items()
        # A workbook often has a sheet of notes too.
        likeliest = max(made, key=lambda one: len(frame.columns.intersection(made[one].columns)))
        made[name] = made.pop(likeliest)
    if others := [name for name in made if name not in real and len(made[name])]:
        say(f"Warning: Not checked, since the real data lacks them: {', '.join(others)}.")
    for name in made.keys() & real.keys():
        if made[name].empty:
            raise InputError(f"The table {name!r} of {source.path} has no rows. Give a sample with some.")
        made[name] = _with_labels_as_text(readable(made[name].rename(columns=str)), real[name])
    return made


def _with_labels_as_text(made: pd.DataFrame, real: pd.DataFrame) -> pd.DataFrame:
    """A sample may happen to lack the one label, such as "007" or "none", that keeps a column from being numbers."""
    for name in made.select_dtypes("number"):
        if name in real and pd.api.types.infer_dtype(real[name]) == "string":
            text = made[name].convert_dtypes().astype("string").astype(object).where(made[name].notna())
            if text.dropna().isin(real[name]).all():
                made[name] = text
    return made


class WrittenRows:
    """The first parts of a sample, kept as they go to their file: enough rows to check."""

    def __init__(self) -> None:
        self._parts: dict[str, list[pd.DataFrame]] = {}
        self.is_whole = True

    def keep(self, part: pd.DataFrame | Tables) -> None:
        for name, frame in (part if isinstance(part, Mapping) else {"": part}).items():
            parts = self._parts.setdefault(name, [])
            if sum(map(len, parts)) >= MOST_ROWS:
                self.is_whole = False
            elif len(frame):
                parts.append(frame)

    def tables(self) -> Tables:
        """Those that have rows."""
        return {name: _joined(parts) for name, parts in self._parts.items() if parts}


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Column by column, since joining whole frames tests every object for being null."""
    return pd.DataFrame(
        {str(name): pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]}
    )


def say_faults_of_sample(request: FitRequest, outcome: Outcome, written: WrittenRows) -> bool:
    """The last lines of `synthesize`. Returns whether they name a fault."""
    metadata = outcome.recipe.metadata
    real = by_table(outcome.real, metadata)
    made = {name: readable(frame) for name, frame in written.tables().items()}
    if not made:
        return False
    if len(real) == 1:
        made = dict(zip(real, made.values(), strict=True))
    roles = outcome.fitted.roles if isinstance(outcome.fitted, FittedTables) else {}
    arguments = outcome.recipe.parameters
    questions = Questions(
        arguments.get("preserve") or (), arguments.get("weight"), request.unit, request.public_columns or ()
    )
    if not written.is_whole:
        # The first rows of a child may belong to parents that were not kept.
        metadata = {"tables": metadata["tables"]}
    judged = JudgedTables.of({name: real[name] for name in real if name in made}, metadata, roles)
    try:
        faults = faults_of(check_judged(judged, made, questions))
    except InputError as error:
        say(f"Not checked: {in_options(str(error))}")
        return False
    if request.marginals or request.sample_weight or request.structural_zero:
        faults = [(table, fault) for table, fault in faults if fault.kind in _WHATEVER_THE_TOTALS]
        say(
            f"Checked for leaks and impossible rows alone, as the totals move the rest. {headline(len(faults))}"
        )
    else:
        say(f"Checked against the real rows. {headline(len(faults))}")
    _say_the_gravest(faults)
    return bool(faults)


def _say_the_gravest(faults: list[tuple[str, Fault]]) -> None:
    groups = by_advice(faults, _MOST_OF_A_KIND)
    for advice, sentences in list(groups.items())[:_MOST_KINDS]:
        for sentence in sentences:
            say(f"- {sentence}")
        say(f"  {in_options(advice)}")
    if len(groups) > _MOST_KINDS or groups != by_advice(faults, len(faults)):
        say("To see more of them, run `sdv-nogan2 check`.")
