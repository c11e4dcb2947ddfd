"""The check of any number of tables."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from sdv_nogan2.checks.analyses import Analysis
from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.checks.faults.fault import GRAVEST_FIRST
from sdv_nogan2.checks.handover import keys
from sdv_nogan2.checks.handover.checker import Checker, Findings
from sdv_nogan2.errors import InputError


class Questions(NamedTuple):
    """The arguments of `check` that name columns. Each applies to the tables that have its columns."""

    formulas: Sequence[str] = ()
    weight: str | None = None
    unit: Any = None
    public_columns: Collection[str] = ()


class CheckedTable(NamedTuple):
    """It holds the real rows. A lone table has no name."""

    name: str
    checker: Checker
    made: pd.DataFrame
    findings: Findings


def check_tables(
    real: Mapping[str, pd.DataFrame],
    made: Mapping[str, pd.DataFrame],
    metadata: Mapping[str, Any],
    questions: Questions,
    kept: Collection[str] = (),
) -> list[CheckedTable]:
    """Each real table that is not `kept`, against the synthetic one of its name. `metadata` is SDV's, as a dict."""
    if not set(kept) < set(real):
        raise InputError(f"keep_tables names {list(kept)}. Choose from {list(real)}, and leave one to check.")
    absent = [name for name in real if name not in made and name not in kept]
    if absent:
        raise InputError(
            f"The sample lacks the tables {absent}. Add them, or leave them out of the real data."
        )
    analyses = [Analysis.parse(text) for text in questions.formulas]
    if len(real) > 1:
        _check_names(real, analyses, questions)
    described = metadata["tables"]
    # A kept table need not be in the sample, and rows still point to it.
    whole_sample = {**real, **made}
    checked = []
    for name, frame in real.items():
        if name in kept:
            continue
        if len(real) == 1:
            checker = Checker(frame, described[name], analyses, *questions[1:])
        else:
            checker = _checker_among_several(name, frame, described[name], analyses, questions)
        label = name if len(real) > 1 else ""
        findings = checker.check(made[name])
        findings.faults.extend(keys.repeated_keys(frame, made[name], described[name]))
        findings.faults.extend(keys.orphans(name, real, whole_sample, metadata.get("relationships", [])))
        checked.append(CheckedTable(label, checker, made[name], findings))
    return checked


def faults_of(tables: Sequence[CheckedTable]) -> list[tuple[str, Fault]]:
    """Each with the name of its table, and the gravest kinds first."""
    faults = [(table.name, fault) for table in tables for fault in table.findings.faults]
    return sorted(faults, key=lambda named: GRAVEST_FIRST.index(named[1].kind))


def _checker_among_several(
    name: str,
    frame: pd.DataFrame,
    table: Mapping[str, Any],
    analyses: Sequence[Analysis],
    questions: Questions,
) -> Checker:
    own_analyses = [analysis for analysis in analyses if set(analysis.columns) <= set(frame)]
    weight = next(iter(_own(name, frame, _listed(questions.weight))), None)
    unit = questions.unit and (_own(name, frame, _listed(questions.unit)) or None)
    return Checker(frame, table, own_analyses, weight, unit, _own(name, frame, questions.public_columns))


def _own(table: str, frame: pd.DataFrame, names: Collection[str]) -> list[str]:
    """Those of a table's columns that are named, on their own or as TABLE.COLUMN."""
    return [column for column in frame if column in names or f"{table}.{column}" in names]


def _listed(names: Any) -> list[str]:
    if not names:
        return []
    return [names] if isinstance(names, str) else list(names)


def _check_names(
    real: Mapping[str, pd.DataFrame], analyses: Sequence[Analysis], questions: Questions
) -> None:
    """Whatever applies to no table would otherwise be passed over in silence."""
    for analysis in analyses:
        if not any(set(analysis.columns) <= set(frame) for frame in real.values()):
            raise InputError(
                f"No one table has all the columns of {analysis.text!r}. Join the tables, and check the result."
            )
    for name in [*_listed(questions.weight), *_listed(questions.unit), *questions.public_columns]:
        if not any(_own(table, frame, [name]) for table, frame in real.items()):
            raise InputError(
                f"{name!r} is a column of none of the tables {list(real)}. Correct it, or leave it out."
            )
