"""What the commands that meet totals share: options, files of totals, and outputs that belong together."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click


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


def read_totals_files(paths: Iterable[Path], reading: dict[str, Any], shared: Collection[str]) -> list[Any]:
    """Files of totals have the `shared` reading options of the sample, but not its layout. A last "Total" stays."""
    from sdv_nogan2.files import read_table

    spelling = {option: value for option, value in reading.items() if option in shared}
    return [read_table(path, skip_footer=0, are_totals=True, **spelling) for path in paths]


def check_outputs(outputs: Iterable[Path | None], inputs: Sequence[Path | None]) -> None:
    """Cheap, so call it before long work. None is an output that was not asked for."""
    paths = [path for path in outputs if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise click.UsageError("Two outputs have the same name. Give each its own file.")

    from sdv_nogan2.files import check_table_output

    for path in paths:
        check_table_output(path, inputs)


def write_together(tables: dict[Path, Any], inputs: Sequence[Path | None]) -> None:
    """No file appears until all are written."""
    from sdv_nogan2.files import whole_or_nothing, write_table

    with ExitStack() as stack:
        for path, table in tables.items():
            write_table(table, stack.enter_context(whole_or_nothing(path, inputs)))
