"""`sdv-nogan2 population`: households for every zone, from a sample and control totals."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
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
    inputs = [sample, controls, crosswalk, persons, *(path for _, path in totals)]
    check_outputs([output, persons_output, report], inputs)

    from sdv_nogan2.population import expand_households, weight_households

    reader = _Reader(reading, reading_for)
    households = reader.read(sample)
    totals_by_zone = reader.read_totals(totals)
    arguments = given_arguments(**choices)
    for name, path in given_arguments(controls=controls, crosswalk=crosswalk, persons=persons).items():
        arguments[name] = reader.read(path)

    result: Any
    with ExitStack() as cluster:
        if scheduler:
            arguments["client"] = cluster.enter_context(_connect(scheduler))
        if survey_weights:
            result = weight_households(households, totals_by_zone, **arguments)
            tables = {output: result.weights}
        else:
            result = expand_households(
                households,
                totals_by_zone,
                new_households=new_households,
                public_columns=public,
                random_state=seed or 0,
                **arguments,
            )
            tables = {output: result.households}
    if persons_output:
        tables[persons_output] = result.persons
    if report:
        tables[report] = result.fit

    write_together(tables, inputs)
    _summarise(result.zones, result.fit)
    for path, table in tables.items():
        say(f"Wrote {len(table):,} rows to {path}")


@dataclass(frozen=True)
class _Reader:
    """Gives each file its share of the reading options."""

    reading: dict[str, Any]
    only_for: tuple[Path, ...]

    def read(self, path: Path, are_totals: bool = False) -> Any:
        from sdv_nogan2.files import read_table

        return read_table(path, are_totals=are_totals, **self._options_of(path, are_totals))

    def read_totals(self, totals: Iterable[tuple[str, Path]]) -> dict[str, list[Any]]:
        """The tables of each zone column."""
        tables: dict[str, list[Any]] = {}
        for zone_column, path in totals:
            tables.setdefault(zone_column, []).append(self.read(path, are_totals=True))
        return tables

    def _options_of(self, path: Path, are_totals: bool) -> dict[str, Any]:
        if self.only_for:
            is_named = any(map(path.samefile, self.only_for))
            return self.reading if is_named else {}
        if are_totals:
            return self.reading
        return {name: value for name, value in self.reading.items() if name != "header_rows"}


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
