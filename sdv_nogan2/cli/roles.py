"""The roles of related tables: given in a file, shown, and saved."""

import json
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from sdv_nogan2.cli.messages import say, say_item
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import whole_or_nothing
from sdv_nogan2.model.related.reduction.roles import KEPT


def load_roles(path: Path | None, kept: Collection[str]) -> dict[str, str]:
    """Those of a file, and of --keep-table. The model checks the names."""
    return (_read(path) if path else {}) | dict.fromkeys(kept, KEPT)


def _read(path: Path) -> dict[str, str]:
    try:
        roles = json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}. Start from what --save-roles writes.") from None
    if not isinstance(roles, dict) or not all(isinstance(role, str) for role in roles.values()):
        raise InputError(f'{path} does not give roles by table. Write them as {{"products": "kept"}}.')
    return roles


def save_roles(roles: dict[str, str], path: Path) -> None:
    with whole_or_nothing(path) as temporary:
        temporary.write_text(json.dumps(roles, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    say(f"Wrote {path}")


def show_roles(summary: pd.DataFrame) -> None:
    say("Roles (save them with --save-roles, and give them back with --roles):")
    for (role, reason), tables in summary.groupby(["Role", "Reason"])["Table"]:
        say_item(f"{role}: {', '.join(tables)} ({reason})")
