"""`sdv-nogan2 synthesize`, and its two halves, `fit` and `sample`."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.fit_request import FitRequest, fit_options
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.sample_request import SampleRequest, sample_options
from sdv_nogan2.cli.startup import import_quickly
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.data_shapes import DataShape


@click.command()
@sample_options
@fit_options
def synthesize(request: FitRequest, wanted: SampleRequest) -> None:
    """Write synthetic data that resembles TABLE, and by default is as large.

    TABLE is CSV, TSV, JSON Lines, a workbook, Parquet, Feather, Stata or SAS, compressed or not; - is
    standard input. A folder of such files, or a workbook of several sheets, is read as related tables.
    """
    shape, layout = request.shape, request.source.new_layout()
    if shape is DataShape.TABLE and wanted.rows is None and not request.is_private:
        wanted = replace(wanted, rows=request.n_parquet_rows)
    wanted.check(shape, layout, request.inputs)
    synthesizer, n_real = request.fit(wanted.output, layout)
    if shape is DataShape.TABLE and wanted.rows is None:
        wanted = replace(wanted, rows=n_real)
    wanted.write(synthesizer, shape, layout)


@click.command()
@click.option(
    "-o", "--output", required=True, type=options.NEW_PATH, help="File to write, such as model.pkl."
)
@fit_options
def fit(request: FitRequest, output: Path) -> None:
    """Fit a synthesizer to TABLE, or to a folder or workbook of related tables, and save it for `sample`."""
    from sdv_nogan2.files import check_output, whole_or_nothing

    check_output(output, request.inputs)
    layout = request.source.new_layout()
    synthesizer, _ = request.fit(output, layout, is_for_saving=True)
    with whole_or_nothing(output) as temporary:
        synthesizer.save(temporary)
        layout.append_to(temporary)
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
    from sdv_nogan2.cli.layout import Layout
    from sdv_nogan2.files import check_output

    check_output(wanted.output, [model])

    import_quickly("sdv")
    import sdv_nogan2
    from sdv_nogan2.synthesizers.base import BaseSynthesizer

    synthesizer = sdv_nogan2.load(model)
    shapes = {
        BaseSynthesizer: DataShape.TABLE,
        sdv_nogan2.NoGAN2SequentialSynthesizer: DataShape.SEQUENCES,
        sdv_nogan2.NoGAN2MultiTableSynthesizer: DataShape.RELATED,
    }
    shape = next((shape for kind, shape in shapes.items() if isinstance(synthesizer, kind)), None)
    if shape is None:
        raise InputError(f"{model} holds a {type(synthesizer).__name__}. Give a file that `fit` wrote.")
    layout = Layout.saved_in(model)
    if shape is DataShape.RELATED and not layout.endings:
        layout = Layout(endings=dict.fromkeys(synthesizer.get_metadata().tables, ".csv"))
    wanted.check(shape, layout)
    if shape is DataShape.TABLE and wanted.rows is None:
        raise click.UsageError(f"{model} is a model of one table. Give --rows.")
    if seed is not None:
        synthesizer.set_random_state(seed)
    synthesizer.n_jobs, synthesizer.verbose = jobs, sys.stderr.isatty()
    wanted.write(synthesizer, shape, layout)
