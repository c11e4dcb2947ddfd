"""Reading for --epsilon, where no cell may decide how another is read."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.messages import say
from sdv_nogan2.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from sdv_nogan2.cli.source import Source
    from sdv_nogan2.model.metadata import Described

DOMAIN_EXAMPLE = '{"age": {"min": 0, "max": 110}, "sex": ["f", "m"]}'


def read_privately(source: Source) -> tuple[pd.DataFrame, Described]:
    """The table and its metadata. Every row is read, since in a sample one unit would push another out.

    No spelling is learnt, as that would come from the cells.
    """
    from sdv_nogan2.files import is_parquet
    from sdv_nogan2.model.metadata.scrubbing import types_alone
    from sdv_nogan2.model.private import dtypes

    if not source.given:
        # Said first, since what the reader and the detection print is outside the guarantee too.
        say("The types are detected from the rows, outside the guarantee. Give --metadata to fix them.")
        return source.read()
    if "date_format" in source.reading:
        raise click.UsageError(
            "--date-format does not go with --epsilon and --metadata. Give each date a datetime_format there."
        )

    (file,) = source.located.values()
    (table,) = source.given["tables"].values()
    numerical = [name for name, column in table["columns"].items() if column["sdtype"] == "numerical"]
    reading = source.reading_of(file) | {"text": list(table["columns"]), "quantities": numerical}
    frame = options.read_flat(file.path, reading)
    if is_parquet(file.path):
        frame = dtypes.by_schema(frame)
    else:
        frame = dtypes.by_metadata(frame, table["columns"], source.reading.get("decimal", "."))
    return frame, types_alone(source.given)


def read_domain(path: Path, frame: pd.DataFrame, table: Described) -> dict[str, Any]:
    """JSON has no tuples, so a range is an object. Where the table's labels are text, so are the domain's."""
    from sdv_nogan2.model.private.keys import text_of

    try:
        domain = dict(json.loads(path.read_text(encoding="utf-8-sig")).items())
    except (ValueError, AttributeError) as error:
        raise InputError(f"{path} is not a JSON object ({error}). Write such as {DOMAIN_EXAMPLE}.") from error
    for name, known in domain.items():
        sdtype = table["columns"].get(name, {}).get("sdtype")
        is_range = isinstance(known, dict) and set(known) == {"min", "max"}
        is_text = name in frame and frame[name].dtype == object
        if is_range and sdtype in (None, "numerical", "datetime"):
            domain[name] = (known["min"], known["max"])
        elif not isinstance(known, list) or sdtype == "datetime":
            raise InputError(
                f"In {path}, {name!r} has {known!r}. Give a number or a date its min and max, and a category "
                f"its labels, as in {DOMAIN_EXAMPLE}."
            )
        elif is_text and sdtype not in (None, "numerical"):
            domain[name] = list(map(text_of, known))
    return domain
