"""The fit of a table of sequences."""

import pandas as pd

from sdv_nogan2.cli.fit_request import FitRequest
from sdv_nogan2.cli.fits import Outcome
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.options import given_arguments
from sdv_nogan2.cli.summaries import show_tables
from sdv_nogan2.model.arguments import read_settings
from sdv_nogan2.model.fitting_sequences import fit_sequences
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.saved.payload import Recipe


def fit(request: FitRequest, frame: pd.DataFrame, metadata: Described) -> Outcome:
    (table,) = metadata["tables"].values()
    arguments = request.shared_arguments() | given_arguments(public_columns=request.public_columns)
    fitted = fit_sequences(frame, metadata, read_settings(table, **arguments))
    context = ", ".join(map(str, fitted.context_columns())) or "none"
    say(f"Fitted as sequences. Columns that stay the same along each: {context}.")
    show_tables(fitted, protects_rows=request.unit is False)
    return Outcome(fitted, "NoGAN2SequentialSynthesizer", Recipe(metadata, arguments))
