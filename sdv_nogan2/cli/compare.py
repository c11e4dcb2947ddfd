"""`sdv-nogan2 compare`: which synthesizer suits the data, as an HTML report."""

from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.startup import import_quickly
from sdv_nogan2.model.data_shapes import DataShape

_SHOWN = [
    "status",
    "detection",
    "children",
    "in_tables",
    "with_parents",
    "with_children",
    "along_sequences",
    "inspection",
    "rules_kept",
    "effects",
    "ks",
    "pairs",
    "utility_loss",
    "nearer_train",
    "membership",
    "calibrated",
    "copies",
    "replayed",
    "rebuilt",
    "seconds",
]
_SDV_SCORES = ["sdv_quality", "sdv_diagnostic"]


@click.command()
@click.argument("table", type=options.EXISTING_PLACE)
@click.option("-o", "--output", required=True, type=options.NEW_PATH, help="The HTML report to write.")
@click.option(
    "-s",
    "--synthesizer",
    "names",
    metavar="NAME",
    multiple=True,
    help="NoGAN2, BetaIPF, DPNoGAN2:EPSILON, CTGAN, TVAE, CopulaGAN or GaussianCopula. For sequences NoGAN2 or PAR, "
    "and for related tables NoGAN2 or HMA. Repeatable.  [default: NoGAN2, CTGAN, GaussianCopula; or both]",
)
@click.option(
    "--target",
    metavar="COLUMN",
    help="Column to predict, for utility and effects.  [default: the last not computed]",
)
@click.option("--repeats", type=click.IntRange(1), default=1, metavar="N", help="Splits to average over.")
@click.option(
    "--time-limit",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Stop a synthesizer that takes longer to fit and sample.",
)
@click.option("--scores", type=options.NEW_PATH, help="Also write each run's scores to this table file.")
@click.option(
    "--points", is_flag=True, help="Draw single real rows in the report, which makes it confidential."
)
@options.metadata_option
@options.keep_table_option
@options.roles_option
@options.drop_orphans_option
@options.people_options
@options.seed_option
@options.reading_options
def compare(
    *,
    table: options.Place,
    output: Path,
    names: tuple[str, ...],
    scores: Path | None,
    points: bool,
    metadata_path: Path | None,
    keep_tables: tuple[str, ...],
    roles_path: Path | None,
    drop_orphans: bool,
    seed: int | None,
    reading: dict[str, Any],
    **choices: Any,
) -> None:
    """Compare synthesizers on TABLE, and write a report.

    Each is fitted on half of the rows and scored against the other half, with no person in both. CTGAN
    trains for its usual 300 epochs, which can take many minutes. So can PAR and HMA.

    A folder of files, a workbook of several sheets, or a database, is compared as related tables.
    """
    from sdv_nogan2.cli.judged_tables import JudgedTables
    from sdv_nogan2.cli.roles import load_roles
    from sdv_nogan2.cli.sources import open_source
    from sdv_nogan2.files import check_output, check_table_output, write_table
    from sdv_nogan2.model.related.reduction.reducing import detect_roles

    # Checked now: the comparison may run for an hour.
    given_roles = load_roles(roles_path, keep_tables)
    source = open_source(table, metadata_path, reading, drop_orphans=drop_orphans, roles=given_roles)
    check_output(output, [*source.paths, metadata_path, roles_path])
    if scores is not None:
        check_table_output(scores, [options.local_path(table), metadata_path, roles_path])
        if scores.resolve() == output.resolve():
            raise click.UsageError(f"--scores and --output are both {output}. Give each its own file.")

    data, described = source.read()
    public = list(keep_tables)
    if source.is_related:
        roles = detect_roles(data, described, source.schema, keep_tables, given_roles)
        data, described, public, _ = JudgedTables.of(data, described, roles).with_masked_keys_alone()
    metadata = import_quickly("sdv.metadata").Metadata.load_from_dict(described)

    from sdv_nogan2 import comparison
    from sdv_nogan2.evaluation.comparison.run import shape_to_compare

    shape = shape_to_compare(metadata, names or None, choices["target"], choices["unit"])
    if points and shape is not DataShape.TABLE:
        raise click.UsageError(f"--points does not apply to {shape.value}. Leave it out.")
    result = comparison.compare(
        data,
        metadata,
        names or None,
        keep_tables=public or None,
        random_state=seed or 0,
        **choices,
    )
    result.save_report(output, title=f"Synthesizers compared on {table.name}", points=points)
    if scores is not None:
        write_table(result.runs, scores)

    is_piped = Path("-") in (output, scores)
    shown = result.filter(_SHOWN)
    if shape is not DataShape.TABLE:
        shown = shown.join(result[_SDV_SCORES]).dropna(axis=1, how="all")
    shown = shown.round(dict.fromkeys(shown, 3) | {"rebuilt": 0})
    click.echo(f"{shown.to_string(na_rep='', index_names=False)}\n\n{result.verdict}", err=is_piped)
    for label, error in result["error"][result["error"] != ""].items():
        say(f"{label}: {error}")
    say(f"Wrote {output}")
    if (result.loc[list(result.verdict.findings), "error"] != "").all():
        raise click.ClickException("No synthesizer finished.")
