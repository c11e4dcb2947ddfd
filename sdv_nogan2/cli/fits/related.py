"""The fit of related tables."""

from typing import Any

from sdv_nogan2.cli.fit_request import FitRequest
from sdv_nogan2.cli.fits import Outcome
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.options import by_table, given_arguments
from sdv_nogan2.cli.roles import save_roles, show_roles
from sdv_nogan2.cli.summaries import show_tables
from sdv_nogan2.model.arguments import NO_TABLE, read_settings
from sdv_nogan2.model.fitting_related import fit_tables
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.saved.payload import Recipe


def fit(request: FitRequest, tables: Tables, metadata: Described) -> Outcome:
    kept = list(request.keep_tables)
    schema = Schema.read(metadata, kept)
    arguments = request.shared_arguments()
    public = by_table("--public", request.public_columns or (), tables)
    table_parameters: dict[str, dict[str, Any]] = {
        name: {"public_columns": columns} for name, columns in public.items() if columns
    }
    own_settings = {
        name: read_settings(schema.own_table(name), **arguments | parameters)
        for name, parameters in table_parameters.items()
    }

    shared = read_settings(NO_TABLE, **arguments)
    declared = request.source.schema
    fitted = fit_tables(
        tables,
        metadata,
        shared,
        kept=kept,
        roles=request.roles,
        declared=declared,
        cross_rules=request.rules,
        own_settings=own_settings,
    )
    show_roles(fitted.role_summary())
    if request.save_roles is not None:
        save_roles(fitted.roles, request.save_roles)
    show_tables(fitted, protects_rows=request.unit is False)
    if kept:
        say(f"Kept with their real rows, but for secrets and contacts: {', '.join(kept)}.")
    recipe = Recipe(
        metadata,
        arguments
        | {"keep_tables": kept}
        | given_arguments(
            roles=request.roles or None, schema=declared, cross_table_rules=list(request.rules) or None
        ),
        table_parameters,
    )
    return Outcome(fitted, "NoGAN2MultiTableSynthesizer", recipe)
