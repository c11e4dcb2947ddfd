"""The fit of a table of rows, by NoGAN2 or by Beta-IPF."""

import pandas as pd

from sdv_nogan2.cli.fit_request import FitRequest
from sdv_nogan2.cli.fits import Outcome
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.options import given_arguments, read_flat
from sdv_nogan2.cli.summaries import show_columns
from sdv_nogan2.model.arguments import read_loss, read_settings, read_totals
from sdv_nogan2.model.fitting import fit_table
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.saved.payload import Recipe


def fit(request: FitRequest, frame: pd.DataFrame, metadata: Described) -> Outcome:
    (table,) = metadata["tables"].values()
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
        method_arguments = given_arguments(marginals=_read_marginals(request) or None, beta=request.beta)
        method = read_totals(**method_arguments)

    n_rows = request.n_parquet_rows or len(frame)
    if len(frame) < n_rows:
        say(f"Fitting on {len(frame):,} of the {n_rows:,} rows, drawn at random.")
    fitted = fit_table(frame, table, settings, method)
    show_columns(fitted.column_summary(), "--unit, --no-unit or --public")
    return Outcome(fitted, class_name, Recipe(metadata, arguments | method_arguments), n_rows)


def _read_marginals(request: FitRequest) -> list[pd.DataFrame]:
    """Files of totals share the table's spelling, but not its layout."""
    spelling = {name: value for name, value in request.reading.items() if name in ("encoding", "decimal")}
    return [read_flat(path, spelling) for path in request.marginals]
