"""Say what a fit made of the data, so that a wrong guess is seen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sdv_nogan2.cli.messages import say, say_item, shows_details
from sdv_nogan2.common.wording import listed

if TYPE_CHECKING:
    import pandas as pd

    from sdv_nogan2.model.fitted.related import FittedRelated

_MOST_NAMED = 12


def show_columns(summary: pd.DataFrame, overrides: str) -> None:
    """Whom a model of one table protects, and its columns. Those treated alike, for one reason, share a line."""
    say(f"Protecting {summary.attrs['unit']}.")
    if not shows_details():
        _show_made_up(summary["Column"], summary["Treatment"])
        return
    say(f"Columns (override with {overrides}):")
    for (treatment, reason), names in summary.groupby(["Treatment", "Reason"])["Column"]:
        say_item(f"{treatment}: {', '.join(map(str, names))} ({reason})")


def show_tables(fitted: FittedRelated, protects_rows: bool) -> None:
    """Whom a model of sequences or of related tables protects, what it makes up, and the rules that it keeps."""
    whom = "each row"
    if not protects_rows:
        tables = fitted.table_summary().set_index("Table")
        root_sizes = tables["Rows"][tables["Belongs to"].isna()]
        roots = ", ".join(f"{n_rows:,} {name}" for name, n_rows in root_sizes.items())
        whom = f"{roots}, each with all its rows"
    say(f"Protecting {whom} (override with --no-unit or --public).")
    made_up = fitted.made_up_columns()
    if not shows_details():
        _show_made_up(made_up["Table"] + "." + made_up["Column"].map(str), made_up["Treatment"])
        return
    for table, column, treatment, reason in made_up.itertuples(index=False):
        say_item(f"{treatment}: {table}.{column} ({reason})")
    rules = fitted.rules()
    if len(rules):
        say("Rules that are kept:")
        for table, rule in rules.itertuples(index=False):
            say_item(f"{table}: {rule}")


def _show_made_up(columns: pd.Series, treatments: pd.Series) -> None:
    """The short account: only the columns whose values a user will not find again."""
    for treatment, names in columns.groupby(treatments):
        if "made up" in treatment:
            say_item(f"{treatment}: {listed(list(map(str, names)), _MOST_NAMED)}")
    say("Add --details to see what was done with each column.")
