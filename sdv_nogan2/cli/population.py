"""`sdv-nogan2 population`: households for every zone, from a sample and control totals."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.messages import say
from sdv_nogan2.errors import InputError


def calibration_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that say how weights are fitted. Each is None unless it is given."""
    for option in (
        click.option(
            "--total-tolerance",
            type=click.FloatRange(0),
            metavar="SHARE",
            help="How far the totals that controls imply may disagree.  [default: 0.02]",
        ),
        click.option(
            "--beta", type=float, metavar="B", help="1 is raking, 2 linear calibration.  [default: 1]"
        ),
        click.option(
            "--bounds",
            type=(float, float),
            metavar="LOW HIGH",
            help="Limits on each weight's ratio to its scaled design weight.",
        ),
        click.option("--weight", metavar="COLUMN", help="The sample's design weights."),
    ):
        command = option(command)
    return command


@click.command()
@click.argument("sample", type=options.EXISTING_PATH)
@click.option(
    "-t",
    "--totals",
    type=(str, options.EXISTING_PATH),
    metavar="ZONE_COLUMN FILE",
    multiple=True,
    required=True,
    help="A table of control totals and its zone column. Repeatable, smallest zones first.",
)
@click.option(
    "-o", "--output", required=True, type=options.NEW_PATH, help="The households or weights to write."
)
@click.option(
    "--controls",
    type=options.EXISTING_PATH,
    help="What each column of the totals counts, if headers do not say.",
)
@click.option(
    "--ignore", metavar="COLUMN", multiple=True, help="A column of the totals to leave out. Repeatable."
)
@click.option(
    "--crosswalk", type=options.EXISTING_PATH, help="The larger areas that each smallest zone lies in."
)
@click.option("--sample-area", metavar="COLUMN", help="Let a zone draw only on households of its own area.")
@click.option("--persons", type=options.EXISTING_PATH, help="The members of the sample's households.")
@click.option("--household-id", metavar="COLUMN", help="The column that joins persons to households.")
@click.option("--persons-output", type=options.NEW_PATH, help="Also write the members of the households.")
@click.option("--report", type=options.NEW_PATH, help="Also write the fit of every control in every zone.")
@click.option("--survey-weights", is_flag=True, help="Write a weight for each household, and repeat none.")
@click.option("--new-households", is_flag=True, help="Draw new households and persons, and copy none.")
@click.option(
    "--public",
    metavar="COLUMN",
    multiple=True,
    help="A column of new households or persons that needs no protection. Repeatable.",
)
@calibration_options
@click.option(
    "--scheduler", metavar="ADDRESS", help="Share the zones among the workers of this Dask scheduler."
)
@options.seed_option
@click.option(
    "--reading-for",
    type=options.EXISTING_PATH,
    metavar="FILE",
    multiple=True,
    help="Apply the options below to this file only. Repeatable. Without it, --header-rows applies to the "
    "totals and the others to every file.",
)
@options.reading_options
def population(
    *,
    sample: Path,
    totals: tuple[tuple[str, Path], ...],
    output: Path,
    controls: Path | None,
    crosswalk: Path | None,
    persons: Path | None,
    persons_output: Path | None,
    report: Path | None,
    survey_weights: bool,
    new_households: bool,
    public: tuple[str, ...],
    scheduler: str | None,
    seed: int | None,
    reading_for: tuple[Path, ...],
    reading: dict[str, Any],
    **choices: Any,
) -> None:
    """Fill zones with copies of SAMPLE's households, to meet control totals.

    A table of totals has a row for each zone, and columns named like households, persons, size=2,
    age=18-24 or sum(income). Without --new-households the output repeats real records, and is as
    confidential as the sample.
    """
    if persons_output and (survey_weights or not persons):
        raise click.UsageError("--persons-output needs --persons, and does not go with --survey-weights.")
    if new_households and survey_weights:
        raise click.UsageError("--survey-weights are for the real households. Leave out --new-households.")
    outputs = [path for path in (output, persons_output, report) if path]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise click.UsageError("Two outputs have the same name. Give each its own file.")

    from sdv_nogan2.files import check_table_output, read_table, whole_or_nothing, write_table
    from sdv_nogan2.population import expand_households, weight_households

    inputs = [sample, controls, crosswalk, persons, *(path for _, path in totals)]
    for path in outputs:
        check_table_output(path, inputs)

    def read(path: Path, is_totals: bool = False) -> Any:
        if reading_for:
            own = reading if any(map(path.samefile, reading_for)) else {}
        else:
            own = {name: value for name, value in reading.items() if is_totals or name != "header_rows"}
        return read_table(path, are_totals=is_totals, **own)

    households = read(sample)
    tables: dict[str, list[Any]] = {}
    for zone, path in totals:
        tables.setdefault(zone, []).append(read(path, is_totals=True))
    choices = {name: value for name, value in choices.items() if value is not None}
    files = {"controls": controls, "crosswalk": crosswalk, "persons": persons}
    choices |= {name: read(path) for name, path in files.items() if path}
    written: list[tuple[Path | None, Any]]
    with ExitStack() as cluster:
        if scheduler:
            choices["client"] = cluster.enter_context(_connect(scheduler))
        if survey_weights:
            weighted = weight_households(households, tables, **choices)
            zones, fit, written = weighted.zones, weighted.fit, [(output, weighted.weights)]
        else:
            made = expand_households(
                households,
                tables,
                new_households=new_households,
                public_columns=public,
                random_state=seed or 0,
                **choices,
            )
            zones, fit, written = (
                made.zones,
                made.fit,
                [(output, made.households), (persons_output, made.persons)],
            )
    written.append((report, fit))

    # The files belong together, so none appears until all are written.
    with ExitStack() as together:
        for destination, table in written:
            if destination:
                write_table(table, together.enter_context(whole_or_nothing(destination, inputs)))
    _summarise(zones, fit)
    for destination, table in written:
        if destination:
            say(f"Wrote {len(table):,} rows to {destination}")


def _summarise(zones: Any, fit: Any) -> None:
    for geography, converged in zones.groupby("geography", sort=False)["converged"]:
        say(
            f"Weights meet every control in {converged.sum():,} of {len(converged):,} zones by {geography!r}."
        )
    worst = fit.loc[fit["residual"].abs().idxmax()]
    if abs(worst["residual"]) >= 1:
        say(
            f"The largest miss is {worst['control']!r} in {worst['geography']} {worst['zone']}: "
            f"{worst['result']:,.7g} for {worst['target']:,.7g}."
        )


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'sdv-nogan2[dask]'") from None
    return Client(address, set_as_default=False)
