"""`sdv-nogan2 rake`: survey weights, from a sample and known totals."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.calibration import calibration_options, check_outputs, read_totals_files, write_together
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
@click.option(
    "--min-rows",
    type=click.IntRange(1),
    metavar="N",
    help="Merge a cell of fewer rows with its neighbour.  [default: 1]",
)
@click.option(
    "--replicates",
    metavar="PATTERN|N",
    help=r"Rake replicate weights too: the columns whose names match, as in 'WGTP\d+', or so many bootstrap ones.",
)
@click.option(
    "--replicate-scale",
    metavar="KIND|NUMBER",
    help="How the sample's own replicates were made: bootstrap, brr, jackknife or successive-difference.",
)
@click.option("--strata", metavar="COLUMN", help="For the replicates that are made.")
@click.option(
    "--clusters", metavar="COLUMN", help="The primary sampling units, for the replicates that are made."
)
@click.option(
    "--estimate",
    metavar="SUMMARY",
    multiple=True,
    help="Print a figure such as 'mean(income) by region', with its standard error. Repeatable.",
)
@options.seed_option
@options.reading_options
def rake(
    *,
    sample: Path,
    totals: tuple[Path, ...],
    output: Path,
    name: str,
    report: Path | None,
    replicates: str | None,
    replicate_scale: str | None,
    estimate: tuple[str, ...],
    seed: int | None,
    reading: dict[str, Any],
    **choices: Any,
) -> None:
    """Weight SAMPLE's rows to meet known totals.

    A table of totals has three columns: a column's name or mean(column), a label, and a count or share. Or it
    has columns of the sample and one of amounts. Only --encoding, --separator and --decimal apply to it too.
    """
    inputs = [sample, *totals]
    check_outputs([output, report], inputs)

    import pandas as pd

    from sdv_nogan2 import raking

    data = options.read_flat(sample, reading)
    margins = read_totals_files(totals, reading, ("encoding", "separator", "decimal"))
    choices |= {
        "replicates": _as_number(replicates, int),
        "replicate_scale": _as_number(replicate_scale, float),
    }
    raked = raking.rake(data, margins, random_state=seed or 0, **given_arguments(**choices))
    estimates = [raked.estimate(data, summary) for summary in estimate]

    weights = raked.weights.to_frame(name)
    if raked.replicate_weights is not None:
        names = [f"{name}_{number + 1}" for number in range(raked.replicate_weights.shape[1])]
        weights = pd.concat([weights, raked.replicate_weights.set_axis(names, axis=1)], axis=1)
    for taken in weights.columns.intersection(data.columns):
        raise InputError(f"The sample already has a column {taken!r}. Give another name with --name.")
    tables = {output: pd.concat([data, weights], axis=1)}
    if report:
        tables[report] = raked.fit
    write_together(tables, inputs)
    outcome = "meet every total" if raked.converged else "miss some totals"
    say(
        f"The weights {outcome}. The design effect is {raked.design_effect:.2f}, and the effective sample size "
        f"{raked.effective_sample_size:,.0f}."
    )
    if raked.replicate_scale:
        say(f"A variance is {raked.replicate_scale:.6g} times the sum of the replicates' squared deviations.")
    for summary, table in zip(estimate, estimates, strict=True):
        click.echo(f"{summary}\n{table.to_string()}")
    say(f"Wrote {len(data):,} rows to {output}")


def _as_number(text: str | None, kind: Callable[[str], Any]) -> Any:
    """The text itself, if it is no such number."""
    try:
        return text and kind(text)
    except ValueError:
        return text
