"""`sdv-nogan2 check`: what is wrong with a synthetic file, whoever made it."""

from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.messages import in_options, say, show_details
from sdv_nogan2.cli.startup import import_quickly

FAULTS_FOUND = 3
"""The exit status. 1 and 2 are those of bad input and bad arguments."""

_OF_VALUES = ("decimal", "date_format", "missing", "text")
"""The reading options whose spelling `synthesize` keeps."""


@click.command()
@click.argument("real", type=options.EXISTING_PLACE)
@click.argument("synthetic", type=options.EXISTING_PLACE)
@click.option(
    "--formula",
    "formulas",
    metavar="ANALYSIS",
    multiple=True,
    help="An answer that matters, such as 'log(wage) ~ age + sex' or 'mean(income) by region'. Repeatable.",
)
@click.option("--weight", metavar="COLUMN", help="Survey weights. Weighted figures are compared too.")
@click.option("--note", type=options.NEW_PATH, help="Write a note for the recipient here, as one HTML page.")
@click.option("--faults", "faults_path", type=options.NEW_PATH, help="Write every fault to this table file.")
@options.metadata_option
@options.keep_table_option
@options.roles_option
@options.people_options
@click.option(
    "--read-synthetic",
    type=click.Choice(["spelled", "alike", "plain"]),
    default="spelled",
    show_default=True,
    help="The options below are for REAL. Of them, SYNTHETIC takes those that spell values (--decimal, "
    "--date-format, --missing and --text), all of them, or none.",
)
@options.reading_options
def check(
    *,
    real: options.Place,
    synthetic: options.Place,
    formulas: tuple[str, ...],
    weight: str | None,
    note: Path | None,
    faults_path: Path | None,
    metadata_path: Path | None,
    keep_tables: tuple[str, ...],
    roles_path: Path | None,
    unit: Any,
    public_columns: list[str] | None,
    read_synthetic: str,
    reading: dict[str, Any],
) -> None:
    """Find what is grossly wrong with SYNTHETIC, beside the REAL table that it was made from.

    It looks for spoilt columns, totals and relations that moved, impossible rows, and real values that came
    back. The exit status is 0 if it finds none, and 3 if it does. Folders, workbooks and databases go table by
    table.
    """
    if real == synthetic == Path("-"):
        raise click.UsageError("Only one of REAL and SYNTHETIC can be standard input.")
    show_details(False)
    checking = import_quickly("sdv_nogan2.cli.checking")
    from sdv_nogan2.checks.handover.frames import faults_frame
    from sdv_nogan2.checks.handover.tables import Questions, faults_of
    from sdv_nogan2.checks.handover.text import full_text
    from sdv_nogan2.cli.judged_tables import JudgedTables
    from sdv_nogan2.cli.roles import load_roles
    from sdv_nogan2.cli.sources import open_source
    from sdv_nogan2.files import write_table

    given_roles = load_roles(roles_path, keep_tables)
    real_source = open_source(real, metadata_path, reading, roles=given_roles)
    made_reading = _for_synthetic(reading, read_synthetic) if isinstance(synthetic, Path) else {}
    made_source = open_source(synthetic, None, made_reading)
    _check_outputs(
        note, faults_path, [*map(options.local_path, (real, synthetic)), metadata_path, roles_path]
    )
    data, metadata = real_source.read()
    real_tables = checking.by_table(data, metadata)
    judged = JudgedTables.of(
        real_tables, metadata, checking.roles_among(real_tables, metadata, real_source, given_roles)
    )
    made_tables = checking.read_sample(
        made_source, judged.tables, judged.metadata["tables"], bool(metadata_path)
    )

    questions = Questions(formulas, weight, unit, public_columns or ())
    tables = checking.check_judged(judged, made_tables, questions)
    click.echo(full_text(tables, in_options), err=Path("-") in (note, faults_path))
    if faults_path is not None:
        write_table(faults_frame(tables), faults_path)
        say(f"Wrote {faults_path}")
    if note is not None:
        title = f"About the synthetic data in {synthetic.name}"
        import_quickly("sdv_nogan2.evaluation.checking.note").write_note(tables, note, title)
        say(f"Wrote {note}")
    if faults_of(tables):
        click.get_current_context().exit(FAULTS_FOUND)


def _for_synthetic(reading: dict[str, Any], manner: str) -> dict[str, Any]:
    taken = {"spelled": _OF_VALUES, "alike": tuple(reading), "plain": ()}[manner]
    return {name: value for name, value in reading.items() if name in taken}


def _check_outputs(note: Path | None, faults: Path | None, inputs: list[Path | None]) -> None:
    from sdv_nogan2.files import check_output, check_table_output

    if note is not None:
        check_output(note, inputs)
    if faults is not None:
        check_table_output(faults, inputs)
    if note and faults and note.resolve() == faults.resolve():
        raise click.UsageError(f"--note and --faults are both {note}. Give each its own file.")
