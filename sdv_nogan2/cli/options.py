"""Options that several commands share, and the functions that act on them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sdv_nogan2.common.database_address import DatabaseAddress, find_database

if TYPE_CHECKING:
    import pandas as pd

Place = Path | DatabaseAddress
FIT_ROWS = 200_000


class _PathOrDatabase(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return find_database(value) or super().convert(value, param, ctx)


EXISTING_PATH = click.Path(exists=True, allow_dash=True, path_type=Path)
NEW_PATH = click.Path(allow_dash=True, path_type=Path)
EXISTING_PLACE = _PathOrDatabase(exists=True, allow_dash=True, path_type=Path)
NEW_PLACE = _PathOrDatabase(allow_dash=True, path_type=Path)

_READING: dict[str, dict[str, Any]] = {
    "format": {"metavar": "SUFFIX", "help": "Format of the input, such as jsonl, if its name does not say."},
    "encoding": {"metavar": "NAME", "help": "Encoding of a text file, such as cp1252.  [default: utf-8]"},
    "separator": {"metavar": "CHAR", "help": "Field separator of a text file; 'tab' for a tab."},
    "decimal": {"type": click.Choice([".", ","]), "help": "Decimal mark."},
    "date_format": {"metavar": "FORMAT", "multiple": True, "help": "Such as %d/%m/%Y. Repeatable."},
    "skip_rows": {"type": int, "metavar": "N", "help": "Rows above the header."},
    "header_rows": {"type": int, "metavar": "N", "help": "Rows in the header; 0 for none.  [default: 1]"},
    "skip_footer": {"type": int, "metavar": "N", "help": "Rows to leave out at the end."},
    "sheet": {"metavar": "NAME", "help": "Sheet of a workbook."},
    "missing": {"metavar": "TEXT", "multiple": True, "help": "Text that means a missing value. Repeatable."},
    "text": {"metavar": "COLUMN", "multiple": True, "help": "Column to keep as text. Repeatable."},
}

metadata_option = click.option(
    "--metadata",
    "metadata_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="SDV metadata as JSON. Without it, metadata is detected and shown.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), metavar="S", help="Seed that fixes every output."
)
keep_table_option = click.option(
    "--keep-table",
    "keep_tables",
    metavar="NAME",
    multiple=True,
    help="Of related tables, a public one that passes through as it is. Repeatable.",
)
roles_option = click.option(
    "--roles",
    "roles_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Of related tables, the roles of some or all, as JSON.  [default: detected and shown]",
)
drop_orphans_option = click.option(
    "--drop-orphans",
    is_flag=True,
    help="Of related tables, leave out rows whose key their parent table lacks.",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Threads.  [default: every core]"
)


def local_path(place: Place) -> Path | None:
    """None for a database on a server."""
    return place.path if isinstance(place, DatabaseAddress) else place


def people_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add --unit, --no-unit and --public. The command gets `unit` and `public_columns`, as Python takes them."""

    @click.option(
        "--unit",
        metavar="COLUMN",
        multiple=True,
        help="Column that tells whom a row is about. Repeatable, for several together.  [default: detected]",
    )
    @click.option("--no-unit", is_flag=True, help="Every row is about someone else.")
    @click.option(
        "--public", metavar="COLUMN", multiple=True, help="Column that needs no protection. Repeatable."
    )
    @wraps(command)
    def with_people(
        *args: Any, unit: tuple[str, ...], no_unit: bool, public: tuple[str, ...], **values: Any
    ) -> Any:
        if unit and no_unit:
            raise click.UsageError("--unit and --no-unit contradict each other. Give one of them.")
        chosen = False if no_unit else list(unit) or None
        return command(*args, unit=chosen, public_columns=list(public) or None, **values)

    return with_people


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options of `read_table`. The command gets those that were given as one dict, `reading`."""

    @wraps(command)
    def with_reading(*args: Any, **values: Any) -> Any:
        given = {name: values.pop(name) for name in _READING}
        reading = {name: value for name, value in given.items() if value not in (None, ())}
        return command(*args, reading=reading, **values)

    for name, settings in reversed(_READING.items()):
        click.option(f"--{name.replace('_', '-')}", **settings)(with_reading)
    return with_reading


def read_flat(path: Path, reading: dict[str, Any], most_cells: int | None = None) -> pd.DataFrame:
    """`read_table`, with the rows of a tall header joined into one name a column."""
    from sdv_nogan2.files import joined_name, read_table

    frame = read_table(path, most_cells=most_cells, **reading)
    if frame.columns.nlevels > 1:
        frame.columns = frame.columns.map(joined_name)
    return frame


def by_table(option: str, columns: Iterable[str], tables: Collection[str]) -> dict[str, list[str]]:
    """Each table's share of the columns that were given as TABLE.COLUMN."""
    shares: dict[str, list[str]] = {name: [] for name in tables}
    for column in columns:
        candidates = [name for name in tables if column.startswith(f"{name}.")]
        if not candidates:
            raise click.UsageError(
                f"{option} {column} names no table. Give TABLE.COLUMN, for one of {list(tables)}."
            )
        name = max(candidates, key=len)
        shares[name].append(column.removeprefix(f"{name}."))
    return shares


def given_arguments(**arguments: Any) -> dict[str, Any]:
    """Without those that are None, which are left to their defaults."""
    return {name: value for name, value in arguments.items() if value is not None}
