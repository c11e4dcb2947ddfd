"""`sdv-nogan2 rake`: survey weights, from a sample and known totals."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.population import calibration_options
from sdv_nogan2.errors import InputError


@click.command()
@click.argument("sample", type=options.EXISTING_PATH)
@click.option(
    "-t",
    "--totals",
    type=options.EXISTING_PATH,
    multiple=True,
    required=True,
    help="A table of totals. Repeatable.",
)
@click.option("-o", "--output", required=True, type=options.NEW_PATH, help="The sample with its new weights.")
@click.option(
    "--name", default="raked_weight", show_default=True, metavar="COLUMN", help="For the new weights."
)
@click.option("--report", type=options.NEW_PATH, help="Also write the fit of every total.")
@calibration_options
@options.reading_options
def rake(
    *,
    sample: Path,
    totals: tuple[Path, ...],
    output: Path,
    name: str,
    report: Path | None,
    reading: dict[str, Any],
    **choices: Any,
) -> None:
    """Weight SAMPLE's rows to meet known totals.

    A table of totals has three columns: a column's name or mean(column), a label, and a count or share. Or it
    has columns of the sample and one of amounts. Only --encoding, --separator and --decimal apply to it too.
    """
    if report and report.resolve() == output.resolve():
        raise click.UsageError("Two outputs have the same name. Give each its own file.")

    from sdv_nogan2 import raking
    from sdv_nogan2.files import check_table_output, read_table, whole_or_nothing, write_table

    inputs = [sample, *totals]
    for path in filter(None, (output, report)):
        check_table_output(path, inputs)
    data = options.read_flat(sample, reading)
    if name in data:
        raise InputError(f"The sample already has a column {name!r}. Give another with --name.")
    shared = {option: reading[option] for option in reading.keys() & {"encoding", "separator", "decimal"}}
    choices = {option: value for option, value in choices.items() if value is not None}
    raked = raking.rake(
        data, [read_table(path, skip_footer=0, are_totals=True, **shared) for path in totals], **choices
    )
    with ExitStack() as together:
        for destination, table in ((output, data.assign(**{name: raked.weights})), (report, raked.fit)):
            if destination:
                write_table(table, together.enter_context(whole_or_nothing(destination, inputs)))
    say(
        f"The weights {'meet every total' if raked.converged else 'miss some totals'}. The design effect is "
        f"{raked.design_effect:.2f}, and the effective sample size {raked.effective_sample_size:,.0f}."
    )
    say(f"Wrote {len(data):,} rows to {output}")
