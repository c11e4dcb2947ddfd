"""`sdv-nogan2 synthesize`, and its two halves, `fit` and `sample`."""

import json
import sys
from dataclasses import asdict, replace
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
    help="File to write: .csv, .tsv, .csv.gz, .parquet or .xlsx; - for CSV on standard output.",
)
_plain_option = click.option(
    "--plain", is_flag=True, help="Write commas, decimal points and ISO dates, not the input's spelling."
)
# The spelling belongs to the file, not to the synthesizer. It follows the pickle, where loaders do not look.
_SPELLING_MARK = b"\nsdv-nogan2 spelling: "


@click.command()
@_table_output
@click.option(
    "--rows", type=click.IntRange(0), metavar="N", help="Rows to make.  [default: as many as TABLE has]"
)
@_plain_option
@fit_options
def synthesize(request: FitRequest, output: Path, rows: int | None, plain: bool) -> None:
    """Write a synthetic table that resembles TABLE.

    TABLE is CSV, TSV, JSON Lines, a workbook, Parquet, Feather, Stata or SAS, compressed or not; - is
    standard input.
    """
    from sdv_nogan2.files import check_table_output, count_parquet_rows, is_parquet

    if rows is None and is_parquet(request.table) and not request.is_private:
        rows = count_parquet_rows(request.table)
    check_table_output(output, request.inputs, rows or 0)
    synthesizer, n_real, spelling = _fit(request, output)
    _write_sample(synthesizer, output, n_real if rows is None else rows, None if plain else spelling)


@click.command()
@click.option(
    "-o", "--output", required=True, type=options.NEW_PATH, help="File to write, such as model.pkl."
)
@fit_options
def fit(request: FitRequest, output: Path) -> None:
    """Fit a synthesizer to TABLE, and save it for `sample`."""
    from sdv_nogan2.files import check_output, whole_or_nothing

    check_output(output, request.inputs)
    synthesizer, _, spelling = _fit(request, output)
    with whole_or_nothing(output) as temporary:
        synthesizer.save(temporary)
        with temporary.open("ab") as file:
            file.write(_SPELLING_MARK + json.dumps(asdict(spelling)).encode())
    say(f"Wrote {output}")


@click.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_table_output
@click.option("--rows", required=True, type=click.IntRange(0), metavar="N", help="Rows to make.")
@_plain_option
@options.seed_option
@options.jobs_option
def sample(model: Path, output: Path, rows: int, plain: bool, seed: int | None, jobs: int | None) -> None:
    """Write rows from a saved MODEL.

    A saved model is a pickle, which can run code as it loads. Use only one that you trust.
    """
    from sdv_nogan2.files import Spelling, check_table_output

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
    _, mark, spelling = model.read_bytes().rpartition(_SPELLING_MARK)
    _write_sample(synthesizer, output, rows, Spelling(**json.loads(spelling)) if mark and not plain else None)


def _fit(request: FitRequest, output: Path) -> tuple[Any, int, Any]:
    """The fitted synthesizer, the number of rows in the table, and its `Spelling`."""
    from sdv_nogan2.files import Spelling

    spelling = Spelling()
    synthesizer, n_rows = replace(request, reading={**request.reading, "spelling": spelling}).fit(output)
    return synthesizer, n_rows, spelling


def _write_sample(synthesizer: Any, output: Path, n_rows: int, spelling: Any) -> None:
    from sdv_nogan2.files import check_table_output, write_chunks

    check_table_output(output, n_rows=n_rows)
    write_chunks(synthesizer.sample_chunks(n_rows), output, spelling=spelling)
    say(f"Wrote {n_rows:,} rows to {output}")
