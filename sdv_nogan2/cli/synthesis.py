"""`sdv-nogan2 synthesize`, and its two halves, `fit` and `sample`."""

import sys
from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.fit_request import FitRequest, fit_options
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.startup import import_sdv
from sdv_nogan2.errors import InputError

_table_output = click.option(
    "-o",
    "--output",
    required=True,
    type=options.NEW_PATH,
    help="File to write: .csv, .tsv, .parquet or .xlsx.",
)


@click.command()
@_table_output
@click.option(
    "--rows", type=click.IntRange(0), metavar="N", help="Rows to make.  [default: as many as TABLE has]"
)
@fit_options
def synthesize(request: FitRequest, output: Path, rows: int | None) -> None:
    """Write a synthetic table that resembles TABLE.

    TABLE is CSV, TSV, a workbook, or a Parquet file or folder.
    """
    from sdv_nogan2.files import check_table_output

    check_table_output(output, request.inputs, rows or 0)
    synthesizer, n_real = request.fit(output)
    _write_sample(synthesizer, output, n_real if rows is None else rows)


@click.command()
@click.option(
    "-o", "--output", required=True, type=options.NEW_PATH, help="File to write, such as model.pkl."
)
@fit_options
def fit(request: FitRequest, output: Path) -> None:
    """Fit a synthesizer to TABLE, and save it for `sample`."""
    from sdv_nogan2.files import check_output

    check_output(output, request.inputs)
    synthesizer, _ = request.fit(output)
    synthesizer.save(output)
    say(f"Wrote {output}")


@click.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_table_output
@click.option("--rows", required=True, type=click.IntRange(0), metavar="N", help="Rows to make.")
@options.seed_option
@options.jobs_option
def sample(model: Path, output: Path, rows: int, seed: int | None, jobs: int | None) -> None:
    """Write rows from a saved MODEL.

    A saved model is a pickle, which can run code as it loads. Use only one that you trust.
    """
    from sdv_nogan2.files import check_table_output

    check_table_output(output, [model], rows)

    import_sdv()
    from sdv_nogan2.synthesizers.base import BaseSynthesizer
    from sdv_nogan2.synthesizers.storage import load

    synthesizer = load(model)
    if not isinstance(synthesizer, BaseSynthesizer):
        raise InputError(f"{model} holds a {type(synthesizer).__name__}. Give a file that `fit` wrote.")
    if seed is not None:
        synthesizer.set_random_state(seed)
    synthesizer.n_jobs, synthesizer.verbose = jobs, sys.stderr.isatty()
    _write_sample(synthesizer, output, rows)


def _write_sample(synthesizer: Any, output: Path, n_rows: int) -> None:
    from sdv_nogan2.files import check_table_output

    check_table_output(output, n_rows=n_rows)
    synthesizer.sample_to_file(output, n_rows)
    say(f"Wrote {n_rows:,} rows to {output}")
