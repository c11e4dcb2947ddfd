"""The options that `synthesize` and `fit` share, which say what is learnt."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.fit_request import FitRequest
from sdv_nogan2.cli.private_reading import DOMAIN_EXAMPLE

_OPTIONS = (
    click.argument("table", type=options.EXISTING_PLACE),
    options.metadata_option,
    click.option(
        "--save-metadata", type=options.NEW_PATH, help="Write the metadata here as JSON, to edit and reuse."
    ),
    options.keep_table_option,
    options.roles_option,
    click.option(
        "--save-roles", type=options.NEW_PATH, help="Write the roles here as JSON, to edit and reuse."
    ),
    options.drop_orphans_option,
    click.option(
        "--fit-rows",
        type=click.IntRange(1),
        metavar="N",
        help=f"Of a larger database, fit about N rows, of whole subjects.  [default: {options.FIT_ROWS:,}]",
    ),
    options.seed_option,
    click.option(
        "--method",
        type=click.Choice(["nogan2", "beta-ipf"], case_sensitive=False),
        default="nogan2",
        show_default=True,
        help="beta-ipf also meets given totals.",
    ),
    click.option(
        "--privacy",
        type=click.FloatRange(0, 1),
        help="Higher keeps further from the real rows, at a cost in fidelity.  [default: 0.5]",
    ),
    click.option(
        "--epsilon",
        type=float,
        help="For nogan2: make every output differentially private, with this budget. Column names and types "
        "count as public, and --seed does not fix the noise.",
    ),
    click.option("--delta", type=float, help="With --epsilon.  [default: 1e-9]"),
    click.option(
        "--domain",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help=f"With --epsilon: public ranges and labels as JSON, such as {DOMAIN_EXAMPLE}.  "
        "[default: learnt under the budget]",
    ),
    click.option(
        "--max-rows-per-unit",
        type=click.IntRange(1),
        metavar="N",
        help="With --epsilon.  [default: chosen under the budget]",
    ),
    click.option(
        "--rule",
        "rules",
        metavar="FORMULA",
        multiple=True,
        help="What every row must keep, such as 'total = price * units'; of related tables, such as "
        "'orders.placed >= customers.joined'. Repeatable.",
    ),
    click.option(
        "--ignore-rule",
        "ignore_rules",
        metavar="RULE",
        multiple=True,
        help="A found rule that samples need not keep, such as 'start <= end'. Repeatable.",
    ),
    click.option("--no-rules", is_flag=True, help="Do not look for rules."),
    click.option(
        "--preserve",
        metavar="ANALYSIS",
        multiple=True,
        help="An analysis whose answers must be kept, such as 'y ~ x + a * b' or 'mean(y) by a'. Repeatable.",
    ),
    click.option("--weight", metavar="COLUMN", help="Survey weights. Weighted figures are kept too."),
    click.option("--loss", type=click.Choice(["counts", "moments"]), help="For nogan2.  [default: counts]"),
    click.option(
        "--marginals",
        type=options.EXISTING_PATH,
        multiple=True,
        help="For beta-ipf: a file of totals. Repeatable.",
    ),
    click.option("--beta", type=float, help="For beta-ipf.  [default: chosen from the data]"),
    click.option(
        "--smoothing",
        type=click.FloatRange(0, 1),
        help="For beta-ipf: the model's weight in the seed. At 0, samples hold real combinations of the columns that "
        "have totals.  [default: chosen from the data]",
    ),
    click.option(
        "--sample-weight",
        metavar="COLUMN",
        help="For beta-ipf: design weights. Samples follow the weighted table, and leave the column out.",
    ),
    click.option(
        "--structural-zero",
        metavar="LABELS",
        multiple=True,
        help="For beta-ipf: an impossible combination, such as 'age=<18 & status=married or widowed'. Repeatable.",
    ),
    click.option(
        "--total-tolerance",
        type=click.FloatRange(0),
        metavar="SHARE",
        help="For beta-ipf: how far the margins' totals may differ.  [default: 0.02]",
    ),
    options.jobs_option,
)


def fit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add TABLE and every option of fitting. The command gets them as one `FitRequest`, `request`."""

    @wraps(command)
    def with_request(**values: Any) -> Any:
        request = FitRequest(**{field.name: values.pop(field.name) for field in fields(FitRequest)})
        return command(request=request, **values)

    decorated = options.people_options(options.reading_options(with_request))
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
