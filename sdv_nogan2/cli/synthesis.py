"""`sdv-nogan2 synthesize`, and its two halves, `fit` and `sample`."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.fit_options import fit_options
from sdv_nogan2.cli.fit_request import FitRequest
from sdv_nogan2.cli.messages import held_back, say, show_details
from sdv_nogan2.cli.sample_request import SampleRequest, sample_options
from sdv_nogan2.cli.startup import import_quickly
from sdv_nogan2.errors import SampleWarning
from sdv_nogan2.model.data_shapes import DataShape


@click.command()
@sample_options
@click.option(
    "--details", is_flag=True, help="Also list each column's detected type and treatment, and the rules."
)
@click.option("--no-check", is_flag=True, help="Do not check the sample against the real rows.")
@fit_options
def synthesize(request: FitRequest, wanted: SampleRequest, details: bool, no_check: bool) -> None:
    """Write synthetic data that resembles TABLE, and by default is as large.

    TABLE is CSV, TSV, JSON Lines, a workbook, Parquet, Feather, Stata or SAS, compressed or not; - is
    standard input. A folder of such files, or a workbook of several sheets, is read as related tables.
    So is a database: a SQLite file, or a postgresql:// URL. It ends with what `check` finds in the sample.
    """
    show_details(details)
    shape = request.shape
    layout = request.source.new_layout()
    if shape is DataShape.TABLE and wanted.rows is None and not request.is_private:
        wanted = replace(wanted, rows=request.n_parquet_rows)
    wanted.check(shape, layout, request.inputs)
    with held_back(SampleWarning) as uncorrected:
        outcome = request.fit(wanted.output, layout)
    if shape is DataShape.TABLE and wanted.rows is None:
        wanted = replace(wanted, rows=outcome.n_rows)
    # A check reads the real rows, so what it says would lie outside the private guarantee.
    if no_check or request.is_private:
        wanted.write(outcome.fitted, layout)
    else:
        checking = import_quickly("sdv_nogan2.cli.checking")
        written = checking.WrittenRows()
        wanted.write(outcome.fitted, layout, written.keep)
        if checking.say_faults_of_sample(request, outcome, written):
            return
    # The check repeats these, unless too few rows were written to show them.
    for warning in uncorrected:
        say(f"Warning: {warning}")


@click.command()
@click.option(
    "-o", "--output", required=True, type=options.NEW_PATH, help="File to write, such as model.pkl."
)
@fit_options
def fit(request: FitRequest, output: Path) -> None:
    """Fit a synthesizer to TABLE, or to a folder, workbook or database of tables, and save it for `sample`."""
    from sdv_nogan2.files import check_output

    check_output(output, request.inputs)
    layout = request.source.new_layout()
    outcome = request.fit(output, layout)
    import_quickly("sdv_nogan2.cli.model_file").save(outcome, layout, output)
    say(f"Wrote {output}")


@click.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@sample_options
@options.seed_option
@options.jobs_option
def sample(model: Path, wanted: SampleRequest, seed: int | None, jobs: int | None) -> None:
    """Write a sample from a saved MODEL. One table needs --rows.

    A saved model is a pickle, which can run code as it loads. Use only one that you trust.
    """
    model_file = import_quickly("sdv_nogan2.cli.model_file")
    from sdv_nogan2.common.parallel import count_threads

    fitted, layout = model_file.load(model)
    wanted.check(fitted.shape, layout, [model])
    if fitted.shape is DataShape.TABLE and wanted.rows is None:
        raise click.UsageError(f"{model} is a model of one table. Give --rows.")
    if seed is not None:
        fitted.restart(seed)
    fitted.configure(count_threads(jobs), verbose=sys.stderr.isatty())
    wanted.write(fitted, layout)
