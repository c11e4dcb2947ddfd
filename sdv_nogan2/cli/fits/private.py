"""The fit of a table of rows with --epsilon."""

import pandas as pd

from sdv_nogan2.cli.fit_request import FitRequest
from sdv_nogan2.cli.fits import Outcome
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.options import given_arguments
from sdv_nogan2.cli.private_reading import read_domain
from sdv_nogan2.cli.summaries import show_columns
from sdv_nogan2.model.arguments import read_settings
from sdv_nogan2.model.fitting_privately import fit_privately, plan_private_fit, warn_of_guessed_unit
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.metadata.scrubbing import types_alone
from sdv_nogan2.model.saved.payload import Recipe


def fit(request: FitRequest, frame: pd.DataFrame, metadata: Described) -> Outcome:
    metadata = types_alone(metadata)
    (table,) = metadata["tables"].values()
    arguments = request.shared_arguments() | given_arguments(rules=list(request.rules) or None)
    private_arguments = given_arguments(
        epsilon=request.epsilon, delta=request.delta, max_rows_per_unit=request.max_rows_per_unit
    )
    if request.domain:
        private_arguments["domain"] = read_domain(request.domain, frame, table)
    settings = read_settings(table, **arguments)
    plan = plan_private_fit(table, settings, **private_arguments)
    warn_of_guessed_unit(plan, settings)

    fitted = fit_privately(frame, plan, settings)
    show_columns(fitted.private_summary(plan), "--unit or --no-unit")
    say("Column names, types and formats count as public. Each run spends the budget anew.")
    if request.unit is None:
        say(
            "The rows were checked for repeated people, which is not private. To skip that, give --unit "
            "or --no-unit."
        )
    recipe = Recipe(metadata, arguments | private_arguments)
    return Outcome(fitted, "DPNoGAN2Synthesizer", recipe, fitted.account.n_rows)
