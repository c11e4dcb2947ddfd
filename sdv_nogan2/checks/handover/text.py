"""Findings as plain text."""

from collections.abc import Callable, Sequence

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.checks.handover.frames import answers_in_words, courses_in_words
from sdv_nogan2.checks.handover.tables import CheckedTable, faults_of
from sdv_nogan2.common.wording import listed

MOST_OF_A_KIND = 10
"""One spoilt column may take a hundred relations with it."""

_MOST_COLUMNS_NAMED = 12


def full_text(tables: Sequence[CheckedTable], reword: Callable[[str], str] = str) -> str:
    """`reword` may put the advice into a command's terms."""
    faults = faults_of(tables)
    lines = [headline(len(faults))]
    for advice, sentences in by_advice(faults, MOST_OF_A_KIND).items():
        lines += [*(f"- {sentence}" for sentence in sentences), f"  {reword(advice)}"]
    for title, terms in answers_in_words(tables).items():
        lines += ["", title, *(line.rstrip() for line in terms.to_string(index=False).splitlines())]
    if len(courses := courses_in_words(tables)):
        lines += ["", "Over time", *courses.to_string().splitlines()]
    return "\n".join([*lines, "", *(remark for table in tables for remark in remarks(table))])


def headline(n_faults: int) -> str:
    return f"{n_faults or 'No'} {'fault' if n_faults == 1 else 'faults'} found."


def located(table: str, fault: Fault) -> str:
    """Its sentence, after the name of its table if that has one."""
    return f"{table}: {fault.sentence}" if table else fault.sentence


def by_advice(faults: Sequence[tuple[str, Fault]], most: int) -> dict[str, list[str]]:
    """For each piece of advice, the sentences of the first `most` faults that it is for, and a count of the rest."""
    sentences: dict[str, list[str]] = {}
    for table, fault in faults:
        sentences.setdefault(fault.advice, []).append(located(table, fault))
    for group in sentences.values():
        if len(group) > most + 1:
            group[most:] = [f"And {len(group) - most:,} more such."]
    return sentences


def remarks(table: CheckedTable) -> list[str]:
    """What was compared, and what was not."""
    checker = table.checker
    people = checker.people
    where = f"{table.name}: " if table.name else ""
    whom = "each taken to be about someone else"
    if people.unit_columns:
        whom = f"about {len(people.units):,} units told by {listed(people.unit_columns, _MOST_COLUMNS_NAMED)}"
    sentences = [
        f"{where}{len(table.made):,} synthetic rows were held against {len(checker.real):,} real ones, {whom}."
    ]
    if checker.made_up:
        sentences.append(
            f"Ids or personal, so checked only for leaks: {listed(checker.made_up, _MOST_COLUMNS_NAMED)}."
        )
    return [*sentences, *checker.omissions]
