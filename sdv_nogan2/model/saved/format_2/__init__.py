"""Bring the packed records of a format 2 file up to date. Format 1 is first brought to format 2.

Each module here has `UPGRADES`: for a kind of record that has changed, a function from its fields as format 2 had
them to today's. The records inside those fields are upgraded first.
"""

from typing import Any

from sdv_nogan2.model.saved.format_2 import columns, engine, groups, rules
from sdv_nogan2.model.saved.packed import TAG, Upgrade, rebuilt

UPGRADES: dict[str, Upgrade] = columns.UPGRADES | engine.UPGRADES | rules.UPGRADES | groups.UPGRADES


def upgrade(packed: Any) -> Any:
    """What several records share is still shared afterwards."""
    done: dict[int, Any] = {}

    def upgraded(part: Any) -> Any:
        if id(part) not in done:
            value = rebuilt(part, upgraded)
            if type(value) is dict and value.get(TAG) in UPGRADES:
                value = UPGRADES[value[TAG]](value)
            done[id(part)] = value
        return done[id(part)]

    return upgraded(packed)


def upgrade_table(payload: dict[str, Any]) -> dict[str, Any]:
    """The fields of a `TableModel`, which a single table's file holds without a tag."""
    fields = upgrade({TAG: "TableModel"} | payload)
    del fields[TAG]
    return fields
