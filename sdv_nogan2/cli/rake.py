"""`sdv-nogan2 rake`: survey weights, from a sample and known totals."""

from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.calibration import calibration_options, check_outputs, write_together
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.options import given_arguments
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
    inputs = [sample, *totals]
    check_outputs([output, report], inputs)

    from sdv_nogan2 import raking
    from sdv_nogan2.files import read_table

    data = options.read_flat(sample, reading)
    if name in data:
        raise InputError(f"The sample already has a column {name!r}. Give another with --name.")
    spelling = {option: reading[option] for option in reading.keys() & {"encoding", "separator", "decimal"}}
    margins = [read_table(path, skip_footer=0, are_totals=True, **spelling) for path in totals]
    raked = raking.rake(data, margins, **given_arguments(**choices))

    tables = {output: data.assign(**{name: raked.weights})}
    if report:
        tables[report] = raked.fit
    write_together(tables, inputs)
    outcome = "meet every total" if raked.converged else "miss some totals"
    say(
        f"The weights {outcome}. The design effect is {raked.design_effect:.2f}, and the effective sample size "
        f"{raked.effective_sample_size:,.0f}."
    )
    say(f"Wrote {len(data):,} rows to {output}")
