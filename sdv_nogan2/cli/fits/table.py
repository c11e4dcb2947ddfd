"""The fit of a table of rows, by NoGAN2 or by Beta-IPF."""

from dataclasses import replace
from typing import Any

import pandas as pd

from sdv_nogan2.cli.calibration import read_totals_files
from sdv_nogan2.cli.fit_request import FitRequest
from sdv_nogan2.cli.fits import Outcome
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.options import given_arguments
from sdv_nogan2.cli.summaries import show_columns
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.amounts import read_weights
from sdv_nogan2.ipf.totals.forms import column_labels
from sdv_nogan2.model.arguments import read_loss, read_settings, read_totals
from sdv_nogan2.model.fitting import fit_table
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.saved.payload import Recipe


def fit(request: FitRequest, frame: pd.DataFrame, metadata: Described) -> Outcome:
    ((name, table),) = metadata["tables"].items()
    if request.sample_weight is not None:
        # The rows follow the weighted table, so a weight among them would be applied twice.
        columns = {
            column: kind for column, kind in table["columns"].items() if column != request.sample_weight
        }
        table = {**table, "columns": columns}
        metadata = {**metadata, "tables": {name: table}}
    arguments = request.shared_arguments()
    arguments |= given_arguments(public_columns=request.public_columns, rules=list(request.rules) or None)
    arguments |= given_arguments(ignore_rules=list(request.ignore_rules) or None)
    arguments |= given_arguments(preserve=list(request.preserve) or None, weight=request.weight)
    if request.no_rules:
        arguments["rules"] = False
    settings = read_settings(table, **arguments)
    if request.method == "nogan2":
        class_name = "NoGAN2Synthesizer"
        method_arguments = given_arguments(loss=request.loss)
        method = read_loss(**method_arguments)
    else:
        class_name = "BetaIPFSynthesizer"
        method_arguments = _totals_arguments(request)
        method = read_totals(**method_arguments)

    n_rows = request.n_parquet_rows or len(frame)
    if len(frame) < n_rows:
        say(f"Fitting on {len(frame):,} of the {n_rows:,} rows, drawn at random.")
    if request.sample_weight is not None:
        weights = read_weights(frame, request.sample_weight, "--sample-weight")
        frame = frame[weights > 0].drop(columns=request.sample_weight)
        method = replace(read_totals(**method_arguments), weights=weights[weights > 0])
    fitted = fit_table(frame, table, settings, method)
    show_columns(fitted.column_summary(), "--unit, --no-unit or --public")
    return Outcome(fitted, class_name, Recipe(metadata, arguments | method_arguments), n_rows)


def _totals_arguments(request: FitRequest) -> dict[str, Any]:
    return given_arguments(
        marginals=read_totals_files(request.marginals, request.reading, ("encoding", "decimal")) or None,
        beta=request.beta,
        smoothing=request.smoothing,
        structural_zeros=list(map(_read_zero, request.structural_zero)) or None,
        total_tolerance=request.total_tolerance,
    )


def _read_zero(text: str) -> dict[str, str]:
    pairs = column_labels(text)
    if pairs is None:
        raise InputError(f"--structural-zero is {text!r}. Write it like 'age=<18 & status=married'.")
    return dict(pairs)
