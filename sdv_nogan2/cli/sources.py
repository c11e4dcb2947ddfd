"""Choose how a command reads its input."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli.database_source import DatabaseSource
from sdv_nogan2.cli.options import FIT_ROWS, Place
from sdv_nogan2.cli.source import Source
from sdv_nogan2.model.related.reduction.roles import KEPT, LOOKUP


def open_source(
    place: Place,
    metadata_path: Path | None,
    reading: dict[str, Any],
    *,
    drop_orphans: bool = False,
    roles: Mapping[str, str] | None = None,
    max_rows: int | None = None,
) -> Source | DatabaseSource:
    """Nothing is read yet."""
    if isinstance(place, Path):
        if max_rows is not None:
            raise click.UsageError(f"--fit-rows is for a database, and {place} is none. Leave it out.")
        return Source(place, metadata_path, reading, drop_orphans)
    for name in reading:
        raise click.UsageError(
            f"--{name.replace('_', '-')} is for files, and {place} is a database. Leave it out."
        )
    whole = [name for name, role in (roles or {}).items() if role in (KEPT, LOOKUP)]
    return DatabaseSource(place, metadata_path, whole, max_rows or FIT_ROWS)
