"""Packed data: dictionaries, lists and arrays, in which a dictionary with a `TAG` stands for a record."""

from collections.abc import Callable
from typing import Any

TAG = "__record__"

Packed = dict[str, Any]
"""A record's fields, and its kind under `TAG`."""

Upgrade = Callable[[Packed], Any]


def rebuilt(value: Any, change: Callable[[Any], Any]) -> Any:
    """A plain container with `change` applied to each of its parts. Anything else comes back as it is."""
    if type(value) is dict:
        return {key: change(part) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(change, value))
    return value
